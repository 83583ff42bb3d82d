"""The Transform role: on which scale do a recipe's numbers apply?"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import attrs
import numpy as np

from edgewright.core.model import Model
from edgewright.data.samples import Covariance, Data
from edgewright.numerics.arrays import Floats


@attrs.frozen(eq=False)
class Scale:
    """An invertible map of each column: a rising curve for some, and then a division by a unit.

    A fit is reported with the units undone. The curves cannot be undone in a matrix, so those columns stay curved.
    """

    units: Floats | None = None
    #: For a column's number, the values that it holds and what they map to. Others are interpolated, or clamped.
    curves: dict[int, tuple[Floats, Floats]] = attrs.Factory(dict)
    #: Whether a mean may do without a curve, where it accounts for the column's shape itself.
    tentative: bool = False

    @property
    def divisors(self) -> Floats | float:
        return 1.0 if self.units is None else self.units

    def apply(self, data: Data) -> Data:
        """The rows that come back lie one after the other in memory, as the passes over them need."""
        if isinstance(data, Covariance):
            return data if self.units is None else data.rescaled(self.units)
        if self.units is None and not self.curves and data.values.flags.c_contiguous:
            return data
        origin = data.origin
        if origin.design and self.units is not None:
            origin = attrs.evolve(origin, design=attrs.evolve(origin.design, units=origin.design.units * self.units))
        return attrs.evolve(data, values=self.forward(data.values), origin=origin)

    def forward(self, values: Floats) -> Floats:
        units = np.ones(values.shape[1]) if self.units is None else self.units
        scaled = np.divide(values, units, order="C")
        for column, (known, images) in self.curves.items():
            scaled[:, column] = np.interp(values[:, column], known, images) / units[column]
        return scaled

    def backward(self, scaled: Floats) -> Floats:
        values = scaled * self.divisors
        for column, (known, images) in self.curves.items():
            values[:, column] = np.interp(values[:, column], images, known)
        return values


class Transform(ABC):
    """A change of scale ahead of the loop."""

    @abstractmethod
    def scale(self, data: Data, model: Model) -> Scale: ...

    def scales(self, groups: Sequence[Data], model: Model) -> list[Scale]:
        """One for each group. By default, each has its own."""
        return [self.scale(data, model) for data in groups]
