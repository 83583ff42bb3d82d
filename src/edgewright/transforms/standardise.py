"""Unit variance."""

import attrs
import numpy as np

from edgewright.extend import Data, Floats, Model, Samples, Scale, Transform

#: numpy copies what it takes the variance of, so it gets about this many cells at a time.
_CELLS_AT_ONCE = 2**20


@attrs.frozen
class Standardise(Transform):
    """Unit variance: in each column where the model allows it, and otherwise on average."""

    #: Whether to measure the spread by the interquartile range, which outliers cannot inflate.
    robust: bool = False

    def scale(self, data: Data, model: Model) -> Scale:
        if not isinstance(data, Samples):
            return Scale(model.units(data.matrix.diagonal()))
        return Scale(model.units(data.profile.spread**2 if self.robust else _variances(data)))


def _variances(data: Samples) -> Floats:
    variance, width = np.var if data.gaps is None else np.nanvar, max(8, _CELLS_AT_ONCE // data.n_samples)
    return np.concatenate(
        [variance(data.with_gaps(slice(k, k + width)), axis=0) for k in range(0, len(data.nodes), width)]
    )
