"""The Solver role: how is one penalised problem minimised?"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from edgewright.core.guards import fault
from edgewright.core.joint import JointProblem
from edgewright.core.model import Model
from edgewright.core.penalty import Penalty, ProximalPenalty
from edgewright.core.point import Point
from edgewright.core.problem import Problem


class Solver(ABC):
    """A minimiser. The core checks whatever it returns."""

    #: Whether `solve` takes a concave cost. If not, the core hands it a sequence of convex ones.
    takes_concave: ClassVar[bool] = False
    #: Whether it has `solve_jointly`, for penalties that couple the groups through a prox.
    takes_prox: ClassVar[bool] = False
    #: Whether it takes its values and gradients from `problem.loss`, and so serves a model with a loss of its own.
    takes_any_loss: ClassVar[bool] = False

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
    if model.has_own_loss and not solver.takes_any_loss:
        return "it minimises the log-determinant, and this model has a loss of its own"
    if (has_rules or not penalty.convex) and not solver.takes_edge_slopes(penalty):
        return "it takes one strength for all edges, which rules out edge rules and concave penalties"
    return solver.refusal(model, penalty)
