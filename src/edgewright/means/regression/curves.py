"""Whether a column is skewed in itself, or only by its mean, as a random walk or a mixture of sites often is."""

import math

import numpy as np

from edgewright.extend import Floats, Samples, Scale
from edgewright.means.regression.filters import first_filters
from edgewright.means.regression.scores import thinly
from edgewright.means.regression.shared import Shared
from edgewright.means.regression.static import static_fit
from edgewright.means.regression.timeline import Order

#: What a lognormal with σ = 0.2 shows, if either all or half of its variance is left: an octile skewness, and the log
#: ratio of the spreads in the upper and lower third of the fitted values.
_LEAST_SKEWNESS, _LEAST_RISE = 0.1, 0.3
#: Their standard errors times √n. To each least value, this many are added.
_SKEWNESS_ERROR, _RISE_ERROR, _ERRORS = 1.0, 2.9, 2
_FEWEST_ROWS = 9
#: The share by which a running total's rises outnumber its falls.
_ONE_WAY = 0.8


def needed_curves(samples: Samples, scale: Scale, shared: Shared, order: Order) -> dict[int, tuple[Floats, Floats]]:
    """Those of the columns whose residuals are skewed too, or spread with the level (Tukey's spread-level plot)."""
    columns = np.array([k for k in scale.curves if not samples.profile.tied[k]], int)
    if not scale.tentative or not len(columns):
        return scale.curves
    values, discrete = samples.with_gaps(columns)[order.rows], np.zeros(len(columns), bool)
    first = static_fit(values, shared, discrete)
    residuals, rows = first.residuals, first.trusted
    if order.age.any():
        residuals, rows = (
            residuals - first_filters(residuals, order, discrete) * order.earlier(residuals, 1),
            order.age > 0,
        )
    straight = {
        k
        for k, own, left in zip(columns, thinly(values[rows]).T, thinly(residuals[rows]).T, strict=True)
        if _is_even(own, left)
    }
    if order.age.any():
        # The ranks of a running total are only a clock.
        steps = np.sign(order.changes(values))
        straight |= set(columns[np.abs(np.nansum(steps, axis=0)) > _ONE_WAY * np.nansum(steps**2, axis=0)])
    return {k: curve for k, curve in scale.curves.items() if k not in straight}


def _is_even(values: Floats, residuals: Floats) -> bool:
    seen = ~np.isnan(residuals)
    if (n := np.count_nonzero(seen)) < _FEWEST_ROWS:
        return False
    low, middle, high = np.quantile(residuals[seen], [1 / 8, 1 / 2, 7 / 8])
    thirds = np.array_split(residuals[seen][np.argsort((values - residuals)[seen])], 3)
    narrow, wide = sorted(np.median(np.abs(third - np.median(third))) for third in thirds[::2])
    symmetric = abs(high + low - 2 * middle) < (_LEAST_SKEWNESS + _ERRORS * _SKEWNESS_ERROR / math.sqrt(n)) * (
        high - low
    )
    return bool(symmetric and wide < narrow * math.exp(_LEAST_RISE + _ERRORS * _RISE_ERROR / math.sqrt(n)))
