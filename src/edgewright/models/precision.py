"""The precision matrix of a Gaussian graphical model."""

import attrs
import numpy as np

from edgewright.extend import (
    Floats,
    IdenticalColumnsError,
    NoSolutionError,
    Problem,
    StencilModel,
    is_singular,
    kernels,
    pair_count,
)

#: The rounding error of a correlation, after a sum over many rows.
_ROUNDING = 1e-13


@attrs.frozen
class Precision(StencilModel):
    """Any positive definite Θ. The penalty counts both Θ_ij and Θ_ji, as scikit-learn's does, and not the diagonal."""

    ends = 0.0
    across = 1.0
    node_parameters = True
    edge_multiplicity = 2
    units_per_column = True

    def gradient_scale(self, scatter: Floats) -> Floats:
        """sqrt(S_ii S_jj) for each entry of the matrix."""
        scale, variances = np.empty(self.size(len(scatter))), scatter.diagonal()
        kernels.pairs.pack_products(np.sqrt(variances), 2.0, scale)
        scale[-len(scatter) :] = variances
        return scale

    def start(self, problem: Problem) -> Floats:
        """The empty graph."""
        parameters = np.zeros(self.size(problem.n_nodes))
        parameters[-problem.n_nodes :] = 1 / problem.scatter.diagonal()
        return parameters

    def edge_weights(self, edges: Floats, head_diagonal: Floats, tail_diagonal: Floats) -> Floats:
        """The partial correlations."""
        return np.asarray(-self.across * edges / np.sqrt(head_diagonal) / np.sqrt(tail_diagonal))

    def check_solvable(self, problem: Problem) -> None:
        """Only free edges can grow without bound, and only where the scatter is singular."""
        pairs = slice(pair_count(problem.n_nodes))
        if problem.cost.entry[pairs].min() > 0:
            return
        free = np.flatnonzero(problem.cost.free[pairs])
        pull = -problem.linear[free] / problem.scale[free]
        if (twins := (pull if self.nonnegative_edges else np.abs(pull)) > 1 - _ROUNDING).any():
            raise IdenticalColumnsError(
                f"The columns {problem.name_pair(free[twins.argmax()])} are identical, up to their units, so the edge "
                "between them is infinite. Drop one of them, or use an l1 or Tikhonov penalty above 0."
            )
        if len(free) == pairs.stop and not self.nonnegative_edges and is_singular(problem.scatter):
            raise NoSolutionError(
                "The covariance is singular (too few rows, or columns that depend on each other), so with no penalty "
                "there is no precision matrix. Give a penalty above 0, or leave it out to have it chosen."
            )
