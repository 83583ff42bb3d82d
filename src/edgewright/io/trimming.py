"""What people put around a table that is no sample: notes and side tables."""

import itertools

import pandas as pd

from edgewright.data.words import NUMBER
from edgewright.errors import InputError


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


def blank_columns(cells: pd.DataFrame, names: list[str], chosen: bool, remarks: list[str]) -> set[int]:
    """The columns with neither a name nor a value, and a short table that stands beyond one, unless it is `chosen`."""
    unnamed = [k for k, name in enumerate(names) if not name]
    counts = cells[unnamed].count()
    blank = set(counts.index[counts == 0])
    if (edge := next((k for k in sorted(blank) if any(names[:k])), None)) is not None:
        aside = cells.iloc[:, edge:].count()
        if 0 < aside.max() < len(cells) / 2 and not chosen:
            remarks.append(f"The short table beyond column {edge + 1} is left out (--columns keeps it).")
            return blank | set(aside.index)
    if any(names) and not names[-1] and 0 < counts.iloc[-1] < len(cells) / 2:
        raise InputError(f"Line {cells.iloc[:, -1].first_valid_index()!s} has more cells than the header has names.")
    return blank
