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
    kernels,
    pair_count,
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
            return effective_sample_size(trust.weights)
        # A row's influence is its weight times its distance. For Gaussian rows, E[d²] = (1 + 2/r)·E[d]².
        influence = trust.weights * evidence.distances
        rows = effective_sample_size(influence) * (1 + 2 / max(evidence.dof.mean(), 1))
        rows = min(rows, float(np.count_nonzero(influence)))
        return rows if evidence.samples.origin.weights is None else rows / _survey_excess(evidence, trust.weights)

    def opening(self, samples: Samples, weighting: Weighting) -> Moments:
        """The weighting's own, which for equal weights and a complete table is already the answer."""
        return weighting.opening(samples) if type(self).moments is EM.moments else super().opening(samples, weighting)


def _survey_excess(evidence: Evidence, weights: Floats) -> Floats:
    """Weights that are high where a column is extreme, as in a case-control study, cost its pairs more than others.

    A pair's score is Σ w·u_i·u_j with u = Θ(x − μ), so its variance grows with each end's mean u² under w² over w.
    """
    squares = evidence.times_matrix(evidence.residuals) ** 2
    ratios, excess = weights**2 @ squares / (weights @ squares), np.empty(pair_count(squares.shape[1]))
    kernels.pairs.pack_products(ratios / ratios.mean(), 1.0, excess)
    return excess
