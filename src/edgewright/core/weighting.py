"""The Weighting role: how far is each sample trusted?"""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np

from edgewright.core.evidence import Evidence
from edgewright.core.guards import array_from, fault, object_from
from edgewright.data.samples import Origin, Samples
from edgewright.errors import SettingError
from edgewright.numerics.arrays import Flags, Floats
from edgewright.numerics.moments import Moments

if TYPE_CHECKING:
    from edgewright.core.context import Context
    from edgewright.core.scatter import Scatter


@attrs.frozen(eq=False)
class Trust:
    """A weighting's answer."""

    #: Not negative. Only their proportions matter.
    weights: Floats
    #: The consistency factor, which multiplies the weighted covariance.
    factor: float = 1.0
    #: How far each row counts when the variance of its filled cells is added in. By default, its weight.
    presence: Floats | None = None

    @property
    def shares(self) -> Floats:
        """The presence, or else the weights, scaled to sum to 1."""
        presence = self.weights if self.presence is None else self.presence
        return np.asarray(presence / presence.sum())

    def given(self, origin: Origin) -> "Trust":
        """Times the weights that the user brings, and without the rows that a design rejects."""
        kept = origin.weighted(1.0 - origin.design.rejected if origin.design else np.ones(len(self.weights)))
        return Trust(self.weights * kept, self.factor, None if self.presence is None else self.presence * kept)

    @classmethod
    def equal(cls, samples: Samples) -> "Trust":
        """The user's weights alone."""
        return cls(samples.origin.weighted(np.ones(samples.n_samples)))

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
        """The cells to treat as missing when the rows are next weighed. `evidence.cells` holds the last answer."""
        return None

    def opening(self, samples: Samples) -> Moments:
        """The location and scatter of the first solve."""
        return samples.central_moments if self.robust else samples.plain_moments

    def iterates(self, samples: Samples) -> bool:
        """Whether the rows are weighed again after each solve."""
        return self.robust

    @property
    def scatter(self) -> "Scatter | None":
        """The scatter that it is defined with, if any."""
        return None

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


def checked_trust(part: Weighting, evidence: Evidence) -> Trust:
    trust, shape = object_from(part, "weigh", part.weigh(evidence), Trust), (evidence.samples.n_samples,)
    weights = array_from(part, "weigh", np.asarray(trust.weights, dtype=float), shape)
    if weights.min() < 0 or not weights.any() or not 0 < trust.factor < math.inf:
        raise fault(part, "weigh", "must return weights that are not negative or all zero, and a positive factor")
    return Trust(
        weights, trust.factor, None if trust.presence is None else array_from(part, "weigh", trust.presence, shape)
    )


def checked_cells(part: Weighting, evidence: Evidence) -> Flags | None:
    cells = part.find_cells(evidence)
    if cells is not None and (np.shape(cells), getattr(cells, "dtype", 0)) != (evidence.samples.values.shape, bool):
        raise fault(part, "find_cells", "must return a boolean array of the table's shape, or None")
    return cells if cells is not None and cells.any() else None
