"""What an estimate says about the rows."""

from collections.abc import Callable
from functools import cached_property

import attrs
import numpy as np

from edgewright.core.point import Point
from edgewright.data.samples import Samples
from edgewright.numerics import kernels
from edgewright.numerics.arrays import Flags, Floats
from edgewright.numerics.completion import Completion, shares_seen_together
from edgewright.numerics.linalg import QuadraticForm
from edgewright.numerics.threads import side_by_side


@attrs.frozen(eq=False, slots=False)
class Evidence:
    """The rows, less the Mean's offsets, under an estimate. Nothing is computed until it is asked for.

    Missing values, and cells that were set aside, are filled with their conditional means. A row's distance is then
    that of its other cells alone, with one degree of freedom less for each cell that was filled.
    """

    samples: Samples
    location: Floats
    #: None before any graph is known. A missing value then holds its column's median.
    point: Point | None = None
    #: The cells that are set aside as bad.
    cells: Flags | None = None
    #: The precision matrix of a row, Θ.
    matrix: Floats = attrs.Factory(lambda self: self.point and self.point.matrix(), takes_self=True)
    #: The rows with their missing cells filled, if they are not to be filled afresh.
    filled: Floats | None = None

    @property
    def rank(self) -> int:
        """The degrees of freedom of a complete row."""
        return len(self.location) if self.point is None else self.point.model.rank(len(self.location))

    @cached_property
    def missing(self) -> Flags | None:
        """The cells that are missing or set aside."""
        gaps = self.samples.gaps
        return gaps if self.cells is None else self.cells if gaps is None else gaps | self.cells

    @cached_property
    def completed(self) -> Callable[..., Floats]:
        """`completed(block)` gives one of the samples' `blocks`, and `completed()` the table, with no cell missing."""
        values, missing = (self.samples.values, self.missing) if self.filled is None else (self.filled, None)
        return Completion(values, None if self.point is None else missing, self.location, self.matrix)

    @property
    def residuals(self) -> Floats:
        """x − μ, one row for each sample."""
        return self.completed() - self.location

    @cached_property
    def form(self) -> QuadraticForm:
        return QuadraticForm(self.matrix)

    @cached_property
    def distances(self) -> Floats:
        """The squared Mahalanobis distances d = (x − μ)ᵀ Θ (x − μ)."""
        return self.per_row(self.form)

    @cached_property
    def dof(self) -> Floats:
        """The degrees of freedom of each distance."""
        return self._dof(np.zeros(len(self.location), bool))

    def without(self, columns: Flags) -> tuple[Floats, Floats]:
        """The distances on the other columns alone, and their degrees of freedom."""
        if not columns.any():
            return self.distances, self.dof
        coupling = self.matrix[columns]
        marginal = self.matrix - coupling.T @ np.linalg.solve(coupling[:, columns], coupling)
        return self.per_row(QuadraticForm(marginal)), self._dof(columns)

    def pair_shares(self, weights: Floats) -> Floats | float:
        """The weighted share of the rows that hold both of each pair's cells, or 1 if none is missing."""
        return 1.0 if self.missing is None else shares_seen_together(self.missing, weights)

    def information_shares(self, weights: Floats) -> Floats | float:
        """The share of each pair's information that the observed cells hold, or 1 if none is missing."""
        if self.missing is None or self.point is None:
            return 1.0
        return shares_seen_together(self.missing, weights, self.matrix)

    def uncertainty(self, weights: Floats) -> Floats:
        """The weighted sum of the covariances Θ_mm⁻¹ of each row's filled cells m, which EM adds to a scatter."""
        total = np.zeros((len(self.location),) * 2)
        if self.missing is not None and self.point is not None:
            kernels.cells.add_uncertainty(self.matrix, self.missing, weights, total)
            kernels.pairs.mirror(total)
        return total

    def times_matrix(self, rows: Floats) -> Floats:
        """rows @ Θ, as a new array."""
        return self.form.times(rows)

    def per_row(self, statistic: Callable[[Floats], Floats]) -> Floats:
        """`statistic(residuals)`, worked out a block of rows at a time. It may overwrite its argument."""
        completed, blocks = self.completed, self.samples.blocks
        return np.concatenate(list(side_by_side(lambda rows: statistic(completed(rows) - self.location), blocks)))

    def _dof(self, ignored: Flags) -> Floats:
        dof = np.full(self.samples.n_samples, float(self.rank - ignored.sum()))
        return dof if self.missing is None else np.maximum(dof - self.missing.sum(axis=1, where=~ignored), 0)
