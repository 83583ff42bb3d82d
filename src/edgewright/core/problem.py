"""One penalised log-determinant problem, and the optimality check that every fit is held to."""

import math
from functools import cached_property

import attrs
import numpy as np

from edgewright import kernels
from edgewright.core.arrays import Flags, Floats, Indices, Nodes, pair_count
from edgewright.core.cost import Cost
from edgewright.core.guards import array_from
from edgewright.core.model import Model
from edgewright.core.point import Point, is_singular


@attrs.frozen(eq=False, slots=False)
class Problem:
    """Minimise −logdet Θ(x) + tr(S Θ(x)) + cost(x) over the model's feasible set."""

    model: Model
    scatter: Floats
    cost: Cost
    nodes: Nodes

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @cached_property
    def linear(self) -> Floats:
        """The vector c with tr(S Θ(x)) = cᵀx."""
        return self._vector("adjoint", self.scatter)

    @cached_property
    def scale(self) -> Floats:
        """The unit of each entry of the residual."""
        scale = self._vector("gradient_scale", self.scatter)
        if not self.model.units_per_column:
            # Such a model's scale can vanish, or be dwarfed by the penalty, and rounding error would then dominate.
            floor = np.where(self.cost.allowed, self.cost.entry, 0.0)
            floor += np.sqrt(self.cost.ridge) if self.cost.has_ridge else 0.0
            floor *= 1e-6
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
        if (trial := self.point(parameters)).feasible:
            return trial
        cold = self._vector("start", self)
        trials = (self.point(share * parameters + (1 - share) * cold) for share in (0.9, 0.5, 0.1))
        return next((trial for trial in trials if trial.feasible), self.point(cold))

    def _cold_start(self) -> Point:
        point = self.point(self._vector("start", self))
        array_from(self.model, "matrix", point.matrix(), self.scatter.shape)
        return point

    def _vector(self, method: str, argument: object) -> Floats:
        """What one of the model's methods returns for each parameter, checked."""
        return array_from(self.model, method, getattr(self.model, method)(argument), (self.model.size(self.n_nodes),))

    def majorised(self, point: Point) -> "Problem":
        return attrs.evolve(self, cost=self.cost.majorised(point))

    def objective(self, point: Point) -> float:
        values = point.parameters[point.support]
        return float(self.linear[point.support] @ values + self.cost.value(point.support, values) - point.logdet)

    def violations(self, point: Point) -> Floats:
        """The size of each entry of the minimum-norm subgradient, in units of `scale`."""
        out = kernels.pairs.violations_at_zero(self.linear, point.fitted, self.cost.entry, self.nonnegative, self.scale)
        support = point.support
        gradient = self.linear[support] - point.fitted[support] + self.cost.gradient(support, point.parameters[support])
        out[support] = np.abs(gradient) / self.scale[support]
        return out

    def residual(self, point: Point) -> float:
        """The largest violation: 0 at a stationary point, and infinite outside the feasible set."""
        support = point.support
        outside = (point.parameters[support] < 0) & self.nonnegative[support] | (self.cost.entry[support] == np.inf)
        return math.inf if outside.any() or not point.feasible else float(self.violations(point).max())

    def imbalance(self, point: Point) -> float:
        """How fast the objective falls as the whole matrix is scaled up.

        It is 0 at a stationary point. Along a path that runs off to infinity the residual fades, but this stays near 1.
        """
        values = point.parameters[point.support]
        spent = (self.linear[point.support] + self.cost.gradient(point.support, values)) @ values
        return float(self.model.rank(self.n_nodes) - spent)

    def working_set(self, point: Point, violations: Floats, per_node: int, floor: float) -> Indices:
        """The support, the nodes' own parameters, and each node's worst violators. `violations` is overwritten."""
        chosen = np.zeros(len(violations), bool)
        violations[point.support] = 0.0
        kernels.pairs.best_per_node(violations, self.n_nodes, per_node, floor, chosen)
        chosen[point.support] = chosen[pair_count(self.n_nodes) :] = True
        return np.flatnonzero(chosen)

    def may_run_away(self, point: Point) -> bool:
        """Whether some of the point's edges cost nothing more as they grow, and the scatter may not hold them back."""
        return bool(self.cost.majorised(point).free[point.edges].any()) and is_singular(self.scatter)

    def name_pair(self, pair: int) -> str:
        heads, tails = kernels.pairs.ends_of(np.array([pair]), self.n_nodes)
        return f"{self.nodes[heads[0]]!r} and {self.nodes[tails[0]]!r}"
