"""CGL by quadratic programmes (after Egilmez, Pavez and Ortega, 2017)."""

import logging

import attrs
import numpy as np

from edgewright.extend import Model, Penalty, Point, Problem, Solver, StencilModel, kernels, setting

logger = logging.getLogger("edgewright")

#: A sweep visits the nodes with this share of the worst violation, and solves each to that share of it.
_VISITED, _INNER_SHARE = 0.1, 0.01


@attrs.frozen
class QP(Solver):
    """Block descent on one node's edges at a time, by non-negative QPs, with the inverse updated by Woodbury.

    The published scheme updates rows of the matrix and then repairs their sums, and so stops short of the optimum.
    Here the blocks are edge weights, so every iterate is a Laplacian and the limit is the minimiser.
    """

    max_sweeps: int = setting(1000, low=1, whole=True)

    def refusal(self, model: Model, penalty: Penalty) -> str | None:
        laplacian = isinstance(model, StencilModel) and (model.ends, model.across) == (1, -1)
        if laplacian and model.nonnegative_edges and not model.node_parameters:
            return None
        return "its blocks are the edges of a combinatorial Laplacian"

    def speed(self, model: Model, penalty: Penalty) -> int:
        return 1

    def solve(self, problem: Problem, start: Point | None, tol: float) -> Point:
        point, p = problem.start(start), problem.n_nodes
        costs, ridge, weights = np.empty((3, p, p))
        kernels.pairs.unpack(problem.linear + problem.cost.entry, 1.0, costs)
        kernels.pairs.unpack(problem.cost.ridge.copy(), 1.0, ridge)
        kernels.pairs.unpack(point.parameters, 1.0, weights)
        shuffler = np.random.default_rng(0)
        for count in range(self.max_sweeps):
            violations = problem.violations(point)
            residual = float(violations.max())
            logger.debug("QP sweep %d: residual %.1e", count, residual)
            if residual <= tol:
                break
            inner = min(residual, 1.0) * _INNER_SHARE * float(np.min(problem.scale / point.fitted).clip(max=1.0))
            # Only nodes with a sizeable violation are visited, in a fresh order, since a fixed one converges slowly.
            visit = np.zeros(p, bool)
            visit[np.concatenate(kernels.pairs.ends_of(np.flatnonzero(violations > _VISITED * residual), p))] = True
            order = shuffler.permutation(problem.node_order[visit[problem.node_order]])
            given = point.inverse.copy(), costs, ridge, weights, order, inner
            kernels.stoppable(kernels.blocks.laplacian_sweep, p, *given)
            parameters = np.empty_like(point.parameters)
            kernels.pairs.pack(weights, 0.0, 1.0, parameters)
            if not (swept := problem.point(parameters)).feasible:
                break
            point = swept
        return point
