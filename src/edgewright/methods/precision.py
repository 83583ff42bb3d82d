"""Methods that learn a precision matrix."""

from edgewright.extend import Recipe
from edgewright.models import GeneralizedLaplacian, Precision
from edgewright.penalties import L1
from edgewright.solvers import Glasso
from edgewright.transforms import NormalScores
from edgewright.weightings import Mahalanobis, PairwiseGamma, StudentT, Uniform


def glasso(lambda1: float | None = None) -> Recipe:
    """The graphical lasso (Friedman, Hastie and Tibshirani)."""
    return Recipe(Precision(), Uniform(), L1(lambda1), Glasso())


def gamma_lasso(lambda1: float | None = None, gamma: float | None = None) -> Recipe:
    """The graphical lasso under the γ-divergence (Hirose, Fujisawa and Sese)."""
    return Recipe(Precision(), Mahalanobis(gamma), L1(lambda1), Glasso())


def tlasso(lambda1: float | None = None, nu: float | None = None) -> Recipe:
    """The graphical lasso for Student-t rows (Finegold and Drton)."""
    return Recipe(Precision(), StudentT(nu), L1(lambda1), Glasso())


def rank_glasso(lambda1: float | None = None) -> Recipe:
    """The graphical lasso on normal scores: the nonparanormal (Liu, Lafferty and Wasserman)."""
    return Recipe(Precision(), Uniform(), L1(lambda1), Glasso(), transform=NormalScores())


def cellwise_gamma_lasso(lambda1: float | None = None, gamma: float = 0.3) -> Recipe:
    """The graphical lasso on a covariance that withstands bad cells (Katayama, Fujisawa and Drton)."""
    return Recipe(Precision(), PairwiseGamma(gamma), L1(lambda1), Glasso())


def generalized_laplacian(lambda1: float | None = None) -> Recipe:
    """A precision matrix with positive edges only: GGL (Egilmez, Pavez and Ortega)."""
    return Recipe(GeneralizedLaplacian(), Uniform(), L1(lambda1))
