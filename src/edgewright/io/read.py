"""Finding the table of numbers in a delimited text file."""

import csv
import io
import itertools
import re
from collections import Counter
from pathlib import Path

import attrs
import charset_normalizer
import numpy as np
import pandas as pd

from edgewright.core.errors import InputError, listing, unknown

#: A number, perhaps with grouped digits, a currency or a percent sign. Such are refused, never taken for text.
_NUMBER = re.compile(
    r"[-+−(]?[$€£]? ?((\d{1,3}([.,'’ \xa0\u202f]\d{3})+|\d+)([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)? ?[%)$€£]?"
)
_COMMA_NUMBER = re.compile(r"[-+−]?[\d. \xa0\u202f]*,\d+([eE][-+]?\d+)?")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,]\d{3})+")
_SAMPLED_LINES = 60


@attrs.frozen(eq=False)
class Reading:
    #: The numbers, indexed by their line in the file.
    table: pd.DataFrame
    #: The columns of dates, names or row numbers, which are not nodes.
    labels: list[str]
    has_header: bool
    #: The line that holds the columns' totals, if the last one does.
    totals: int | None
    #: Each row's group, if a column for them was named.
    groups: "pd.Series[str] | None" = None


def read_table(path: Path, groups: str | None = None) -> Reading:
    readings = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
    # A table has too few words to judge by language. Bytes that form multi-byte characters hardly do so by chance.
    decoded = max(readings, key=lambda reading: reading.multi_byte_usage, default=None)
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError("This is not a text file. Save the table as CSV.")
    lines = [line.rstrip("\n") for line in itertools.islice(io.StringIO(text, newline=None), _SAMPLED_LINES)]
    # numpy writes its header as a comment.
    lines = [line.removeprefix("# ") for line in lines]
    separator = max(",;\t| ", key=lambda separator: _share_of_numbers(_split(lines, separator)))
    rows = _split(lines, separator)
    filled = [sum(map(bool, row)) for row in rows]
    if max(filled, default=0) < 2:
        raise InputError("There is no table here: a graph needs at least 2 columns of numbers.")
    # A title or a note above the table fills few of its columns.
    usual = int(np.median([count for count in filled if count > 1]))
    top = next(k for k, count in enumerate(filled) if count > max(1, usual / 2) or count == usual)
    while _is_all_text(rows[below := _next_filled(filled, top)]) and below > top:
        top = below
    body = [row for row in rows[top + 1 :] if any(row)]
    has_header = _is_header(rows[top], body)
    if body and sum(map(bool, rows[top])) > max(map(len, body)):
        raise InputError(f"Line {top + 1} has more names than the rows below it have cells.")
    width = max(map(len, [rows[top], *body[:1]]))
    names = _names(rows[top], body, width) if has_header else [f"column {k + 1}" for k in range(width)]
    folded = [name.casefold() for name in names]
    if groups is not None and groups.casefold() not in folded:
        raise unknown("column for the groups:", groups, filter(None, names))
    place = None if groups is None else names.index(groups) if groups in names else folded.index(groups.casefold())
    commas = _has_decimal_commas(body, separator)
    try:
        table = pd.read_csv(
            io.StringIO(text, newline=None), sep=separator, decimal="," if commas else ".", header=None,
            names=range(width), skiprows=top + has_header, skip_blank_lines=False, skipinitialspace=True,
            index_col=False, low_memory=False,
            converters=None if place is None else {place: lambda cell: cell.strip() or None},
        )  # fmt: skip
    except pd.errors.ParserError as error:
        raise InputError(f"The rows do not line up. {str(error).rpartition('error: ')[2].strip()}.") from None
    table.index += top + has_header + 1
    table = table.dropna(how="all")
    if table[width - 1].isna().any():
        named = max((k + 1 for k, name in enumerate(names) if name), default=0)
        _refuse_short_rows(text, separator, table.index, named)
    if place is None:
        return _separate_labels(table, names, commas, has_header)
    others = table.drop(columns=[place]).set_axis(range(width - 1), axis=1)
    reading = _separate_labels(others, names[:place] + names[place + 1 :], commas, has_header)
    return attrs.evolve(reading, groups=table[place].loc[reading.table.index])


def _refuse_short_rows(text: str, separator: str, lines: "pd.Index[int]", width: int) -> None:
    """pandas pads a short row with gaps, though its numbers may have slipped into the wrong columns."""
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for line, row in enumerate(rows, 1):
        if 1 < len(row) < width and line in lines and not _is_all_text([cell.strip() for cell in row]):
            raise InputError(f"Line {line} has {len(row)} cells, and the table has {width} columns. Mark gaps with NA.")


def _split(lines: list[str], separator: str) -> list[list[str]]:
    rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines)
    return [[cell.strip() for cell in row] for row in rows]


def _share_of_numbers(rows: list[list[str]]) -> float:
    cells = [cell for row in rows if len(row) > 1 for cell in row if cell]
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) / (len(cells) + len(rows) + 1)


def _has_decimal_commas(body: list[list[str]], separator: str) -> bool:
    numbers = [cell for row in body for cell in row if _NUMBER.fullmatch(cell)]
    marked = [cell for cell in numbers if "," in cell or "." in cell]
    grouped = marked and all(_GROUPED.fullmatch(cell) for cell in marked) and (separator == ";" or "," in marked[0])
    if grouped and any(re.fullmatch(r"-?\d{3}", cell) for cell in numbers):
        raise InputError(
            f"{marked[0]!r} could be a fraction or have grouped digits. Save the numbers without grouping."
        )
    commas = sum(bool(_COMMA_NUMBER.fullmatch(cell)) for cell in marked)
    points = sum("," not in cell and not _GROUPED.fullmatch(cell) for cell in marked)
    return (
        separator != "," and commas > 0 and (points == 0 or any(not _GROUPED.fullmatch(c) for c in marked if "," in c))
    )


def _is_all_text(row: list[str]) -> bool:
    return not any(_NUMBER.fullmatch(cell) for cell in row)


def _next_filled(filled: list[int], line: int) -> int:
    """The next line, with anything in it, if it is fuller than this one."""
    below = next((k for k in range(line + 1, len(filled)) if filled[k]), line)
    return below if filled[below] > filled[line] else line


def _is_header(row: list[str], body: list[list[str]]) -> bool:
    """A header has words over columns of numbers, or whole numbers that look like codes and not like the data."""
    columns = list(itertools.zip_longest(*body, fillvalue=""))
    over_numbers = [cell for cell, column in zip(row, columns, strict=False) if not _is_all_text(list(column))]
    if not body or any(cell.upper() not in ("", "NA", "NAN") and not _NUMBER.fullmatch(cell) for cell in over_numbers):
        return True
    codes = [cell for cell in over_numbers if cell]
    if not all(cell.isdigit() for cell in codes) or len(set(codes)) < len(codes):
        return False
    numbers = [cell for line in body for cell in line if _NUMBER.fullmatch(cell)]
    fractions = sum(not cell.lstrip("+-").isdigit() for cell in numbers) > len(numbers) / 2
    return fractions or (len(codes) > 3 and all(int(a) + 1 == int(b) for a, b in itertools.pairwise(codes)))


def _names(header: list[str], body: list[list[str]], width: int) -> list[str]:
    # R writes no cell above its row names. A separator at the end of each row adds a cell too, but an empty one.
    row_names = width == len(header) + 1 and all(len(row) == width for row in body) and any(row[-1] for row in body)
    names = ["", *header] if row_names else header + [""] * (width - len(header))
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"Column names repeat: {listing(repeated)}.")
    return names


def _separate_labels(table: pd.DataFrame, names: list[str], commas: bool, has_header: bool) -> Reading:
    numbers, labels = {}, []
    for k, given in enumerate(names):
        column, name = table[k], given or f"column {k + 1}"
        if not pd.api.types.is_numeric_dtype(column):
            words = column.astype("string").str.strip()
            words = words.where(words != "").str.replace("−", "-")
            text = words.str.replace(".", "?").str.replace(",", ".") if commas else words
            column = pd.to_numeric(text, errors="coerce").astype(float)
            stray = words[words.notna() & column.isna()]
            if len(stray) > column.notna().sum() and not all(map(_NUMBER.fullmatch, stray)):
                labels.append(name)
                continue
            if len(stray):
                raise InputError(f"{stray.iloc[0]!r} at line {stray.index[0]}, column {name!r} is not a plain number.")
        if k == 0 and _labels_rows(column.dropna(), unnamed=not given):
            labels.append(name)
        elif not given and k == len(names) - 1 and 0 < column.notna().sum() < len(column) / 2:
            raise InputError(f"Line {column.dropna().index[0]} has more cells than the header has names.")
        elif given or column.notna().any():
            numbers[name] = column.astype(float)
    kept = pd.DataFrame(numbers, index=table.index)
    # Notes below the table have no numbers, and a total is no sample.
    kept = kept.loc[: kept.last_valid_index()]
    total = len(kept) > 3 and np.allclose(kept.iloc[-1], kept.iloc[:-1].sum(), rtol=1e-4) and kept.iloc[-1].any()
    return Reading(kept.iloc[:-1] if total else kept, labels, has_header, int(kept.index[-1]) if total else None)


def _labels_rows(column: "pd.Series[float]", unnamed: bool) -> bool:
    """Whether a first column holds row numbers, or dates such as 20240131."""
    if len(column) < 3 or (column % 1 != 0).any():
        return False
    dates = column.between(19000101, 21001231) & (column % 10000).between(101, 1231) & (column % 100).between(1, 31)
    return bool((unnamed and column.is_unique) or (column.diff().iloc[1:] == 1).all() or dates.all())
