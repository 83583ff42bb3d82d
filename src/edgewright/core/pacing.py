"""How far each reweighting is followed: further where the loop would crawl, and less far where it would cycle."""

import math

import attrs
import numpy as np

from edgewright import kernels
from edgewright.core.arrays import Floats
from edgewright.core.data import Moments
from edgewright.core.point import factorise

_MEMORY = 5


@attrs.define
class Pacer:
    _share: float = 1.0
    _last_move: Floats | None = None
    _history: list[tuple[Floats, Floats]] = attrs.Factory(list)
    _gain: float = 1.0
    _reach: float = 0.7
    _last_factor: tuple[float, float] | None = None

    def next(self, used: Moments, proposed: Moments) -> Moments:
        """The moments to solve on next, given the last ones and those reweighted at their solution."""
        damped = self._damped(used, proposed)
        if proposed.coverage is not None and self._share == 1 and (ahead := self._extrapolated(used, proposed)):
            return ahead
        return damped.with_factor(self._factor(used.factor, proposed.factor))

    def _extrapolated(self, used: Moments, proposed: Moments) -> Moments | None:
        """Anderson's acceleration. Plain EM leaves, at each step, as much of its error as a column has gaps."""
        spreads = np.sqrt(proposed.scatter.diagonal())
        units = np.concatenate([spreads, np.outer(spreads, spreads).ravel()])
        before, after = (np.concatenate([each.location, each.scatter.ravel()]) for each in (used, proposed))
        self._history = [*self._history[-_MEMORY:], (after, after - before)]
        images = np.array([image for image, _ in self._history])
        moves = np.array([move for _, move in self._history]) / units
        if len(moves) < 2 or moves[-1] @ moves[-1] > 1.5 * (moves[-2] @ moves[-2]):
            del self._history[:-1]
            return None
        changes = moves[-1] - moves[:-1]
        mix = np.linalg.lstsq(changes @ changes.T, changes @ moves[-1], rcond=1e-10)[0]
        ahead = after - mix @ (after - images[:-1])
        # Near a saddle, the point of least change lies behind, and only plain steps lead on.
        if (ahead - before) / units @ moves[-1] <= 0:
            return None
        location, scatter = np.split(ahead, [len(spreads)])
        scatter = scatter.reshape(proposed.scatter.shape)
        kernels.pairs.mirror(scatter)
        # A scatter that has lost most of its variance in some direction has gone too far.
        if factorise(scatter - 0.5 * proposed.scatter + np.diag(1e-10 * spreads**2)) is None:
            del self._history[:-1]
            return None
        return attrs.evolve(proposed, location=location, scatter=scatter)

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
