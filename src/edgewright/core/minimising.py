"""Running a solver to a stationary point, which the core confirms."""

from collections.abc import Sequence

import attrs
import numpy as np

from edgewright.core.cost import Cost
from edgewright.core.guards import array_from, fault, object_from
from edgewright.core.joint import JointProblem
from edgewright.core.penalty import value_of
from edgewright.core.point import Point
from edgewright.core.problem import Problem
from edgewright.core.solver import Solver
from edgewright.errors import NoSolutionError

_MAX_ROUNDS = 2000
#: A round of block descent solves to this share of the residual, and no more roughly than to the second.
_INNER_SHARE, _ROUGHEST = 0.1, 0.01
#: A point that may be running away is solved this much more finely each time, down to rounding error.
_SECOND_LOOK, _FINEST_TOL = 1e-3, 1e-14
#: Each parameter adds about `tol` to the imbalance of a true solution, and a node has seldom more than this many.
_MOST_PER_NODE = 10


def minimise_jointly(
    joint: JointProblem, solver: Solver, starts: Sequence[Point | None], tol: float
) -> tuple[list[Point], list[float]]:
    """Run the solver to a stationary point of all groups, and return the points with their residuals."""
    if joint.coupling is None:
        results = [minimise(each, solver, start, tol) for each, start in zip(joint.problems, starts, strict=True)]
        return [point for point, _ in results], [residual for _, residual in results]
    if joint.needs_prox:
        weights = joint.coupling.weights * value_of(joint.coupling.penalty, np.ones((len(starts), 1)))
        # A penalty on differences lets the groups run away together, which only their pooled scatter can stop.
        pooled = joint.pooled
        pooled.model.check_solvable(attrs.evolve(pooled, cost=Cost(pooled.cost.entry + weights, pooled.cost.ridge)))
        points = solver.solve_jointly(joint, starts, tol)
        if not isinstance(points, Sequence) or len(points) != len(starts):
            raise fault(solver, "solve_jointly", "must return a list with a Point for each group")
        for point in points:
            _checked(solver, "solve_jointly", point, pooled)
        return points, joint.residuals(points)
    # Block descent. Each group's problem lies above the joint one and touches it, so the objective never rises.
    points, residuals = [each.start(start) for each, start in zip(joint.problems, starts, strict=True)], [1.0]
    for _ in range(_MAX_ROUNDS):
        target, stalled = max(tol / 2, min(_INNER_SHARE * max(residuals), _ROUGHEST)), False
        for group, point in enumerate(points):
            points[group], reached = minimise(joint.alone(group, points), solver, point, target)
            stalled |= reached > target
        if max(residuals := joint.residuals(points)) <= tol or stalled:
            break
    return points, residuals


def minimise(problem: Problem, solver: Solver, start: Point | None, tol: float) -> tuple[Point, float]:
    """Run the solver to a stationary point, and return it with its residual. Raise if there is none to reach."""
    if start is None:
        problem.model.check_solvable(problem)
    target = tol
    for _ in range(_MAX_ROUNDS):
        given = problem
        if problem.cost.shape is not None and not solver.takes_concave:
            given = problem.majorised(start := problem.start(start))
        start = point = _checked(
            solver, "solve", solver.solve(given, start, target if given is problem else target / 2), given
        )
        residual = problem.residual(point)
        if not problem.admits(point):
            break
        if residual > target:
            if given is problem or given.residual(point) > target:
                break
        elif _is_running_away(problem, point, tol) and target > _FINEST_TOL:
            target = max(_SECOND_LOOK * residual, _FINEST_TOL)
        else:
            break
    if not problem.admits(point) or residual > tol or _is_running_away(problem, point, tol):
        _explain_failure(problem, solver, point, tol)
    return point, residual


def _checked(solver: Solver, method: str, point: Point, problem: Problem) -> Point:
    array_from(solver, method, object_from(solver, method, point, Point).parameters, problem.linear.shape)
    return point


def _is_running_away(problem: Problem, point: Point, tol: float) -> bool:
    return abs(problem.imbalance(point)) > max(1 / 2, _MOST_PER_NODE * tol * problem.n_nodes)


def _explain_failure(problem: Problem, solver: Solver, point: Point, tol: float) -> None:
    """Raise if the failure is the problem's fault. A solver that merely stopped short is left to the warning."""
    problem.model.check_solvable(problem.majorised(point))
    lost = not problem.admits(point) or _is_running_away(problem, point, tol)
    if lost and problem.may_run_away(point):
        raise NoSolutionError(
            "The estimate grows without bound: the covariance is singular (too few rows, or columns that depend on "
            "each other) and the penalty does not hold the large edges back. Add a Tikhonov term to it, "
            "use a stronger or an l1 penalty, or allow fewer edges."
        )
    if not problem.admits(point):
        raise NoSolutionError(f"{solver!r} returned a matrix that is not positive definite. Try solver='newton'.")
