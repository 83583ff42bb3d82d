"""The checks that turn what a user passes into clean data."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

import attrs
import numpy as np
from scipy.linalg import lapack

from edgewright import kernels
from edgewright.core.arrays import Flags, Floats, Nodes
from edgewright.core.data import Covariance, Data, Samples
from edgewright.core.errors import InputError, listing
from edgewright.core.settings import check_number

#: A fit holds about a dozen p × p arrays, which at this size come to some 40 GB.
MAX_NODES = 20_000
# The Hessian goes with the fourth power of the data's scale, which must stay within floating point.
_SMALLEST, _LARGEST = 1e-60, 1e60


@attrs.frozen(eq=False)
class Table:
    """The usable data, and all of the column names that came in."""

    data: Data
    columns: Nodes
    #: Which of the rows that came in are empty, and so not in `data`.
    empty_rows: Flags | None = None
    #: Pairs of columns that no row holds together.
    strangers: tuple[tuple[Hashable, Hashable], ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def n_gaps(self) -> int:
        return 0 if not isinstance(self.data, Samples) or self.data.gaps is None else int(self.data.gaps.sum())

    @property
    def dropped(self) -> list[object]:
        kept = set(self.data.nodes)
        return [name for name in self.columns if name not in kept]


def samples_table(given: Any, row_word: str = "row") -> Table:
    values, columns = numbers(given)
    if len(values) < 2:
        raise InputError(f"The table has {len(values)} row(s), and a graph needs at least 2. Rows are samples.")
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if (np.fmax(-low, high) > _LARGEST).any():
        refuse_huge(values, given, columns, row_word)
    # Variation in the last digits alone is rounding error on a constant.
    varies = high - low > 1e-14 * np.abs(high)
    if (tiny := varies & (high - low < _SMALLEST)).any():
        raise InputError(f"Column {columns[tiny.argmax()]!r} varies by less than {_SMALLEST:g}. Use larger units.")
    _refuse_covariance(values)
    nodes = _kept_nodes(columns, varies)
    kept = values if varies.all() else np.ascontiguousarray(values[:, varies])
    if not np.isnan(kept.sum()):
        return Table(Samples(kept, nodes), columns)
    seen = ~np.isnan(kept)
    empty, counts = np.asarray(~seen.any(axis=1)), seen.astype(np.float32)
    strangers = tuple((nodes[i], nodes[j]) for i, j in np.argwhere(np.triu(counts.T @ counts == 0)))
    notes = []
    if empty.any():
        labels = given.index[empty] if hasattr(given, "loc") else np.flatnonzero(empty)
        notes.append(f"The {row_word}s {listing(labels.tolist())} are empty, and got no weight.")
    if strangers:
        notes.append(f"The pairs {listing(strangers)} are never seen together, so they can have no edge.")
    return Table(Samples.of(kept[~empty], nodes), columns, empty if empty.any() else None, strangers, tuple(notes))


def covariance_table(given: Any, n_samples: float) -> Table:
    check_number("n_samples", n_samples, low=2)
    matrix, columns = numbers(given)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError("A covariance must be square, not {} × {}. Pass samples to fit().".format(*matrix.shape))
    if hasattr(given, "loc") and tuple(given.index) != columns and set(given.index) == set(columns):
        matrix, _ = numbers(given.loc[list(columns)])
    if (negative := matrix.diagonal() < 0).any():
        raise InputError(f"This is not a covariance: the variance of {columns[negative.argmax()]!r} is negative.")
    # A constant column leaves zeros or NaN all along its row.
    varies = matrix.diagonal() > 0
    varies[~varies] = np.nan_to_num(matrix[~varies]).any(axis=1)
    nodes = _kept_nodes(columns, varies)
    if not varies.all():
        matrix = matrix[np.ix_(varies, varies)]
    if not np.isfinite(matrix.sum()):
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(f"The covariance of {nodes[row]!r} and {nodes[column]!r} is {matrix[row, column]}.")
    return Table(Covariance(_symmetric_semidefinite(matrix, nodes), n_samples, nodes), columns)


def refuse_huge(values: Floats, given: Any, columns: Nodes, row_word: str = "row") -> None:
    if (huge := np.abs(values) > _LARGEST).any():
        place = _place(huge, given, columns, row_word)
        raise InputError(f"The value {values[huge][0]:g} at {place} is infinite or too large.")


def numbers(given: Any) -> tuple[Floats, Nodes]:
    if np.ma.isMaskedArray(given):
        given = np.ma.filled(given.astype(float), np.nan)
    try:
        raw = np.asarray(given)
    except ValueError:
        raise InputError("The rows of the table differ in length.") from None
    if raw.ndim != 2:
        raise InputError(
            f"Expected an array or data frame with samples in rows and nodes in columns, not a "
            f"{type(given).__name__} with {raw.ndim} dimension(s)."
        )
    if raw.shape[1] > MAX_NODES:
        raise InputError(
            f"The table has {raw.shape[1]:,} columns, and the limit is {MAX_NODES:,} nodes. "
            "Rows are samples and columns are nodes: is it the wrong way round?"
        )
    columns = tuple(getattr(given, "columns", range(raw.shape[1])))
    if len(set(columns)) < len(columns):
        raise InputError(f"Column names repeat: {listing(name for name, n in Counter(columns).items() if n > 1)}.")
    if raw.dtype.kind in "biuf":
        return np.ascontiguousarray(raw, dtype=float), columns
    if raw.dtype.kind not in "OUS":
        raise InputError(f"The table holds {raw.dtype} values, not real numbers.")
    return _from_objects(raw, given, columns), columns


def _from_objects(raw: Any, given: Any, columns: Nodes) -> Floats:
    import pandas as pd

    values = np.column_stack([pd.to_numeric(column.astype(object), errors="coerce") for column in raw.T]).astype(float)
    if (words := np.isnan(values) & ~pd.isna(raw)).any():
        raise InputError(
            f"{str(raw[words][0])!r} at {_place(words, given, columns)} is not a number. "
            "Correct it, or move a column of labels or dates to the index."
        )
    return values


def _place(cells: Flags, given: Any, columns: Nodes, row_word: str = "row") -> str:
    row, column = np.argwhere(cells)[0]
    return f"{row_word} {given.index[row] if hasattr(given, 'loc') else row}, column {columns[column]!r}"


def _kept_nodes(columns: Nodes, varies: Flags) -> Nodes:
    nodes = tuple(name for name, keep in zip(columns, varies, strict=True) if keep)
    if len(nodes) < 2:
        flat = f"; {listing(name for name in columns if name not in nodes)} are empty or constant"
        raise InputError(
            f"A graph needs at least 2 columns that vary, and there are {len(nodes)}{'' if varies.all() else flat}."
        )
    return nodes


def _refuse_covariance(values: Floats) -> None:
    square = values.shape[0] == values.shape[1] > 2
    if square and (values.diagonal() > 0).all() and np.allclose(values, values.T, rtol=1e-6, atol=0, equal_nan=True):
        raise InputError(
            "The table is square and symmetric, so it is a covariance or correlation matrix and not samples. "
            "In Python, pass it to fit_covariance(S, n_samples)."
        )


def _symmetric_semidefinite(matrix: Floats, nodes: Nodes) -> Floats:
    variances = matrix.diagonal()
    if (extreme := (variances < _SMALLEST**2) | (variances > _LARGEST**2)).any():
        name, variance = nodes[extreme.argmax()], variances[extreme.argmax()]
        raise InputError(f"The variance of {name!r} is {variance:g}, which is out of range for its covariances.")
    factors = variances**-0.5
    if (asymmetry := kernels.pairs.asymmetry(matrix, factors)) > 1e-6:
        row, column = divmod(int((np.abs(matrix - matrix.T) * np.outer(factors, factors)).argmax()), len(matrix))
        raise InputError(
            f"The covariance is not symmetric: the entries for {nodes[row]!r} and {nodes[column]!r} are "
            f"{matrix[row, column]:g} and {matrix[column, row]:g}. Fill both triangles, or use (S + S.T) / 2."
        )
    if asymmetry > 1e-14:
        matrix = (matrix + matrix.T) / 2
    correlation = np.empty(matrix.shape, np.float32)
    kernels.pairs.rescale(matrix, factors, correlation)
    # The slack allows for a singular matrix that was stored in single precision, which also makes a quick first test.
    slack = 1e-6 * np.sqrt(len(matrix))
    correlation.flat[:: len(matrix) + 1] += slack
    doubtful = lapack.spotrf(correlation.T, lower=True, overwrite_a=True, clean=False)[1]
    if doubtful and (least := np.linalg.eigvalsh(matrix * np.outer(factors, factors))[0]) < -slack:
        raise InputError(
            f"The covariance is not positive semidefinite: as a correlation matrix, its least eigenvalue is "
            f"{least:.2g}. Pairwise estimates and rounding do this. Pass the samples to fit(), or clip the negative "
            "eigenvalues to zero."
        )
    return matrix
