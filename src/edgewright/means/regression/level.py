"""For a model that ignores a row's level, as a Laplacian does: the rows without it."""

import numpy as np

from edgewright.extend import Floats
from edgewright.means.regression.scores import FAR, spreads_of


def field_of(values: Floats) -> Floats:
    """The columns' centres, and their spreads about the level. NaN marks a missing value."""
    centres = _medians(values.T)
    deviations = values - centres
    return np.array([centres, spreads_of(deviations - _medians(deviations)[:, None], np.zeros(len(centres), bool))])


def without_level(values: Floats, field: Floats) -> Floats:
    """Less each row's mean, in which a gap counts as usual for its row, and a spike only so far."""
    middles = _medians(deviations := values - field[0])[:, None]
    bounded = (deviations - middles).clip(-FAR * field[1], FAR * field[1])
    seen = np.maximum(np.count_nonzero(~np.isnan(values), axis=1), 1)
    return np.asarray(values - field[0].mean() - middles - (np.nansum(bounded, axis=1) / seen)[:, None])


def _medians(values: Floats) -> Floats:
    """Of each row, and 0 for an empty one. numpy's own is slow with gaps, and warns."""
    ranked, last = np.sort(values), np.maximum(np.count_nonzero(~np.isnan(values), axis=1, keepdims=True) - 1, 0)
    middles = np.take_along_axis(ranked, np.hstack([last // 2, last - last // 2]), axis=1)
    return np.asarray(np.nan_to_num(middles.mean(axis=1)))
