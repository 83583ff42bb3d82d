"""The Solver role: how is one penalised log-determinant problem minimised?"""

from abc import ABC, abstractmethod
from typing import ClassVar

from edgewright.core.errors import NoSolutionError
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

    @abstractmethod
    def solve(self, problem: Problem, start: Point | None, tol: float) -> Point:
        """Return a feasible point with a residual of at most `tol`, or else the best that was found.

        `start` is the solution of a nearby problem, and `problem.start(start)` makes a feasible point of it.
        """

    def refusal(self, model: Model, penalty: Penalty) -> str | None:
        """Why this solver cannot take such problems, or None if it can."""
        return None

    def speed(self, model: Model, penalty: Penalty) -> int:
        """A rough rank. A recipe that names no solver gets the highest among those that accept it."""
        return 0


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
        point = solver.solve(given, point, target if given is problem else target / 2)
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


def _is_running_away(problem: Problem, point: Point, tol: float) -> bool:
    return abs(problem.imbalance(point)) > max(0.5, 10 * tol * problem.n_nodes)


def _explain_failure(problem: Problem, solver: Solver, point: Point, tol: float) -> None:
    """Raise if the failure is the problem's fault. A solver that merely stopped short is left to the warning."""
    problem.model.check_solvable(problem.majorised(point))
    lost = not point.feasible or _is_running_away(problem, point, tol)
    if lost and problem.may_run_away(point):
        raise NoSolutionError(
            "The estimate grows without bound: the covariance is singular (too few rows, or columns that depend on "
            "each other) and the penalty does not hold the large edges back. Add a Tikhonov penalty (lambda2), "
            "use a stronger or an l1 penalty, or allow fewer edges."
        )
    if not point.feasible:
        raise NoSolutionError(f"{solver!r} returned a matrix that is not positive definite. Try solver='newton'.")
