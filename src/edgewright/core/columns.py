"""What each column looks like on its own."""

import attrs
import numpy as np

from edgewright.core.arrays import Flags, Floats
from edgewright.core.threads import side_by_side

#: The interquartile range of a standard normal variable.
_NORMAL_IQR = 1.3489795003921634
_MOST_LEVELS = 11
_SHARES = np.array([0.05, 0.125, 0.25, 0.5])


@attrs.frozen(eq=False)
class Profile:
    """Each column's median and robust standard deviation."""

    centre: Floats
    spread: Floats
    #: Columns whose middle half is a single value. Their spread is the plain standard deviation.
    tied: Flags
    #: Columns that are tied, or that hold a few evenly spaced levels, as a rating scale does.
    coarse: Flags
    #: Columns of many values, with a long tail on one side.
    skewed: Flags
    #: The distance from the centre beyond which a value is wild, whatever the column's shape.
    reach: Floats

    @property
    def inverse_spread(self) -> Floats:
        """1/spread, or 0 for a coarse column, whose rare values say nothing against their row."""
        return np.asarray(np.divide(1.0, self.spread, out=np.zeros(len(self.tied)), where=~self.coarse))


def profile(values: Floats, gaps: Flags | None = None, rows: Flags | None = None, strictness: float = 1.0) -> Profile:
    """NaN marks a gap, and so does `gaps`. Only the `rows` count, if some are given.

    `strictness` scales the evidence that it takes to call a column of amounts skewed.
    """
    p = values.shape[1]
    low, high = np.empty((2, p, len(_SHARES)))
    counts, levels, few_levels = np.empty(p), np.empty(p), np.zeros(p, bool)
    deviations, width = np.zeros(p), max(4, 2**17 // len(values))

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
        for k in np.flatnonzero(levels[block] <= np.minimum(_MOST_LEVELS, last / 3 + 1)):
            steps = np.diff(np.unique(columns[k, : last[k]]))
            few_levels[first + k] = steps.sum() <= 2 * _MOST_LEVELS * steps.min(initial=np.inf)
        for k in np.flatnonzero(low[block, 2] == high[block, 2]):
            deviations[first + k] = columns[k, : last[k]].std()

    list(side_by_side(measure, range(0, p, width)))
    centre, ranges = (low[:, -1] + high[:, -1]) / 2, high - low
    spread = ranges[:, 2] / _NORMAL_IQR
    tied = spread == 0
    spread[tied] = deviations[tied]
    # Chance gives the octiles' skewness a standard deviation of about 1.1/√n. A lognormal with σ = 0.5 has 0.28.
    # Less is asked of a column that crowds against zero, as amounts and concentrations do.
    crowded = (low[:, 0] >= 0) & (low[:, 0] < 0.25 * high[:, 0])
    chance = 1 / np.sqrt(np.maximum(counts, 1))
    least = np.where(crowded, strictness * (0.1 + 2 * chance), 0.1 + 4 * chance)
    lopsided = np.abs(high[:, 1] + low[:, 1] - 2 * centre) > least * ranges[:, 1]
    skewed = (lopsided | tied) & ~few_levels & (levels > 2)
    return Profile(
        centre, spread, tied, tied | few_levels, skewed, np.where(ranges[:, 0] > 0, 12 * ranges[:, 0], np.inf)
    )


def _transposed(values: Floats) -> Floats:
    """A copy, made in pieces that stay in the cache."""
    columns = np.empty(values.shape[::-1])
    for top in range(0, len(values), 2048):
        columns[:, top : top + 2048] = values[top : top + 2048].T
    return columns
