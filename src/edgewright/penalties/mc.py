"""The minimax concave penalty."""

import attrs
import numpy as np

from edgewright.extend import Chosen, Context, Floats, Penalty, setting

#: The largest of p chance correlations is about √2 times √(log p / n).
_KNEE = 1.5


@attrs.frozen
class MC(Penalty):
    """λ(t − t²/(2η)) up to η, and λη/2 beyond, so that strong edges are not shrunk (Koyakumaru and Yukawa, eq. 1)."""

    strength: Chosen = setting()
    eta: Chosen = setting(above=True, units=True)

    def value(self, sizes: Floats) -> Floats:
        capped = np.minimum(sizes, self.eta)
        return np.asarray(self.strength * (capped - capped**2 / (2 * self.eta)))

    def slope(self, sizes: Floats) -> Floats:
        return np.asarray(self.strength * np.maximum(1 - sizes / self.eta, 0.0))

    def resolve(self, context: Context) -> "MC":
        """η is the size of the largest edges that noise alone would give."""
        if self.eta is not None:
            return self
        return attrs.evolve(self, eta=_KNEE * context.noise * context.typical_diagonal)
