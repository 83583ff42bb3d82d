"""A Laplacian with self-loops."""

import attrs
import numpy as np
from numpy.typing import NDArray

import edgewright as ew
from edgewright import models, penalties

Floats = NDArray[np.floating]


@attrs.frozen
class SelfLoops(models.StencilModel):
    """L(w) + diag(v) with w ≥ 0 and v ≥ 0: a diagonally dominant Laplacian (Egilmez, Pavez and Ortega, 2017)."""

    ends = 1.0
    across = -1.0
    node_parameters = True
    nonnegative_edges = True
    nonnegative_nodes = True

    def gradient_scale(self, scatter: Floats) -> Floats:
        """The variance of each pair's difference and of each node, kept above its rounding error."""
        return self.adjoint(scatter).clip(min=1e-13 * self.adjoint(np.diag(scatter.diagonal())))

    def start(self, problem: ew.Problem) -> Floats:
        """Loops alone."""
        parameters = np.zeros(self.size(problem.n_nodes))
        parameters[-problem.n_nodes :] = 1 / problem.scatter.diagonal()
        return parameters


def self_loops(lambda1: float | None = None, eta: float | None = None) -> ew.Recipe:
    """A sparse Laplacian with self-loops, whose graph need not be connected."""
    return ew.Recipe(SelfLoops(), penalty=penalties.MC(lambda1, eta))


@ew.hookimpl
def edgewright_register(registry: ew.Registry) -> None:
    registry.add_model("self-loops", SelfLoops)
    registry.add_method("self-loops", self_loops)
