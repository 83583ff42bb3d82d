"""The cell-wise γ estimator in a weighting's place."""

import attrs

from edgewright import scatters
from edgewright.extend import Scatter, SettingError, Weighting, setting
from edgewright.weightings.uniform import Uniform


@attrs.frozen
class PairwiseGamma(Uniform):
    """Equal weights for the rows, and the scatter pairwise-gamma, which weighs each pair's cells by itself."""

    gamma: float = setting(scatters.PairwiseGamma().gamma, above=True)

    @property
    def scatter(self) -> Scatter:
        return scatters.PairwiseGamma(self.gamma)

    def without_rows(self) -> Weighting:
        raise SettingError("PairwiseGamma estimates the covariance from the rows. Pass the samples to fit().")
