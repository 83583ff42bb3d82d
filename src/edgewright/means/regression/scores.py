"""Standardised residuals, and what chance makes of a test that is pooled over their columns."""

import math
from typing import Any, TypeVar, cast

import attrs
import numpy as np
from numpy.typing import NDArray

from edgewright.extend import NORMAL_MAD, Flags, Floats, cube_root_variance, median_and_spread

#: A test passes by chance at most e⁻⁷ of the time, or 1 in 1,100.
_SURPRISE = 7.0
#: A cell or a row is suspect from this many deviations on, which 6 in 100,000 Gaussian ones pass.
FAR = 4.0
#: Scores are pulled in to this, so that no single cell decides anything.
BOUND = 3.0
#: The rows that give a spread, or a correlation, to about 2%.
SAMPLED_ROWS = 4000
_POWER_STEPS = 5
Rows = TypeVar("Rows", bound=NDArray[Any])


def thinly(rows: Rows) -> Rows:
    """An even sample of them."""
    return cast(Rows, rows[:: len(rows) // SAMPLED_ROWS + 1])


def spreads_of(residuals: Floats, discrete: Flags) -> Floats:
    """Each column's robust standard deviation about 0, or a discrete one's plain one. NaN marks a missing value."""
    sizes = np.sort(np.abs(thinly(residuals)).T)
    counts = np.count_nonzero(~np.isnan(sizes), axis=1)
    spreads = np.nan_to_num(sizes[np.arange(len(sizes)), counts // 2 * (counts > 0)]) / NORMAL_MAD
    if (plain := discrete | (spreads == 0)).any():
        seen = np.maximum(np.count_nonzero(~np.isnan(residuals[:, plain]), axis=0), 1)
        spreads[plain] = np.sqrt(np.nansum(residuals[:, plain] ** 2, axis=0) / seen)
    return np.asarray(np.maximum(spreads, np.sqrt(np.finfo(float).tiny)))


def row_sizes(scores: Floats) -> Floats:
    """Each row's mean squared score. NaN marks a missing value."""
    squares = np.minimum(scores**2, BOUND**2)
    return np.asarray(np.nansum(squares, axis=1) / np.maximum(np.count_nonzero(~np.isnan(squares), axis=1), 1))


def row_cutoff(sizes: Floats, n_columns: int) -> float:
    """The size beyond which a row is suspect. Its cube root is nearly normal."""
    median, spread = median_and_spread(np.cbrt(sizes))
    return float(median + FAR * max(spread, math.sqrt(cube_root_variance(max(n_columns, 1))))) ** 3


@attrs.frozen
class Pool:
    """Normal scores, one for each column, that are correlated as the columns are."""

    size: int
    #: The sum of the squared correlations, and the largest eigenvalue, less what chance adds to each.
    squares: float
    largest: float

    @classmethod
    def of(cls, scores: Floats) -> "Pool":
        scores = thinly(scores)
        (n, p), scores = scores.shape, scores / np.maximum(np.linalg.norm(scores, axis=0), np.finfo(scores.dtype).tiny)
        gram, vector = scores.T @ scores if p <= n else scores @ scores.T, np.ones(min(n, p), scores.dtype)
        for _ in range(_POWER_STEPS):
            vector = gram @ (vector / (np.linalg.norm(vector) or 1.0))
        squares = max(float(np.vdot(gram, gram)) - p * (p - 1) / n, p)
        return cls(p, squares, min(max(float(np.linalg.norm(vector)) - p / n, 1.0), math.sqrt(squares)))

    @property
    def effective(self) -> float:
        """The number of independent columns that would say as much."""
        return self.size**2 / self.squares

    def excess(self, squares: Floats, copies: int = 1, tries: int = 1) -> Floats:
        """The sum of the squared scores over the last axis, or else the largest, as a multiple of its bound by chance.

        Each is the sum of so many independent `copies`, and the best of so many `tries`. The bounds are Laurent and
        Massart's (2000), the second with Bonferroni's.
        """

        def bound(size: float, squared: float, largest: float, surprise: float) -> float:
            return copies * size + 2 * math.sqrt(surprise * copies * squared) + 2 * surprise * largest

        surprise = _SURPRISE + math.log(tries)
        alone = bound(1, 1, 1, surprise + math.log(self.size)) if copies > 2 else self.most(tries)
        together = bound(self.size, self.squares, self.largest, surprise)
        return np.asarray(np.maximum(squares.sum(axis=-1) / together, squares.max(axis=-1) / alone))

    def most(self, tries: int = 1) -> float:
        """The bound by chance on any column's χ², with one or two degrees of freedom."""
        return 2 * (_SURPRISE + math.log(tries * self.size))

    @property
    def most_total(self) -> float:
        """The bound by chance on the squared sum of the scores of lagged products."""
        return 2 * _SURPRISE * self.squares
