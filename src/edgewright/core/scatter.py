"""The Scatter role: what matrix does the solver get, and how much information does it hold on each pair?"""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

from edgewright.core.evidence import Evidence
from edgewright.core.guards import object_from
from edgewright.core.weighting import Trust, Weighting
from edgewright.data.samples import Samples
from edgewright.numerics.arrays import Floats
from edgewright.numerics.moments import Moments

if TYPE_CHECKING:
    from edgewright.core.context import Context


class Scatter(ABC):
    """A rule from weighted rows, some of whose cells are missing, to a location and a scatter matrix."""

    #: Whether it takes missing cells from `evidence.completed`, as EM does, and does not leave them out.
    fills_cells: ClassVar[bool] = True

    @abstractmethod
    def moments(self, evidence: Evidence, trust: Trust) -> Moments:
        """The matrix includes `trust.factor`. The core adds the weights and the flagged cells to the answer."""

    @abstractmethod
    def information(self, evidence: Evidence, trust: Trust) -> Floats | float:
        """The effective sample size of each pair, or one for all: the Gaussian rows that would say as much of it.

        If it `fills_cells`, the core takes off what the filled cells lack.
        """

    def iterates(self, samples: Samples) -> bool:
        """Whether it needs the estimate. If neither it nor the weighting does, `evidence.point` is None."""
        return self.fills_cells and samples.gaps is not None

    def opening(self, samples: Samples, weighting: Weighting) -> Moments:
        """The moments of the first solve."""
        if weighting.iterates(samples) or self.iterates(samples):
            return weighting.opening(samples)
        moments = self.moments(Evidence(samples, samples.profile.centre), Trust.equal(samples))
        return object_from(self, "moments", moments, Moments)

    def resolve(self, context: "Context") -> "Scatter":
        """A copy with the settings that were left out chosen from the data."""
        return self
