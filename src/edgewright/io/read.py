"""From a file to a table of numbers with labelled rows."""

import contextlib
import fnmatch
from collections import Counter
from collections.abc import Hashable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from edgewright.core.errors import EdgewrightError, InputError, listing, unknown
from edgewright.io.formats import Source, open_source
from edgewright.io.options import Options
from edgewright.io.text import NOT_TEXT
from edgewright.io.trimming import blank_columns, summary_rows, without_footer
from edgewright.tables.labels import ALL_NODES, name_cell, numeric_labels
from edgewright.tables.limits import check_size
from edgewright.tables.numbers import frame_numbers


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


def read_table(path: Path, options: Options) -> Reading:
    try:
        reading = _read(path, options)
        reading.table.attrs[ALL_NODES] = True
        return reading
    except EdgewrightError as error:
        raise type(error)(f"{path}: {error}") from None
    except UnicodeError:
        raise InputError(f"{path}: {NOT_TEXT}") from None


def _read(path: Path, options: Options) -> Reading:
    source = open_source(path, options)
    given, remarks = source.names, list(source.remarks)
    names = [name or f"column {k + 1}" for k, name in enumerate(given)]
    grouping = [] if options.groups is None else _matches(names, options.groups, "column for the groups:")[:1]
    by_rows = options.transpose or options.covariance
    wanted = [k for k in (range(len(names)) if by_rows else _chosen(names, options, remarks)) if k not in grouping]
    if not options.transpose:
        check_size(0, len(wanted))
        _refuse_repeats([names[k] for k in wanted], "Column names")
    cells = without_footer(source.cells(grouping), remarks)
    blank = blank_columns(cells, given, remarks)
    wanted = [k for k in wanted if k not in blank]
    frame = (cells if len(wanted) == len(names) else cells[wanted]).set_axis([names[k] for k in wanted], axis=1)
    # Where other columns have names, the lack of one labels row numbers.
    table, places = _numbers(frame, [given[k] if any(given) else names[k] for k in wanted], source, options)
    # Columns that were not asked for can still label the rows.
    others = set(range(len(names))) - {*wanted, *grouping} if options.columns else set()
    texts = [k for k in others if cells[k].dtype.kind not in "biuf"]
    labels = cells[sorted([*texts, *(wanted[k] for k in places)])].rename(columns=names.__getitem__)
    if by_rows:
        return Reading(_by_rows(table, labels, options, remarks), None, tuple(remarks))
    if len(labels.columns) and len(table) <= len(names) and set(labels.iloc[:, 0]) <= set(names) and len(table) > 1:
        raise InputError("Its rows have the names of its columns. If it is a matrix, add --covariance --samples N.")
    groups = cells[grouping[0]] if grouping else None
    if (
        groups is not None
        and (found := groups.dropna().drop_duplicates().astype(str)).str.casefold().duplicated().any()
    ):
        alike = found[found.str.casefold().duplicated(keep=False)]
        remarks.append(f"The groups {listing(alike)} differ only in letter case, and are kept apart.")
    if (summaries := summary_rows(table, labels, remarks)).any():
        table, labels, groups = table[~summaries], labels[~summaries], None if groups is None else groups[~summaries]
    if options.log_returns:
        _refuse_repeated_dates(labels, groups)
    if len(labels.columns):
        remarks.append(f"Used as row labels, and not as nodes: {listing(labels.columns, 20)}.")
        table = table.set_axis(_index_of(labels))
    table = _logs(table, groups, options, remarks)
    groups = None if groups is None else groups.loc[table.index.get_level_values(0)].set_axis(table.index)
    return Reading(table, groups, tuple(remarks))


def _numbers(
    frame: pd.DataFrame, headings: list[str], source: Source, options: Options
) -> tuple[pd.DataFrame, list[int]]:
    """The columns of numbers, and the places of the others."""
    values, labels = frame_numbers(frame, gaps=options.gap, commas=source.decimal_commas)
    for gap in options.gap:
        with contextlib.suppress(ValueError):
            values = np.where(values == float(gap.replace(",", ".")), np.nan, values)
    if options.covariance:
        labels = labels or [0] * (values.shape[1] == len(values) + 1)
    else:
        headings = headings[: 1 if options.transpose else None]
        asked = {name.strip().casefold() for names in options.columns for name in (names, *names.split(","))}
        counting = numeric_labels(values[:, : len(headings)], headings)
        labels = sorted({*labels, *(k for k in counting if headings[k].casefold() not in asked)})
    table = pd.DataFrame(values, frame.index, frame.columns, copy=False)
    return table.iloc[:, np.setdiff1d(range(len(frame.columns)), labels)] if labels else table, labels


def _index_of(labels: pd.DataFrame) -> pd.MultiIndex:
    """The lines and the labels. pandas' own constructors would sort each, which takes longer than the reading."""
    coded: list[Any] = [(np.arange(len(labels)), labels.index), *(pd.factorize(each) for _, each in labels.items())]
    codes, levels = zip(*coded, strict=True)
    return pd.MultiIndex(levels, codes, names=[labels.index.name, *labels.columns], verify_integrity=False)


def _refuse_repeated_dates(labels: pd.DataFrame, groups: "pd.Series[Any] | None") -> None:
    for name, column in labels.items():
        if column.head(20).astype(str).str.match(r"\d{1,4}[-/.]\d|\d{8}").all():
            repeats = pd.concat([column, *([] if groups is None else [groups])], axis=1).duplicated()
            if repeats.mean() > 0.1:
                raise InputError(
                    f"The date at {name_cell(labels, int(repeats.argmax()), name)} repeats, so a return would run from "
                    "one series into another. Name the column that tells them apart with --groups."
                )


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


def _by_rows(table: pd.DataFrame, labels: pd.DataFrame, options: Options, remarks: list[str]) -> pd.DataFrame:
    """A table whose rows are nodes: one to be transposed, or a covariance."""
    word = table.index.name
    labelled = len(labels.columns) and labels.iloc[:, 0].notna().all()
    names = [str(name).strip() for name in labels.iloc[:, 0]] if labelled else [f"{word} {k}" for k in table.index]
    if options.covariance:
        table = _square(table, names if labelled else None)
        chosen = _chosen(list(table.columns), options, remarks)
        return table.iloc[chosen, chosen]
    _refuse_repeats(names, "Row names")
    remarks.append(f"It is transposed{f', with the nodes named by {labels.columns[0]!r}' if labelled else ''}.")
    table = pd.DataFrame(table.to_numpy().T, table.columns.rename("column"), names)
    return _logs(table.iloc[:, _chosen(names, options, remarks)], None, options, remarks)


def _square(table: pd.DataFrame, names: list[str] | None) -> pd.DataFrame:
    """The whole matrix, with its rows in the order of its columns."""
    if len(table) != table.shape[1]:
        raise InputError("A covariance must be square, and this has {} rows and {} columns.".format(*table.shape))
    columns, place = list(table.columns), {name.casefold(): k for k, name in enumerate(names or ())}
    values, strangers = table.to_numpy(copy=True), [name for name in columns if name.casefold() not in place]
    if not strangers:
        values = values[[place[name.casefold()] for name in columns]]
    elif len(strangers) < len(columns):
        raise InputError(f"The columns {listing(strangers)} have no row. Give every node a row and a column.")
    elif names and all(name.removeprefix("column ").isdigit() for name in columns):
        columns = names
    for triangle in np.triu_indices(len(values), 1), np.tril_indices(len(values), -1):
        if np.isnan(values[triangle]).all():
            values = np.where(np.isnan(values), values.T, values)
    if np.isnan(values.diagonal()).all() and not (np.abs(values) > 1).any():
        np.fill_diagonal(values, 1.0)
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
