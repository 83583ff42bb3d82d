"""How badly a model's parameters fit a scatter matrix."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import attrs

from edgewright.core.guards import array_from
from edgewright.numerics.arrays import Floats, Indices

if TYPE_CHECKING:
    from edgewright.core.model import Model
    from edgewright.core.point import Point


@attrs.frozen(eq=False)
class PerNode:
    """A result with a row for each node. It is reported in each node's unit, to the given power."""

    values: Floats
    power: float = 0.0


Results = Mapping[str, Floats | PerNode]


class Loss:
    """tr(SΘ) − logdet Θ, which is −2/n times the Gaussian log-likelihood. A subclass can be any smooth function.

    A block of further parameters, such as a low-rank part, is minimised out in `value`. Its gradient is then that at
    the block's minimiser (Danskin's theorem), so the edges' optimality check covers the whole problem.
    """

    def __init__(self, model: "Model", scatter: Floats) -> None:
        self.model, self.scatter = model, scatter

    @cached_property
    def linear(self) -> Floats:
        """The vector c with tr(S Θ(x)) = cᵀx."""
        return array_from(
            self.model, "adjoint", self.model.adjoint(self.scatter), (self.model.size(len(self.scatter)),)
        )

    def value(self, point: "Point") -> float:
        """Infinite outside its domain."""
        return float(self.linear[point.support] @ point.parameters[point.support] - point.logdet)

    def gradient(self, point: "Point", index: Indices | slice) -> Floats:
        """Some of its entries, as a new array."""
        return self.linear[index] - point.fitted[index]

    def precision(self, point: "Point") -> Floats:
        """The precision matrix of a row, by which rows are weighed and filled, and a fit is scored."""
        return point.matrix()

    def extra_parameters(self, point: "Point") -> float:
        """How many parameters were minimised out, which an information criterion pays for."""
        return 0.0

    def results(self, point: "Point") -> Results:
        """Named arrays, which reach `Fit.extras`, the saved fit and the output folder."""
        return {}
