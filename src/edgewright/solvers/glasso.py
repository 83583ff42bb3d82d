"""The graphical lasso's column descent (Friedman, Hastie and Tibshirani, 2008)."""

import logging
import time

import attrs
import numpy as np

from edgewright.extend import (
    Floats,
    Indices,
    Model,
    Penalty,
    Point,
    Problem,
    Solver,
    StencilModel,
    kernels,
    pair_count,
    pair_index,
    setting,
)
from edgewright.solvers.newton import Newton

logger = logging.getLogger("edgewright")

#: The smallest change in W that single precision, and double precision, can resolve.
_RESOLUTION = {np.float32: 2e-6, np.float64: 1e-14}
#: Successive over-relaxation starts here, and while sweeps crawl goes this part of the way to its limit, short of 2.
_OVER_RELAXATION, _MOST_RELAXATION, _RELAXATION_STEP = 1.2, 1.9, 1 / 8
#: After so many sweeps they crawl if each leaves this share of the change, and more than the best rate ω − 1 allows,
#: with a margin. They diverge if it grows by this factor.
_FIRST_SWEEPS, _CRAWL, _RATE_MARGIN, _DIVERGING = 4, 0.7, 0.15, 1.5
#: A fit to a looser tolerance than this is visibly order-dependent.
_ROUGH = 1e-3
#: Single precision gets this many sweeps. A column's lasso is solved to a share of the last change, of at most this.
_QUICK_SWEEPS, _INNER_SHARES, _LARGEST_CHANGE = 40, {np.float32: 0.02, np.float64: 1e-4}, 0.03
#: A target is tightened by at most this factor at a time, and a warm start goes at least this part of its way.
_TIGHTEST, _LEAST_MOVE = 1e-3, 1e-9
#: A sweep of this many seconds is worth making stoppable.
_SLOW_SWEEP = 0.03


@attrs.frozen
class Glasso(Solver):
    """Update one column of W = Θ⁻¹ at a time by a lasso on its active set, on the correlation scale.

    A first attempt runs in single precision with over-relaxed sweeps, which serves most problems. If it falls short,
    a second runs in double precision, and a third with plain sweeps, which are sure to stay positive definite.
    """

    max_sweeps: int = setting(1000, low=1, whole=True)

    def refusal(self, model: Model, penalty: Penalty) -> str | None:
        if not isinstance(model, StencilModel) or model.ends or not model.node_parameters or model.nonnegative_nodes:
            return "it needs a model with a free diagonal, such as Precision"
        if abs(model.across) != 1 or (model.nonnegative_edges and model.across > 0):
            return "it needs edges that are free entries of the matrix, or negative ones"
        return None

    def speed(self, model: Model, penalty: Penalty) -> int:
        return 3

    def solve(self, problem: Problem, start: Point | None, tol: float) -> Point:
        if start is not None and problem.residual(start) <= tol:
            return start
        # A rough solution depends on the order of the sweeps, which must then not depend on that of the columns.
        rough = tol > _ROUGH or problem.cost.has_ridge
        best, order = start, problem.node_order if rough else np.arange(problem.n_nodes)
        for real, bold in (np.float32, True), (np.float64, True), (np.float64, False):
            descent, target = _Descent(problem, best, real, order), tol
            while target > _RESOLUTION[real] and descent.run(target, self.max_sweeps, bold):
                point = descent.point()
                residual = problem.residual(point)
                if residual <= tol:
                    return point
                best = point if point.feasible else best
                # The recovered Θ magnifies what is left of the change in W, by a factor that has now been seen.
                target = min(target, descent.change) * max(tol / residual / 2, _TIGHTEST)
        if descent.change < np.inf and (point := descent.point()).feasible:
            best = point
        # Θ can be too ill-conditioned to recover from W. Newton's steps on Θ itself finish, if there is an end.
        if best is not None and problem.may_run_away(best := problem.start(best)):
            return best
        return Newton().solve(problem, best, tol)


class _Descent:
    """The state of one attempt: a block for each connected component of |S_ij| > Λ_ij, a split that is exact."""

    def __init__(self, problem: Problem, start: Point | None, real: type[np.floating], order: Indices) -> None:
        assert isinstance(problem.model, StencilModel)
        self.problem, self.across, self.real = problem, problem.model.across, real
        p = problem.n_nodes
        self.factors = problem.scatter.diagonal() ** -0.5
        scatter, units = np.empty((p, p), real), np.empty(pair_count(p))
        kernels.pairs.rescale(problem.scatter, self.factors, scatter)
        # A pair's parameter stands for two entries of the matrix.
        kernels.pairs.pack_products(self.factors, 0.5, units)
        pairs, slopes, ridge = slice(len(units)), np.empty((p, p), real), np.empty((0, 0), real)
        kernels.pairs.unpack(problem.cost.entry[pairs] * units, 1.0, slopes)
        if problem.cost.has_ridge:
            ridge = np.empty((p, p), real)
            kernels.pairs.unpack(problem.cost.ridge[pairs] * units * units, 2.0, ridge)
        whole = _Block(np.arange(p), scatter, slopes, ridge, scatter.copy(), np.zeros_like(scatter), np.ones(p))
        if start is not None or real is np.float64:
            self._move_start(whole, start)
        pulls = -problem.linear if problem.model.nonnegative_edges else np.abs(problem.linear)
        labels = kernels.graphs.components(pulls > problem.cost.entry, p)
        order = order[np.argsort(labels[order], kind="stable")]
        members = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
        self.blocks = [whole.part(nodes) for nodes in members if len(nodes) > 1]

    def _move_start(self, block: "_Block", start: Point | None) -> None:
        """Move W from S towards the start's inverse, or the identity, as far as the dual's bounds |W − S| ≤ Λ allow."""
        gaps = np.eye(len(block.nodes), dtype=self.real)
        if start is not None:
            roots, coefficients = np.sqrt(start.inverse.diagonal()), block.coefficients
            kernels.pairs.rescale(start.inverse, 1 / roots, gaps)
            kernels.pairs.rescale(start.matrix(), roots, coefficients)
            block.pivots /= coefficients.diagonal()
            coefficients *= -block.pivots[:, None].astype(self.real)
            np.fill_diagonal(coefficients, 0.0)
        gaps -= block.scatter
        np.fill_diagonal(gaps, 0.0)
        # With a ridge, a gap beyond Λ has a price instead of a bound.
        bounds = np.where(block.ridge > 0, self.real(np.inf), block.slopes) if block.ridge.size else block.slopes
        highest = np.inf if self.problem.model.nonnegative_edges else bounds
        if self.real is np.float32:
            block.covariance += np.clip(gaps, -bounds, highest)
        else:
            # Clipping can lose definiteness. Going part of the way from S to a definite matrix cannot.
            outside = (gaps < -bounds) | (gaps > highest)
            block.covariance += max((bounds[outside] / np.abs(gaps[outside])).min(initial=1.0), _LEAST_MOVE) * gaps

    @property
    def change(self) -> float:
        return max((block.change for block in self.blocks), default=0.0)

    def run(self, target: float, max_sweeps: int, bold: bool) -> bool:
        """Sweep until W changes by at most the target, and say whether it did."""
        positive = self.problem.model.nonnegative_edges
        careful = self.real is np.float64
        for block in self.blocks:
            while block.sweeps == 0 or target < block.change < np.inf:
                if block.sweeps >= min(max_sweeps, max_sweeps if careful else _QUICK_SWEEPS):
                    return False
                # A fixed, loose inner tolerance is what loses definiteness, so it follows the outer change.
                inner = max(min(block.change, _LARGEST_CHANGE) * _INNER_SHARES[self.real], _RESOLUTION[self.real] / 10)
                relaxation, last = block.relaxation if bold else 1.0, block.change
                given = block.scatter, block.slopes, block.ridge, positive
                state = block.covariance, block.coefficients, block.pivots
                # Being stoppable would add a tenth to a quick sweep, and one quick sweep is followed by another.
                size, began = len(block.nodes) * block.slow, time.perf_counter()
                block.change = kernels.stoppable(kernels.blocks.glasso_sweep, size, *given, *state, inner, relaxation)
                block.slow = time.perf_counter() - began > _SLOW_SWEEP
                block.sweeps += 1
                block.adapt(last)
                logger.debug("Glasso sweep %d: change %.1e", block.sweeps, block.change)
        return self.change < np.inf

    def point(self) -> Point:
        """Θ_jj = 1/pivot_j and Θ_ij = −β_ij Θ_jj, averaged over an edge's two regressions."""
        p = self.problem.n_nodes
        parameters = np.zeros(pair_count(p) + p)
        parameters[-p:] = self.factors**2
        for block in self.blocks:
            parameters[pair_count(p) + block.nodes] /= block.pivots
            rows, columns = np.divmod(np.flatnonzero(block.coefficients != 0), len(block.nodes))
            heads, tails = block.nodes[rows], block.nodes[columns]
            halves = block.coefficients[rows, columns] / block.pivots[rows] * self.factors[heads] * self.factors[tails]
            np.add.at(parameters, pair_index(heads, tails, p), halves / (-2 * self.across))
        return self.problem.point(parameters)


@attrs.define
class _Block:
    nodes: Indices
    scatter: Floats
    slopes: Floats
    ridge: Floats
    covariance: Floats
    coefficients: Floats
    pivots: Floats
    change: float = 1.0
    sweeps: int = 0
    relaxation: float = 1.0
    slow: bool = True

    def adapt(self, last_change: float) -> None:
        """Overshoot more while the sweeps crawl, as they do on long chains of close correlations."""
        if self.sweeps == 1 or self.change > _DIVERGING * last_change:
            self.relaxation = _OVER_RELAXATION
        elif (
            self.sweeps > _FIRST_SWEEPS and self.change > max(_CRAWL, self.relaxation - 1 + _RATE_MARGIN) * last_change
        ):
            self.relaxation += (_MOST_RELAXATION - self.relaxation) * _RELAXATION_STEP

    def part(self, nodes: Indices) -> "_Block":
        if np.array_equal(nodes, self.nodes):
            return self
        matrices = self.scatter, self.slopes, self.ridge, self.covariance, self.coefficients
        scatter, slopes, ridge, covariance, coefficients = (
            matrix.take(nodes, axis=0).take(nodes, axis=1) if matrix.size else matrix for matrix in matrices
        )
        return _Block(nodes, scatter, slopes, ridge, covariance, coefficients, self.pivots[nodes])
