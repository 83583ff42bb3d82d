"""The lasso penalty."""

import attrs
import numpy as np

from edgewright.extend import Chosen, Floats, Penalty, setting


@attrs.frozen
class L1(Penalty):
    """λt. It makes a precision matrix sparser. On a Laplacian it only adds λ to every c_e, which makes it denser."""

    strength: Chosen = setting()

    linear = True

    def value(self, sizes: Floats) -> Floats:
        return float(self.strength) * sizes

    def slope(self, sizes: Floats) -> Floats:
        return np.full_like(sizes, self.strength)
