"""How far each reweighting is followed: further where the loop would crawl, and less far where it would cycle.

None of this moves the fixed point, which the optimality check confirms. The constants only change the way there.
"""

import math
from typing import Any

import attrs
import numpy as np

from edgewright.numerics import kernels
from edgewright.numerics.arrays import Flags, Floats
from edgewright.numerics.linalg import factorise
from edgewright.numerics.moments import Moments

#: Anderson's method combines this many steps, and starts afresh when a squared step grows by this factor.
_MEMORY, _RESTART = 5, 1.5
_ROUNDING = 1e-10
#: The least share of a step that damping leaves, and how fast the share recovers.
_LEAST_SHARE, _RECOVERY = 0.02, 1.2
#: A secant step is at most this many plain ones, and this many times the last. At first it at most doubles the factor.
_MOST_GAIN, _GAIN_GROWTH, _FIRST_REACH = 500.0, 10.0, 0.7
#: Flags are held after this many rounds, or once this share of them changes.
_MOST_FLAGGINGS, _FEW_CHANGES = 8, 0.05


@attrs.define
class FlagSettling:
    """Flags are yes or no, and those on the cut-off would never settle, so they are held once few change."""

    rounds_left: int = _MOST_FLAGGINGS

    def record(self, found: Flags | None, before: Flags | None) -> None:
        settled = found is None
        if found is not None and before is not None:
            changes = np.bitwise_count(np.packbits(found) ^ np.packbits(before)).sum()
            settled = bool(changes <= _FEW_CHANGES * np.count_nonzero(found))
        self.rounds_left = 0 if settled else self.rounds_left - 1


@attrs.define
class Accelerator:
    _share: float = 1.0
    _last_move: Floats | None = None
    _history: list[tuple[Moments, Floats]] = attrs.Factory(list)
    _gain: float = 1.0
    _reach: float = _FIRST_REACH
    _last_factor: tuple[float, float] | None = None

    def next(self, used: Moments, proposed: Moments, extrapolate: bool) -> Moments:
        """The moments to solve on next, given the last ones and those reweighted at their solution."""
        damped = self._damped(used, proposed)
        if extrapolate and self._share == 1 and (ahead := self._extrapolated(used, proposed)):
            return ahead
        return damped.with_factor(self._factor(used.factor, proposed.factor))

    def _extrapolated(self, used: Moments, proposed: Moments) -> Moments | None:
        """Anderson's acceleration. Plain EM leaves, at each step, the missing share of the information as error."""
        spreads = np.sqrt(proposed.scatter.diagonal())

        def move_to(end: Moments) -> Floats:
            shift, change = end.location - used.location, end.scatter - used.scatter
            return np.concatenate([shift / spreads, (change / np.outer(spreads, spreads)).ravel()])

        self._history = [*self._history[-_MEMORY:], (proposed, move_to(proposed))]
        moves = np.array([move for _, move in self._history])
        if len(moves) < 2 or moves[-1] @ moves[-1] > _RESTART * (moves[-2] @ moves[-2]):
            del self._history[:-1]
            return None
        changes = moves[-1] - moves[:-1]
        mix = np.linalg.lstsq(changes @ changes.T, changes @ moves[-1], rcond=_ROUNDING)[0]
        ahead = _mixed([each for each, _ in self._history], [*mix, 1 - mix.sum()])
        # Near a saddle, the point of least change lies behind, and only plain steps lead on.
        if move_to(ahead) @ moves[-1] <= 0:
            return None
        kernels.pairs.mirror(ahead.scatter)
        # A scatter that has lost half of its variance in some direction has gone too far.
        if factorise(ahead.scatter - proposed.scatter / 2 + np.diag(_ROUNDING * spreads**2)) is None:
            del self._history[:-1]
            return None
        return ahead

    def _damped(self, used: Moments, proposed: Moments) -> Moments:
        """Go only part of the way while the weights swing back and forth, as a sharp cut-off on few rows makes them."""
        if used.weights is None or proposed.weights is None:
            return proposed
        move, last = proposed.weights - used.weights, self._last_move
        # A swing turns by over 120°, and is over half as long as the last move.
        swinging = last is not None and move @ last < -np.linalg.norm(move) * np.linalg.norm(last) / 2
        swinging = swinging and last is not None and move @ move > (last @ last) / 4
        self._share = max(self._share / 2, _LEAST_SHARE) if swinging else min(1.0, _RECOVERY * self._share)
        self._last_move = move
        if self._share == 1:
            return proposed
        mixed = _mixed([used.with_factor(proposed.factor), proposed], [1 - self._share, self._share])
        return attrs.evolve(mixed, weights=used.weights + self._share * move)

    def _factor(self, used: float, proposed: float) -> float:
        """Secant steps on the logarithm of the consistency factor. A constant factor passes through unchanged.

        Where the factor depends on the estimate, as Student-t's does, plain iteration corrects the overall scale by
        only about ν/(ν + p) of its error each time.
        """
        position, gap = math.log(used), math.log(proposed / used)
        if self._last_factor is not None and gap != 0 and position != self._last_factor[0]:
            stride, last_gap = position - self._last_factor[0], self._last_factor[1]
            slope = (gap - last_gap) / stride
            self._gain = min(max(-1 / slope, 1.0) if slope < 0 else math.inf, _GAIN_GROWTH * self._gain, _MOST_GAIN)
            # A full stride that jumped over the answer, and came no closer, is halved.
            overshot = gap * last_gap < 0 and abs(gap) > abs(last_gap) / 2
            if overshot and (abs(stride) >= self._reach or math.isclose(abs(stride), self._reach)):
                self._reach /= 2
        self._last_factor = position, gap
        if self._gain == 1:
            return proposed
        return used * math.exp(math.copysign(min(self._gain * abs(gap), max(abs(gap), self._reach)), gap))


def _mixed(parts: list[Moments], shares: list[float]) -> Moments:
    """The last moments, with the estimates of all combined."""
    names = "location", "scatter", *["coefficients"] * (parts[-1].coefficients is not None)
    pairs = list(zip(parts, shares, strict=True))
    mixed: dict[str, Any] = {name: sum(share * getattr(each, name) for each, share in pairs) for name in names}
    return attrs.evolve(parts[-1], **mixed)
