"""A covariance matrix as people type it: in any order, or as one triangle."""

import numpy as np
import pandas as pd

from edgewright.errors import InputError, listing


def square(table: pd.DataFrame, names: list[str] | None) -> pd.DataFrame:
    """The whole matrix, with its rows in the order of its columns."""
    if len(table) != table.shape[1]:
        raise InputError("A covariance must be square, and this has {} rows and {} columns.".format(*table.shape))
    columns, place = list(table.columns), {name.casefold(): k for k, name in enumerate(names or ())}
    values, unmatched = table.to_numpy(copy=True), [name for name in columns if name.casefold() not in place]
    if not unmatched:
        values = values[[place[name.casefold()] for name in columns]]
    elif len(unmatched) < len(columns):
        raise InputError(f"The columns {listing(unmatched)} have no row. Give every node a row and a column.")
    elif names and all(name.removeprefix("column ").isdigit() for name in columns):
        columns = names
    for triangle in np.triu_indices(len(values), 1), np.tril_indices(len(values), -1):
        if np.isnan(values[triangle]).all():
            values = np.where(np.isnan(values), values.T, values)
    if np.isnan(values.diagonal()).all() and not (np.abs(values) > 1).any():
        np.fill_diagonal(values, 1.0)
    return pd.DataFrame(values, columns, columns)
