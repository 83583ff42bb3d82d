"""What people put around and inside a table that is no sample: notes, side tables, totals and means."""

import itertools

import numpy as np
import pandas as pd

from edgewright.core.arrays import Flags
from edgewright.core.errors import InputError, listing
from edgewright.tables.labels import NUMBER

_TOTALS = {"total", "totals", "subtotal", "sub-total", "grand total"}
_STATISTICS = {"median", "std", "stdev", "sd", "se", "sem", "variance", "min", "max", "n", "count"}
_SUMS = {"sum", "mean", "average", *_TOTALS}


def without_footer(cells: pd.DataFrame, remarks: list[str]) -> pd.DataFrame:
    """Notes below the table fill few cells, and none with a number."""

    def is_note(row: int) -> bool:
        filled = [str(cell).strip() for cell in cells.iloc[row].dropna()]
        return len(filled) <= max(1, cells.shape[1] // 3) and not any(map(NUMBER.fullmatch, filled))

    if all(kind.kind in "biuf" for kind in cells.dtypes):
        return cells
    if notes := list(itertools.takewhile(is_note, range(len(cells) - 1, max(len(cells) - 100, 0), -1))):
        remarks.append(f"From {cells.index.name} {cells.index[notes[-1]]} on, it has no numbers.")
    return cells.iloc[: len(cells) - len(notes)]


def blank_columns(cells: pd.DataFrame, names: list[str], remarks: list[str]) -> set[int]:
    """The columns with neither a name nor a value, and a short table that stands beyond one of them."""
    unnamed = [k for k, name in enumerate(names) if not name]
    counts = cells[unnamed].count()
    blank = set(counts.index[counts == 0])
    if (edge := next((k for k in sorted(blank) if any(names[:k])), None)) is not None:
        aside = cells.iloc[:, edge:].count()
        if 0 < aside.max() < len(cells) / 2:
            remarks.append(f"The short table beyond column {edge + 1} is left out.")
            return blank | set(aside.index)
    if any(names) and not names[-1] and 0 < counts.iloc[-1] < len(cells) / 2:
        raise InputError(f"Line {cells.iloc[:, -1].first_valid_index()!s} has more cells than the header has names.")
    return blank


def summary_rows(table: pd.DataFrame, labels: pd.DataFrame, remarks: list[str]) -> Flags:
    flags = np.zeros(len(table), bool)
    for _, column in labels.select_dtypes(["object", "string"]).items():
        words = column.astype("string")
        suspects = np.flatnonzero((words.str.len() < 15).fillna(False))
        flags[suspects] |= words.iloc[suspects].str.strip(" :.").str.lower().isin(_TOTALS).to_numpy()
    if common := flags.sum() > max(3, 0.1 * len(flags)):
        # So common a label is a category, unless its rows really are sums.
        first = int(flags.argmax())
        flags &= first > 1 and np.allclose(table.iloc[first], table.iloc[:first].sum(), rtol=1e-3, atol=0)
    last = [{str(word).strip(" :.").lower() for word in row} for row in labels.iloc[:-12:-1].to_numpy(object)]
    count = len(list(itertools.takewhile((_SUMS | _STATISTICS).intersection, last)))
    # SD and Max are also a state and a name, so such rows count only beside a total or a mean.
    if count < len(last) and any(row & (_SUMS - _TOTALS if common else _SUMS) for row in last[:count]):
        flags[-count:] = True
    elif len(table) > 3 and table.iloc[-1].any():
        parts = (part.to_numpy() for part in (table.iloc[:, :1], table))
        flags[-1] |= all(np.allclose(part[-1], np.nansum(part[:-1], axis=0), rtol=1e-4, atol=0) for part in parts)
    if flags.any():
        remarks.append(f"Left out as totals or the like: {table.index.name} {listing(table.index[flags].tolist())}.")
    return flags
