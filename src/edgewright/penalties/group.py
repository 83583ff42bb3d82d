"""The group lasso across graphs."""

from collections.abc import Callable

import attrs
import numpy as np

from edgewright.extend import Chosen, Floats, ProximalPenalty, setting


@attrs.frozen
class Group(ProximalPenalty):
    """λ‖θ‖₂ on each edge's values in the groups, which tends to keep an edge in all of them or in none."""

    strength: Chosen = setting()

    def joint_value(self, values: Floats) -> Floats:
        return np.asarray(self.strength * np.linalg.norm(values, axis=0))

    def prox(self, values: Floats, steps: Floats, shrink: Callable[[Floats], Floats]) -> Floats:
        values = shrink(values)
        norms = np.sqrt(np.einsum("ke,ke->e", values, values))
        return np.asarray(values * (np.maximum(norms - self.strength * steps, 0.0) / np.where(norms > 0, norms, 1.0)))
