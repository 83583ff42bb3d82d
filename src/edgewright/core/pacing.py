"""How far each reweighting is followed: further where the loop would crawl, and less far where it would cycle."""

import math

import attrs
import numpy as np

from edgewright.core.arrays import Floats
from edgewright.core.data import Moments


@attrs.define
class Pacer:
    _share: float = 1.0
    _last_move: Floats | None = None
    _gain: float = 1.0
    _reach: float = 0.7
    _last_factor: tuple[float, float] | None = None

    def next(self, used: Moments, proposed: Moments) -> Moments:
        """The moments to solve on next, given the last ones and those reweighted at their solution."""
        return self._damped(used, proposed).with_factor(self._factor(used.factor, proposed.factor))

    def _damped(self, used: Moments, proposed: Moments) -> Moments:
        """Go only part of the way while the weights swing back and forth, as a sharp cut-off on few rows makes them."""
        assert used.weights is not None and proposed.weights is not None  # noqa: PT018
        move, last = proposed.weights - used.weights, self._last_move
        swinging = last is not None and move @ last < -0.5 * np.linalg.norm(move) * np.linalg.norm(last)
        swinging = swinging and last is not None and move @ move > 0.25 * (last @ last)
        self._share, self._last_move = max(self._share / 2, 0.02) if swinging else min(1.0, 1.2 * self._share), move
        if self._share == 1:
            return proposed
        used = used.with_factor(proposed.factor)
        fields = ("location", "scatter", "weights")
        mixed = {
            name: self._share * getattr(proposed, name) + (1 - self._share) * getattr(used, name) for name in fields
        }
        return attrs.evolve(proposed, **mixed)

    def _factor(self, used: float, proposed: float) -> float:
        """Secant steps on the logarithm of the consistency factor. A constant factor passes through unchanged.

        Where the factor depends on the estimate, as Student-t's does, plain iteration corrects the overall scale by
        only about ν/(ν + p) of its error each time.
        """
        position, gap = math.log(used), math.log(proposed / used)
        if self._last_factor is not None and gap != 0 and position != self._last_factor[0]:
            slope = (gap - self._last_factor[1]) / (position - self._last_factor[0])
            self._gain = min(max(-1 / slope, 1.0) if slope < 0 else math.inf, 10 * self._gain, 500.0)
            # A full stride that jumped over the answer, and came no closer, is halved.
            overshot = gap * self._last_factor[1] < 0 and abs(gap) > 0.5 * abs(self._last_factor[1])
            if overshot and abs(position - self._last_factor[0]) > 0.9 * self._reach:
                self._reach /= 2
        self._last_factor = position, gap
        if self._gain == 1:
            return proposed
        return used * math.exp(math.copysign(min(self._gain * abs(gap), max(abs(gap), self._reach)), gap))
