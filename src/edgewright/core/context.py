"""The sizes and scales from which settings that were left out are chosen."""

import math
from functools import cached_property

import attrs
import numpy as np

from edgewright.core.cost import Cost
from edgewright.core.model import Model
from edgewright.core.opening import adjusted, opening_moments
from edgewright.core.plan import Plan
from edgewright.core.problem import Problem
from edgewright.core.scatter import Scatter
from edgewright.core.weighting import Weighting
from edgewright.data.samples import Data, Samples
from edgewright.errors import SettingError
from edgewright.numerics.moments import effective_sample_size
from edgewright.settings import fields_of, is_tunable


@attrs.frozen(eq=False, slots=False)
class Context:
    """The data as `resolve` sees them. With several groups, the smallest one speaks for all."""

    groups: tuple[Data, ...]
    model: Model
    weighting: Weighting
    #: What the user should be told about the choices.
    notes: list[str] = attrs.Factory(list)
    scatter: Scatter | None = None

    @classmethod
    def of(cls, groups: tuple[Data, ...], plan: Plan, notes: list[str] | None = None) -> "Context":
        """With the plan's mean taken out of the rows, if its settings are all known."""
        if all(getattr(plan.mean, field.name) is not None for field in fields_of(plan.mean) if is_tunable(field)):
            groups = tuple(adjusted(data, plan.mean, plan.weighting.robust)[0] for data in groups)
        return cls(groups, plan.model, plan.weighting, [] if notes is None else notes, plan.scatter)

    @property
    def data(self) -> Data:
        return min(self.groups, key=lambda group: group.n_samples)

    @property
    def samples(self) -> Samples:
        """The rows, which a robust weighting always has."""
        if not isinstance(self.data, Samples):
            raise SettingError("A part needs the rows, and a covariance matrix has none. Pass the samples to fit().")
        return self.data

    @property
    def n_samples(self) -> float:
        """With survey weights, the rows in effect."""
        weights = self.data.origin.weights if isinstance(self.data, Samples) else None
        return self.data.n_samples if weights is None else effective_sample_size(weights)

    @property
    def n_nodes(self) -> int:
        return len(self.data.nodes)

    @property
    def rank(self) -> int:
        return self.model.rank(self.n_nodes)

    @property
    def noise(self) -> float:
        """The size of the largest chance correlations."""
        return math.sqrt(math.log(self.n_nodes) / self.n_samples)

    @property
    def tail_spread(self) -> float:
        """How many times wider the central rows' distances spread than Gaussian ones would, with no graph known."""
        return self.samples.screening.tail_spread(self.samples.central_moments)

    @cached_property
    def typical_diagonal(self) -> float:
        """A rough size for the matrix's diagonal entries, in the data's units to the power −2."""
        cost = Cost.confined(np.ones(self.model.size(self.n_nodes), bool))
        scatter = opening_moments(self.data, self.weighting, self.scatter).scatter
        start = Problem(self.model, scatter, cost, self.data.nodes).start()
        return float(np.median(start.matrix().diagonal()))
