"""The sizes and scales from which settings that were left out are chosen."""

import math
from functools import cached_property

import attrs
import numpy as np

from edgewright.core.cost import Cost
from edgewright.core.data import Data, Moments, Samples
from edgewright.core.guards import array_from, object_from
from edgewright.core.model import Model
from edgewright.core.point import factorise, invert
from edgewright.core.problem import Problem
from edgewright.core.robust import excess_spread
from edgewright.core.weighting import Weighting


def opening_moments(data: Data, weighting: Weighting) -> Moments:
    """The location and scatter that a fit starts from."""
    if not isinstance(data, Samples):
        return data.plain_moments
    if (key := repr(weighting)) not in data.openings:
        moments = object_from(weighting, "opening", weighting.opening(data), Moments)
        array_from(weighting, "opening", moments.scatter, (len(data.nodes),) * 2)
        data.openings[key] = moments
    return data.openings[key]


@attrs.frozen(eq=False, slots=False)
class Context:
    """The data as `resolve` sees them. With several groups, the smallest one speaks for all."""

    groups: tuple[Data, ...]
    model: Model
    weighting: Weighting
    #: What the user should be told about the choices.
    notes: list[str] = attrs.Factory(list)

    @property
    def data(self) -> Data:
        return min(self.groups, key=lambda group: group.n_samples)

    @property
    def samples(self) -> Samples:
        """The rows, which a robust weighting always has."""
        assert isinstance(self.data, Samples)
        return self.data

    @property
    def n_samples(self) -> float:
        return self.data.n_samples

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

    @cached_property
    def tail_spread(self) -> float:
        """How many times wider the central rows' distances spread than Gaussian ones would, with no graph known."""
        samples = self.samples
        moments = samples.central_moments
        factor = factorise(moments.scatter + np.diag(1e-3 * moments.scatter.diagonal()))
        if factor is None:
            return 1.0
        # A few hundred rows will do. Taking them by rank keeps the choice independent of the table's order.
        ranked = np.argsort(samples.radii)
        rows = ranked[samples.central_rows[ranked]]
        residuals = samples.values[rows[:: len(rows) // 500 + 1]] - moments.location
        return excess_spread(np.cbrt(np.vecdot(residuals @ invert(factor), residuals)), self.n_nodes)

    @cached_property
    def typical_diagonal(self) -> float:
        """A rough size for the matrix's diagonal entries, in the data's units to the power −2."""
        cost = Cost.confined(np.ones(self.model.size(self.n_nodes), bool))
        scatter = opening_moments(self.data, self.weighting).scatter
        start = Problem(self.model, scatter, cost, self.data.nodes).start()
        return float(np.median(start.matrix().diagonal()))
