"""Tables that are sorted by a few columns or by their total. They look like a series, and the key explains it all."""

import attrs
import numpy as np

from edgewright.extend import NORMAL_MAD, Floats, Indices, Samples
from edgewright.means.regression.scores import spreads_of

#: A column is a key if this share of its steps go one way, as those of a second key do. There are at most so many.
_ONE_WAY, _MOST_KEYS = 0.9, 3
#: With gaps, the total is one if its steps have under this share of the variance that they would, plus twice the share
#: that the gaps account for.
_STEADY = 0.02
#: The others follow a key by a polynomial of this degree in its rank, beside its value, with these ends pulled in.
_DEGREE, _ENDS = 3, (0.001, 0.999)


@attrs.frozen(eq=False)
class Keys:
    columns: Indices
    #: Functions of them, or of the total, for each row.
    regressors: Floats


def sort_keys(samples: Samples) -> Keys | None:
    values, profile = samples.with_gaps(), samples.profile
    steps = np.diff(values, axis=0)
    rising, falling, level = (np.count_nonzero(each, axis=0) for each in (steps > 0, steps < 0, steps == 0))
    against, along = np.minimum(rising, falling), np.maximum(rising, falling)
    # A rare value is no key, though most steps beside it are level. It rises as often as it falls.
    rare = profile.tied & (against > 1) & (2 * against > along)
    columns = np.flatnonzero((against <= (1 - _ONE_WAY) * (rising + falling + level)) & ~rare)
    if len(columns) > min(_MOST_KEYS, len(samples.nodes) - 1):
        return None

    totals = [samples.values.sum(axis=1)]
    totals += [] if samples.gaps is None else [np.nansum(values, axis=1), np.nanmean(values, axis=1)]
    moves = (np.median(np.abs(np.diff(totals)), axis=1) / NORMAL_MAD) ** 2
    steady = (_STEADY + 2 * np.isnan(values).mean()) * (spreads_of(steps, profile.discrete) ** 2).sum()
    keys, total = list(samples.values[:, columns].T), totals[moves.argmin()]
    one_way = max(np.mean(np.diff(total) >= 0), np.mean(np.diff(total) <= 0)) >= _ONE_WAY
    if (
        (one_way or moves.min() < steady)
        and np.ptp(total)
        and abs(np.corrcoef(_ranks(total), range(len(total)))[0, 1]) > _ONE_WAY
    ):
        keys.append(total)
    regressors = []
    for key in keys:
        bounded = key.clip(*np.quantile(key, _ENDS))
        regressors += [(bounded - bounded.mean()) / (bounded.std() or 1.0), *np.vander(_ranks(key), _DEGREE + 1).T[:-1]]
    return Keys(columns, np.column_stack(regressors)) if keys else None


def _ranks(values: Floats) -> Floats:
    """From −1 to 1. Ties share theirs."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((2 * np.cumsum(counts) - counts)[which] / len(values) - 1)
