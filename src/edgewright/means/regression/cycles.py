"""Seasons, trends and steps in level: what follows the clock.

Each is a regressor for all columns, at the cost of one row's information, and is kept if chance cannot explain it.
"""

import math

import attrs
import numpy as np

from edgewright.extend import Floats
from edgewright.means.regression.scores import Pool
from edgewright.means.regression.shared import Projection
from edgewright.means.regression.terms import Terms, phases, waves
from edgewright.means.regression.timeline import Order

#: The most sine waves, which suffice for a daily and a weekly pattern, and the most steps. Each needs this many rows.
_MOST_WAVES, _MOST_STEPS, _ROWS_PER_TERM = 16, 16, 20
#: A season recurs at least this often. What is slower is a trend of up to this degree.
_FEWEST_CYCLES, _HIGHEST_DEGREE = 3, 8
#: A peak is judged against the median of this many frequencies on each side.
_NEIGHBOURS = 12
#: The periodogram is taken at twice the usual resolution, on a grid of at most this many ticks for each row. Each
#: refinement then narrows a peak's place to a third.
_PADDING, _MOST_TICKS, _REFINEMENTS = 2, 8, 3
_MOST_CARRIED = 2
#: A whole pattern is tried from this many waves on. It recurs this often, and is at most a week of half hours.
_MANY_WAVES, _ROWS_PER_PHASE, _LONGEST_PATTERN = 3, 5, 336
#: What a random walk's likelihood ratio gains from a trend is at most about the mean square of Dickey and Fuller's τ.
_WALK_GAIN = 5.3


def with_seasons(terms: Terms, scores: Floats, order: Order, pool: Pool) -> Terms:
    """Peaks of the pooled periodogram that stand out from the frequencies around them, whatever the noise's colour."""
    ticks, periods = np.rint(order.times - order.times.min()).astype(int), list(terms.periods)
    length = int(ticks.max()) + 1
    if not 2 * _NEIGHBOURS < length <= _MOST_TICKS * len(ticks):
        return terms
    while len(periods) < min(_MOST_WAVES, len(ticks) // _ROWS_PER_TERM):
        grid = np.zeros((length, scores.shape[1]), np.float32)
        if len(ticks) == length and (np.diff(ticks) == 1).all():
            grid[:] = scores
        else:
            np.add.at(grid, ticks, scores)
        spectrum = np.fft.rfft(grid, _PADDING * length, axis=0)
        powers = spectrum.real**2 + spectrum.imag**2
        pooled = powers.mean(axis=1)
        levels = np.repeat(_running_median(pooled[::_PADDING]), _PADDING)[: len(pooled)]
        peak = _PADDING * _FEWEST_CYCLES + int(np.argmax((pooled / levels)[_PADDING * _FEWEST_CYCLES :]))
        if not _stands_out(powers, peak, pool):
            break
        periods.append(_refined(scores, order.times, peak / _PADDING / length, 1 / _PADDING / length))
        found = waves(order.times, periods[-1])
        scores = scores - found @ np.linalg.lstsq(found, scores, rcond=1e-3)[0]
    return attrs.evolve(terms, periods=tuple(periods))


def with_another(
    terms: Terms, scores: Floats, levels: Floats, order: Order, projection: Projection, pool: Pool, first: bool
) -> Terms:
    """With the trend, step or earlier covariate that the innovations' `scores` show most clearly, if they show any.

    A step is placed by the `levels` themselves, since the lags soon catch up with it. The `first` search also tries
    each term on those.
    """
    options, roots = [], np.sqrt(projection.weights)[:, None]

    unforeseen = _unforeseen(levels, order, projection.weights) if first else None

    def excess(candidates: Floats, tries: int) -> float:
        within = projection.leftover(candidates)
        _, sizes, turns = np.linalg.svd(roots * within, full_matrices=False)
        if not (kept := sizes > math.sqrt(np.finfo(float).eps) * np.linalg.norm(candidates)).any():
            return 0.0
        basis = within @ (turns[kept].T / sizes[kept])
        squares = [(((roots**2 * basis).T @ scores) ** 2).sum(axis=0)]
        if unforeseen is not None:
            # Lags pass a large step or a steep trend off as a random walk, whose innovations then hardly show it.
            left = _unforeseen(levels - basis @ ((roots**2 * basis).T @ levels), order, projection.weights)
            squares.append(len(scores) * np.log(unforeseen / left) / _WALK_GAIN)
        return float(pool.excess(np.array(squares), basis.shape[1], tries).max())

    most = len(scores) // _ROWS_PER_TERM
    # A slow wave shows in a high degree alone.
    highest = min(_HIGHEST_DEGREE, max(most, 1))
    degrees = sorted(k for k in {terms.degree + 1, terms.degree + 2, highest} if terms.degree < k <= highest)
    for degree in degrees:
        found = excess(terms.trend(order.times, degree)[:, terms.degree :], len(degrees))
        options.append((found, attrs.evolve(terms, degree=degree)))
    if len(terms.steps) < min(_MOST_STEPS, most) and (step := _likeliest_step(levels, order, projection)) is not None:
        found = excess(1.0 * (order.times[:, None] >= step), len(scores))
        options.append((found, attrs.evolve(terms, steps=(*terms.steps, step))))
    if first and len(terms.periods) >= _MANY_WAVES:
        # A pattern with sharp edges, such as office hours, takes more waves than can be found one by one.
        for period in {days * round(each) for each in terms.periods[:_MANY_WAVES] for days in (1, 7)}:
            longer = period > max(terms.pattern, 2) and period % (terms.pattern or 1) == 0
            if longer and period <= min(len(scores) // _ROWS_PER_PHASE, _LONGEST_PATTERN):
                options.append(
                    (excess(phases(order.times, period), 2 * _MANY_WAVES), attrs.evolve(terms, pattern=period))
                )
    if terms.carried < _MOST_CARRIED and (count := sum(len(each.centre) for each in terms.covariates)):
        found = excess(order.earlier(projection.shared.dense[:, :count], terms.carried + 1), 1)
        options.append((found, attrs.evolve(terms, carried=terms.carried + 1)))
    found, best = max(options, key=lambda each: each[0], default=(0.0, terms))
    return best if found > 1 else terms


def _unforeseen(levels: Floats, order: Order, weights: Floats) -> Floats:
    """Each column's residual sum of squares on the row before and a constant."""
    weights = weights[1:] * (order.age[1:] > 0)
    later, before = (each - weights @ each / weights.sum() for each in (levels[1:], levels[:-1]))
    total, product, size = (
        np.einsum("t,tj,tj->j", weights, *pair) for pair in ((later, later), (later, before), (before, before))
    )
    return np.asarray(
        np.maximum(
            total - product**2 / np.maximum(size, np.finfo(float).tiny),
            np.finfo(float).eps * total + np.finfo(float).tiny,
        )
    )


def _likeliest_step(levels: Floats, order: Order, projection: Projection) -> float | None:
    """The largest pooled CUSUM, against its variance given the other regressors."""
    rows = np.argsort(order.times, kind="stable")
    times, weights = order.times[rows], projection.weights[rows, None]
    sums, before = np.cumsum(weights * levels[rows], axis=0)[:-1], np.cumsum(weights)[:-1]
    explained = (np.cumsum(weights * projection.basis[rows], axis=0)[:-1] ** 2).sum(axis=1)
    variances = before * (1 - before / weights.sum()) - explained
    # A step in a few rows is a run of outliers.
    possible = (
        (np.diff(times) > 0) & (variances > 1) & (np.minimum(before, weights.sum() - before) > _ROWS_PER_TERM / 2)
    )
    gains = np.divide(np.vecdot(sums, sums), variances, out=np.zeros(len(sums)), where=possible)
    return float(times[gains.argmax() : gains.argmax() + 2].mean()) if possible.any() else None


def _running_median(values: Floats) -> Floats:
    from scipy.ndimage import median_filter

    return np.asarray(np.maximum(median_filter(values, 2 * _NEIGHBOURS + 1, mode="mirror"), np.finfo(np.float32).tiny))


def _stands_out(powers: Floats, peak: int, pool: Pool) -> bool:
    """Each column's power over its mean nearby is an F ratio, which is turned into the χ² of the same tail."""
    offsets = _PADDING * np.arange(2, _NEIGHBOURS + 2)
    # On a slope, one side alone would do for the level.
    offsets = offsets[offsets < peak] if peak > offsets[1] else offsets[:0]
    around = np.r_[peak - offsets, peak + offsets]
    if not len(around):
        return False
    around = np.where(around < len(powers), around, 2 * (len(powers) - 1) - around)
    ratios = powers[peak] / np.maximum(
        powers[around[np.abs(around - peak) > _PADDING]].mean(axis=0), np.finfo(np.float32).tiny
    )
    return bool(pool.excess(2 * len(around) * np.log1p(ratios / len(around)), copies=2, tries=len(powers)) > 1)


def _refined(scores: Floats, times: Floats, frequency: float, width: float) -> float:
    """The period, by parabolas through the power at three frequencies."""
    for _ in range(_REFINEMENTS):
        angles = 2 * math.pi * np.outer(frequency + width * np.array([-1, 0, 1]), times)
        low, middle, high = ((np.cos(angles) @ scores) ** 2 + (np.sin(angles) @ scores) ** 2).sum(axis=1)
        if (bend := 2 * middle - low - high) > 0:
            frequency += width * float(np.clip((high - low) / 2 / bend, -1, 1))
        width /= 3
    return 1 / frequency
