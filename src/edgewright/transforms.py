"""The scales on which a recipe's numbers can apply."""

import attrs

from edgewright.core.arrays import Floats
from edgewright.core.data import Data, Samples
from edgewright.core.model import Model
from edgewright.core.transform import Transform

__all__ = ["AsGiven", "Standardise", "Transform"]


@attrs.frozen
class AsGiven(Transform):
    """The data's own units."""

    def units(self, data: Data, model: Model) -> None:
        return None


@attrs.frozen
class Standardise(Transform):
    """Unit variance: in each column where the model allows it, and otherwise on average."""

    #: Whether to measure the spread by the interquartile range, which outliers cannot inflate.
    robust: bool = False

    def units(self, data: Data, model: Model) -> Floats:
        if self.robust and isinstance(data, Samples):
            return model.units(data.profile.spread**2)
        return model.units(data.values.var(axis=0) if isinstance(data, Samples) else data.matrix.diagonal())
