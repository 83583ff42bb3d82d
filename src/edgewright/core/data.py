"""The two things that a graph is fitted to: rows of samples, or a covariance matrix."""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from operator import iadd
from typing import Any

import attrs
import numpy as np

from edgewright import kernels
from edgewright.core.arrays import Flags, Floats, Indices, Nodes, PackedFlags, row_blocks
from edgewright.core.columns import Profile, profile
from edgewright.core.errors import InputError
from edgewright.core.robust import central_rows, clump_sizes, squared_radii
from edgewright.core.threads import side_by_side


def _packed(flags: Flags | PackedFlags | None) -> PackedFlags | None:
    return PackedFlags(flags) if isinstance(flags, np.ndarray) else flags


@attrs.frozen(eq=False)
class Moments:
    """A location and a scatter, with the row weights that gave them."""

    location: Floats
    #: The weighted covariance times `factor`.
    scatter: Floats
    #: The number of equally weighted rows that would carry as much information.
    effective_size: float
    weights: Floats | None = None
    factor: float = 1.0
    #: The cells that were set aside, and the share of each column that was neither set aside nor a gap.
    _cells: PackedFlags | None = attrs.field(default=None, converter=_packed)
    coverage: Floats | None = None

    @property
    def cells(self) -> Flags | None:
        return None if self._cells is None else self._cells.unpacked()

    def with_factor(self, factor: float) -> "Moments":
        if factor == self.factor:
            return self
        return attrs.evolve(self, scatter=self.scatter * (factor / self.factor), factor=factor)


def weighted_moments(samples: "Samples", block: Callable[[slice], Floats], weights: Floats, factor: float) -> Moments:
    """The one place where rows become a location and a scatter. `block` gives some rows as they are to be used."""
    weights, blocks = weights / weights.sum(), samples.blocks
    location = reduce(iadd, side_by_side(lambda rows: weights[rows] @ block(rows), blocks))
    # Products of such weights would be denormal numbers, which are very slow.
    roots = np.sqrt(factor * weights) * (weights > 1e-100)

    def products(rows: slice) -> Floats:
        scaled = kernels.rows.scaled_residuals(block(rows), location, roots[rows])
        return np.asarray(scaled.T @ scaled)

    scatter = reduce(iadd, side_by_side(products, blocks))
    return Moments(location, scatter, 1 / float(weights @ weights) / samples.copies, weights, factor)


@attrs.frozen(eq=False, slots=False)
class Samples:
    """A table of finite numbers with no constant column. A gap holds its column's median, and is marked."""

    values: Floats
    nodes: Nodes
    #: How often a typical row was drawn, if the table is a resample. A copy carries no new information.
    copies: float = 1.0
    gaps: Flags | None = None
    #: The moments that weightings have started from, since a search starts many times.
    openings: dict[str, Moments] = attrs.field(factory=dict, init=False)

    @classmethod
    def of(cls, values: Floats, nodes: Nodes, copies: float = 1.0) -> "Samples":
        """From a table in which NaN marks a gap."""
        if not np.isnan(values.sum()):
            return cls(values, nodes, copies)
        gaps = np.isnan(values, order="C")
        filled = np.array(values, order="C")
        np.copyto(filled, profile(values).centre, where=gaps)
        return cls(filled, nodes, copies, gaps)

    def with_gaps(self, columns: Any = slice(None), rows: Any = slice(None)) -> Floats:
        values = self.values[rows, columns]
        return values if self.gaps is None else np.where(self.gaps[rows, columns], np.nan, values)

    @property
    def n_samples(self) -> int:
        return len(self.values)

    @property
    def blocks(self) -> list[slice]:
        return row_blocks(*self.values.shape)

    @cached_property
    def profile(self) -> Profile:
        return profile(self.values, gaps=self.gaps)

    @cached_property
    def radii(self) -> Floats:
        return squared_radii(self.values, self.profile)

    @cached_property
    def observed_share(self) -> Floats:
        return np.ones(self.n_samples) if self.gaps is None else 1 - self.gaps.mean(axis=1)

    @cached_property
    def clump_sizes(self) -> Indices:
        # Rows that are mostly gaps look alike only because the medians stand in them.
        return clump_sizes(self.values, self.profile, self.radii) * (self.observed_share > 0.5)

    @cached_property
    def central_rows(self) -> Flags:
        clumped = self.clump_sizes > 0
        radii = squared_radii(self.values, profile(self.values, rows=~clumped)) if clumped.any() else self.radii
        return central_rows(self.values, radii / np.maximum(self.observed_share, 1e-9), clumped)

    @cached_property
    def skewed(self) -> Flags:
        """The columns with a long tail on one side. Outlying rows can give any column one, so they are left out."""
        confirmed, suspects = self.profile.skewed.copy(), np.flatnonzero(self.profile.skewed)
        for columns in (suspects[k : k + 8] for k in range(0, len(suspects), 8)):
            # The central rows lack the long tail too, so less skew is left in them.
            central = profile(self.with_gaps(columns)[self.central_rows], strictness=0.5)
            confirmed[columns] = central.skewed | central.coarse
        return confirmed

    @property
    def irregular(self) -> Flags:
        """The columns in which a value far from the centre is ordinary."""
        return self.profile.coarse | self.skewed

    def wild_cells(self, rows: slice = slice(None)) -> Flags:
        """The cells that are extreme even for an irregular column."""
        values, columns = self.values[rows], np.flatnonzero(self.irregular)
        wild = np.zeros(values.shape, bool)
        wild[:, columns] = np.abs(values[:, columns] - self.profile.centre[columns]) > self.profile.reach[columns]
        return wild

    @cached_property
    def repeats(self) -> Indices:
        """How many times each row occurs in the table."""
        # Equal rows have equal keys. The irregular multipliers make it unlikely that other rows do.
        multipliers = np.sqrt(np.arange(len(self.nodes)) + np.pi) / self.profile.spread
        blocks = (self.values[rows] - self.profile.centre for rows in self.blocks)
        keys = np.concatenate([(block * multipliers).sum(axis=1) for block in blocks])
        _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
        return np.where(self.observed_share > 0.5, counts[which], 1)

    @cached_property
    def plain_moments(self) -> Moments:
        return self.rough_moments(np.ones(self.n_samples), self.values.__getitem__)

    @cached_property
    def central_moments(self) -> Moments:
        """Where a robust fit starts."""
        return self.rough_moments(self.central_rows.astype(float), self.values.__getitem__)

    def rough_moments(self, weights: Floats, block: Callable[[slice], Floats]) -> Moments:
        """Moments before any graph is known, in which a gap counts as independent of its row."""
        moments = weighted_moments(self, block, weights, 1.0)
        if self.gaps is not None:
            moments.scatter.flat[:: len(self.nodes) + 1] += (
                self.column_shares(self.gaps, weights) * self.profile.spread**2
            )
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
        return Moments(np.zeros(len(self.nodes)), self.matrix, self.n_samples)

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
    return Samples.of(np.ascontiguousarray(data.with_gaps(columns)), nodes, data.copies)


def resample(groups: Sequence[Data], rows: Sequence[Indices]) -> tuple[tuple[Samples, ...], Indices]:
    """Some rows of each group, in the columns that still vary within all of them, and which columns those are."""
    drawn = [(data, index) for data, index in zip(groups, rows, strict=True) if isinstance(data, Samples)]
    tables = [data.with_gaps(rows=index) for data, index in drawn]
    columns = np.flatnonzero(np.all([np.fmax.reduce(table) > np.fmin.reduce(table) for table in tables], axis=0))
    if len(columns) < 2:
        raise InputError("Fewer than 2 columns vary among the rows that were drawn.")
    nodes = tuple(groups[0].nodes[column] for column in columns)
    copies = [data.copies * float(np.bincount(index)[index].mean()) for data, index in drawn]
    return tuple(Samples.of(t.take(columns, axis=1), nodes, c) for t, c in zip(tables, copies, strict=True)), columns
