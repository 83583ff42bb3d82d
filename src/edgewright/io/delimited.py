"""Finding the table in delimited text: its separator, its header, and where it starts and ends."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Collection
from typing import TextIO

import attrs
import numpy as np
import pandas as pd

from edgewright.core.errors import InputError
from edgewright.tables.labels import GAP_MARKERS, NUMBER

_COMMA_NUMBER = re.compile(r"[-+−]?[\d. \xa0\u202f]*,\d+([eE][-+]?\d+)?")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,]\d{3})+")
_SAMPLED_LINES, _SAMPLED_CELLS = 60, 200
Rows = list[list[str]]
#: Opens the text afresh.
Opener = Callable[[], TextIO]


@attrs.frozen(eq=False)
class Layout:
    separator: str
    #: Empty where a column has none.
    names: list[str]
    has_header: bool
    #: The number of lines above the first row of data.
    above: int
    #: The line under the header that gives the units, if there is one.
    units: int | None
    decimal_commas: bool


def find_layout(opened: Opener, gaps: Collection[str], separators: str = ",;\t| ") -> Layout:
    with opened() as text:
        # numpy writes its header as a comment.
        lines = [line.removeprefix("# ") for line in itertools.islice(text, _SAMPLED_LINES)]
    if any("\0" in line for line in lines):
        raise InputError("This is not a text file. Save the table as CSV, xlsx or Parquet.")
    starts = [line if len(line) < 4000 else line[:4000] + '"' * (line[:4000].count('"') % 2) + "\n" for line in lines]
    separator = max(separators, key=lambda separator: _share_of_numbers(_split(starts, separator)))
    rows, marks = _split(lines, separator), GAP_MARKERS | {gap.lower() for gap in gaps}
    filled = [sum(map(bool, row)) for row in rows]
    if max(filled, default=0) < 2:
        raise InputError("There is no table here: a graph needs at least 2 columns of numbers.")
    # A title or a note above the table fills few of its columns.
    usual = int(np.median([count for count in filled if count > 1]))
    top = next(k for k, count in enumerate(filled) if count > max(1, usual / 2) or count == usual)
    while filled[below := _next_filled(filled, top)] > filled[top] and _is_words(rows[below], marks):
        top = below
    body = [row for row in rows[top + 1 :] if any(row)]
    samples = [row[:_SAMPLED_CELLS] for row in body]
    has_header = _is_header(rows[top][:_SAMPLED_CELLS], samples, marks)
    units = (
        below + 1 if has_header and len(body) > 3 and _is_words(body[0], marks) and not _is_all_text(body[1]) else None
    )
    if units:
        body, samples = body[1:], samples[1:]
    if body and sum(map(bool, rows[top])) > max(map(len, body)):
        raise InputError(f"Line {top + 1} has more names than the rows below it have cells.")
    width = max(map(len, [rows[top], *body[:1]]))
    names = _names(rows[top], body, width) if has_header else [""] * width
    commas = _has_decimal_commas(samples, separator)
    return Layout(separator, names, has_header, units or top + has_header, units, commas)


def read_cells(opened: Opener, layout: Layout, text_columns: Collection[int], ragged: bool) -> pd.DataFrame:
    """The table with numbered columns, indexed by line, and without its empty rows."""
    width = len(layout.names)
    try:
        with opened() as text:
            table = pd.read_csv(
                text, sep=layout.separator, decimal="," if layout.decimal_commas else ".", header=None,
                names=range(width), skiprows=layout.above, skip_blank_lines=False, skipinitialspace=True,
                index_col=False, low_memory=False,
                converters=dict.fromkeys(text_columns, lambda cell: cell.strip() or None),
            )  # fmt: skip
    except pd.errors.ParserError as error:
        raise InputError(f"The rows do not line up. {str(error).rpartition('error: ')[2].strip()}.") from None
    table.index = pd.RangeIndex(layout.above + 1, layout.above + 1 + len(table), name="line")
    if table[0].isna().any():
        table = table.dropna(how="all")
    named = max((k + 1 for k, name in enumerate(layout.names) if name), default=0 if layout.has_header else width)
    if named and not ragged and (doubtful := table[named - 1].isna()).any():
        _refuse_short_rows(opened, layout.separator, set(table.index[doubtful]), named)
    return table


def _refuse_short_rows(opened: Opener, separator: str, lines: set[int], width: int) -> None:
    """pandas pads a short row with gaps, though its numbers may have slipped into the wrong columns."""
    with opened() as text:
        for line, row in enumerate(csv.reader(text, delimiter=separator, skipinitialspace=True), 1):
            if len(row) < width and line in lines and not _is_all_text([cell.strip() for cell in row]):
                raise InputError(
                    f"Line {line} has {len(row)} cells, and the table has {width} columns. Mark gaps with NA."
                )


def _split(lines: list[str], separator: str) -> Rows:
    try:
        rows = list(csv.reader(io.StringIO("".join(lines)), delimiter=separator, skipinitialspace=True))
    except csv.Error:
        # The wrong separator makes one huge cell of a wide table's line.
        return []
    return [[cell.strip() for cell in row] for row in rows]


def _share_of_numbers(rows: Rows) -> float:
    cells = [cell for row in rows if len(row) > 1 for cell in row if cell]
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells) / (len(cells) + len(rows) + 1)


def _has_decimal_commas(body: Rows, separator: str) -> bool:
    marked = [cell for row in body for cell in row if ("," in cell or "." in cell) and NUMBER.fullmatch(cell)]
    grouped = marked and all(_GROUPED.fullmatch(cell) for cell in marked) and (separator == ";" or "," in marked[0])
    if grouped and any(re.fullmatch(r"-?\d{3}", cell) for row in body for cell in row):
        column = next(row.index(marked[0]) for row in body if marked[0] in row)
        raise InputError(
            f"{marked[0]!r} could be a fraction or have grouped digits, in column {column + 1}. "
            "Save the numbers without grouping."
        )
    with_comma = [cell for cell in marked if _COMMA_NUMBER.fullmatch(cell)]
    points = any("," not in cell and not _GROUPED.fullmatch(cell) for cell in marked)
    # Between commas, a comma that may group digits usually does.
    return bool(with_comma) and ((not points and separator != ",") or not all(map(_GROUPED.fullmatch, with_comma)))


def _is_all_text(row: list[str]) -> bool:
    return not any(NUMBER.fullmatch(cell) for cell in row)


def _is_words(row: list[str], marks: Collection[str]) -> bool:
    """Whether a row has words and no numbers. A row of gaps may still have a label."""
    return _is_all_text(row) and sum(cell.lower() not in marks for cell in row) > max(1, len(row) / 2)


def _next_filled(filled: list[int], line: int) -> int:
    return next((k for k in range(line + 1, len(filled)) if filled[k]), line)


def _is_header(row: list[str], body: Rows, marks: Collection[str]) -> bool:
    """A header has words over columns of numbers, or numbers that look like codes and not like the data."""
    columns = list(itertools.zip_longest(*body, fillvalue=""))
    over_numbers = [cell for cell, column in zip(row, columns, strict=False) if not _is_all_text(list(column))]
    words = [cell for cell in over_numbers if cell.lower() not in marks and not NUMBER.fullmatch(cell)]
    # One word in a first row of fractions is a stray word in a table with no header.
    if not body or (
        words and (len(words) > 1 or not any("." in cell or "," in cell for cell in over_numbers if cell not in words))
    ):
        return True
    # A corner that is empty above labels, or a word above dates, gives a header away.
    if len(over_numbers) < len(row) and columns and not row[0] and all(columns[0]) and all(row[1:]):
        return True
    codes = [cell for cell in over_numbers if cell]
    if not codes or not all(cell.isdigit() for cell in codes) or len(set(codes)) < len(codes):
        return False
    numbers = [cell for line in body for cell in line if NUMBER.fullmatch(cell)]
    fractions = sum(not cell.lstrip("+-").isdigit() for cell in numbers) > len(numbers) / 2
    return fractions or (len(codes) > 3 and all(int(a) + 1 == int(b) for a, b in itertools.pairwise(codes)))


def _names(header: list[str], body: Rows, width: int) -> list[str]:
    # R writes no cell above its row names. A separator at the end of each row adds a cell too, but an empty one.
    row_names = width == len(header) + 1 and all(len(row) == width for row in body) and any(row[-1] for row in body)
    names = ["", *header] if row_names else header + [""] * (width - len(header))
    return [" ".join(name.split()) for name in names]
