"""What each column's own past says of it."""

import math

import numpy as np

from edgewright.extend import Flags, Floats, Indices, kernels
from edgewright.means.regression.scores import spreads_of, thinly
from edgewright.means.regression.timeline import Order

#: The longest lag leaves this share of the rows that have any past, and this many rows for each coefficient.
_KEPT_SHARE, _ROWS_PER_LAG = 0.8, 5
#: Keeps a matrix of products definite, as a share of its diagonal.
JITTER = 1e-11
_CELLS_AT_ONCE = 2**20


def usual_lags(n_rows: int) -> int:
    """10·log₁₀ n, the customary bound on an autoregression or a correlogram."""
    return min(int(10 * math.log10(n_rows)), n_rows // _ROWS_PER_LAG)


def longest_lag(order: Order) -> int:
    ages = order.age[order.age > 0]
    return max(min(usual_lags(len(ages)), int(np.quantile(ages, 1 - _KEPT_SHARE))), 1)


def first_filters(levels: Floats, order: Order, discrete: Flags) -> Floats:
    """A robust correlation at lag 1, from the spreads of sums and differences (Gnanadesikan and Kettenring, 1972)."""
    later = thinly(np.flatnonzero(order.age))
    together, apart = (spreads_of(levels[later] + sign * levels[later - 1], discrete) for sign in (1, -1))
    return np.asarray(np.cos(2 * np.arctan2(apart, together)))[None]


def chosen_filters(
    past: Floats,
    responses: Floats,
    spreads: Floats,
    weights: Floats,
    order: Order,
    most: int,
    effective: float,
    alike: bool,
) -> Floats:
    """Lags × columns: one autoregression for all columns, or a column's own where that is better by the BIC.

    Columns that move alike thus keep exactly their innovations' correlations, and together they can afford many lags.
    `spreads` are the innovations', and `weights` has one for each cell. With `alike`, no column has its own.
    """
    if not most:
        return np.zeros((1, past.shape[1]))
    rows = thinly(np.flatnonzero(order.age >= most))
    grams, counts = (
        _products(past, responses, spreads, weights, rows, most),
        np.maximum(np.count_nonzero(weights[rows], axis=0), 2),
    )
    lags = np.arange(most + 1)

    pooled_rows = counts.mean() * effective
    factor = np.linalg.cholesky(grams.sum(axis=0))
    common = _slopes(factor, int(np.argmin(pooled_rows * np.log(_leftovers(factor)) + lags * math.log(pooled_rows))))
    filters = np.repeat(common[:, None], past.shape[1], axis=1)
    if not alike:
        factors, penalty = np.linalg.cholesky(grams), np.log(counts)
        criteria = counts[:, None] * np.log(_leftovers(factors)) + lags * penalty[:, None]
        criteria[lags * _ROWS_PER_LAG > counts[:, None]] = np.inf
        # The loop gives the common filter a slope of its own in each column.
        size = np.maximum(grams[:, :-1, :-1] @ common @ common, np.finfo(float).tiny)
        filters *= (scales := grams[:, -1, :-1] @ common / size)
        shared = counts * np.log(np.maximum(grams[:, -1, -1] - scales**2 * size, np.finfo(float).tiny)) + penalty
        for column in np.flatnonzero(criteria.min(axis=1) < shared):
            filters[:, column] = _slopes(factors[column], int(criteria[column].argmin()))
    return filters[: np.flatnonzero(filters.any(axis=1)).max(initial=0) + 1]


def filtered(past: Floats, filters: Floats, order: Order) -> Floats:
    return kernels.series.filtered(np.ascontiguousarray(past), np.ascontiguousarray(filters), order.age)


def _products(past: Floats, responses: Floats, spreads: Floats, weights: Floats, rows: Indices, most: int) -> Floats:
    """For each column, the weighted products of its lags 1 to `most` and then its value."""
    places, grams = rows - np.r_[1 : most + 1, 0][:, None], np.empty((past.shape[1], most + 1, most + 1))
    width = _CELLS_AT_ONCE // max(places.size, 1) + 1
    for columns in (slice(k, k + width) for k in range(0, len(grams), width)):
        windows = np.ascontiguousarray(past[:, columns].T).take(places, axis=1)
        windows[:, -1] = responses[rows, columns].T
        own = weights[rows, columns].T[:, :, None]
        # The means come out, since a drift is no memory.
        windows -= windows @ own / np.maximum(own.sum(axis=1, keepdims=True), JITTER)
        windows *= np.sqrt(own.transpose(0, 2, 1)) / spreads[columns, None, None]
        grams[columns] = windows @ windows.transpose(0, 2, 1)
    return np.asarray(grams + JITTER * np.eye(most + 1) * (1 + grams.max(axis=(1, 2), keepdims=True)))


def _leftovers(factors: Floats) -> Floats:
    """The residual sum of squares with 0, 1, ... lags, from the Cholesky factor of the products."""
    return np.cumsum(factors[..., -1, ::-1] ** 2, axis=-1)[..., ::-1]


def _slopes(factor: Floats, count: int) -> Floats:
    slopes = np.zeros(len(factor) - 1)
    slopes[:count] = np.linalg.solve(factor[:count, :count].T, factor[-1, :count])
    return slopes
