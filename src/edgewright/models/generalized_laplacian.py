"""The generalized graph Laplacian (Egilmez, Pavez and Ortega, 2017)."""

import attrs

from edgewright.extend import Floats
from edgewright.models.precision import Precision


@attrs.frozen
class GeneralizedLaplacian(Precision):
    """A precision matrix with Θ_ij = −w_ij ≤ 0 off the diagonal, so that every partial correlation is positive."""

    across = -1.0
    nonnegative_edges = True

    def edge_weights(self, edges: Floats, head_diagonal: Floats, tail_diagonal: Floats) -> Floats:
        """The weights w, as for a Laplacian."""
        return edges
