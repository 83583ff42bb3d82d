"""The weights of γ-PD-MC."""

from typing import Self

import attrs
import numpy as np

from edgewright.extend import Chosen, Context, Evidence, Floats, kernels, median_and_spread, setting
from edgewright.weightings.mahalanobis import FEWEST_ROWS, Mahalanobis

#: The spread that a κ left out gives to the log weights of clean rows. More rejects sooner, but biases the scale.
_LOG_WEIGHT_SPREAD = 0.2
#: The standard deviation of a Gaussian's absolute value over its mean is √(π/2 − 1).
_HALF_NORMAL_VARIATION = 0.75


@attrs.frozen
class L1Mahalanobis(Mahalanobis):
    """z = softmax(−κ‖x − μ‖₁ − γd/2) (Koyakumaru and Yukawa, eq. 5).

    A Laplacian gives the rows μ + t·1 the distance d = 0, and the l1 term is there to reject them.
    """

    kappa: Chosen = setting(units=True)

    def log_weights(self, evidence: Evidence) -> Floats:
        blocks = map(evidence.completed, evidence.samples.blocks)
        norms = np.concatenate([kernels.rows.l1_distances(block, evidence.location) for block in blocks])
        return np.asarray(super().log_weights(evidence) - self.kappa * norms)

    def resolve(self, context: Context) -> Self:
        resolved = super().resolve(context)
        if self.kappa is not None:
            return resolved
        samples = context.samples
        norms = kernels.rows.l1_distances(samples.values, samples.central_moments.location)
        median, spread = median_and_spread(norms[samples.screening.central_rows])
        # Ties or a handful of rows can give far less spread than independent Gaussian columns would.
        least = _HALF_NORMAL_VARIATION * max(median, norms.min() or norms.mean()) / np.sqrt(context.n_nodes)
        kappa = _LOG_WEIGHT_SPREAD / max(spread, least) * min(1.0, context.n_samples / FEWEST_ROWS)
        return attrs.evolve(resolved, kappa=float(kappa))
