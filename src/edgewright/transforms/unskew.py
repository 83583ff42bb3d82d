"""The default's scale."""

import attrs
import numpy as np

from edgewright.extend import Data, Flags, Floats, Model, Samples, Scale, Transform
from edgewright.transforms.normal_scores import normal_scores
from edgewright.transforms.standardise import Standardise

#: A normal score that any weighting rejects.
_FAR = 1e3


@attrs.frozen
class Unskew(Transform):
    """Normal scores for the columns that are clearly skewed, and robust unit variance for the others."""

    def scale(self, data: Data, model: Model) -> Scale:
        units = Standardise(robust=True).scale(data, model).units
        if not isinstance(data, Samples) or not data.screening.skewed.any():
            return Scale(units)
        extreme = np.vstack([data.screening.extreme_cells(rows) for rows in data.blocks])
        curves = {
            int(k): _keeping_extreme(data.with_gaps(k), extreme[:, k]) for k in np.flatnonzero(data.screening.skewed)
        }
        return Scale(np.where(data.screening.skewed, 1.0, 1.0 if units is None else units), curves, tentative=True)


def _keeping_extreme(column: Floats, extreme: Flags) -> tuple[Floats, Floats]:
    """Ranks would pass an extreme value off as merely the largest, so such values are sent far away instead."""
    values, scores = normal_scores(column[~extreme])
    far = np.unique(column[extreme])
    low, high = far[far < values[0]], far[far > values[-1]]
    return np.r_[low, values, high], np.r_[np.arange(-len(low), 0) - _FAR, scores, np.arange(len(high)) + _FAR]
