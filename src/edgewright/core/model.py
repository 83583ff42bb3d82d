"""The Model role: which matrices are allowed?"""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from edgewright.core.loss import Loss
from edgewright.numerics import kernels
from edgewright.numerics.arrays import Flags, Floats, pair_count

if TYPE_CHECKING:
    from edgewright.core.problem import Problem


class Model(ABC):
    """A linear map from parameters to symmetric matrices, with a feasible set and a loss.

    The parameters are one value for each pair of nodes, (0, 1), (0, 2), ..., (p − 2, p − 1), and then, if
    `node_parameters` is set, one for each node. Penalties act on the pairs alone, and a non-zero pair is an edge.
    """

    node_parameters: ClassVar[bool] = False
    nonnegative_edges: ClassVar[bool] = False
    nonnegative_nodes: ClassVar[bool] = False
    #: How many times the penalty counts an edge.
    edge_multiplicity: ClassVar[int] = 1
    #: Whether the model is closed under a change of unit in a single column.
    units_per_column: ClassVar[bool] = False
    #: Whether every matrix of the model sends the constant vector to zero, as a connected Laplacian does.
    ignores_level: ClassVar[bool] = False

    @abstractmethod
    def matrix(self, parameters: Floats, n_nodes: int) -> Floats:
        """A new, exactly symmetric matrix, linear in the parameters."""

    @abstractmethod
    def adjoint(self, matrix: Floats) -> Floats:
        """The vector a with ⟨matrix(x), M⟩ = ⟨x, a⟩ for all x."""

    @abstractmethod
    def gradient_scale(self, scatter: Floats) -> Floats:
        """The natural size of each entry of the gradient. The residual is measured in it."""

    @abstractmethod
    def start(self, problem: "Problem") -> Floats:
        """Feasible parameters of full rank, with zeros on the forbidden edges."""

    def check_solvable(self, problem: "Problem") -> None:  # noqa: B027
        """Raise NoSolutionError if the model can tell beforehand that the problem has no minimiser."""

    def edge_weights(self, edges: Floats, head_diagonal: Floats, tail_diagonal: Floats) -> Floats:
        """What `Fit.edges` reports, from some edges' parameters and the matrix's diagonal at their two ends."""
        return edges

    def size(self, n_nodes: int) -> int:
        return pair_count(n_nodes) + n_nodes * self.node_parameters

    def loss(self, scatter: Floats) -> Loss:
        """By default the log-determinant's. Only a solver with `takes_any_loss` is given another."""
        return Loss(self, scatter)

    def null_space(self, n_nodes: int) -> Floats:
        """Orthonormal columns that span what every matrix of the model sends to zero."""
        return np.full((n_nodes, int(self.ignores_level)), n_nodes**-0.5)

    def rank(self, n_nodes: int) -> int:
        return n_nodes - len(self.null_space(n_nodes).T)

    @property
    def weights_are_correlations(self) -> bool:
        """Only a correlation changes with the diagonal."""
        return bool(np.ptp(self.edge_weights(np.ones(2), diagonal := np.array([2.0, 4.0]), diagonal)))

    @property
    def has_own_loss(self) -> bool:
        return type(self).loss is not Model.loss

    def nonnegative(self, n_nodes: int) -> Flags:
        """The feasible set: which parameters may not fall below zero."""
        flags = np.full(self.size(n_nodes), self.nonnegative_edges)
        flags[pair_count(n_nodes) :] = self.nonnegative_nodes
        return flags

    def units(self, variances: Floats) -> Floats:
        """A unit for each column, such that dividing by it keeps a matrix within the model."""
        return np.sqrt(variances if self.units_per_column else np.full(len(variances), variances.mean()))

    def sample(self, matrix: Floats, n_samples: int, rng: np.random.Generator) -> Floats:
        """Gaussian rows whose covariance is the (pseudo-)inverse of the matrix."""
        values, vectors = np.linalg.eigh(matrix)
        kept = slice(len(matrix) - self.rank(len(matrix)), None)
        root = (vectors[:, kept] / np.sqrt(values[kept])) @ vectors[:, kept].T
        return np.asarray(rng.standard_normal((n_samples, len(matrix))) @ root)


class StencilModel(Model):
    """A model in which every edge stamps one 2 × 2 pattern on the matrix, and a node's parameter its diagonal entry.

    Edge (i, j) adds `ends` to entries ii and jj, and `across` to entries ij and ji. The Newton solver takes them all.
    """

    ends: ClassVar[float]
    across: ClassVar[float]

    def matrix(self, parameters: Floats, n_nodes: int) -> Floats:
        matrix = np.empty((n_nodes, n_nodes))
        kernels.pairs.unpack(parameters, self.across, matrix)
        diagonal = parameters[pair_count(n_nodes) :] if self.node_parameters else 0.0
        if self.ends:
            diagonal = diagonal + self.ends / self.across * matrix.sum(axis=1)
        matrix.flat[:: n_nodes + 1] = diagonal
        return matrix

    def adjoint(self, matrix: Floats) -> Floats:
        out = np.empty(self.size(len(matrix)))
        kernels.pairs.pack(matrix, self.ends, 2 * self.across, out)
        if self.node_parameters:
            out[-len(matrix) :] = matrix.diagonal()
        return out
