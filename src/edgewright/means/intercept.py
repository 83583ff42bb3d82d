"""The plainest mean."""

import attrs
import numpy as np

from edgewright.extend import Floats, Mean, Samples


@attrs.frozen
class Intercept(Mean):
    """Every row has the same mean, μ."""

    def regressors(self, samples: Samples) -> Floats:
        return np.empty((samples.n_samples, 0))
