"""A robust first regression on the covariates."""

import attrs
import numpy as np

from edgewright.extend import Flags, Floats, Samples, median_and_spread
from edgewright.means.regression.scores import BOUND, FAR, row_cutoff, row_sizes, spreads_of, thinly
from edgewright.means.regression.shared import Projection, Shared

#: From medians, a few rounds of Huber's estimator come close enough for the loop to take over.
_ROUNDS = 4
#: A row whose covariate lies this many deviations out would decide that slope alone, so it waits for the loop.
_LEVERAGE = 2 * FAR
#: A column is determined if this share of its spread is left, as rounding to four digits does. Those that the robust
#: fit leaves the second share of are looked at.
_DETERMINED, _SUSPECT = 1e-3, 0.5


@attrs.frozen(eq=False)
class Static:
    coefficients: Floats
    #: NaN marks a missing value.
    residuals: Floats
    spreads: Floats
    trusted: Flags


def static_fit(values: Floats, shared: Shared, discrete: Flags) -> Static:
    coefficients = np.vstack([_medians(values, shared), np.zeros((shared.dense.shape[1], values.shape[1]))])
    usual = trusted = _without_leverage(shared.dense)
    if shared.size == 1:
        return Static(coefficients, residuals := values - coefficients, spreads_of(residuals, discrete), trusted)
    # What a level's own mean takes of a row's variance.
    narrowing = np.sqrt(1 - 1 / np.maximum(shared.sizes, 2))[:, None]
    for count in range(_ROUNDS + 1):
        residuals = values - shared.times(coefficients)
        # A median is one of its level's values, and that one's residual of 0 says nothing.
        scores = np.where((residuals == 0) & ~discrete, np.nan, residuals / narrowing)
        scores /= (spreads := spreads_of(scores, discrete))
        if count and not discrete.all():
            sizes = row_sizes(scores[:, ~discrete])
            trusted = usual & (sizes <= row_cutoff(sizes, int((~discrete).sum())))
        if count < _ROUNDS:
            reach = np.where(discrete, np.inf, BOUND * spreads)
            coefficients += Projection(shared, 1.0 * trusted).coefficients(np.nan_to_num(residuals).clip(-reach, reach))
    return Static(coefficients, residuals, spreads, trusted)


def determined(samples: Samples, shared: Shared, first: Static) -> Flags:
    """The columns of which the covariates leave nothing in most rows, as a subject does of its age."""
    columns, values = samples.profile, samples.with_gaps()
    found = np.zeros(len(samples.nodes), bool)
    # A curved column's spread is about 1.
    suspects = np.flatnonzero(first.spreads < _SUSPECT * np.where(samples.screening.skewed, 1.0, columns.spread))
    for some in [suspects] if samples.gaps is None else suspects[:, None]:
        seen = first.trusted & ~np.isnan(values[:, some]).any(axis=1)
        left = Projection(shared, 1.0 * seen).leftover(samples.values[:, some] - columns.centre[some])
        found[some] = spreads_of(left[seen], columns.discrete[some]) <= _DETERMINED * columns.spread[some]
    return found


def _medians(values: Floats, shared: Shared) -> Floats:
    ranked = np.sort(thinly(values), axis=0)
    overall = np.nan_to_num(ranked[np.count_nonzero(~np.isnan(ranked), axis=0) // 2, np.arange(values.shape[1])])
    medians = np.tile(overall, (shared.n_levels, 1))
    if shared.n_levels > 1:
        import pandas as pd

        found = pd.DataFrame(values).groupby(shared.codes).median()
        medians[found.index] = np.where(found.isna(), overall, found)
    return medians


def _without_leverage(dense: Floats) -> Flags:
    usual = np.ones(len(dense), bool)
    for column in dense.T:
        median, spread = median_and_spread(column)
        usual &= (spread == 0) | (np.abs(column - median) <= _LEVERAGE * spread)
    return usual if 2 * usual.sum() > len(usual) else np.ones(len(dense), bool)
