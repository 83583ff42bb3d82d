"""Where a table starts among a file's first rows, and what its columns are called."""

import itertools
import re
from collections.abc import Collection

import attrs
import numpy as np

from edgewright.core.errors import InputError
from edgewright.tables.labels import NUMBER

Rows = list[list[str]]
#: A row's first cells say enough about its kind.
SAMPLED_CELLS = 40
_LABEL_NAMES = re.compile(r"(?i)date|time|day|id|name|sample|subject|country|gene|probe")


@attrs.frozen
class Header:
    #: Empty where a column has none.
    names: list[str]
    #: The number of lines above the first row of data.
    above: int
    remarks: tuple[str, ...] = ()


def find_header(rows: Rows, gaps: Collection[str], has_header: bool | None) -> Header:
    """`gaps` are in lower case."""
    filled = [sum(map(bool, row)) for row in rows]
    if max(filled, default=0) < 2:
        raise InputError("There is no table here: a graph needs at least 2 columns of numbers.")
    # A title or a note above the table fills few of its columns.
    usual = int(np.median([count for count in filled if count > 1]))
    top = next(k for k, count in enumerate(filled) if count > max(1, usual / 2) or count == usual)
    # But a row of the table may have many gaps.
    while top and _numbers_in(rows[top]) and len(above := rows[top - 1]) == len(rows[top]) and any(above):
        if not all(NUMBER.fullmatch(cell) for cell in above if cell):
            break
        top -= 1
    lines = [k for k in range(top, len(rows)) if filled[k]]
    # Of several rows of words, the last two may both belong to the header.
    words = [k for k in range(1, min(len(lines) - 3, 12)) if _is_words(rows[lines[k]], gaps)]
    titled = words and not any(_numbers_in(rows[line]) > max(1, usual / 2) for line in lines[: words[-1]])
    if titled and has_header is not False and not is_all_text(rows[lines[words[-1] + 1]]):
        upper, lower = lines[words[-1] - 1 : words[-1] + 1]
        names, remarks = _two_rows(rows[upper], rows[lower], lower + 1, lower == upper + 1)
        return Header(_fitted(names, [rows[k] for k in lines[words[-1] + 1 :]], upper), lower + 1, remarks)
    while len(lines) > 1 and filled[lines[1]] > filled[lines[0]] and _is_words(rows[lines[1]], gaps):
        del lines[0]
    first, *body = (rows[k] for k in lines)
    if has_header or (
        has_header is None and _is_header(first[:SAMPLED_CELLS], [r[:SAMPLED_CELLS] for r in body], gaps)
    ):
        return Header(_fitted(first, body, lines[0]), lines[0] + 1)
    return Header([""] * max(map(len, [first, *body[:1]])), lines[0], ("It has no header.",))


def is_all_text(row: list[str]) -> bool:
    return not any(map(NUMBER.fullmatch, row))


def _numbers_in(row: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in row[:SAMPLED_CELLS]) * max(1, len(row) // SAMPLED_CELLS)


def _is_words(row: list[str], gaps: Collection[str]) -> bool:
    """Whether a row has words and no numbers. A row of gaps may still have a label."""
    return is_all_text(row) and sum(cell.lower() not in gaps for cell in row) > max(1, len(row) / 2)


def _two_rows(upper: list[str], lower: list[str], line: int, adjacent: bool) -> tuple[list[str], tuple[str, ...]]:
    """Names over units, or else a title or merged headings over names."""
    over = [above for above, below in itertools.zip_longest(upper, lower, fillvalue="") if below]
    is_title = not adjacent or not is_all_text(upper) or upper[0].endswith(":") or len(upper) < len(over)
    if is_title:
        return lower, ()
    if all(over[1:]) and len(set(over)) == len(over):
        return upper, (f"Line {line} holds words, such as units, and is left out.",)
    pairs = list(itertools.zip_longest(upper, lower, fillvalue=""))
    names = [below or above for above, below in pairs]
    if len(set(filter(None, names))) < sum(map(bool, names)):
        headings = itertools.accumulate([above for above, _ in pairs], _unless_empty)
        names = [
            f"{heading} {below}" if below else above for heading, (above, below) in zip(headings, pairs, strict=True)
        ]
    return names, (f"The header ends on line {line}.",)


def _unless_empty(last: str, heading: str) -> str:
    return heading or last


def _is_header(row: list[str], body: Rows, gaps: Collection[str]) -> bool:
    """A header has words over columns of numbers, or numbers that look like codes and not like the data."""
    columns = list(itertools.zip_longest(*body, fillvalue=""))
    over_numbers = [cell for cell, column in zip(row, columns, strict=False) if not is_all_text(list(column))]
    words = [cell for cell in over_numbers if cell.lower() not in gaps and not NUMBER.fullmatch(cell)]
    fractions_beside = any(mark in cell for cell in over_numbers if cell not in words for mark in ".,")
    # One word in a first row of fractions is a stray word in a table with no header.
    if not body or len(words) > 1 or (words and not fractions_beside) or _LABEL_NAMES.fullmatch(row[0]):
        return True
    # A corner that is empty above labels, or has no digit above dates, gives a header away.
    if is_all_text(labels := list(columns[0])) and all(labels) and all(row[1:]):
        numbered = [bool(re.search(r"\d", cell)) for cell in (row[0], *labels)]
        if not row[0] or (not numbered[0] and all(numbered[1:])):
            return True
    codes = [cell for cell in over_numbers if cell]
    if 2 * len(codes) <= len(over_numbers) or not all(cell.isdigit() for cell in codes) or len(set(codes)) < len(codes):
        return False
    numbers = [cell for line in body for cell in line if NUMBER.fullmatch(cell)]
    fractions = sum(not cell.lstrip("+-").isdigit() for cell in numbers) > len(numbers) / 2
    return fractions or (len(codes) > 3 and all(int(a) + 1 == int(b) for a, b in itertools.pairwise(codes)))


def _fitted(header: list[str], body: Rows, line: int) -> list[str]:
    """A name for each cell of the rows below."""
    width = max(map(len, [header, *body[:1]]))
    if body and sum(map(bool, header)) > max(map(len, body)) and len(set(map(len, body))) == 1:
        raise InputError(f"Line {line + 1} has more names than the rows below it have cells.")
    # R writes no cell above its row names. A separator at the end of each row adds a cell too, but an empty one.
    row_names = width == len(header) + 1 and all(len(row) == width for row in body) and any(row[-1] for row in body)
    names = ["", *header] if row_names else header + [""] * (width - len(header))
    return [" ".join(name.split()) for name in names]
