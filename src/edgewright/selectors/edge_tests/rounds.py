"""The rounds of the edge tests."""

import logging
import math

import attrs
import numpy as np

from edgewright.extend import (
    LEAST_LOG_RATIO,
    ROUGH_TOL,
    Cost,
    Data,
    Evidence,
    Flags,
    Graph,
    Plan,
    Problem,
    Samples,
    Trust,
    Weighting,
    reweight,
)
from edgewright.selectors.edge_tests.beliefs import EdgeBeliefs
from edgewright.selectors.edge_tests.sharing import share

logger = logging.getLogger("edgewright")

#: The structure is learned once the first rounds have cleared the pilot's false edges away.
_MAX_ROUNDS, _FIRST_ROUNDS = 20, 2
#: The share of each round's change that is taken, and what cuts it when the changes grow. Pairs that compete for one
#: signal would otherwise take turns.
_DAMPING, _CUT = 0.5, 0.7
#: The rounds end when the likely edges move by this many standard errors.
_SETTLED = 0.12
#: Filling cells afresh would move no score by a tenth if they hold less than this share of any pair's information.
_NEGLIGIBLE = 0.02


def propagate(groups: list[EdgeBeliefs]) -> None:
    damping, previous = _DAMPING, math.inf
    for count in range(1, _MAX_ROUNDS + 1):
        sharing = [group for group in groups if group.log_ratio > LEAST_LOG_RATIO]
        sharing = sharing if len(sharing) > 1 else []
        # The prior takes whole steps until the rounds are seen to swing.
        followed = {group: group.look(group not in sharing, damping / _DAMPING) for group in groups}
        for group in groups:
            if count > _FIRST_ROUNDS and len(group.tested):
                group.learn_structure(damping)
            else:
                group.odds[:] = 1.0
        if sharing:
            share(sharing, [followed[group] for group in sharing])
        change = max(group.update(followed[group], damping) for group in groups)
        logger.info("Edge tests, round %d: change %.2f", count, change)
        if change < _SETTLED:
            break
        damping, previous = damping * (_CUT if change > previous else 1), change


@attrs.frozen(eq=False, repr=False)
class _Held(Weighting):
    """The weights and the flags of an earlier fit."""

    trust: Trust
    cells: Flags | None

    robust = False

    def weigh(self, evidence: Evidence) -> Trust:
        return self.trust

    def find_cells(self, evidence: Evidence) -> Flags | None:
        return self.cells

    def iterates(self, samples: Samples) -> bool:
        return True


@attrs.define
class Refitter:
    """Refits at held weights. Cells that the pilot filled are filled afresh, or its bias would count as signal."""

    data: Data
    plan: Plan
    #: The last fit that weighed the rows.
    weighed: Graph
    _count: int = 0

    def __call__(self, cost: Cost, start: Graph, tol: float) -> Graph:
        self._count, weighed = self._count + 1, self.weighed
        if weighed.trust is None or np.min(weighed.observed) > 1 - _NEGLIGIBLE:
            problem = Problem(self.plan.model, weighed.moments.scatter, cost, self.data.nodes)
            return attrs.evolve(weighed, point=self.plan.solver.solve(problem, start.point, tol))
        if self._count == _FIRST_ROUNDS and weighed.moments.cells is not None:
            # The pilot's shrinkage hides the mildest bad cells.
            self.weighed = reweight([self.data], self.plan, [cost], None, (start,), ROUGH_TOL)[0]
            return self(cost, self.weighed, tol)
        held = self.plan.replace(weighting=_Held(weighed.trust, weighed.moments.cells))
        return reweight([self.data], held, [cost], None, (start,), tol)[0]
