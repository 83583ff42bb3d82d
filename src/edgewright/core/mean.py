"""The Mean role: what is expected of a row, before the graph?"""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import TYPE_CHECKING

from edgewright.data.samples import Samples
from edgewright.numerics.arrays import Floats
from edgewright.numerics.linalg import weighted_slopes

if TYPE_CHECKING:
    from edgewright.core.context import Context


class Mean(ABC):
    """Row t has the mean μ + Bᵀd_t. The loop refits B with the weights, and all other parts see the rows less Bᵀd_t.

    A mean that is no regression on the same d_t for all columns overrides `fit` and `offsets` too.
    """

    @abstractmethod
    def regressors(self, samples: Samples) -> Floats:
        """The n × k array of d_t, with no constant. Take it from `samples.origin`, which follows resampled rows."""

    def fit(self, samples: Samples, completed: Floats, weights: Floats) -> Floats:
        """The k × p coefficients B, from the rows with their missing cells filled."""
        return weighted_slopes(self.regressors(samples), completed, weights)

    def offsets(self, samples: Samples, coefficients: Floats) -> Floats:
        """The n × p array of Bᵀd_t, for the fitted rows or any others."""
        return self.regressors(samples) @ coefficients

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The names of the table's columns that it needs in `samples.origin.labels`. They are not nodes."""
        return ()

    def without_rows(self) -> "Mean | None":
        """None if it may be left out when only a covariance is given."""
        return self

    def resolve(self, context: "Context") -> "Mean":
        """A copy with the settings that were left out chosen from the data."""
        return self
