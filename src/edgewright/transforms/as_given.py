"""No change of scale."""

import attrs

from edgewright.extend import Data, Model, Scale, Transform


@attrs.frozen
class AsGiven(Transform):
    """The data's own units."""

    def scale(self, data: Data, model: Model) -> Scale:
        return Scale()
