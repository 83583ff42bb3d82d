"""Methods that learn a combinatorial Laplacian."""

from edgewright.extend import Penalty, Recipe
from edgewright.models import Laplacian
from edgewright.penalties import L1, MC, Tikhonov
from edgewright.solvers import QP, PrimalDual
from edgewright.weightings import L1Mahalanobis, StudentT, Uniform


def gamma_pd_mc(
    lambda1: float | None = None,
    lambda2: float = 0.0,
    eta: float | None = None,
    gamma: float | None = None,
    kappa: float | None = None,
) -> Recipe:
    """A robust, sparse Laplacian: γ-PD-MC (Koyakumaru and Yukawa)."""
    # The paper's λ weigh the penalty against half of the log-determinant problem.
    penalty = _mc(lambda1, lambda2, eta, factor=2.0)
    return Recipe(Laplacian(), L1Mahalanobis(gamma, kappa), penalty, PrimalDual())


def pd_mc(lambda1: float | None = None, lambda2: float = 0.0, eta: float | None = None) -> Recipe:
    """A sparse Laplacian by the minimax concave penalty: PD-MC (Koyakumaru, Yukawa, Pavez and Ortega)."""
    return Recipe(Laplacian(), Uniform(), _mc(lambda1, lambda2, eta), PrimalDual())


def t_laplacian(
    lambda1: float | None = None, lambda2: float = 0.0, eta: float | None = None, nu: float | None = None
) -> Recipe:
    """A sparse Laplacian for heavy-tailed rows."""
    return Recipe(Laplacian(), StudentT(nu), _mc(lambda1, lambda2, eta))


def cgl(lambda1: float | None = None) -> Recipe:
    """A Laplacian with an l1 penalty: CGL (Egilmez, Pavez and Ortega)."""
    return Recipe(Laplacian(), Uniform(), L1(lambda1), QP())


def _mc(lambda1: float | None, lambda2: float, eta: float | None, factor: float = 1.0) -> Penalty:
    penalty: Penalty = MC(None if lambda1 is None else factor * lambda1, eta)
    return penalty + Tikhonov(factor * lambda2) if lambda2 else penalty
