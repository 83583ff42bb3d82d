"""Proximal Newton on a working set."""

import logging
import math

import attrs
import numpy as np

from edgewright.extend import (
    Floats,
    Indices,
    JointProblem,
    Model,
    Penalty,
    Point,
    Problem,
    Solver,
    StencilModel,
    kernels,
    line_search,
    setting,
)

logger = logging.getLogger("edgewright")

_VIOLATORS_PER_NODE = 6
_MAX_SWEEPS = 20
#: Edges that share a node are stiff one at a time but soft together, so each update overshoots by this factor.
_OVER_RELAXATION = 1.35
#: The most parameters for which the Hessian is ever formed.
_MAX_DIRECT = 5000
#: An exact solve on m parameters costs about as much as this many sweeps plus m²/(this·p) more, as measured.
_DIRECT_OVERHEAD, _DIRECT_SPEED = 3 * _MAX_SWEEPS, 10
#: A step gets one more sweep for each so many that fell short, and a last resort gets this many.
_PATIENCE, _LAST_SWEEPS = 8, 200
#: The quadratic model is solved to min(this, √r) times the residual r, which converges superlinearly (Dembo,
#: Eisenstat and Steihaug, 1982). An exact solve, or a last resort, goes to the second share.
_FORCING, _EXACT_SHARE = 0.2, 0.1
#: Below this curvature, single precision would keep fewer than four digits of it.
_LEAST_SINGLE = 1e-3
#: Rows are padded to whole vector registers, and from this length on so that columns do not clash in the cache.
_LANES, _LONG_ROW, _CACHE_LINE = 32, 256, 64


@attrs.frozen
class Newton(Solver):
    """Each step minimises the log-determinant's quadratic model plus the penalty, and backtracks until it descends.

    The step is confined to the current edges and each node's worst violators. Coordinate descent finds it at a cost
    of O(p) for each edge, in single precision where that is safe. The gradient and the residual stay in double.
    For a model with a loss of its own, the log-determinant still gives the curvature, so its matrix must be definite.
    """

    max_steps: int = setting(500, low=1, whole=True)

    takes_concave = takes_any_loss = True

    def refusal(self, model: Model, penalty: Penalty) -> str | None:
        return None if isinstance(model, StencilModel) else "it needs a StencilModel"

    def speed(self, model: Model, penalty: Penalty) -> int:
        return 2

    def solve(self, problem: Problem, start: Point | None, tol: float) -> Point:
        point, previous, wasted = problem.start(start), np.inf, 0
        for count in range(self.max_steps):
            violations = problem.violations(point)
            residual = float(violations.max())
            logger.debug("Newton step %d: residual %.1e", count, residual)
            if residual <= tol:
                break
            index = problem.working_set(point, violations, _VIOLATORS_PER_NODE, tol / 2)
            del violations
            model, better = _QuadraticModel(problem, point, index), None
            # A concave penalty, or a flatter loss, can leave a long valley, along which it pays to lengthen the step.
            creeping = (problem.cost.shape is not None or problem.model.has_own_loss) and residual > previous / 2
            # Sweeps crawl on an ill-conditioned model. They give way once they have cost as much as solving it exactly.
            can_form = len(index) <= _MAX_DIRECT
            if not can_form or wasted < _DIRECT_OVERHEAD + len(index) ** 2 / (_DIRECT_SPEED * problem.n_nodes):
                sweeps = _MAX_SWEEPS + wasted // _PATIENCE
                values, solved = model.descend(max(tol / 2, residual * min(_FORCING, math.sqrt(residual))), sweeps)
                wasted += 0 if solved else sweeps
                better = _line_search(problem, point, index, values, creeping)
            if better is None:
                # With its slopes held, even a concave penalty is sure to give a direction of descent.
                values = (
                    model.solve(_EXACT_SHARE * tol)
                    if can_form
                    else model.descend(_EXACT_SHARE * residual, _LAST_SWEEPS, hold=True)[0]
                )
                if (better := _line_search(problem, point, index, values, creeping)) is None:
                    break
            # The model holds the old inverse, which must go before the new one is made.
            del model
            point, previous = better, residual
        return point


class _QuadraticModel:
    """The model on a working set, in units in which the inverse's diagonal is near 1."""

    def __init__(self, problem: Problem, point: Point, index: Indices) -> None:
        assert isinstance(problem.model, StencilModel)
        heads, tails = kernels.pairs.ends_of(index, problem.n_nodes)
        # A step's path depends on the order of its coordinates, so that order must not depend on the columns'.
        place = np.argsort(problem.node_order)
        swap = place[heads] > place[tails]
        heads, tails = np.where(swap, tails, heads), np.where(swap, heads, tails)
        self.order = np.argsort(place[heads] * problem.n_nodes + place[tails])
        self.index, self.heads, self.tails = index[self.order], heads[self.order], tails[self.order]
        self.problem, self.inverse = problem, point.inverse
        self.stencil = problem.model.ends, problem.model.across
        self.node_units = problem.model.units(self.inverse.diagonal())
        self.units = self.node_units[self.heads] * self.node_units[self.tails]
        self.values = point.parameters[self.index] * self.units
        self.gradient = problem.loss.gradient(point, self.index) / self.units
        self.ridge = problem.cost.ridge[self.index] / self.units**2
        self.nonnegative = problem.nonnegative[self.index]
        self.scale = problem.scale[self.index] / self.units
        ends = self.heads, self.tails
        self.curvature = kernels.newton.hessian(self.inverse, self.node_units, ends, ends, *self.stencil)

    def descend(self, tol: float, max_sweeps: int, hold: bool = False) -> tuple[Floats, bool]:
        """Coordinate descent, with a concave penalty majorised afresh after each sweep. Say whether it got there."""
        real = precision_for(self.curvature)
        p = len(self.inverse)
        inverse, product = _aligned_zeros((2, p, -(-p // _LANES) * _LANES | _LANES * (p > _LONG_ROW)), real)
        kernels.pairs.rescale(self.inverse, 1 / self.node_units, inverse)
        diagonal, curvature = np.zeros(inverse.shape[1], real), self.curvature / _OVER_RELAXATION
        values, slopes = self.values.copy(), self._slopes(self.values)
        unrest = np.full(p, np.inf)
        for seed in range(max_sweeps):
            kernels.newton.sweep(
                inverse, product, diagonal, self.heads, self.tails, *self.stencil, self.gradient, curvature,
                self.ridge, slopes, self.nonnegative, self.scale, values, unrest, tol / 2, seed,
            )  # fmt: skip
            if (worst := unrest.max()) <= tol:
                break
            if self.problem.cost.shape is not None and not hold:
                slopes = self._slopes(values)
        return self._restore(values), bool(worst <= tol)

    def solve(self, tol: float) -> Floats:
        """Form the Hessian and minimise exactly, which ill-conditioning does not slow."""
        size = len(self.index)
        hessian = np.empty((size, size))
        for e in range(size):
            own = np.full(size, self.heads[e]), np.full(size, self.tails[e])
            hessian[e] = kernels.newton.hessian(
                self.inverse, self.node_units, own, (self.heads, self.tails), *self.stencil
            )
        kernels.pairs.rescale(hessian, 1 / self.scale, hessian)
        hessian.flat[:: size + 1] += self.ridge / self.scale**2
        pull = -(self.gradient + self.ridge * self.values) / self.scale
        values = self.values * self.scale
        slopes = self._slopes(self.values) / self.scale
        kernels.stoppable(kernels.blocks.lasso, size, hessian, pull, slopes, self.nonnegative, values, tol)
        return self._restore(values / self.scale)

    def _slopes(self, values: Floats) -> Floats:
        return self.problem.cost.slopes(self.index, values / self.units) / self.units

    def _restore(self, values: Floats) -> Floats:
        restored = np.empty(len(values))
        restored[self.order] = values / self.units
        return restored


def precision_for(curvatures: Floats) -> type[np.floating]:
    """Curvatures far below 1 come from differences of large entries, which single precision would lose."""
    return np.float32 if curvatures.min() > _LEAST_SINGLE else np.float64


def _aligned_zeros(shape: tuple[int, ...], real: type[np.floating]) -> Floats:
    buffer = np.zeros(math.prod(shape) + _CACHE_LINE, real)
    skip = -buffer.ctypes.data % _CACHE_LINE // buffer.itemsize
    return buffer[skip : skip + math.prod(shape)].reshape(shape)


def _line_search(problem: Problem, point: Point, index: Indices, target: Floats, extend: bool) -> Point | None:
    found = line_search(JointProblem([problem], None), [point], index, target[None], extend)
    return found[0] if found else None
