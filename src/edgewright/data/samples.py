"""The two things that a graph is fitted to: rows of samples, or a covariance matrix."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from edgewright.data.profile import Profile, profile
from edgewright.data.screening import Screening
from edgewright.errors import InputError
from edgewright.numerics import kernels
from edgewright.numerics.arrays import Flags, Floats, Indices, Nodes, row_blocks
from edgewright.numerics.moments import Moments, weighted_moments


@attrs.frozen(eq=False)
class Origin:
    """Where rows came from. It stays with them when they are resampled."""

    #: Each row's position in the user's table, or in its group, from 0.
    positions: Indices
    #: The table's index, its columns of dates and text, and its covariates, by name.
    labels: Mapping[Hashable, NDArray[Any]] = attrs.Factory(dict)
    #: How often a typical row was drawn. A copy carries no new information.
    copies: float = 1.0
    #: The user's survey weights, all above 0.
    weights: Floats | None = None
    #: Rows with the same number, such as a subject's, are drawn or held out together. The numbers run from 0.
    clusters: Indices | None = None
    #: The Design of a DesignedMean.
    design: Any = None

    def take(self, rows: Indices, columns: Indices | None = None) -> "Origin":
        return Origin(
            self.positions[rows],
            {name: each[rows] for name, each in self.labels.items()},
            self.copies * float(np.bincount(rows)[rows].mean()),
            None if self.weights is None else self.weights[rows],
            None if self.clusters is None else np.unique(self.clusters[rows], return_inverse=True)[1],
            self.design and self.design.take(rows, np.arange(len(self.design.units)) if columns is None else columns),
        )

    def weighted(self, weights: Floats) -> Floats:
        """Some weights, times the user's."""
        return weights if self.weights is None else weights * self.weights

    @property
    def n_clusters(self) -> int:
        """Where there are none, each row is its own."""
        return len(self.positions) if self.clusters is None else int(self.clusters.max()) + 1

    def rows_of(self, clusters: Indices) -> Indices:
        """The rows of some clusters, as often as each is named."""
        if self.clusters is None:
            return clusters
        return np.repeat(np.arange(len(self.clusters)), np.bincount(clusters, minlength=self.n_clusters)[self.clusters])


@attrs.frozen(eq=False, slots=False)
class Samples:
    """A table of finite numbers with no constant column. A missing value holds its column's median, and is marked."""

    values: Floats
    nodes: Nodes
    origin: Origin
    gaps: Flags | None = None
    #: What has been worked out from these rows, since a search starts many times.
    memo: dict[str, Any] = attrs.field(factory=dict, init=False)

    @classmethod
    def of(cls, values: Floats, nodes: Nodes, origin: Origin | None = None) -> "Samples":
        """From a table in which NaN marks a missing value."""
        origin = origin or Origin(np.arange(len(values)))
        if not np.isnan(values.sum()):
            return cls(values, nodes, origin)
        gaps = np.isnan(values, order="C")
        filled = np.array(values, order="C")
        np.copyto(filled, profile(values).centre, where=gaps)
        return cls(filled, nodes, origin, gaps)

    def with_gaps(self, columns: Any = slice(None), rows: Any = slice(None)) -> Floats:
        """Some of the table, with NaN for a missing value."""
        values = self.values[rows, columns]
        return values if self.gaps is None else np.where(self.gaps[rows, columns], np.nan, values)

    def rows(self, kept: Flags, missing: Flags | None = None) -> "Samples":
        """Some of them, in which further cells may be missing."""
        if kept.all() and (missing is None or not missing.any()):
            return self
        values = self.with_gaps() if missing is None else np.where(missing, np.nan, self.with_gaps())
        return Samples.of(values[kept], self.nodes, self.origin.take(np.flatnonzero(kept)))

    def leaving(self, residuals: Floats) -> "Samples":
        """What a mean leaves of these rows."""
        residuals, before = residuals if self.gaps is None else np.where(self.gaps, np.nan, residuals), self.profile
        if self.origin.design and (more := self.origin.design.discrete).any():
            spread = np.where(more, np.nanstd(residuals, axis=0), before.spread)
            before = Profile(
                before.centre,
                spread,
                before.tied | more,
                before.discrete | more,
                before.skewed & ~more,
                np.where(more, np.inf, before.reach),
            )
        other = Samples.of(residuals, self.nodes, self.origin)
        vars(other)["screening"] = Screening(other.values, other.gaps, before)
        return other

    def nearly(self, values: Floats) -> "Samples":
        """With slightly other values, and the same screening, so that weights are continuous in the estimate."""
        other = attrs.evolve(self, values=values)
        vars(other)["screening"] = self.screening
        return other

    @property
    def n_samples(self) -> int:
        return len(self.values)

    @property
    def blocks(self) -> list[slice]:
        """Stretches of rows that stay in the cache."""
        return row_blocks(*self.values.shape)

    @cached_property
    def screening(self) -> Screening:
        return Screening(self.values, self.gaps)

    @property
    def profile(self) -> Profile:
        return self.screening.profile

    @cached_property
    def plain_moments(self) -> Moments:
        """With equal weights, or the user's."""
        return self.rough_moments(np.ones(self.n_samples), self.values.__getitem__)

    @cached_property
    def central_moments(self) -> Moments:
        """Of the central rows, where a robust fit starts."""
        return self.rough_moments(self.screening.central_rows.astype(float), self.values.__getitem__)

    def rough_moments(self, weights: Floats, block: Callable[[slice], Floats]) -> Moments:
        """Moments before any graph is known, in which a missing value counts as independent of its row."""
        moments = weighted_moments(block, len(self.nodes), weights := self.origin.weighted(weights))
        if self.gaps is not None:
            missing = self.column_shares(self.gaps, weights)
            moments.scatter.flat[:: len(self.nodes) + 1] += missing * self.profile.spread**2
        return moments

    def column_shares(self, flags: Flags, weights: Floats) -> Floats:
        """The weighted share of each column that is flagged."""
        return np.asarray(sum(weights[rows] @ flags[rows] for rows in self.blocks) / weights.sum())


@attrs.frozen(eq=False)
class Covariance:
    """A symmetric semidefinite matrix with a positive diagonal, and the number of rows behind it."""

    matrix: Floats
    n_samples: float
    nodes: Nodes

    @property
    def plain_moments(self) -> Moments:
        return Moments(np.zeros(len(self.nodes)), self.matrix)

    def rescaled(self, units: Floats) -> "Covariance":
        matrix = np.empty_like(self.matrix)
        kernels.pairs.rescale(self.matrix, 1 / units, matrix)
        return Covariance(matrix, self.n_samples, self.nodes)


Data = Samples | Covariance


def keep_columns(data: Data, columns: Indices) -> Data:
    if np.array_equal(columns, np.arange(len(data.nodes))):
        return data
    nodes = tuple(data.nodes[column] for column in columns)
    if isinstance(data, Covariance):
        return Covariance(data.matrix[np.ix_(columns, columns)], data.n_samples, nodes)
    return Samples.of(np.ascontiguousarray(data.with_gaps(columns)), nodes, data.origin)


def resample(groups: Sequence[Data], rows: Sequence[Indices]) -> tuple[tuple[Samples, ...], Indices]:
    """Some rows of each group, in the columns that still vary within all of them, and which columns those are."""
    drawn = [(data, index) for data, index in zip(groups, rows, strict=True) if isinstance(data, Samples)]
    tables = [data.with_gaps(rows=index) for data, index in drawn]
    columns = np.flatnonzero(np.all([np.fmax.reduce(table) > np.fmin.reduce(table) for table in tables], axis=0))
    if len(columns) < 2:
        raise InputError("Fewer than 2 columns vary among the rows that were drawn.")
    nodes = tuple(groups[0].nodes[column] for column in columns)
    origins = [data.origin.take(index, columns) for data, index in drawn]
    return tuple(Samples.of(t.take(columns, axis=1), nodes, o) for t, o in zip(tables, origins, strict=True)), columns
