"""The nonparanormal."""

import attrs
import numpy as np

from edgewright.extend import Data, Floats, Model, Samples, Scale, SettingError, Transform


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
        return Scale(curves=dict(enumerate(map(normal_scores, data.with_gaps().T))))


def normal_scores(column: Floats) -> tuple[Floats, Floats]:
    """A column's distinct values, and their scores."""
    from scipy.special import ndtri

    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    scores = ndtri((np.cumsum(counts) - (counts - 1) / 2) / (counts.sum() + 1))
    scores -= np.average(scores, weights=counts)
    return values, scores / np.sqrt(np.average(scores**2, weights=counts))
