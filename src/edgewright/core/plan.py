"""What the loop and the selectors are given."""

from typing import TYPE_CHECKING, Any

import attrs

from edgewright.core.mean import Mean
from edgewright.core.model import Model
from edgewright.core.penalty import Penalty
from edgewright.core.scatter import Scatter
from edgewright.core.solver import Solver, refusal_of
from edgewright.core.transform import Transform
from edgewright.core.weighting import Weighting
from edgewright.data.edge_rules import EdgeRules

if TYPE_CHECKING:
    from edgewright.core.selector import Selector


@attrs.frozen(kw_only=True)
class Plan:
    """A recipe with a part in every role. In a selector's hands, every setting is filled in but the one to tune."""

    transform: Transform
    mean: Mean
    weighting: Weighting
    scatter: Scatter
    model: Model
    penalty: Penalty
    solver: Solver
    selector: "Selector | None"
    edges: EdgeRules
    tol: float
    #: The registered solvers that may stand in for its own in a search.
    stand_ins: tuple[Solver, ...] = attrs.field(default=(), repr=False, eq=False)

    def replace(self, **changes: Any) -> "Plan":
        """A copy with some fields changed."""
        return attrs.evolve(self, **changes)

    def fastest_solver(self, penalty: Penalty) -> Solver | None:
        """For this model, with a slope for each edge. Its own solver wins a tie."""
        willing = (each for each in (self.solver, *self.stand_ins) if not refusal_of(each, self.model, penalty, True))
        return max(willing, key=lambda each: each.speed(self.model, penalty), default=None)
