"""The one loop: fit the mean, weigh the rows, form the scatter, solve, check, and repeat until settled."""

import logging
from collections.abc import Sequence

import attrs
import numpy as np

from edgewright.core.cost import Cost
from edgewright.core.joint import Coupling, JointProblem
from edgewright.core.minimising import minimise_jointly
from edgewright.core.penalty import ConcaveJointPenalty, joint_terms, slopes_of
from edgewright.core.plan import Plan
from edgewright.core.point import Point
from edgewright.core.problem import Problem
from edgewright.core.reweighting import Graph, Reweighting
from edgewright.data.collapse import collapse_error
from edgewright.data.samples import Data
from edgewright.errors import IdenticalColumnsError, NoSolutionError
from edgewright.numerics.moments import Moments, effective_sample_size
from edgewright.settings import describe

logger = logging.getLogger("edgewright")

#: How closely a fit is settled when it serves only as the start of another.
ROUGH_TOL = 2e-2
#: There is no use in solving to less than this share of the change that the next reweighting will bring.
_INNER_SHARE = 1 / 15
_MAX_REWEIGHTINGS = 500

#: One graph for each group. A single table is the case of one group.
Outcome = tuple[Graph, ...]


def settle(groups: Sequence[Data], plan: Plan, start: Outcome | None = None) -> Outcome:
    """Fit a plan whose settings are all filled in, from its own robust start or from an earlier outcome."""
    if start is None and not plan.penalty.convex:
        start = pilot(groups, plan)
    return reweight(groups, plan, [cost_of(plan, groups[0])] * len(groups), _coupling(plan, groups[0]), start, plan.tol)


def pilot(groups: Sequence[Data], plan: Plan) -> Outcome:
    """A rough, generous fit with a convex cost, in which the outliers are already set aside."""
    cost, coupling = cost_of(plan, groups[0]).pilot(plan.model), _coupling(plan, groups[0])
    if coupling and isinstance(coupling.penalty, ConcaveJointPenalty):
        slope = 0.0 if plan.model.nonnegative_edges else slopes_of(coupling.penalty, np.zeros((len(groups), 1))).max()
        cost, coupling = Cost(cost.entry + coupling.penalty.pilot_share * slope * coupling.weights, cost.ridge), None
    return reweight(groups, plan, [cost] * len(groups), coupling, None, max(plan.tol, ROUGH_TOL))


def cost_of(plan: Plan, data: Data) -> Cost:
    """The plan's penalty and edge rules, laid out over a table's pairs."""
    return Cost.of(plan.penalty, plan.edges, plan.model, data.nodes, plan.weighting.penalty_factor)


def _coupling(plan: Plan, data: Data) -> Coupling | None:
    if not (terms := joint_terms(plan.penalty)):
        return None
    unit = Cost.laid_out(plan.weighting.penalty_factor, 0.0, plan.edges, plan.model, data.nodes)
    return Coupling(terms[0], np.where(unit.allowed, unit.entry, 0.0))


def reweight(
    groups: Sequence[Data],
    plan: Plan,
    costs: Sequence[Cost],
    coupling: Coupling | None,
    start: Outcome | None,
    tol: float,
) -> Outcome:
    """The loop itself, for costs that are already laid out. They take the place of the plan's penalty."""
    graphs: Sequence[Graph | None] = start or [None] * len(groups)
    sides = [Reweighting(data, plan, graph) for data, graph in zip(groups, graphs, strict=True)]
    iterates = any(side.iterates for side in sides)

    def posed(moments: Sequence[Moments]) -> JointProblem:
        pairs = zip(moments, costs, strict=True)
        return JointProblem(
            [Problem(plan.model, each.scatter, cost, groups[0].nodes) for each, cost in pairs], coupling
        )

    starts: Sequence[Point | None] = [graph.point if graph else None for graph in graphs]
    residuals = [1.0]
    for count in range(1, _MAX_REWEIGHTINGS + 1):
        target = max(tol / 2, min(ROUGH_TOL / 2, _INNER_SHARE * max(residuals))) if iterates else tol
        joint = posed([side.used for side in sides])
        try:
            for side, each, point in zip(sides, joint.problems, starts, strict=True):
                if point and coupling is None and side.fills_cells:
                    # EM drives two columns together that agree wherever both are seen.
                    plan.model.check_solvable(each.majorised(point))
            points, residuals = minimise_jointly(joint, plan.solver, starts, target)
        except NoSolutionError as error:
            raise _explained(error, sides, joint) if iterates else error from None
        if not iterates:
            break
        stalled = max(residuals) > target
        for side, point in zip(sides, points, strict=True):
            side.reweigh(point)
        starts, residuals = points, (joint := posed([side.proposed for side in sides])).residuals(points)
        logger.debug("Reweighting %d: residual %.1e", count, max(residuals))
        if stalled or count == _MAX_REWEIGHTINGS or (max(residuals) <= tol and all(s.has_settled(tol) for s in sides)):
            break
        for side in sides:
            side.advance()
    return tuple(map(Reweighting.finish, sides, (each.loss for each in joint.problems), points, residuals))


def _explained(error: NoSolutionError, sides: list[Reweighting], joint: JointProblem) -> NoSolutionError:
    """Tell a fault of the table from one that the weights or the missing values brought about."""
    for side, each in zip(sides, joint.problems, strict=True):
        if joint.coupling is None:
            each.model.check_solvable(attrs.evolve(each, scatter=side.data.plain_moments.scatter))
        if (weights := side.used.weights) is not None and effective_sample_size(weights) < len(weights) / 2:
            return collapse_error(describe(side.plan.weighting), weights)
    if isinstance(error, IdenticalColumnsError):
        return IdenticalColumnsError(f"Leaving outliers and gaps aside: {error}")
    return error
