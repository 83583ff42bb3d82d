"""The Solver role: how is one penalised log-determinant problem minimised?"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import attrs
import numpy as np

from edgewright.core.cost import Cost
from edgewright.core.errors import NoSolutionError
from edgewright.core.guards import array_from, fault, object_from
from edgewright.core.joint import JointProblem, ProximalPenalty, value_of
from edgewright.core.model import Model
from edgewright.core.penalty import Penalty
from edgewright.core.point import Point
from edgewright.core.problem import Problem

_MAX_ROUNDS = 2000
_FINEST_TOL = 1e-14


class Solver(ABC):
    """A minimiser. The core checks whatever it returns."""

    #: Whether `solve` takes a concave cost. If not, the core hands it a sequence of convex ones.
    takes_concave: ClassVar[bool] = False
    #: Whether it has `solve_jointly`, for penalties that couple the groups through a prox.
    takes_prox: ClassVar[bool] = False

    @abstractmethod
    def solve(self, problem: Problem, start: Point | None, tol: float) -> Point:
        """Return a feasible point with a residual of at most `tol`, or else the best that was found.

        `start` is the solution of a nearby problem, and `problem.start(start)` makes a feasible point of it.
        """

    def solve_jointly(self, joint: JointProblem, starts: Sequence[Point | None], tol: float) -> list[Point]:
        """Like `solve`, for all groups at once."""
        raise fault(self, "solve_jointly", "is missing, though takes_prox is set")

    def refusal(self, model: Model, penalty: Penalty) -> str | None:
        """Why this solver cannot take such problems, or None if it can."""
        return None

    def takes_edge_slopes(self, penalty: Penalty) -> bool:
        """Whether each edge may have a slope of its own under this penalty. Edge rules and concave terms need that."""
        return True

    def speed(self, model: Model, penalty: Penalty) -> int:
        """A rough rank. A recipe that names no solver gets the highest among those that accept it."""
        return 0


def refusal_of(solver: Solver, model: Model, penalty: Penalty, has_rules: bool = False) -> str | None:
    """The solver's own reason, or the one that follows from what it declares."""
    if not solver.takes_prox and any(isinstance(term, ProximalPenalty) for term in penalty.terms):
        return "it solves one group at a time, and this penalty couples them through its prox"
    if (has_rules or not penalty.convex) and not solver.takes_edge_slopes(penalty):
        return "it takes one strength for all edges, which rules out edge rules and concave penalties"
    return solver.refusal(model, penalty)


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
        pooled = attrs.evolve(joint.problems[0], scatter=np.mean([each.scatter for each in joint.problems], axis=0))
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
        target, stalled = max(tol / 2, min(max(residuals), 0.1) / 10), False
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
    point, target = start, tol
    for _ in range(_MAX_ROUNDS):
        given = problem
        if problem.cost.shape is not None and not solver.takes_concave:
            point = problem.start(point)
            given = problem.majorised(point)
        point = _checked(solver, "solve", solver.solve(given, point, target if given is problem else target / 2), given)
        residual = problem.residual(point)
        if not point.feasible:
            break
        if residual > target:
            if given is problem or given.residual(point) > target:
                break
        elif _is_running_away(problem, point, tol) and target > _FINEST_TOL:
            target = max(residual / 1000, _FINEST_TOL)
        else:
            break
    assert point is not None
    if not point.feasible or residual > tol or _is_running_away(problem, point, tol):
        _explain_failure(problem, solver, point, tol)
    return point, residual


def _checked(solver: Solver, method: str, point: Point, problem: Problem) -> Point:
    array_from(solver, method, object_from(solver, method, point, Point).parameters, problem.linear.shape)
    return point


def _is_running_away(problem: Problem, point: Point, tol: float) -> bool:
    return abs(problem.imbalance(point)) > max(0.5, 10 * tol * problem.n_nodes)


def _explain_failure(problem: Problem, solver: Solver, point: Point, tol: float) -> None:
    """Raise if the failure is the problem's fault. A solver that merely stopped short is left to the warning."""
    problem.model.check_solvable(problem.majorised(point))
    lost = not point.feasible or _is_running_away(problem, point, tol)
    if lost and problem.may_run_away(point):
        raise NoSolutionError(
            "The estimate grows without bound: the covariance is singular (too few rows, or columns that depend on "
            "each other) and the penalty does not hold the large edges back. Add a Tikhonov term to it, "
            "use a stronger or an l1 penalty, or allow fewer edges."
        )
    if not point.feasible:
        raise NoSolutionError(f"{solver!r} returned a matrix that is not positive definite. Try solver='newton'.")
