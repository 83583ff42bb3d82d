"""What each column looks like on its own."""

import attrs
import numpy as np

from edgewright.numerics.arrays import Flags, Floats
from edgewright.numerics.moments import NORMAL_MAD
from edgewright.numerics.threads import side_by_side

#: A rating scale has at most the levels 0 to 10, each seen some three times.
_MOST_LEVELS, _ROWS_PER_LEVEL = 11, 3
#: The quantiles that are taken from each end: the tail, the octile, the quartile and the median.
_SHARES = np.array([0.05, 0.125, 0.25, 0.5])
#: Octile skewness counts from this size on, where a lognormal with σ = 0.5 has 0.28, plus so many times 1/√n, which
#: is about its standard error. Less is asked of amounts, whose 5% quantile is under a quarter of their 95% one.
_LEAST_SKEWNESS, _SKEW_ERRORS, _SKEW_ERRORS_OF_AMOUNTS, _NEAR_ZERO = 0.1, 4, 2, 0.25
#: A value is extreme this many 5–95% ranges from the median. For a lognormal with σ = 1, that is 1 in 50,000.
_EXTREME_RANGES = 12
#: The cells, and the rows, that stay in the cache.
_CACHED_CELLS, _CACHED_ROWS = 2**17, 2048


@attrs.frozen(eq=False)
class Profile:
    """Each column's median and robust standard deviation."""

    centre: Floats
    spread: Floats
    #: Columns whose middle half is a single value. Their spread is the plain standard deviation.
    tied: Flags
    #: Columns that are tied, or that hold a few evenly spaced levels, as a rating scale does.
    discrete: Flags
    #: Columns of many values, with a long tail on one side.
    skewed: Flags
    #: The distance from the centre beyond which a value is extreme, whatever the column's shape.
    reach: Floats

    @property
    def inverse_spread(self) -> Floats:
        """1/spread, or 0 for a discrete column, whose rare values say nothing against their row."""
        return np.asarray(np.divide(1.0, self.spread, out=np.zeros(len(self.tied)), where=~self.discrete))

    def beneath(self, given: "Profile") -> "Profile":
        """For what a mean leaves of some columns. A discrete one stays so, though its levels are now blurred."""
        kept = given.discrete
        spread, reach = (np.where(kept, getattr(given, name), getattr(self, name)) for name in ("spread", "reach"))
        skewed = np.where(kept, given.skewed, self.skewed)
        return Profile(self.centre, spread, self.tied | given.tied, self.discrete | kept, skewed, reach)


def profile(values: Floats, gaps: Flags | None = None, rows: Flags | None = None, strictness: float = 1.0) -> Profile:
    """NaN marks a missing value, and so does `gaps`. Only the `rows` count, if some are given.

    `strictness` scales the evidence that it takes to call a column of amounts skewed.
    """
    p = values.shape[1]
    low, high = np.empty((2, p, len(_SHARES)))
    counts, levels, few_levels = np.empty(p), np.empty(p), np.zeros(p, bool)
    deviations, width = np.zeros(p), max(4, _CACHED_CELLS // len(values))

    def measure(first: int) -> None:
        columns = _transposed(values[:, (block := slice(first, first + width))])
        if gaps is not None:
            columns[gaps[:, block].T] = np.nan
        if rows is not None:
            columns[:, ~rows] = np.nan
        columns.sort(axis=1)
        counts[block] = last = np.array([np.searchsorted(column, np.inf) for column in columns])
        ranks = ((last[:, None] - 1) * _SHARES).astype(int)
        low[block] = np.take_along_axis(columns, ranks, axis=1)
        high[block] = np.take_along_axis(columns, last[:, None] - 1 - ranks, axis=1)
        levels[block] = np.count_nonzero(columns[:, 1:] > columns[:, :-1], axis=1) + 1
        for k in np.flatnonzero(levels[block] <= np.minimum(_MOST_LEVELS, last / _ROWS_PER_LEVEL + 1)):
            steps = np.diff(np.unique(columns[k, : last[k]]))
            few_levels[first + k] = steps.sum() <= 2 * _MOST_LEVELS * steps.min(initial=np.inf)
        for k in np.flatnonzero(low[block, 2] == high[block, 2]):
            deviations[first + k] = columns[k, : last[k]].std()

    list(side_by_side(measure, range(0, p, width)))
    centre, (tail_range, octile_range, quartile_range, _) = (low[:, -1] + high[:, -1]) / 2, (high - low).T
    spread = quartile_range / (2 * NORMAL_MAD)
    tied = spread == 0
    spread[tied] = deviations[tied]
    amounts, error = (low[:, 0] >= 0) & (low[:, 0] < _NEAR_ZERO * high[:, 0]), 1 / np.sqrt(np.maximum(counts, 1))
    least = np.where(
        amounts,
        strictness * (_LEAST_SKEWNESS + _SKEW_ERRORS_OF_AMOUNTS * error),
        _LEAST_SKEWNESS + _SKEW_ERRORS * error,
    )
    lopsided = np.abs(high[:, 1] + low[:, 1] - 2 * centre) > least * octile_range
    skewed = (lopsided | tied) & ~few_levels & (levels > 2)
    reach = np.where(tail_range > 0, _EXTREME_RANGES * tail_range, np.inf)
    return Profile(centre, spread, tied, tied | few_levels, skewed, reach)


def median_and_spread(values: Floats) -> tuple[float, float]:
    """The median, and the median absolute deviation scaled to estimate a standard deviation."""
    median = float(np.median(values))
    return median, float(np.median(np.abs(values - median))) / NORMAL_MAD


def _transposed(values: Floats) -> Floats:
    """A copy, made in pieces that stay in the cache."""
    columns = np.empty(values.shape[::-1])
    for top in range(0, len(values), _CACHED_ROWS):
        columns[:, top : top + _CACHED_ROWS] = values[top : top + _CACHED_ROWS].T
    return columns
