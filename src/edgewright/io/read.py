"""From a file to a table of numbers with labelled rows."""

import fnmatch
import itertools
from collections import Counter
from collections.abc import Hashable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from edgewright.core.arrays import Floats
from edgewright.core.errors import EdgewrightError, InputError, SettingError, listing, unknown
from edgewright.io.formats import open_source
from edgewright.tables.labels import NUMBER, name_cell, numeric_labels
from edgewright.tables.limits import check_width
from edgewright.tables.numbers import frame_numbers

_SUMMARY_ROWS = {"total", "totals", "sum", "mean", "average", "median", "std", "stdev", "sd", "min", "max"}


def _words(given: Any) -> tuple[str, ...]:
    return tuple(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else (str(given),)


@attrs.frozen(kw_only=True)
class Options:
    #: The only columns to use, and those to leave out. A name may have the wildcards * and ?.
    columns: tuple[str, ...] = attrs.field(default=(), converter=_words)
    drop: tuple[str, ...] = attrs.field(default=(), converter=_words)
    #: The column that names each row's group.
    groups: str | None = None
    sheet: str | None = None
    #: What marks a gap, beside the usual markers.
    gap: tuple[str, ...] = attrs.field(default=(), converter=_words)
    #: Whether the nodes are in the rows.
    transpose: bool = False
    log: bool = False
    log_returns: bool = False
    #: Whether the file holds a covariance or correlation matrix, of which one triangle will do.
    covariance: bool = False

    def __attrs_post_init__(self) -> None:
        given = [name for name in ("log", "log_returns", "covariance") if getattr(self, name)]
        given = given if len(given) > 1 else [n for n in ("groups", "transpose", "covariance") if getattr(self, n)]
        if len(given) > 1:
            raise SettingError(f"The options {listing(given)} do not go together.")

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Options":
        for name in options.keys() - attrs.fields_dict(cls).keys():
            raise unknown("option for reading:", name, attrs.fields_dict(cls))
        return cls(**{name: value for name, value in options.items() if value is not None})


@attrs.frozen(eq=False)
class Reading:
    #: The numbers. The index holds each row's line in the file, and then its labels.
    table: pd.DataFrame
    #: Each row's group, if a column for them was named.
    groups: "pd.Series[Any] | None"
    #: What was read, and what was left out.
    remarks: tuple[str, ...]


def read(path: str | PathLike[str], **options: Any) -> pd.DataFrame:
    """A CSV, TSV, Excel, Parquet or .npy file as `edgewright fit` reads it, with the same options.

    Dates and other labels go to the index, and `frame.attrs["remarks"]` says what was read and left out.
    """
    reading = read_table(Path(path), Options.of(options))
    table = (
        reading.table if reading.groups is None else reading.table.assign(**{options["groups"]: reading.groups.array})
    )
    table.attrs["remarks"] = reading.remarks
    return table


def read_table(path: Path, options: Options = Options()) -> Reading:
    try:
        return _read(path, options)
    except EdgewrightError as error:
        raise type(error)(f"{path}: {error}") from None


def _read(path: Path, options: Options) -> Reading:
    source = open_source(path, options.sheet, options.gap)
    given, remarks = source.names, list(source.remarks)
    names = [name or f"column {k + 1}" for k, name in enumerate(given)]
    grouping = [] if options.groups is None else _matches(names, options.groups, "column for the groups:")[:1]
    by_rows = options.transpose or options.covariance
    wanted = range(len(names)) if by_rows else _chosen(names, options, remarks)
    wanted = [k for k in wanted if k not in grouping]
    if not options.transpose:
        check_width(None, len(wanted) - 1)
        _refuse_repeats([names[k] for k in wanted], "Column names")
    cells = _without_footer(source.cells(grouping, options.covariance), remarks)
    if any(given) and not given[-1] and 0 < (last := cells.iloc[:, -1].dropna()).size < len(cells) / 2:
        raise InputError(f"Line {last.index[0]} has more cells than the header has names.")
    wanted = [k for k in wanted if given[k] or cells[k].notna().any() or (0 < k < len(names) - 1 and not any(given))]
    frame = (cells if len(wanted) == len(names) else cells[wanted]).set_axis([names[k] for k in wanted], axis=1)
    values, labels = frame_numbers(frame, gaps=options.gap, commas=source.decimal_commas)
    for marker in (float(gap.replace(",", ".")) for gap in options.gap if _is_plain_number(gap)):
        values = np.where(values == marker, np.nan, values)
    if options.covariance:
        labels = labels or [0] * (values.shape[1] == len(values) + 1)
    else:
        headed = [given[k] or ("" if any(given) else names[k]) for k in wanted][: 1 if options.transpose else None]
        labels = sorted({*labels, *numeric_labels(values[:, : len(headed)], headed)})
    table = pd.DataFrame(values, frame.index, frame.columns, copy=False)
    if labels:
        table = table.iloc[:, np.setdiff1d(range(len(wanted)), labels)]
    # Columns that were not asked for can still label the rows.
    texts = (
        [k for k in range(len(names)) if k not in (*wanted, *grouping) and cells[k].dtype.kind not in "biuf"]
        if options.columns
        else []
    )
    marks = cells[sorted([*texts, *(wanted[k] for k in labels)])].rename(columns=names.__getitem__)
    if by_rows:
        return Reading(_by_rows(table, marks, options, remarks), None, tuple(remarks))
    table = table.iloc[: len(table) - _summary_rows(table, marks, remarks)]
    if len(marks.columns):
        remarks.append(f"Used as row labels, and not as nodes: {listing(marks.columns, 20)}.")
        table = table.set_axis(pd.MultiIndex.from_frame(marks.iloc[: len(table)].reset_index(allow_duplicates=True)))
    groups = cells[grouping[0]].iloc[: len(table)].set_axis(table.index) if grouping else None
    table = _logs(table, groups, options, remarks)
    return Reading(table, None if groups is None else groups.loc[table.index], tuple(remarks))


def _is_plain_number(text: str) -> bool:
    return text.lstrip("+-").replace(",", ".").replace(".", "", 1).isdigit()


def _matches(names: list[str], pattern: str, kind: str) -> list[int]:
    """An exact name, or else one in another letter case, or else wildcards, or else a list of these with commas."""
    folded = pattern.strip().casefold()
    tests = (
        lambda name: name == pattern,
        lambda name: fnmatch.fnmatchcase(name.casefold(), folded.replace("[", "[[]")),
    )
    for test in tests:
        if found := [k for k, name in enumerate(names) if test(name)]:
            return found
    if "," in pattern:
        return [k for part in pattern.split(",") if part.strip() for k in _matches(names, part, kind)]
    raise unknown(kind, pattern, names)


def _chosen(names: list[str], options: Options, remarks: list[str]) -> list[int]:
    kept, dropped = (
        {k for p in patterns for k in _matches(names, p, "column")} for patterns in (options.columns, options.drop)
    )
    chosen = sorted((kept or set(range(len(names)))) - dropped)
    if len(chosen) < len(names):
        remarks.append(f"{len(chosen)} of its {len(names)} columns were chosen.")
    return chosen


def _refuse_repeats(names: Iterable[Hashable], kind: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{kind} repeat: {listing(repeated)}.")


def _without_footer(cells: pd.DataFrame, remarks: list[str]) -> pd.DataFrame:
    """Notes below the table fill few cells, and none with a number."""
    if all(kind.kind in "biuf" for kind in cells.dtypes):
        return cells

    def is_note(row: int) -> bool:
        filled = cells.iloc[row].dropna()
        return len(filled) <= max(1, cells.shape[1] // 3) and not any(
            NUMBER.fullmatch(str(cell).strip()) for cell in filled
        )

    notes = list(itertools.takewhile(is_note, range(len(cells) - 1, max(len(cells) - 100, 0), -1)))
    if notes:
        remarks.append(f"From {cells.index.name} {cells.index[notes[-1]]} on, it has no numbers.")
    return cells.iloc[: len(cells) - len(notes)]


def _summary_rows(table: pd.DataFrame, marks: pd.DataFrame, remarks: list[str]) -> int:
    """How many of the last rows hold totals, means or the like. They are no samples."""
    last = [{str(word).strip(" :.").lower() for word in row} for row in marks.iloc[:-9:-1].to_numpy(object)]
    count = len(list(itertools.takewhile(_SUMMARY_ROWS.intersection, last)))
    # SD and Max are also a state and a name, so such rows count only beside a total or a mean.
    count *= count < len(last) and any(row & {"total", "totals", "sum", "mean", "average"} for row in last[:count])
    if not count and len(table) > 3 and table.size and table.iloc[-1].any():
        count = int(all(_is_total(part.to_numpy()) for part in (table.iloc[:, :1], table)))
    if count:
        remarks.append(
            f"From {table.index.name} {table.index[-count]} on, it holds totals or the like, which are left out."
        )
    return count


def _is_total(values: Floats) -> bool:
    return np.allclose(values[-1], np.nansum(values[:-1], axis=0), rtol=1e-4)


def _by_rows(table: pd.DataFrame, marks: pd.DataFrame, options: Options, remarks: list[str]) -> pd.DataFrame:
    """A table whose rows are nodes: one to be transposed, or a covariance."""
    word = table.index.name
    labelled = len(marks.columns) and marks.iloc[:, 0].notna().all()
    names = [str(name).strip() for name in marks.iloc[:, 0]] if labelled else [f"{word} {k}" for k in table.index]
    if options.covariance:
        table = _square(table, names if labelled else None)
        chosen = _chosen(list(table.columns), options, remarks)
        return table.iloc[chosen, chosen]
    _refuse_repeats(names, "Row names")
    remarks.append(f"It is transposed{f', with the nodes named by {marks.columns[0]!r}' if labelled else ''}.")
    table = pd.DataFrame(table.to_numpy().T, table.columns.rename("column"), names)
    return _logs(table.iloc[:, _chosen(names, options, remarks)], None, options, remarks)


def _square(table: pd.DataFrame, names: list[str] | None) -> pd.DataFrame:
    if len(table) != table.shape[1]:
        raise InputError(
            "A covariance must be square, and this has {} rows and {} columns of numbers.".format(*table.shape)
        )
    columns, place = list(table.columns), {name.casefold(): k for k, name in enumerate(names or ())}
    values = table.to_numpy()
    if all(name.casefold() in place for name in columns):
        values = values[[place[name.casefold()] for name in columns]]
    elif names and all(name.startswith("column ") for name in columns):
        columns = names
    for triangle in np.triu_indices(len(values), 1), np.tril_indices(len(values), -1):
        if np.isnan(values[triangle]).all():
            values = np.where(np.isnan(values), values.T, values)
    return pd.DataFrame(values, columns, columns)


def _logs(table: pd.DataFrame, groups: "pd.Series[Any] | None", options: Options, remarks: list[str]) -> pd.DataFrame:
    if not options.log and not options.log_returns:
        return table
    if (bad := table.to_numpy() <= 0).any():
        row, column = np.argwhere(bad)[0]
        place = name_cell(table, row, table.columns[column])
        raise InputError(f"The value {table.iloc[row, column]:g} at {place} has no logarithm.")
    logs = pd.DataFrame(np.log(table.to_numpy()), table.index, table.columns)
    remarks.append("Logarithms are taken." if options.log else "Each row is the log return since the row before.")
    if options.log:
        return logs
    keys = np.zeros(len(logs)) if groups is None else pd.factorize(groups)[0]
    return logs.groupby(keys).diff()[pd.Series(keys).duplicated().to_numpy()]
