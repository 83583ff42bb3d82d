"""One value of a model's parameters, with the linear algebra that follows from it."""

import math
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from edgewright import kernels
from edgewright.core.arrays import Floats, Indices, pair_count
from edgewright.core.model import Model

# A Cholesky pivot this small, relative to its diagonal entry, is rounding error on a singular matrix.
_SINGULAR = 1e-14


def factorise(matrix: Floats) -> Floats | None:
    """Overwrite a symmetric matrix with its Cholesky factor. Return None if it is not positive definite."""
    diagonal = matrix.diagonal().copy()
    factor: Floats
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
    return None if failed or not (factor.diagonal() ** 2 > _SINGULAR * diagonal).all() else factor


def invert(factor: Floats) -> Floats:
    """Overwrite a Cholesky factor with the inverse of its matrix."""
    inverse: Floats = lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T
    kernels.pairs.mirror(inverse)
    return inverse


def is_singular(scatter: Floats) -> bool:
    correlation = np.empty_like(scatter)
    kernels.pairs.rescale(scatter, scatter.diagonal() ** -0.5, correlation)
    correlation.flat[:: len(scatter) + 1] -= 1e-12
    return factorise(correlation) is None


class Point:
    """Parameters that are never changed, so that each derived value is computed once.

    A point is what a solver returns and what it is warm-started from. The core computes the inverse here, so the
    solver and the optimality check share it without the check having to trust the solver.
    """

    def __init__(self, model: Model, parameters: Floats, n_nodes: int) -> None:
        self.model = model
        self.parameters = parameters
        self.n_nodes = n_nodes
        self._factor: Floats | None = None

    def matrix(self) -> Floats:
        return self.model.matrix(self.parameters, self.n_nodes)

    @cached_property
    def support(self) -> Indices:
        """Where the parameters are not zero."""
        return np.flatnonzero(self.parameters != 0)

    @property
    def edges(self) -> Indices:
        """The pairs in the support."""
        return self.support[: np.searchsorted(self.support, pair_count(self.n_nodes))]

    @cached_property
    def logdet(self) -> float:
        """The log (pseudo-)determinant, or −∞ where the matrix is not definite on the model's range."""
        matrix, correction = self.matrix(), 0.0
        if self.model.ignores_level:
            # Grounding one node does the work of adding J = 11ᵀ/p, and unlike J it suits weights of any scale.
            ground = matrix.diagonal().argmax()
            degree = matrix[ground, ground]
            if not degree > 0:
                return -math.inf
            matrix[ground, ground] *= 2
            correction = math.log(self.n_nodes / degree)
        self._factor = factorise(matrix)
        return -math.inf if self._factor is None else 2 * float(np.log(self._factor.diagonal()).sum()) + correction

    @property
    def feasible(self) -> bool:
        return math.isfinite(self.logdet)

    @cached_property
    def inverse(self) -> Floats:
        """The inverse of a feasible point. For a model that ignores the level, it is right up to terms v1ᵀ + 1vᵀ."""
        if not self.feasible or self._factor is None:
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
        factor, self._factor = self._factor, None
        return invert(factor)

    @cached_property
    def fitted(self) -> Floats:
        """The gradient of `logdet`."""
        return self.model.adjoint(self.inverse)

    def covariance(self) -> Floats:
        """The Moore–Penrose inverse."""
        if not self.model.ignores_level:
            return self.inverse
        means = self.inverse.mean(axis=0)
        return np.asarray(self.inverse - np.add.outer(means, means) + means.mean())
