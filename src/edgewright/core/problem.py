"""One penalised problem, and the optimality check that every fit is held to."""

import math
from functools import cached_property

import attrs
import numpy as np

from edgewright.core.cost import Cost
from edgewright.core.guards import array_from, object_from
from edgewright.core.loss import Loss
from edgewright.core.model import Model
from edgewright.core.point import Point
from edgewright.numerics import kernels
from edgewright.numerics.arrays import Flags, Floats, Indices, Nodes, working_set
from edgewright.numerics.linalg import is_singular

#: The least unit of the residual, as a share of the penalty's slope, below which rounding error would dominate.
_LEAST_SCALE = 1e-6
#: The shares of an infeasible hint that are tried, beside the model's own start.
_HINT_SHARES = 0.9, 0.5, 0.1


@attrs.frozen(eq=False, slots=False)
class Problem:
    """Minimise loss(x) + cost(x) over the model's feasible set. The usual loss is tr(S Θ(x)) − logdet Θ(x)."""

    model: Model
    scatter: Floats
    cost: Cost
    nodes: Nodes

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @cached_property
    def loss(self) -> Loss:
        return object_from(self.model, "loss", self.model.loss(self.scatter), Loss)

    @property
    def linear(self) -> Floats:
        """The vector c with tr(S Θ(x)) = cᵀx."""
        return self.loss.linear

    @cached_property
    def scale(self) -> Floats:
        """The unit of each entry of the residual."""
        scale = self._vector("gradient_scale", self.scatter)
        if not self.model.units_per_column:
            # Such a model's scale can vanish, or be dwarfed by the penalty.
            floor = np.where(self.cost.allowed, self.cost.entry, 0.0)
            floor += np.sqrt(self.cost.ridge) if self.cost.has_ridge else 0.0
            floor *= _LEAST_SCALE
            scale = np.maximum(scale, floor, out=floor)
        # A Laplacian's is nearly always its linear term, and then one array serves as both.
        return self.linear if scale[0] == self.linear[0] and np.array_equal(scale, self.linear) else scale

    @cached_property
    def nonnegative(self) -> Flags:
        return self.model.nonnegative(self.n_nodes)

    @cached_property
    def node_order(self) -> Indices:
        """An order of the nodes that depends on the data alone, for solvers whose path depends on their order."""
        factors = 1 / self.model.units(self.scatter.diagonal())
        return np.argsort(np.abs(self.scatter) @ factors * factors, kind="stable")

    def point(self, parameters: Floats) -> Point:
        return Point(self.model, parameters, self.n_nodes)

    def start(self, hint: Point | None = None) -> Point:
        """A feasible point: the hint without its forbidden edges, drawn towards the model's own start if need be."""
        if hint is None:
            return self._cold_start()
        lost = hint.support[self.cost.entry[hint.support] == np.inf]
        if not len(lost):
            return hint
        parameters = hint.parameters.copy()
        parameters[lost] = 0.0
        if self.admits(trial := self.point(parameters)):
            return trial
        cold = self._vector("start", self)
        trials = (self.point(share * parameters + (1 - share) * cold) for share in _HINT_SHARES)
        return next(filter(self.admits, trials), self.point(cold))

    def _cold_start(self) -> Point:
        point = self.point(self._vector("start", self))
        array_from(self.model, "matrix", point.matrix(), self.scatter.shape)
        return point

    def _vector(self, method: str, argument: object) -> Floats:
        """What one of the model's methods returns for each parameter, checked."""
        return array_from(self.model, method, getattr(self.model, method)(argument), (self.model.size(self.n_nodes),))

    def majorised(self, point: Point) -> "Problem":
        return attrs.evolve(self, cost=self.cost.majorised(point))

    def admits(self, point: Point) -> bool:
        """Whether the point lies in the loss's domain."""
        return math.isfinite(self.loss.value(point)) if self.model.has_own_loss else point.feasible

    def objective(self, point: Point) -> float:
        return self.loss.value(point) + self.cost.value(point.support, point.parameters[point.support])

    def violations(self, point: Point) -> Floats:
        """The size of each entry of the minimum-norm subgradient, in units of `scale`.

        That is the length of a short proximal gradient step, which an l1 penalty gives in closed form.
        """
        support, out = point.support, self.loss.gradient(point, slice(None))
        if self.model.has_own_loss:
            array_from(self.loss, "gradient", out, self.scale.shape)
        moving = np.abs(out[support] + self.cost.gradient(support, point.parameters[support])) / self.scale[support]
        kernels.pairs.violations_at_zero(out, self.cost.entry, self.nonnegative, self.scale)
        out[support] = moving
        return out

    def residual(self, point: Point) -> float:
        """The largest violation: 0 at a stationary point, and infinite outside the feasible set."""
        support = point.support
        outside = (point.parameters[support] < 0) & self.nonnegative[support] | (self.cost.entry[support] == np.inf)
        return math.inf if outside.any() or not self.admits(point) else float(self.violations(point).max())

    def imbalance(self, point: Point) -> float:
        """How fast a log-determinant problem's objective falls as the whole matrix is scaled up.

        It is 0 at a stationary point. Along a path that runs off to infinity the residual fades, but this stays near 1.
        """
        values = point.parameters[point.support]
        spent = (self.linear[point.support] + self.cost.gradient(point.support, values)) @ values
        return 0.0 if self.model.has_own_loss else float(self.model.rank(self.n_nodes) - spent)

    def working_set(self, point: Point, violations: Floats, per_node: int, floor: float) -> Indices:
        """The support, the nodes' own parameters, and each node's worst violators. `violations` is overwritten."""
        return working_set(violations, point.support, self.n_nodes, per_node, floor)

    def may_run_away(self, point: Point) -> bool:
        """Whether some of the point's edges cost nothing more as they grow, and the scatter may not hold them back."""
        return bool(self.cost.majorised(point).free[point.edges].any()) and is_singular(self.scatter)

    def name_pair(self, pair: int) -> str:
        heads, tails = kernels.pairs.ends_of(np.array([pair]), self.n_nodes)
        return f"{self.nodes[heads[0]]!r} and {self.nodes[tails[0]]!r}"
