"""A matrix whose entries are its edges' weights."""

import attrs

from edgewright.extend import Floats
from edgewright.models.precision import Precision


@attrs.frozen
class Symmetric(Precision):
    """A precision matrix reported by its entries. It also holds what an External method gives that is not definite."""

    def edge_weights(self, edges: Floats, head_diagonal: Floats, tail_diagonal: Floats) -> Floats:
        return edges
