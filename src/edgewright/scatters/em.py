"""The weighted covariance, with EM for missing values (Dempster, Laird and Rubin, 1977)."""

import attrs
import numpy as np

from edgewright.extend import (
    Evidence,
    Floats,
    Moments,
    Samples,
    Scatter,
    Trust,
    Weighting,
    effective_sample_size,
    weighted_moments,
)


@attrs.frozen
class EM(Scatter):
    """The weighted covariance of the completed rows, plus the covariance Θ_mm⁻¹ of each row's missing cells m."""

    def moments(self, evidence: Evidence, trust: Trust) -> Moments:
        moments = weighted_moments(evidence.completed, len(evidence.location), trust.weights, trust.factor)
        if evidence.missing is not None:
            moments.scatter[:] += evidence.uncertainty(trust.shares)
        return moments

    def information(self, evidence: Evidence, trust: Trust) -> Floats | float:
        """The rows in effect."""
        if evidence.point is None:
            return evidence.samples.n_samples
        # A row's influence is its weight times its distance. For Gaussian rows, E[d²] = (1 + 2/r)·E[d]².
        influence = trust.weights * evidence.distances
        rows = effective_sample_size(influence) * (1 + 2 / max(evidence.dof.mean(), 1))
        return min(rows, float(np.count_nonzero(influence)))

    def opening(self, samples: Samples, weighting: Weighting) -> Moments:
        """The weighting's own, which for equal weights and a complete table is already the answer."""
        return weighting.opening(samples) if type(self).moments is EM.moments else super().opening(samples, weighting)
