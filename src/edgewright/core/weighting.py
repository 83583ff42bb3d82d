"""The Weighting role: how far is each sample trusted?"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np
from scipy.linalg import blas

from edgewright.core.arrays import Flags, Floats
from edgewright.core.data import Samples
from edgewright.core.errors import SettingError
from edgewright.core.point import Point

if TYPE_CHECKING:
    from edgewright.core.context import Context


@attrs.frozen(eq=False, slots=False)
class Evidence:
    """What the current estimate says about each row. Nothing is computed until it is asked for."""

    samples: Samples
    location: Floats
    point: Point

    @property
    def residuals(self) -> Floats:
        """x − μ, one row for each sample."""
        return self.samples.values - self.location

    @cached_property
    def distances(self) -> Floats:
        """The squared Mahalanobis distances d = (x − μ)ᵀ Θ (x − μ)."""
        return self._quadratic_forms(self.point.matrix())

    def distances_without(self, columns: Flags) -> Floats:
        """The distances on the other columns alone. Each column that is left out costs one degree of freedom."""
        if not columns.any():
            return self.distances
        matrix = self.point.matrix()
        coupling = matrix[columns]
        return self._quadratic_forms(matrix - coupling.T @ np.linalg.solve(coupling[:, columns], coupling))

    def _quadratic_forms(self, matrix: Floats) -> Floats:
        # With its diagonal halved, one triangle gives half of the quadratic form, for half of the work.
        matrix.flat[:: len(matrix) + 1] /= 2
        return np.maximum(self.per_row(lambda rows: np.vecdot(blas.dtrmm(2.0, matrix.T, rows.T).T, rows)), 0.0)

    @property
    def dof(self) -> Floats:
        """The degrees of freedom of each distance."""
        return np.full(self.samples.n_samples, float(self.point.model.rank(self.point.n_nodes)))

    def per_row(self, statistic: Callable[[Floats], Floats]) -> Floats:
        """`statistic(residuals)`, worked out a block of rows at a time to save time and memory."""
        return self.samples.per_row(statistic, self.location)


@attrs.frozen(eq=False)
class Trust:
    """A weighting's answer."""

    #: Not negative. Only their proportions matter.
    weights: Floats
    #: The consistency factor, which multiplies the weighted covariance.
    factor: float = 1.0

    @classmethod
    def from_logs(cls, logs: Floats, factor: float = 1.0) -> "Trust":
        """Weights in proportion to exp(logs), without overflow."""
        return cls(np.exp(logs - logs.max()), factor)


class Weighting(ABC):
    """A rule from the evidence on each row to its weight."""

    #: Whether the weights depend on the estimate. If not, they are equal, and one solve is enough.
    robust: ClassVar[bool] = True

    @abstractmethod
    def weigh(self, evidence: Evidence) -> Trust: ...

    @property
    def penalty_factor(self) -> float:
        """What the penalty is multiplied by in the problem that is passed to the solver."""
        return 1.0

    def resolve(self, context: "Context") -> "Weighting":
        """A copy with the settings that were left out chosen from the data."""
        return self

    def without_rows(self) -> "Weighting":
        """What stands in for this weighting when only a covariance is given."""
        if self.robust:
            raise SettingError(
                f"{type(self).__name__} weighs rows, and a covariance matrix has none. Pass the samples to fit(), "
                "or use a method with uniform weights, such as 'glasso', 'cgl', 'pd-mc' or 'auto'."
            )
        return self
