"""The default weights: full trust in ordinary rows, and none in rows that are too far or too close."""

import math

import attrs
import numpy as np

from edgewright.core.arrays import Flags
from edgewright.core.context import Context
from edgewright.core.data import Samples
from edgewright.core.robust import excess_spread, rare_rows
from edgewright.core.settings import setting
from edgewright.core.weighting import Evidence, Trust, Weighting
from edgewright.weightings.uniform import Uniform

_FEWEST_ROWS = 20
#: Chance, or a bootstrap, does not put this many rows in one spot.
_SMALLEST_CLUMP = 10


@attrs.frozen
class Trimmed(Weighting):
    """Reject rows whose d^(1/3) lies beyond `cutoff` robust deviations from the median, on either side.

    The cube root makes a χ² variable nearly normal. The rows that are kept count alike if their distances spread as
    Gaussian ones do. If they spread more, they get the Student-t weights whose ν explains that spread.
    Yes/no columns, rating scales and mostly tied columns do not count towards d, since their rare values are ordinary.
    """

    cutoff: float = setting(4.0, low=2.0)

    def weigh(self, evidence: Evidence) -> Trust:
        samples = evidence.samples
        coarse = samples.profile.coarse
        dof = float(evidence.dof[0]) - coarse.sum()
        if dof < 1:
            return Trust(np.ones(samples.n_samples))
        roots = np.cbrt(evidence.distances_without(coarse))
        # The same rows always set the scale, so the weights are continuous in the estimate and the loop cannot cycle.
        stuck = _stuck_rows(samples)
        central = roots[samples.central_rows & ~stuck]
        if (centre := float(np.median(central))) == 0:
            return Trust(np.ones(samples.n_samples))
        spread = excess_spread(central, dof)
        deviations = np.abs(roots / centre - 1) / math.sqrt(2 / (9 * dof)) / max(spread, 1.0)
        kept = np.clip(2 * (self.cutoff - deviations), 0.0, 1.0) * ~stuck
        # var(log d) ≈ 2/r + 2/ν. Spread that chance can explain leaves the weights equal.
        excess = max(spread**2 - 1 - 7 / math.sqrt(samples.n_samples), 0.0)
        # excess = r/ν. A smaller ν than these bounds allow could let a few rows take all the weight.
        excess = min(excess, dof / 3, samples.n_samples / samples.copies / 8)
        weights = kept * (1 + excess) / (1 + excess * (roots / centre) ** 3)
        return Trust(np.where(rare_rows(samples.values, weights > 0), np.median(weights), weights))

    def resolve(self, context: Context) -> Weighting:
        if context.n_samples >= _FEWEST_ROWS:
            return self
        context.notes.append(f"{context.n_samples} rows are too few to tell outliers apart, so none was rejected.")
        return Uniform()

    def without_rows(self) -> Weighting:
        return Uniform()


def _stuck_rows(samples: Samples) -> Flags:
    """Rows that repeat, or nearly so, where they are a minority and the other rows are continuous."""
    n = samples.n_samples
    stuck = np.maximum(samples.repeats, samples.clump_sizes) >= max(_SMALLEST_CLUMP, 0.01 * n)
    continuous = 2 * samples.profile.coarse.sum() <= len(samples.nodes) and 2 * stuck.sum() < n
    return stuck if continuous and 2 * (1 / samples.repeats[~stuck]).sum() > (~stuck).sum() else np.zeros(n, bool)
