"""Delimited text: its separator, its decimal mark, and its cells."""

import csv
import io
import itertools
import re
import warnings
from collections.abc import Collection

import attrs
import pandas as pd

from edgewright.core.errors import InputError
from edgewright.io.header import SAMPLED_CELLS, Header, Rows, find_header, is_all_text
from edgewright.io.options import Options
from edgewright.io.text import NOT_TEXT, Text
from edgewright.tables.labels import GAP_MARKERS, NUMBER

_COMMA_NUMBER = re.compile(r"[-+−]?[\d. \xa0\u202f]*,\d+([eE][-+]?\d+)?")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,]\d{3})+")
_SAMPLED_LINES, _SAMPLED_CHARACTERS = 60, 1000


@attrs.frozen(eq=False)
class Layout:
    text: Text
    options: Options
    separator: str
    header: Header
    decimal_commas: bool
    #: Whether spaces follow the separators.
    padded: bool
    #: pandas miscounts the empty lines of a file whose lines end in a bare carriage return, unless it is told.
    line_end: str | None

    @classmethod
    def of(cls, text: Text, options: Options, separators: str = ",;\t| ") -> "Layout":
        with text.open() as file:
            # numpy writes its header as a comment.
            lines = [line.removeprefix("# ") for line in itertools.islice(file, _SAMPLED_LINES)]
            line_end = "\r" if file.newlines == "\r" else None
        if any("\0" in line for line in lines):
            raise InputError(NOT_TEXT)
        starts = [line if len(line) < _SAMPLED_CHARACTERS else _start_of(line) for line in lines]
        present = [separator for separator in separators if any(separator in line for line in starts)] or [","]
        separator = (
            present[0]
            if len(present) == 1
            else max(present, key=lambda separator: _share_of_numbers(_split(starts, separator)))
        )
        rows, gaps = _split(lines, separator), GAP_MARKERS | {gap.lower() for gap in options.gap}
        header = (options.covariance and _triangle(text, rows, separator)) or find_header(rows, gaps, options.header)
        body = [row[:: len(row) // SAMPLED_CELLS + 1] for row in rows[header.above :]]
        commas = options.decimal == "," if options.decimal else _has_decimal_commas(body, separator, header.above)
        return cls(
            text, options, separator, header, commas, separator == " " or f"{separator} " in "".join(starts), line_end
        )

    def cells(self, text_columns: Collection[int]) -> pd.DataFrame:
        """The table with numbered columns, indexed by line, and without its empty rows."""
        names, above, (decimal, grouping) = self.header.names, self.header.above, ",." if self.decimal_commas else ".,"
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                table = pd.read_csv(
                    self.text.source, encoding=self.text.encoding, compression=None,
                    sep=self.separator, decimal=decimal, thousands=self.options.decimal and grouping, header=None,
                    names=range(len(names)), skiprows=above, skip_blank_lines=False, skipinitialspace=self.padded,
                    index_col=False, lineterminator=self.line_end,
                    converters=dict.fromkeys(text_columns, lambda cell: cell.strip() or None),
                )  # fmt: skip
        except pd.errors.ParserError as error:
            raise InputError(f"The rows do not line up. {str(error).rpartition('error: ')[2].strip()}.") from None
        table.index = pd.RangeIndex(above + 1, above + 1 + len(table), name="line")
        if table.iloc[:, -1].isna().any():
            # A line of spaces is empty too.
            first = table[0].astype("string").str.strip().fillna("") if table[0].dtype.kind == "O" else None
            table = table[table.iloc[:, 1:].notna().any(axis=1) | (table[0].notna() if first is None else first != "")]
        named = max((k + 1 for k, name in enumerate(names) if name), default=len(names))
        if not self.options.covariance and (doubtful := table[named - 1].isna()).any():
            self._refuse_short_rows(set(table.index[doubtful]), named)
        return table

    def _refuse_short_rows(self, lines: set[int], width: int) -> None:
        """pandas pads a short row with gaps, though its numbers may have slipped into the wrong columns."""
        with self.text.open() as file:
            for line, row in enumerate(csv.reader(file, delimiter=self.separator, skipinitialspace=True), 1):
                if len(row) < width and line in lines and not is_all_text([cell.strip() for cell in row]):
                    message = f"Line {line} has {len(row)} cells, and the table has {width} columns."
                    raise InputError(f"{message} Mark gaps with NA, or for a triangle use --covariance.")


def _start_of(line: str) -> str:
    start = line[:_SAMPLED_CHARACTERS]
    return start + '"' * (start.count('"') % 2) + "\n"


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


def _triangle(text: Text, rows: Rows, separator: str) -> Header | None:
    """A lower triangle with no header starts with rows so short that they would pass for titles."""
    counts = [sum(bool(NUMBER.fullmatch(cell)) for cell in row[:4]) for row in rows]
    top = next((k for k in range(len(rows)) if counts[k : k + 2] == [1, 2]), None)
    if top is None or any(sum(map(bool, row)) > 1 for row in rows[:top]):
        return None
    with text.open() as file:
        width = max(map(len, csv.reader(file, delimiter=separator, skipinitialspace=True)))
    return Header([""] * width, top, ("It has no header.",))


def _has_decimal_commas(body: Rows, separator: str, above: int) -> bool:
    numbers = [cell for row in body for cell in row if NUMBER.fullmatch(cell)]
    marked = [cell for cell in numbers if "," in cell or "." in cell]
    if marked and all(map(_GROUPED.fullmatch, marked)):
        # A decimal comma goes with semicolons, and a decimal point with anything else.
        unusual = ("," in marked[0]) != (separator == ";")
        if (unusual and ("," in marked[0] or len(marked) < len(numbers))) or (
            separator == ";" and any(len(c) == 3 for c in numbers)
        ):
            row = next(k for k, row in enumerate(body) if marked[0] in row)
            raise InputError(
                f"{marked[0]!r} could be a fraction or have grouped digits, at line {above + row + 1}. "
                "Name the decimal mark with --decimal."
            )
    with_comma = [cell for cell in marked if _COMMA_NUMBER.fullmatch(cell)]
    points = any("," not in cell and not _GROUPED.fullmatch(cell) for cell in marked)
    # Between commas, a comma that may group digits usually does.
    return bool(with_comma) and ((not points and separator != ",") or not all(map(_GROUPED.fullmatch, with_comma)))
