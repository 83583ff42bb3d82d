"""Other packages' solvers as parts. Each package is imported only when it solves, since that takes seconds."""

import contextlib
import io
import warnings
from collections.abc import Callable, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

import edgewright as ew
from edgewright import models, penalties, solvers

Floats = NDArray[np.floating]

#: The slope that stands in for an infinite one, relative to the largest variance.
_PROHIBITIVE = 1e6


@attrs.frozen
class ScikitLearn(solvers.Solver):
    """scikit-learn's graphical_lasso."""

    max_iterations: int = ew.setting(1000, low=1, whole=True)

    def takes_edge_slopes(self, penalty: penalties.Penalty) -> bool:
        return False

    def refusal(self, model: models.Model, penalty: penalties.Penalty) -> str | None:
        return _plain_glasso_only(model, penalty)

    def solve(self, problem: ew.Problem, start: ew.Point | None, tol: float) -> ew.Point:
        from sklearn.covariance import graphical_lasso

        def attempt(own_tol: float) -> list[Floats]:
            options = {"tol": own_tol, "enet_tol": own_tol / 1000, "max_iter": self.max_iterations}
            return [graphical_lasso(problem.scatter, _slopes(problem)[0, 1], **options)[1]]

        return _tightened(attempt, [problem], lambda points: problem.residual(points[0]), tol)[0]


@attrs.frozen
class GGLasso(solvers.Solver):
    """GGLasso's ADMM, for one graph or for groups with the group or fused penalty."""

    max_iterations: int = ew.setting(10_000, low=1, whole=True)

    takes_prox = True

    def takes_edge_slopes(self, penalty: penalties.Penalty) -> bool:
        return not _with_prox(penalty)

    def refusal(self, model: models.Model, penalty: penalties.Penalty) -> str | None:
        if any(type(term) not in (penalties.Group, penalties.Fused) for term in _with_prox(penalty)):
            return "its only joint penalties are group and fused"
        return _plain_glasso_only(model, penalty)

    def solve(self, problem: ew.Problem, start: ew.Point | None, tol: float) -> ew.Point:
        from gglasso.solver.single_admm_solver import ADMM_SGL

        first, slopes = problem.start(start).matrix(), _slopes(problem)

        def attempt(own_tol: float) -> list[Floats]:
            options = {"tol": own_tol / 100, "rtol": own_tol, "max_iter": self.max_iterations}
            return [ADMM_SGL(problem.scatter, 1.0, first, lambda1_mask=slopes, **options)[0]["Theta"]]

        return _tightened(attempt, [problem], lambda points: problem.residual(points[0]), tol)[0]

    def solve_jointly(
        self, joint: solvers.JointProblem, starts: Sequence[ew.Point | None], tol: float
    ) -> list[ew.Point]:
        from gglasso.solver.admm_solver import ADMM_MGL

        assert joint.coupling is not None
        problems, penalty = joint.problems, joint.coupling.penalty
        assert isinstance(penalty, penalties.Group | penalties.Fused)
        strengths = _slopes(problems[0])[0, 1], joint.coupling.weights[0] / 2 * penalty.strength
        # GGLasso refuses a strength of exactly 0.
        lambda1, lambda2 = np.maximum(strengths, 1e-300)
        scatters, kind = (
            np.array([each.scatter for each in problems]),
            "GGL" if type(penalty) is penalties.Group else "FGL",
        )
        firsts = np.array([each.start(start).matrix() for each, start in zip(problems, starts, strict=True)])

        def attempt(own_tol: float) -> list[Floats]:
            options = {"tol": own_tol / 100, "rtol": own_tol, "max_iter": self.max_iterations}
            return list(ADMM_MGL(scatters, lambda1, lambda2, kind, firsts, **options)[0]["Theta"])

        return _tightened(attempt, problems, lambda points: max(joint.residuals(points)), tol)


def _with_prox(penalty: penalties.Penalty) -> list[penalties.Penalty]:
    return [term for term in penalty.terms if isinstance(term, penalties.ProximalPenalty)]


def _plain_glasso_only(model: models.Model, penalty: penalties.Penalty) -> str | None:
    return None if model == models.Precision() and not penalty.ridge else "it takes a precision matrix and no ridge"


def _slopes(problem: ew.Problem) -> Floats:
    """The l1 weight of each entry of the matrix. A pair's parameter stands for two entries."""
    slopes = np.minimum(problem.cost.entry / 2, _PROHIBITIVE * problem.scatter.max())
    return problem.model.matrix(slopes, problem.n_nodes)


def _tightened(
    attempt: Callable[[float], list[Floats]],
    problems: Sequence[ew.Problem],
    residual: Callable[[list[ew.Point]], float],
    tol: float,
) -> list[ew.Point]:
    """A peer stops by a rule of its own, so its tolerance is tightened until the residual is met."""
    upper = np.triu_indices(problems[0].n_nodes, 1)
    for own_tol in tol * np.array([0.1, 1e-3, 1e-5, 1e-7]):
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            try:
                matrices = attempt(own_tol)
            except FloatingPointError as error:
                raise ew.NoSolutionError(f"The peer's solver gave up: {error}") from None
        points = [each.point(np.r_[m[upper], m.diagonal()]) for each, m in zip(problems, matrices, strict=True)]
        if residual(points) <= tol:
            break
    return points


@ew.hookimpl
def edgewright_register(registry: ew.Registry) -> None:
    registry.add_solver("sklearn", ScikitLearn)
    registry.add_solver("gglasso", GGLasso)
