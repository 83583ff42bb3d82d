"""Logarithms, and their changes from row to row."""

from typing import Any

import numpy as np
import pandas as pd

from edgewright.data.table import row_labels
from edgewright.data.times import times_in
from edgewright.data.words import name_cell
from edgewright.errors import InputError
from edgewright.io.options import Options
from edgewright.means.regression.timeline import clocks_in
from edgewright.numerics.arrays import Floats


def logarithms(
    table: pd.DataFrame, groups: "pd.Series[Any] | None", options: Options, remarks: list[str]
) -> pd.DataFrame:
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
    order = np.argsort(_times(table, keys), kind="stable")
    follows = pd.Series(keys[order]).duplicated().to_numpy()
    return logs.iloc[order].groupby(keys[order]).diff()[follows].iloc[np.argsort(order[follows])]


def _times(table: pd.DataFrame, groups: Any) -> Floats:
    """The first label that gives each of a group's rows a time of its own, or else their places."""
    for _, times in clocks_in(dict(row_labels(table, [])[1:])):
        if not pd.DataFrame({"group": groups, "time": times}).duplicated().any():
            return times
    return np.arange(len(table), dtype=float)


def refuse_repeated_dates(labels: pd.DataFrame, groups: "pd.Series[Any] | None") -> None:
    for name, column in labels.items():
        # A year or a day that only repeats may date one series. One that starts again dates several.
        restarts = (
            (times := times_in(name, column.to_numpy())) is not None
            and column.dtype.kind in "iuf"
            and (np.diff(times) < 0).any()
            and (np.diff(times) > 0).any()
        )
        if restarts or column.head(20).astype(str).str.match(r"\d{1,4}[-/.]\d|\d{8}").all():
            repeats = pd.concat([column, *([] if groups is None else [groups])], axis=1).duplicated()
            if repeats.mean() > 0.1:
                raise InputError(
                    f"The date at {name_cell(labels, int(repeats.argmax()), name)} repeats, so a return would run from "
                    "one series into another. Name the column that tells them apart with --groups, or use --long."
                )
