"""Logarithms, and their changes from row to row."""

from typing import Any

import numpy as np
import pandas as pd

from edgewright.data.words import name_cell
from edgewright.errors import InputError
from edgewright.io.options import Options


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
    return logs.groupby(keys).diff()[pd.Series(keys).duplicated().to_numpy()]


def refuse_repeated_dates(labels: pd.DataFrame, groups: "pd.Series[Any] | None") -> None:
    for name, column in labels.items():
        if column.head(20).astype(str).str.match(r"\d{1,4}[-/.]\d|\d{8}").all():
            repeats = pd.concat([column, *([] if groups is None else [groups])], axis=1).duplicated()
            if repeats.mean() > 0.1:
                raise InputError(
                    f"The date at {name_cell(labels, int(repeats.argmax()), name)} repeats, so a return would run from "
                    "one series into another. Name the column that tells them apart with --groups, or use --long."
                )
