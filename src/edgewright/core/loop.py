"""The one reweighting loop: weigh the rows, form the scatter, solve, check, and repeat until settled."""

import logging
from collections.abc import Sequence

import numpy as np

from edgewright.core.collapse import collapse_error
from edgewright.core.cost import Cost
from edgewright.core.data import Data
from edgewright.core.errors import IdenticalColumnsError, NoSolutionError
from edgewright.core.joint import ConcaveJointPenalty, Coupling, JointProblem, joint_terms, slopes_of
from edgewright.core.point import Point
from edgewright.core.problem import Problem
from edgewright.core.recipe import Recipe
from edgewright.core.reweighting import Graph, Reweighting
from edgewright.core.solver import Solver, minimise_jointly

logger = logging.getLogger("edgewright")

#: How closely a fit is settled when it serves only as the start of another.
ROUGH_TOL = 2e-2
_MAX_REWEIGHTINGS = 500

#: One graph for each group. A single table is the case of one group.
Outcome = tuple[Graph, ...]


def settle(groups: Sequence[Data], recipe: Recipe, start: Outcome | None = None) -> Outcome:
    """Fit a recipe whose parts and settings are all filled in, from its own robust start or from an earlier outcome."""
    if start is None and not recipe.penalty.convex:
        start = pilot(groups, recipe)
    costs = [cost_of(recipe, groups[0])] * len(groups)
    return reweight(groups, recipe, costs, _coupling_of(recipe, groups[0]), start, recipe.tol)


def pilot(groups: Sequence[Data], recipe: Recipe) -> Outcome:
    """A rough, generous fit with a convex cost, in which the outliers are already set aside."""
    cost, coupling = cost_of(recipe, groups[0]).pilot(recipe.model), _coupling_of(recipe, groups[0])
    if coupling and isinstance(coupling.penalty, ConcaveJointPenalty):
        # Separate light fits, since an edge that starts at zero in every group would seldom get in.
        slope = 0.0 if recipe.model.nonnegative_edges else slopes_of(coupling.penalty, np.zeros((len(groups), 1))).max()
        cost, coupling = Cost(cost.entry + slope / 6 * coupling.weights, cost.ridge), None
    return reweight(groups, recipe, [cost] * len(groups), coupling, None, max(recipe.tol, ROUGH_TOL))


def cost_of(recipe: Recipe, data: Data) -> Cost:
    assert recipe.weighting is not None
    return Cost.of(recipe.penalty, recipe.edges, recipe.model, data.nodes, recipe.weighting.penalty_factor)


def _coupling_of(recipe: Recipe, data: Data) -> Coupling | None:
    if not (terms := joint_terms(recipe.penalty)):
        return None
    assert recipe.weighting is not None
    unit = Cost.laid_out(recipe.weighting.penalty_factor, 0.0, recipe.edges, recipe.model, data.nodes)
    return Coupling(terms[0], np.where(unit.allowed, unit.entry, 0.0))


def reweight(
    groups: Sequence[Data],
    recipe: Recipe,
    costs: Sequence[Cost],
    coupling: Coupling | None,
    start: Outcome | None,
    tol: float,
) -> Outcome:
    """The loop itself, for costs that are already laid out."""
    assert recipe.weighting is not None and isinstance(recipe.solver, Solver)  # noqa: PT018
    graphs: Sequence[Graph | None] = start or [None] * len(groups)
    sides = [Reweighting(data, recipe.weighting, graph) for data, graph in zip(groups, graphs, strict=True)]
    iterates = any(side.iterates for side in sides)

    def joint_problem(moments: str) -> JointProblem:
        scatters, nodes = (getattr(side, moments).scatter for side in sides), groups[0].nodes
        return JointProblem(
            [Problem(recipe.model, s, c, nodes) for s, c in zip(scatters, costs, strict=True)], coupling
        )

    starts: Sequence[Point | None] = [graph.point if graph else None for graph in graphs]
    residuals = [1.0]
    for count in range(1, _MAX_REWEIGHTINGS + 1):
        # There is no use in solving far below the change that the next reweighting will bring.
        target = max(tol / 2, min(ROUGH_TOL / 2, max(residuals) / 15)) if iterates else tol
        problem = joint_problem("used")
        try:
            for side, each, point in zip(sides, problem.problems, starts, strict=True):
                if point and coupling is None and side.used.coverage is not None:
                    # EM drives two columns together that agree wherever both are seen.
                    recipe.model.check_solvable(each.majorised(point))
            points, residuals = minimise_jointly(problem, recipe.solver, starts, target)
        except NoSolutionError as error:
            raise _explained(error, sides, problem) if iterates else error from None
        if not iterates:
            break
        stalled = max(residuals) > target
        for side, point in zip(sides, points, strict=True):
            side.reweigh(point)
        starts, residuals = points, joint_problem("proposed").residuals(points)
        logger.debug("Reweighting %d: residual %.1e", count, max(residuals))
        if stalled or (max(residuals) <= tol and all(side.is_still(tol) for side in sides)):
            break
        for side in sides:
            side.advance()
    return tuple(side.finish(point, worst) for side, point, worst in zip(sides, points, residuals, strict=True))


def _explained(error: NoSolutionError, sides: list[Reweighting], problem: JointProblem) -> NoSolutionError:
    """Tell a fault of the table from one that the weights or the gaps brought about."""
    for side, each in zip(sides, problem.problems, strict=True):
        if problem.coupling is None:
            each.model.check_solvable(Problem(each.model, side.data.plain_moments.scatter, each.cost, each.nodes))
        if side.used.effective_size < side.data.plain_moments.effective_size / 2:
            return collapse_error(side.weighting, side.used)
    if isinstance(error, IdenticalColumnsError):
        return IdenticalColumnsError(f"Leaving outliers and gaps aside: {error}")
    return error
