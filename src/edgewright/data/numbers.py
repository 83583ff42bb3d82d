"""The numbers in an array, a pandas frame or a polars frame."""

from collections import Counter
from typing import Any

import numpy as np

from edgewright.data.limits import check_size
from edgewright.data.words import column_numbers
from edgewright.errors import InputError, listing
from edgewright.numerics.arrays import Floats, Nodes


def is_polars(given: Any) -> bool:
    return hasattr(given, "with_columns") and hasattr(given, "get_columns")


def without_polars(given: Any) -> Any:
    if not is_polars(given):
        return given
    import pandas as pd

    return pd.DataFrame({column.name: column.to_numpy() for column in given.get_columns()})


def numbers(given: Any) -> tuple[Floats, Nodes, list[int]]:
    """The values, the columns' names, and the places of the columns of dates or text, whose values are NaN."""
    given = without_polars(given)
    if not hasattr(given, "iloc"):
        given = _array(given)
    if given.ndim != 2:
        raise InputError(
            "Expected an array or data frame with samples in rows and nodes in columns, not something with "
            f"{given.ndim} dimension(s). For a file, pass ew.read(path)."
        )
    check_size(len(given), given.shape[1])
    if isinstance(given, np.ndarray):
        if given.dtype.kind in "biuf":
            return np.asarray(given, dtype=float), tuple(range(given.shape[1])), []
        if given.dtype.kind not in "OUS":
            raise InputError(f"The table holds {given.dtype} values, not real numbers.")
        import pandas as pd

        given = pd.DataFrame(given)
    columns = tuple(given.columns)
    if len(set(columns)) < len(columns):
        raise InputError(f"Column names repeat: {listing(name for name, n in Counter(columns).items() if n > 1)}.")
    values, labels = frame_numbers(given)
    return np.insert(values, np.array(labels) - range(len(labels)), np.nan, 1) if labels else values, columns, labels


def frame_numbers(frame: Any, **options: Any) -> tuple[Floats, list[int]]:
    """The columns that hold numbers, and the places of the others. The options are those of `column_numbers`."""
    others = [k for k, kind in enumerate(frame.dtypes) if kind.kind not in "biuf"]
    found = {k: column_numbers(frame.iloc[:, k], **options) for k in others}
    labels = [k for k in others if found[k] is None]
    if len(labels) < len(others):
        frame = frame.copy(deep=False)
        for k in set(others) - set(labels):
            frame.isetitem(k, found[k])
    kept = frame.iloc[:, np.setdiff1d(range(frame.shape[1]), labels)] if labels else frame
    return kept.to_numpy(float, na_value=np.nan), labels


def _array(given: Any) -> Any:
    if np.ma.isMaskedArray(given):
        return np.ma.filled(given.astype(float), np.nan)
    try:
        return np.asarray(given)
    except ValueError:
        raise InputError("The rows of the table differ in length.") from None
