"""A penalty laid out over a model's parameters. Concave penalties are majorised here, and nowhere else."""

import attrs
import numpy as np

from edgewright.core.guards import array_from, fault
from edgewright.core.model import Model
from edgewright.core.penalty import Penalty
from edgewright.core.point import Point
from edgewright.data.edge_rules import EdgeRules
from edgewright.numerics.arrays import Flags, Floats, Indices, Nodes, pair_count

#: The largest size whose square is finite, and what a penalty's formula may fall below zero by.
_LARGEST, _ROUNDING = 1e150, 1e-12


@attrs.frozen(eq=False)
class Cost:
    """Parameter e costs entry[e]·φ(|x|)/φ′(0) + (ridge[e]/2)·x², where φ is `shape`, or a line if that is None."""

    #: The slope at zero, which is infinite on a forbidden edge.
    entry: Floats
    ridge: Floats
    shape: Penalty | None = None
    shape_entry: float = 1.0

    @classmethod
    def of(cls, penalty: Penalty, rules: EdgeRules, model: Model, nodes: Nodes, factor: float = 1.0) -> "Cost":
        slope = float(_total(penalty, "slope", np.zeros(1))[0])
        for term in penalty.terms:
            if not 0 <= term.ridge < np.inf:
                raise fault(term, "ridge", f"is {term.ridge}, and must be finite and not negative")
        cost = cls.laid_out(factor * slope, factor * penalty.ridge, rules, model, nodes)
        curved = slope > 0 and any(not term.linear and term.slope(np.zeros(1)) for term in penalty.terms)
        return cls(cost.entry, cost.ridge, penalty, slope) if curved else cost

    @classmethod
    def laid_out(cls, slope: float, ridge: float, rules: EdgeRules, model: Model, nodes: Nodes) -> "Cost":
        """The same slope and ridge on every edge, as the model counts them, and then the rules for single edges."""
        entries, pairs = np.zeros(model.size(len(nodes))), slice(pair_count(len(nodes)))
        entries[pairs] = model.edge_multiplicity * slope
        if not ridge:
            rules.apply(nodes, entries[pairs], None)
            return cls(entries, _no_ridge(len(entries)))
        ridges = np.zeros(len(entries))
        ridges[pairs] = model.edge_multiplicity * ridge
        rules.apply(nodes, entries[pairs], ridges[pairs])
        return cls(entries, ridges)

    def slopes(self, index: Indices, values: Floats) -> Floats:
        """The weights of the l1 penalty that touches the concave part at these values, and lies above it elsewhere."""
        if self.shape is None:
            return self.entry[index]
        return self.entry[index] * (_total(self.shape, "slope", np.abs(values)) / self.shape_entry)

    def gradient(self, index: Indices, values: Floats) -> Floats:
        """The derivative at values that are not zero."""
        return np.asarray(np.sign(values) * self.slopes(index, values) + self.ridge[index] * values)

    def value(self, index: Indices, values: Floats) -> float:
        sizes = np.abs(values)
        concave = sizes if self.shape is None else _total(self.shape, "value", sizes) / self.shape_entry
        return float(self.entry[index] @ concave + self.ridge[index] @ sizes**2 / 2)

    def majorised(self, point: Point) -> "Cost":
        """The convex cost that touches this one at the point."""
        if self.shape is None:
            return self
        entry = self.entry.copy()
        entry[point.support] = self.slopes(point.support, point.parameters[point.support])
        return Cost(entry, self.ridge)

    def pilot(self, model: Model) -> "Cost":
        """The convex cost whose minimiser is a good start for this one, since a concave cost has poor local minima.

        A sign constraint makes the unpenalised fit sparse and finite. Without one it takes the l1 penalty to do that.
        """
        if self.shape is None:
            return self
        return Cost(np.where(self.allowed, 0.0, np.inf) if model.nonnegative_edges else self.entry, self.ridge)

    @classmethod
    def confined(cls, allowed: Flags) -> "Cost":
        """No penalty, on the allowed parameters alone."""
        return cls(np.where(allowed, 0.0, np.inf), _no_ridge(len(allowed)))

    @property
    def has_ridge(self) -> bool:
        return self.ridge.strides != (0,) and bool(self.ridge.any())

    @property
    def allowed(self) -> Flags:
        return self.entry < np.inf

    @property
    def free(self) -> Flags:
        """The parameters that cost nothing."""
        return np.asarray((self.entry == 0) & (self.ridge == 0))


def _no_ridge(size: int) -> Floats:
    """Zeros that take no memory."""
    return np.ndarray(size, float, bytes(8), strides=(0,))


def _total(penalty: Penalty, method: str, sizes: Floats) -> Floats:
    """The terms' values or slopes, checked and added up."""
    total = np.zeros(len(sizes))
    # Sizes that have overflowed are a solver's trial step, and no fault of the penalty.
    sizes = np.fmin(sizes, _LARGEST)
    for term in penalty.terms:
        own = array_from(term, method, getattr(term, method)(sizes), sizes.shape)
        if own.min(initial=0.0) < -_ROUNDING:
            raise fault(term, method, "returned negative values")
        total += own
    return total
