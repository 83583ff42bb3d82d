"""Delimited text: its separator, its decimal mark, and its cells."""

import csv
import itertools
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import attrs
import pandas as pd

from edgewright.data.words import GAP_MARKERS, NUMBER
from edgewright.errors import InputError
from edgewright.io.header import Header, Rows, find_header, sampled_columns
from edgewright.io.options import Options
from edgewright.io.source import Doubt, Source
from edgewright.io.text import NOT_TEXT, Text

_COMMA_NUMBER = re.compile(r"[-+−]?[\d. \xa0\u202f]*,\d+([eE][-+]?\d+)?")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,]\d{3})+")
#: What a number would not keep: the zeros in front of an identifier, or its sixteenth digit.
_IDENTIFIER = re.compile(r"0\d+(\.\d+)?|\d{16,}")
_RECORD = re.compile(r'\{"ImportId": ?"(status|progress|duration|finished|location\w+)"')
_SAMPLED_LINES, _SAMPLED_CHARACTERS, _SAMPLED_TEXT = 60, 1000, 2**13
_GAPS = sorted({"NaN", *(case(gap) for gap in GAP_MARKERS for case in (str.lower, str.upper))})


def delimited(text: Text, options: Options) -> Source:
    skip = options.skip
    with text.open() as file:
        # A GEO series matrix marks where its table starts, and has a probe in each row.
        if geo := file.readline().lstrip('"').lower().startswith("!series_"):
            file.seek(0)
            skip = skip or next((k for k, line in enumerate(file, 1) if "!series_matrix_table_begin" in line), None)
        file.seek(0)
        lines = list(itertools.islice(file, skip, (skip or 0) + _SAMPLED_LINES))
        # Short lines are cheap, and an instrument writes many above its table.
        lines += file.readlines(_SAMPLED_TEXT) if sum(map(len, lines)) < _SAMPLED_TEXT else []
        plain = "\r" not in (file.newlines if isinstance(file.newlines, tuple) else [file.newlines])
    if any("\0" in line for line in lines):
        raise InputError(NOT_TEXT)
    lines = _uncommented(lines)
    starts = [line if len(line) < _SAMPLED_CHARACTERS else _start_of(line) for line in lines]
    present = [separator for separator in ",;\t| " if any(separator in line for line in starts)] or [","]
    separator = options.separator or max(present, key=lambda each: _share_of_numbers(_rows(starts, each)))
    layout = _Layout(text, separator, skip or 0)
    rows: Rows = [[]] * layout.skip + list(_rows(lines, separator, layout.skip))
    header = (options.covariance and layout.triangle(rows)) or find_header(rows, attrs.evolve(options, skip=skip))
    places = sampled_columns(len(header.names))
    body = [[row[k] for k in places if k < len(row)] for row in rows[header.above :]]
    commas = options.decimal == "," if options.decimal else _has_decimal_commas(body, separator, header.above)
    identifiers = {k for row in body for k, cell in zip(places, row, strict=False) if _IDENTIFIER.fullmatch(cell)}
    # pandas miscounts the lines that it skips if they hold quotes or end in a bare carriage return.
    plain &= not skip and not lines[0].isspace() and len(rows) == len(lines) and isinstance(text.content, Path)
    padded = separator == " " or f"{separator} " in "".join(starts)
    remarks = header.remarks + ("It has decimal commas (--decimal).",) * commas
    if text.encoding == "cp1252" and not options.encoding:
        remarks += (Doubt("It is read as Windows-1252. If its names look wrong, give --encoding, such as cp1251."),)

    def cells(texts: Collection[int]) -> pd.DataFrame:
        table = layout.parsed(
            header, plain, {*texts, *identifiers}, texts, decimal=".,"[commas], skipinitialspace=padded
        )
        named = max((k + 1 for k, name in enumerate(header.names) if name), default=len(header.names))
        if not options.covariance and (doubtful := table[named - 1].isna()[: -(options.footer or 0) or None]).any():
            layout.refuse_ragged(doubtful.index[doubtful], range(named, len(header.names) + 1))
        return table

    records = [name for name, cell in zip(header.names, rows[header.above - 1], strict=False) if _RECORD.match(cell)]
    return Source(
        header.names, cells, commas, remarks, geo, [0] * geo, suspects={"may be Qualtrics' own records": records}
    )


@attrs.frozen
class _Layout:
    text: Text
    separator: str
    skip: int

    def parsed(
        self, header: Header, plain: bool, strings: Collection[int], texts: Collection[int], **dialect: object
    ) -> pd.DataFrame:
        """The table with numbered columns, indexed by line, and without its empty rows. In `texts`, NA is a word."""
        columns, above = range(len(header.names)), header.above
        if texts:
            dialect |= {"keep_default_na": False, "na_values": {k: [""] if k in texts else _GAPS for k in columns}}
        try:
            with self.text.open() as file, warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                list(itertools.islice(self._records(file), above - self.skip))
                table: pd.DataFrame = pd.read_csv(  # type: ignore[call-overload]
                    self.text.content if plain else file, skiprows=above * plain, encoding=self.text.encoding,
                    sep=self.separator, header=None, names=columns, index_col=False, skip_blank_lines=False,
                    compression=None, dtype=dict.fromkeys(strings, str) or None, **dialect,
                )  # fmt: skip
        except pd.errors.ParserError as error:
            self.refuse_ragged(range(above + 1, 2**62), range(len(columns) + 1))
            raise InputError(f"The rows do not line up. {str(error).rpartition('error: ')[2].strip()}.") from None
        table.index = pd.RangeIndex(above + 1, above + 1 + len(table), name="line")
        for k in texts:
            table[k] = (stripped := table[k].str.strip()).mask(stripped == "")
        if table.iloc[:, -1].isna().any():
            # A line of spaces is empty too.
            first = table[0].astype("string").str.strip().fillna("") if table[0].dtype.kind == "O" else None
            table = table[table.iloc[:, 1:].notna().any(axis=1) | (table[0].notna() if first is None else first != "")]
        return table

    def refuse_ragged(self, lines: Collection[int], widths: range) -> None:
        """pandas pads a short row with gaps, though its numbers may have slipped into the wrong columns."""
        with self.text.open() as file:
            for line, row in enumerate(self._records(file), self.skip + 1):
                if len(row) > widths[-1] and line in lines:
                    raise InputError(
                        f"The table has {widths[-1]} columns, and line {line} has {len(row)} cells. Is --skip needed?"
                    )
                if len(row) < widths[0] and line in lines and any(map(NUMBER.fullmatch, row)):
                    message = f"Line {line} has {len(row)} cells, and the table has {widths[-1]} columns."
                    raise InputError(
                        f"{message} Mark gaps with NA, or use --footer for notes or --covariance for a triangle."
                    )

    def triangle(self, rows: Rows) -> Header | None:
        """A lower triangle with no header starts with rows so short that they would pass for titles."""
        counts = [sum(bool(NUMBER.fullmatch(cell)) for cell in row[:4]) for row in rows]
        top = next((k for k in range(len(rows)) if counts[k : k + 2] == [1, 2]), None)
        if top is None or any(sum(map(bool, row)) > 1 for row in rows[:top]):
            return None
        with self.text.open() as file:
            return Header([""] * max(map(len, self._records(file))), top, ("It has no header.",))

    def _records(self, file: Iterable[str]) -> Iterator[list[str]]:
        list(itertools.islice(file, self.skip))
        return _rows(file, self.separator, self.skip)


def _rows(lines: Iterable[str], separator: str, above: int = 0) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        yield from (list(map(str.strip, row)) for row in reader)
    except csv.Error:
        limit = f"over {csv.field_size_limit():,} characters"
        raise InputError(
            f"Line {above + reader.line_num} has a cell of {limit}. Shorten it, or close its quote."
        ) from None


def _uncommented(lines: list[str]) -> list[str]:
    """numpy writes its header as a comment, so the last one stays if numbers follow."""
    count = len(list(itertools.takewhile(lambda line: line.startswith("# "), lines[:-1])))
    count -= count > 0 and any(map(NUMBER.fullmatch, re.split(r"[\s,;|]", lines[count])))
    return ["\n"] * count + [line.removeprefix("# ") for line in lines[count:]]


def _start_of(line: str) -> str:
    start = line[:_SAMPLED_CHARACTERS]
    return start + '"' * (start.count('"') % 2) + "\n"


def _share_of_numbers(rows: Iterable[list[str]]) -> float:
    split = [row if len(row) > 1 else [] for row in rows]
    cells = [cell for row in split for cell in row if cell]
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells) / (len(cells) + len(split) + 1)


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
