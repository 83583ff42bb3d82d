"""Equal weights."""

import attrs
import numpy as np

from edgewright.extend import Evidence, Trust, Weighting


@attrs.frozen
class Uniform(Weighting):
    """Every row counts alike, which gives the sample covariance with the divisor n."""

    robust = False

    def weigh(self, evidence: Evidence) -> Trust:
        return Trust(np.ones(evidence.samples.n_samples))
