"""What an estimate says about the rows, and the one step that turns that into a new location and scatter."""

from collections.abc import Callable
from functools import cached_property

import attrs
import numpy as np
from scipy.linalg import blas

from edgewright import kernels
from edgewright.core.arrays import Flags, Floats, Indices
from edgewright.core.data import Moments, Samples, weighted_moments
from edgewright.core.point import Point
from edgewright.core.threads import side_by_side


@attrs.frozen(eq=False, slots=False)
class Evidence:
    """Nothing is computed until it is asked for.

    Gaps, and cells that were set aside, are filled with their expected values under the estimate. A row's distance is
    then that of its other cells alone, with one degree of freedom less for each cell that was filled.
    """

    samples: Samples
    location: Floats
    point: Point
    #: The cells that are set aside as bad.
    cells: Flags | None = None

    @cached_property
    def matrix(self) -> Floats:
        return self.point.matrix()

    @cached_property
    def missing(self) -> Flags | None:
        gaps = self.samples.gaps
        return gaps if self.cells is None else self.cells if gaps is None else gaps | self.cells

    def completed(self, rows: slice = slice(None)) -> Floats:
        """One of the samples' `blocks`, or the whole table, with its missing cells filled."""
        if self.missing is None:
            return self.samples.values[rows]
        if rows == slice(None):
            return np.vstack([self.completed(each) for each in self.samples.blocks])
        values = self.samples.values[rows].copy()
        np.put(values, *self._fillings[rows.start])
        return values

    @property
    def residuals(self) -> Floats:
        """x − μ, one row for each sample."""
        return self.completed() - self.location

    @cached_property
    def distances(self) -> Floats:
        """The squared Mahalanobis distances d = (x − μ)ᵀ Θ (x − μ)."""
        if self._sparse is None:
            return self._quadratic_forms(self.matrix)
        return np.maximum(self.per_row(lambda rows: np.vecdot(self.times_matrix(rows), rows)), 0.0)

    @cached_property
    def dof(self) -> Floats:
        """The degrees of freedom of each distance."""
        return self._dof(np.zeros(self.point.n_nodes, bool))

    def without(self, columns: Flags) -> tuple[Floats, Floats]:
        """The distances on the other columns alone, and their degrees of freedom."""
        if not columns.any():
            return self.distances, self.dof
        coupling = self.matrix[columns]
        marginal = self.matrix - coupling.T @ np.linalg.solve(coupling[:, columns], coupling)
        return self._quadratic_forms(marginal), self._dof(columns)

    def times_matrix(self, rows: Floats) -> Floats:
        """rows @ Θ, as a new array."""
        return rows @ self.matrix if self._sparse is None else kernels.rows.times_sparse(rows, *self._sparse)

    def per_row(self, statistic: Callable[[Floats], Floats]) -> Floats:
        """`statistic(residuals)`, worked out a block of rows at a time. It may overwrite its argument."""
        self._fill()
        blocks = side_by_side(lambda rows: statistic(self.completed(rows) - self.location), self.samples.blocks)
        return np.concatenate(list(blocks))

    def moments(self, weights: Floats, factor: float, presence: Floats) -> Moments:
        """EM's step: the moments of the completed rows, plus the covariance Θ_mm⁻¹ of the cells that were filled."""
        self._fill()
        moments = weighted_moments(self.samples, self.completed, weights, factor)
        if self.missing is None:
            return moments
        presence = presence / presence.sum()
        kernels.cells.add_uncertainty(self.matrix, self.missing, presence, moments.scatter)
        kernels.pairs.mirror(moments.scatter)
        return attrs.evolve(moments, cells=self.cells, coverage=1 - self.samples.column_shares(self.missing, presence))

    @cached_property
    def _sparse(self) -> tuple[Indices, Indices, Floats] | None:
        """The matrix by its columns' entries, where products with that are the faster."""
        p = self.point.n_nodes
        if len(self.point.edges) > 0.02 * p * (p - 150):
            return None
        columns, neighbours = np.divmod(places := np.flatnonzero(self.matrix != 0), p)
        return np.searchsorted(columns, np.arange(p + 1)), neighbours, self.matrix.take(places)

    @cached_property
    def _fillings(self) -> dict[int, tuple[Indices, Floats]]:
        """For each block's first row, its missing cells' places and values. A filled table would double the memory."""
        missing, matrix = self.missing, self.matrix
        assert missing is not None

        def fill(rows: slice) -> tuple[int, tuple[Indices, Floats]]:
            values, places = self.samples.values[rows] - self.location, np.flatnonzero(missing[rows])
            kernels.cells.fill(matrix, missing[rows], values)
            return rows.start, (places, values.take(places) + self.location[places % len(self.location)])

        return dict(side_by_side(fill, self.samples.blocks))

    def _fill(self) -> None:
        """Make the fillings before threads ask for them."""
        if self.missing is not None:
            _ = self._fillings

    def _dof(self, ignored: Flags) -> Floats:
        dof = np.full(self.samples.n_samples, float(self.point.model.rank(self.point.n_nodes) - ignored.sum()))
        return dof if self.missing is None else np.maximum(dof - self.missing.sum(axis=1, where=~ignored), 0)

    def _quadratic_forms(self, matrix: Floats) -> Floats:
        # With its diagonal halved, one triangle gives half of the quadratic form, for half of the work.
        triangle = matrix.copy()
        triangle.flat[:: len(matrix) + 1] /= 2
        return np.maximum(self.per_row(lambda rows: np.vecdot(blas.dtrmm(2.0, triangle.T, rows.T).T, rows)), 0.0)
