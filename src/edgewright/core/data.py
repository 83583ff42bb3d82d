"""The two things that a graph is fitted to: rows of samples, or a covariance matrix."""

from collections.abc import Callable
from functools import cached_property

import attrs
import numpy as np
from scipy.linalg import blas

from edgewright import kernels
from edgewright.core.arrays import Flags, Floats, Indices, Nodes, row_blocks
from edgewright.core.errors import InputError
from edgewright.core.robust import Profile, central_rows, clump_sizes, profile, squared_radii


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

    def with_factor(self, factor: float) -> "Moments":
        if factor == self.factor:
            return self
        return attrs.evolve(self, scatter=self.scatter * (factor / self.factor), factor=factor)


@attrs.frozen(eq=False, slots=False)
class Samples:
    """A table of finite numbers with no constant column."""

    values: Floats
    nodes: Nodes
    #: How often a typical row was drawn, if the table is a resample. A copy carries no new information.
    copies: float = 1.0

    @property
    def n_samples(self) -> int:
        return len(self.values)

    @cached_property
    def profile(self) -> Profile:
        return profile(self.values)

    @cached_property
    def radii(self) -> Floats:
        return squared_radii(self.values, self.profile)

    @cached_property
    def clump_sizes(self) -> Indices:
        return clump_sizes(self.values, self.profile, self.radii)

    @cached_property
    def central_rows(self) -> Flags:
        return central_rows(self.values, self.profile, self.radii, self.clump_sizes > 0)

    @cached_property
    def repeats(self) -> Indices:
        """How many times each row occurs in the table."""
        # Equal rows have equal keys. The irregular multipliers make it unlikely that other rows do.
        multipliers = np.sqrt(np.arange(len(self.nodes)) + np.pi) / self.profile.spread
        keys = self.per_row(lambda rows: (rows * multipliers).sum(axis=1), self.profile.centre)
        _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
        return counts[which]

    @cached_property
    def plain_moments(self) -> Moments:
        return self.moments(np.ones(self.n_samples))

    @cached_property
    def central_moments(self) -> Moments:
        """Where a robust fit starts."""
        return self.moments(self.central_rows.astype(float))

    def per_row(self, statistic: Callable[[Floats], Floats], location: Floats) -> Floats:
        """`statistic(values − location)`, worked out a block of rows at a time. It may overwrite its argument."""
        return np.concatenate([statistic(self.values[rows] - location) for rows in row_blocks(*self.values.shape)])

    def moments(self, weights: Floats, factor: float = 1.0) -> Moments:
        """The one place where rows become a location and a scatter."""
        weights = weights / weights.sum()
        location, roots = weights @ self.values, np.sqrt(factor * weights)
        # Products of such weights would be denormal numbers, which are very slow.
        roots[roots < 1e-50] = 0.0
        scatter = np.zeros((len(self.nodes),) * 2)
        for rows in row_blocks(*self.values.shape):
            block = self.values[rows] - location
            block *= roots[rows, None]
            blas.dsyrk(1.0, block.T, 1.0, scatter.T, lower=True, overwrite_c=True)
        kernels.pairs.mirror(scatter)
        return Moments(location, scatter, 1 / float(weights @ weights) / self.copies, weights, factor)

    def take(self, rows: Indices) -> tuple["Samples", Indices]:
        """Some of the rows, in the columns that still vary among them, and which columns those are."""
        values = self.values[rows]
        columns = np.flatnonzero((values != values[0]).any(axis=0))
        if len(columns) < 2:
            raise InputError("Fewer than 2 columns vary among the rows that were drawn.")
        if len(columns) < len(self.nodes):
            values = np.ascontiguousarray(values[:, columns])
        copies = self.copies * float(np.bincount(rows)[rows].mean())
        return Samples(values, tuple(self.nodes[column] for column in columns), copies), columns

    def rescaled(self, units: Floats) -> "Samples":
        return Samples(self.values / units, self.nodes, self.copies)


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
