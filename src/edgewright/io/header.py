"""Where a table starts among a file's first rows, and what its columns are called."""

import itertools
import re
from collections.abc import Collection

import attrs
import numpy as np

from edgewright.data.labels import label_name
from edgewright.data.words import GAP_MARKERS, NUMBER, YEARS
from edgewright.errors import InputError
from edgewright.io.options import Options
from edgewright.io.source import Doubt
from edgewright.numerics.arrays import Floats

Rows = list[list[str]]
#: This many columns, from the first to the last, say enough about a row.
_SAMPLED_COLUMNS = 40
_GAP, _NUMBER, _WORD = range(3)


@attrs.frozen
class Header:
    #: Empty where a column has none.
    names: list[str]
    #: The number of lines above the first row of data.
    above: int
    remarks: tuple[str, ...] = ()


def sampled_columns(width: int) -> list[int]:
    """The first ones, where labels stand, and others all along the row."""
    half = _SAMPLED_COLUMNS // 2
    return [*range(min(half, width)), *range(half, width, width // half + 1)]


def find_header(rows: Rows, options: Options) -> Header:
    """A row is judged by what it holds in the columns of numbers: words are names, and numbers or gaps are data."""
    filled = np.array([len(row) - row.count("") for row in rows])
    if not len(lines := np.flatnonzero(filled > 1)):
        raise InputError("There is no table here: a graph needs at least 2 columns of numbers. Is --separator needed?")
    lower, gaps = lines[len(lines) // 2 :], GAP_MARKERS | {gap.lower() for gap in options.gap}
    columns = np.array(sampled_columns(max(len(rows[k]) for k in lower)))
    kinds = np.array([[_kind(row[k], gaps) if k < len(row) else _GAP for k in columns.tolist()] for row in rows])
    numeric = (kinds[lower] == _NUMBER).sum(axis=0) > (kinds[lower] == _WORD).sum(axis=0)
    numbers, words = ((kinds[:, numeric] == kind).sum(axis=1) for kind in (_NUMBER, _WORD))
    # A title or a note fills few of the table's columns.
    wide = (filled > np.median(filled[lower]) / 2) & (filled > 1)
    solid = int(np.argmax(wide & (numbers > np.maximum(words, np.median(numbers[lower]) / 2))))
    heading = [k for k in range(solid) if wide[k] and words[k] >= max(numbers[k], 1)]
    if options.skip is not None or options.header is False or not numeric.any():
        top = int(np.argmax(wide if options.skip is None else filled > 0))
    elif heading:
        # Of the rows of words since the last empty line, the first that gives each column its own name. Units follow.
        heading = [k for k in heading if filled[k : heading[-1]].all()]
        full = (k for k in heading if words[k] == numeric.sum() and len(rows[k]) == len(rows[heading[-1]]))
        top = next((k for k in full if not _repeats(rows[k]) and not rows[k][0].endswith(":")), heading[-1])
    else:
        top = solid
        # A row of the table may have many gaps.
        while top and numbers[top - 1] and not words[top - 1] and len(rows[top - 1]) == len(rows[top]):
            top -= 1
    body = [row for row in rows[top + 1 :] if any(row)]
    titles = (f"The table starts on line {top + 1} (--skip).",) * bool(filled[:top].any())
    guessed = options.header is None
    if not (
        top in heading or _is_header(rows[top], body, columns[numeric].tolist(), gaps) if guessed else options.header
    ):
        return Header([""] * max(map(len, [rows[top], *body[:1]])), top, (*titles, "It has no header (--header)."))
    names = _under_headings(rows[top - 1], rows[top]) if top and filled[top - 1] > 1 else rows[top]
    # Qualtrics puts each question's text, which may be a number, and then its identifier under the names.
    end = top + 1 + 2 * (len(body) > 1 and body[1][0].startswith('{"ImportId"'))
    # A word that comes up again among the numbers marks a gap, and is no unit.
    below = {row[k] for row in rows[end + 1 :] for k in columns[numeric] if k < len(row)} - {""}
    if end == top + 1 and end < len(rows) - 1 and words[end] and not numbers[end]:
        end += not any(cell in below and _kind(cell, gaps) == _WORD for cell in rows[end])
    doubts: tuple[str, ...] = ()
    if end == top + 2 and words[top + 1] == numeric.sum() and not _repeats(rows[top + 1]):
        doubts = (Doubt(f"Line {top + 1} gives the names. If line {top + 2} does, give --skip {top + 1}."),)
    elif guessed and numbers[top] == numeric.sum() and _like_data(rows[top], body, columns[numeric].tolist()):
        doubts = (Doubt(f"The numbers on line {top + 1} are taken for names. If they are data, give --no-header."),)
    units = (f"Line {top + 2}{f' to {end}' * (end > top + 2)} holds words, such as units, and is left out.",)
    remarks = titles + units * (end > top + 1) + doubts * (options.skip is None)
    # Under several rows of names, pandas gives the name of the dates a row of its own.
    if (
        (len(heading) > 1 or (top and filled[top - 1] > 1))
        and filled[end] == 1
        and _names_the_labels(rows[end][0], rows[end + 1 :])
    ):
        names, end = [rows[end][0], *names[1:]], end + 1
    return Header(_fitted(names, [row for row in rows[end:] if any(row)], top), end, remarks)


def _kind(cell: str, gaps: Collection[str]) -> int:
    folded = cell.lower()
    return _GAP if folded in gaps else _NUMBER if NUMBER.fullmatch(cell) or folded in ("true", "false") else _WORD


def _repeats(names: list[str]) -> bool:
    return len({*names, ""}) <= len(names) - names.count("")


def _under_headings(headings: list[str], names: list[str]) -> list[str]:
    """A merged heading spans the columns up to the next, and tells apart the names that repeat."""
    if len(headings) != len(names) or any(map(NUMBER.fullmatch, headings)):
        return names
    spans = list(itertools.accumulate(headings, _unless_empty)) if _repeats(names) else [""] * len(names)
    return [f"{span} {name}" if name else above for span, above, name in zip(spans, headings, names, strict=True)]


def _unless_empty(last: str, heading: str) -> str:
    return heading or last


def _names_the_labels(cell: str, body: Rows) -> bool:
    """Whether a cell has no digit, above labels such as dates that all have one."""
    return not re.search(r"\d", cell) and all(re.search(r"\d", row[0]) for row in body if len(row) > 1 and any(row))


def _is_header(row: list[str], body: Rows, numeric: list[int], gaps: Collection[str]) -> bool:
    """For a first row that may hold numbers: whether it has words too, or codes that are unlike the data."""
    cells = [row[k] for k in numeric if k < len(row)]
    words = [cell for cell in cells if _kind(cell, gaps) == _WORD]
    codes = [cell for cell in cells if _kind(cell, gaps) == _NUMBER]
    whole, labels = all(map(str.isdecimal, codes)), [line[0] for line in body]
    named = bool(label_name(row[0])) and row[0] not in labels
    # One word in a first row of fractions is a stray word in a table with no header.
    if not body or not numeric or len(words) > 1 or (words and (whole or named)):
        return True
    labelled = (0 not in numeric or (not row[0] and _count_up(labels))) and all(row[1:]) and all(labels)
    if labelled and (named or _names_the_labels(row[0], body) or not row[0]):
        return True
    if 2 * len(codes) <= len(cells) or len(set(codes)) < max(len(codes), 2):
        return False
    values, data = _values([row], numeric), _values(body, numeric)
    if whole and (np.mean(data % 1 != 0) > 1 / 2 or (len(codes) > 3 and _count_up(codes))):
        return True
    years = [np.mean((YEARS[0] <= each) & (each <= YEARS[1])) for each in (values, data)]
    far = len(body) > 3 and (whole or _is_sorted(values)) and np.median(values) > 2 * np.abs(data).max()
    return bool((whole and years[0] == 1 > 2 * years[1]) or far)


def _like_data(row: list[str], body: Rows, numeric: list[int]) -> bool:
    """Whether a row's numbers are as whole as those below, and within their range."""
    values, data = _values([row], numeric), _values(body, numeric)
    return bool(data.min() <= values.min() <= values.max() <= data.max() and (values % 1).any() == (data % 1).any())


def _values(rows: Rows, columns: list[int]) -> Floats:
    cells = (row[k].replace(",", ".") for row in rows for k in columns if k < len(row))
    return np.array(
        [cell for cell in cells if re.fullmatch(r"[-+]?\d*\.?\d+([eE][-+]?\d\d?)?", cell)] or ["0.5"], float
    )


def _count_up(cells: list[str]) -> bool:
    return cells[0].isdecimal() and cells == [str(int(cells[0]) + k) for k in range(len(cells))]


def _is_sorted(values: Floats) -> bool:
    return len(values) > 3 and abs(np.sign(np.diff(values)).sum()) == len(values) - 1


def _fitted(header: list[str], body: Rows, line: int) -> list[str]:
    """A name for each cell of the rows below."""
    width = max(map(len, [header, *body[:1]]))
    if body and sum(map(bool, header)) > max(map(len, body)) and len(set(map(len, body))) == 1:
        raise InputError(f"Line {line + 1} has more names than the rows below it have cells.")
    # R writes no cell above its row names. A separator at the end of each row adds a cell too, but an empty one.
    row_names = width == len(header) + 1 and all(len(row) == width for row in body) and any(row[-1] for row in body)
    names = ["", *header] if row_names else header + [""] * (width - len(header))
    return [" ".join(name.split()) for name in names]
