"""The ridge penalty."""

import attrs

from edgewright.extend import Penalty, setting


@attrs.frozen
class Tikhonov(Penalty):
    """(λ/2)t². Added to MC with λ ≥ λ₁/η, it makes the problem convex."""

    strength: float = setting(0.0)

    linear = True

    @property
    def ridge(self) -> float:
        return self.strength
