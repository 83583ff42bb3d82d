"""The fused lasso across graphs."""

from collections.abc import Callable

import attrs
import numpy as np

from edgewright.extend import Chosen, Floats, ProximalPenalty, kernels, setting


@attrs.frozen
class Fused(ProximalPenalty):
    """λ Σ|θ_k − θ_{k+1}| on each edge, which draws its values in neighbouring groups together."""

    strength: Chosen = setting()

    needs_even_shrinkage = True

    def joint_value(self, values: Floats) -> Floats:
        return np.asarray(self.strength * np.abs(np.diff(values, axis=0)).sum(axis=0))

    def prox(self, values: Floats, steps: Floats, shrink: Callable[[Floats], Floats]) -> Floats:
        return shrink(kernels.fusion.total_variation_prox(values, self.strength * steps))
