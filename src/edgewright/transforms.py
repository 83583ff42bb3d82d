"""The scales on which a recipe's numbers can apply."""

import attrs
import numpy as np

from edgewright.core.arrays import Flags, Floats
from edgewright.core.data import Data, Samples
from edgewright.core.errors import SettingError
from edgewright.core.model import Model
from edgewright.core.transform import Scale, Transform

__all__ = ["AsGiven", "NormalScores", "Scale", "Standardise", "Transform", "Unskew"]


@attrs.frozen
class AsGiven(Transform):
    """The data's own units."""

    def scale(self, data: Data, model: Model) -> Scale:
        return Scale()


@attrs.frozen
class Standardise(Transform):
    """Unit variance: in each column where the model allows it, and otherwise on average."""

    #: Whether to measure the spread by the interquartile range, which outliers cannot inflate.
    robust: bool = False

    def scale(self, data: Data, model: Model) -> Scale:
        if not isinstance(data, Samples):
            return Scale(model.units(data.matrix.diagonal()))
        return Scale(model.units(data.profile.spread**2 if self.robust else _variances(data)))


@attrs.frozen
class NormalScores(Transform):
    """Φ⁻¹(rank/(n + 1)) in each column, at unit variance: the nonparanormal (Liu, Lafferty and Wasserman, 2009).

    Tied values share their mean rank.
    """

    def scale(self, data: Data, model: Model) -> Scale:
        if not isinstance(data, Samples):
            raise SettingError(
                "Normal scores rank the rows, and a covariance matrix has none. Pass the samples to fit()."
            )
        return Scale(curves=dict(enumerate(map(_normal_scores, data.with_gaps().T))))


@attrs.frozen
class Unskew(Transform):
    """Normal scores for the columns that are clearly skewed, and robust unit variance for the others."""

    def scale(self, data: Data, model: Model) -> Scale:
        units = Standardise(robust=True).scale(data, model).units
        if not isinstance(data, Samples) or not data.skewed.any():
            return Scale(units)
        assert units is not None
        wild = np.vstack([data.wild_cells(rows) for rows in data.blocks])
        curves = {int(k): _keeping_wild(data.with_gaps(k), wild[:, k]) for k in np.flatnonzero(data.skewed)}
        return Scale(np.where(data.skewed, 1.0, units), curves)


def _variances(data: Samples) -> Floats:
    """A few columns at a time, since numpy copies what it is given."""
    variance, width = np.var if data.gaps is None else np.nanvar, max(8, 2**20 // data.n_samples)
    return np.concatenate(
        [variance(data.with_gaps(slice(k, k + width)), axis=0) for k in range(0, len(data.nodes), width)]
    )


def _keeping_wild(column: Floats, wild: Flags) -> tuple[Floats, Floats]:
    """Ranks would pass a wild value off as merely the largest, so such values are sent far away instead."""
    values, scores = _normal_scores(column[~wild])
    far = np.unique(column[wild])
    low, high = far[far < values[0]], far[far > values[-1]]
    return np.r_[low, values, high], np.r_[np.arange(-len(low), 0) - 1e3, scores, np.arange(len(high)) + 1e3]


def _normal_scores(column: Floats) -> tuple[Floats, Floats]:
    from scipy.special import ndtri

    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    scores = ndtri((np.cumsum(counts) - (counts - 1) / 2) / (counts.sum() + 1))
    scores -= np.average(scores, weights=counts)
    return values, scores / np.sqrt(np.average(scores**2, weights=counts))
