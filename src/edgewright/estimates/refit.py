"""A fit's edges, fitted again without the penalty that shrinks them."""

import numpy as np

from edgewright.core.cost import Cost
from edgewright.core.minimising import minimise
from edgewright.core.model import StencilModel
from edgewright.core.point import Point
from edgewright.core.problem import Problem
from edgewright.errors import NoSolutionError
from edgewright.numerics import kernels
from edgewright.numerics.arrays import Floats, Nodes, pair_count
from edgewright.solvers import Newton, PrimalDual

#: Newton's method needs 5 to 15 steps where there is a solution.
_MAX_STEPS = 40


def sufficient_statistics(point: Point, scatter: Floats) -> Floats:
    """The scatter's entries on the edges and the diagonal, which are all that a fit to those edges depends on."""
    return np.concatenate([scatter[kernels.pairs.ends_of(point.edges, point.n_nodes)], scatter.diagonal()])


def refitted(point: Point, statistics: Floats, n_samples: float, nodes: Nodes, tol: float) -> tuple[Point, float]:
    """The maximum-likelihood estimate on the point's edges (Dempster's covariance selection), and its residual."""
    model, p, allowed = point.model, point.n_nodes, point.parameters != 0
    allowed[pair_count(p) :] = True
    scatter, (heads, tails) = np.diag(statistics[-p:]), kernels.pairs.ends_of(point.edges, p)
    scatter[heads, tails] = scatter[tails, heads] = statistics[:-p]
    if model.nonnegative_edges or allowed.sum() <= n_samples * p / 2:
        solver = Newton(_MAX_STEPS) if isinstance(model, StencilModel) else PrimalDual()
        found = minimise(Problem(model, scatter, Cost.confined(allowed), nodes), solver, point, tol)
        if found[1] <= tol:
            return found
    raise NoSolutionError("There are too few rows to refit so many edges without a penalty.")
