"""The checks that turn what a user passes into clean data."""

from collections.abc import Hashable
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from edgewright.data.beside import Beside, checked_weights
from edgewright.data.labels import ALL_NODES, numeric_labels
from edgewright.data.numbers import numbers, without_polars
from edgewright.data.samples import Covariance, Data, Origin, Samples
from edgewright.data.words import name_cell, name_row, place_of
from edgewright.errors import InputError, listing, unknown
from edgewright.numerics import kernels
from edgewright.numerics.arrays import Flags, Floats, Nodes, row_blocks
from edgewright.settings import check_number

#: Each kind of label that the rows have, with its name.
RowLabels = tuple[tuple[Hashable, NDArray[Any]], ...]
# The Hessian goes with the fourth power of the data's scale, which must stay within floating point.
_SMALLEST, _LARGEST = 1e-60, 1e60
_NOTHING = Beside()


@attrs.frozen(eq=False)
class Table:
    """The usable data, and all of the column names that came in."""

    data: Data
    columns: Nodes
    #: Which of the rows that came in are empty, and so not in `data`.
    empty_rows: Flags | None = None
    #: Pairs of columns that no row holds together.
    unobserved_pairs: tuple[tuple[Hashable, Hashable], ...] = ()
    notes: tuple[str, ...] = ()
    #: The columns that label or weigh the rows, or are covariates, and so are not nodes.
    label_columns: Nodes = ()
    row_labels: RowLabels = ()
    #: The covariates that were asked for by name.
    covariates: RowLabels = ()

    @property
    def n_gaps(self) -> int:
        return 0 if not isinstance(self.data, Samples) or self.data.gaps is None else int(self.data.gaps.sum())

    @property
    def dropped(self) -> list[object]:
        kept = {*self.data.nodes, *self.label_columns}
        return [name for name in self.columns if name not in kept]


def samples_table(given: Any, beside: Beside = _NOTHING) -> Table:
    given = without_polars(given)
    values, columns, texts = numbers(given)
    beside, labels, notes = beside.lined_up(given), _with_categories(given, texts), []
    asked = [name for name in (*beside.names, beside.weights_name) if name is not None]
    places = [k for name in asked if (k := place_of(name, columns)) is not None]
    if hasattr(given, "iloc") and not given.attrs.get(ALL_NODES):
        verdicts = [each for each in numeric_labels(values, columns) if each.place not in (*places, *labels)]
        labels = sorted({*labels, *(each.place for each in verdicts if each.is_label)})
        remedies = "move it to the index", f"set the pandas frame's attrs[{ALL_NODES!r}] = True"
        notes = [each.doubt(columns[each.place], remedies[each.is_label]) for each in verdicts if each.doubtful]
    named = row_labels(given, labels)
    at_hand = dict(named) | {columns[k]: values[:, k].copy() for k in places if k not in labels}
    covariates, weights = _covariates(beside, at_hand, columns), beside.weights
    if weights is not None:
        name = beside.weights_name
        weights = checked_weights(
            weights if name is None else _looked_up(name, at_hand, columns, "column for sample_weight:"), given
        )
        values = values if weights.all() else np.where(weights[:, None] > 0, values, np.nan)
    if len(values) < 2:
        raise InputError(f"The table has {len(values)} row(s), and a graph needs at least 2. Rows are samples.")
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if (np.fmax(-low, high) > _LARGEST).any():
        refuse_huge(values, given, columns)
    # Variation in the last digits alone is rounding error on a constant.
    varies = high - low > 1e-14 * np.abs(high)
    varies[labels + places] = False
    if (tiny := varies & (high - low < _SMALLEST)).any():
        raise InputError(f"Column {columns[tiny.argmax()]!r} varies by less than {_SMALLEST:g}. Use larger units.")
    _refuse_covariance(values)
    nodes = _kept_nodes(columns, varies)
    kept = values if varies.all() else values.compress(varies, axis=1)
    described = tuple(columns[k] for k in sorted({*labels, *places})), named, covariates
    origin = Origin(np.arange(len(kept)), dict(named) | dict(covariates), weights=weights)
    if not np.isnan(kept.sum()):
        return Table(Samples(kept, nodes, origin), columns, None, (), tuple(notes), *described)
    seen = ~np.isnan(kept)
    empty, together = np.asarray(~seen.any(axis=1)), np.zeros((len(nodes),) * 2, np.float32)
    for block in (seen[rows].astype(np.float32) for rows in row_blocks(*seen.shape)):
        together += block.T @ block
    unobserved_pairs = tuple((nodes[i], nodes[j]) for i, j in np.argwhere(np.triu(together == 0)))
    if rows := [name_row(given, row) for row in np.flatnonzero(empty if weights is None else empty & (weights > 0))]:
        notes.append(f"The {rows[0][0]}s {listing(label for _, label in rows)} are empty, and got no weight.")
    if unobserved_pairs:
        notes.append(f"The pairs {listing(unobserved_pairs)} are never seen together, so they can have no edge.")
    samples = Samples.of(kept[~empty] if empty.any() else kept, nodes, origin.take(np.flatnonzero(~empty)))
    return Table(samples, columns, empty if empty.any() else None, unobserved_pairs, tuple(notes), *described)


def covariance_table(given: Any, n_samples: float) -> Table:
    check_number("n_samples", n_samples, low=2)
    given = without_polars(given)
    matrix, columns, labels = numbers(given)
    if labels and hasattr(given, "iloc"):
        return covariance_table(given.set_index(columns[labels[0]]), n_samples)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError("A covariance must be square, not {} × {}. Pass samples to fit().".format(*matrix.shape))
    if hasattr(given, "loc") and tuple(given.index) != columns and set(given.index) == set(columns):
        matrix = numbers(given.loc[list(columns)])[0]
    if (negative := matrix.diagonal() < 0).any():
        raise InputError(f"This is not a covariance: the variance of {columns[negative.argmax()]!r} is negative.")
    # A constant column leaves zeros or NaN all along its row.
    varies = matrix.diagonal() > 0
    varies[~varies] = np.nan_to_num(matrix[~varies]).any(axis=1)
    nodes = _kept_nodes(columns, varies)
    matrix = np.ascontiguousarray(matrix if varies.all() else matrix[np.ix_(varies, varies)])
    if not np.isfinite(matrix.sum()):
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(f"The covariance of {nodes[row]!r} and {nodes[column]!r} is {matrix[row, column]}.")
    return Table(Covariance(_symmetric_semidefinite(matrix, nodes), n_samples, nodes), columns)


def refuse_huge(values: Floats, given: Any, columns: Nodes) -> None:
    if (huge := np.abs(values) > _LARGEST).any():
        row, column = np.argwhere(huge)[0]
        place = name_cell(given, row, columns[column])
        raise InputError(f"The value {values[huge][0]:g} at {place} is infinite or too large.")


def row_labels(given: Any, labels: list[int]) -> RowLabels:
    """A frame's index, unless that only counts from 0, and its columns of labels."""
    if not hasattr(given, "iloc"):
        return ()
    index = given.index
    counting = getattr(index, "start", None) == 0 and index.step == 1
    levels = [] if counting else [(name or "row", index.get_level_values(k)) for k, name in enumerate(index.names)]
    return tuple(
        (name, _as_labels(each)) for name, each in [*levels, *((given.columns[k], given.iloc[:, k]) for k in labels)]
    )


def _as_labels(column: Any) -> NDArray[Any]:
    """Categories stay objects, so that they are not taken for amounts. Lists and the like become text."""
    if column.dtype == object and not all(isinstance(each, Hashable) for each in column):
        column = column.astype(str)
    return np.asarray(column.to_numpy(object) if column.dtype == "category" else column.to_numpy())


def _with_categories(given: Any, texts: list[int]) -> list[int]:
    """Unordered categories are no amounts, even if they are numbered. A table of little else is one of ratings."""
    kinds = given.dtypes if hasattr(given, "iloc") else ()
    coded = [k for k, kind in enumerate(kinds) if getattr(kind, "ordered", None) is False and k not in texts]
    return sorted(texts + coded) if 2 * len(coded) <= len(kinds) - len(texts) else texts


def _covariates(beside: Beside, at_hand: dict[Hashable, NDArray[Any]], columns: Nodes) -> RowLabels:
    if (frame := beside.frame) is not None:
        values, names, texts = numbers(frame)
        at_hand = at_hand | {
            name: _as_labels(frame[name]) if k in texts or frame[name].dtype == "category" else values[:, k]
            for k, name in enumerate(names)
        }
    return tuple((name, _looked_up(name, at_hand, columns, "covariate")) for name in beside.names)


def _looked_up(name: Hashable, at_hand: dict[Hashable, NDArray[Any]], columns: Nodes, kind: str) -> NDArray[Any]:
    if (place := place_of(name, tuple(at_hand))) is None:
        raise unknown(kind, name, dict.fromkeys([*at_hand, *columns]))
    return list(at_hand.values())[place]


def _kept_nodes(columns: Nodes, varies: Flags) -> Nodes:
    nodes = tuple(name for name, keep in zip(columns, varies, strict=True) if keep)
    if len(nodes) < 2:
        flat = f"; {listing(name for name in columns if name not in nodes)} are empty or constant, or labels"
        raise InputError(
            f"A graph needs at least 2 columns that vary, and there are {len(nodes)}{'' if varies.all() else flat}. "
            "Each node needs a column of its own, so pivot a table in long form, or read it with --long."
        )
    return nodes


def _refuse_covariance(values: Floats) -> None:
    square = values.shape[0] == values.shape[1] > 2
    if square and (values.diagonal() > 0).all() and np.allclose(values, values.T, rtol=1e-6, atol=0, equal_nan=True):
        raise InputError(
            "The table is square and symmetric, so it is a covariance or correlation matrix and not samples. "
            "Use --covariance --samples N, or in Python fit_covariance(S, n_samples)."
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
