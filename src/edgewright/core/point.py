"""One value of a model's parameters, with the linear algebra that follows from it."""

import math
from functools import cached_property

import numpy as np

from edgewright.core.guards import array_from
from edgewright.core.model import Model
from edgewright.numerics import kernels
from edgewright.numerics.arrays import Floats, Indices, pair_count
from edgewright.numerics.linalg import factorise, ground, invert, projected


class Point:
    """Parameters that are never changed, so that each derived value is computed once.

    A point is what a solver returns and what it is warm-started from. The core computes the inverse here, so the
    solver and the optimality check share it without the check having to trust the solver.
    """

    def __init__(self, model: Model, parameters: Floats, n_nodes: int) -> None:
        self.model, self.parameters, self.n_nodes = model, parameters, n_nodes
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

    def edge_weights(self, units: Floats | None = None) -> Floats:
        """The weights of `edges`, for columns that were divided by these units before the fit."""
        heads, tails = kernels.pairs.ends_of(self.edges, self.n_nodes)
        units = np.ones(self.n_nodes) if units is None else units
        values, diagonal = (
            self.parameters[self.edges] / (units[heads] * units[tails]),
            self.matrix().diagonal() / units**2,
        )
        weights = self.model.edge_weights(values, diagonal[heads], diagonal[tails])
        return array_from(self.model, "edge_weights", weights, values.shape)

    @cached_property
    def logdet(self) -> float:
        """The log (pseudo-)determinant, or −∞ where the matrix is not definite on the model's range."""
        correction = ground(matrix := self.matrix(), self.model.null_space(self.n_nodes))
        self._factor = factorise(matrix)
        return -math.inf if self._factor is None else 2 * float(np.log(self._factor.diagonal()).sum()) + correction

    @property
    def feasible(self) -> bool:
        return math.isfinite(self.logdet)

    @cached_property
    def inverse(self) -> Floats:
        """The inverse of a feasible point. It is right up to terms VNᵀ + NVᵀ, where N spans the null space."""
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
        if not self.feasible:
            return np.linalg.pinv(self.matrix(), hermitian=True)
        return projected(self.inverse, self.model.null_space(self.n_nodes))
