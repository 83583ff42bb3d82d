"""The Weighting role: how far is each sample trusted?"""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np

from edgewright.core.arrays import Flags, Floats
from edgewright.core.data import Moments, Samples
from edgewright.core.errors import SettingError
from edgewright.core.evidence import Evidence

if TYPE_CHECKING:
    from edgewright.core.context import Context


@attrs.frozen(eq=False)
class Trust:
    """A weighting's answer."""

    #: Not negative. Only their proportions matter.
    weights: Floats
    #: The consistency factor, which multiplies the weighted covariance.
    factor: float = 1.0
    #: How far each row counts when the variance of its filled cells is added in. By default, its weight.
    presence: Floats | None = None

    @classmethod
    def from_logs(cls, logs: Floats, factor: float = 1.0) -> "Trust":
        """Weights in proportion to exp(logs), without overflow."""
        return cls(np.exp(logs - logs.max()), factor)


class Weighting(ABC):
    """A rule from the evidence on each row to its weight."""

    #: Whether the weights depend on the estimate. If not, they are equal.
    robust: ClassVar[bool] = True

    @abstractmethod
    def weigh(self, evidence: Evidence) -> Trust: ...

    def find_cells(self, evidence: Evidence) -> Flags | None:
        """The cells to treat as gaps when the rows are next weighed. `evidence.cells` holds the last answer."""
        return None

    def opening(self, samples: Samples) -> Moments:
        """The location and scatter of the first solve."""
        return samples.central_moments if self.robust else samples.plain_moments

    def iterates(self, samples: Samples) -> bool:
        """Whether the scatter depends on the estimate. If not, the opening is final and one solve is enough."""
        return self.robust or samples.gaps is not None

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
