"""The default weights: full trust in ordinary rows, and none in rows that are too far or too close."""

import math

import attrs
import numpy as np

from edgewright.core.arrays import Flags
from edgewright.core.context import Context
from edgewright.core.data import Samples
from edgewright.core.evidence import Evidence
from edgewright.core.robust import NORMAL_MAD, rare_rows
from edgewright.core.settings import setting
from edgewright.core.weighting import Trust, Weighting
from edgewright.weightings.uniform import Uniform

_FEWEST_ROWS = 20
#: Chance, or a bootstrap, does not put this many rows in one spot.
_SMALLEST_CLUMP = 10


@attrs.frozen
class Trimmed(Weighting):
    """Reject rows whose d^(1/3) lies beyond `cutoff` robust deviations from the median, on either side.

    The cube root makes a χ² variable nearly normal. The rows that are kept count alike if their distances spread as
    Gaussian ones do. If they spread more, they get the Student-t weights whose ν explains that spread.
    Yes/no, rating, mostly tied and skewed columns do not count towards d, since their rare values are ordinary.
    """

    cutoff: float = setting(4.0, low=2.0)

    def weigh(self, evidence: Evidence) -> Trust:
        samples = evidence.samples
        equal = Trust(np.ones(samples.n_samples))
        if (~samples.irregular).sum() <= evidence.point.model.ignores_level:
            return equal
        distances, dof = evidence.without(samples.irregular)
        # A row with nothing to judge it by counts as ordinary.
        judged, dof = dof > 0, np.maximum(dof, 1)
        variances = 2 / (9 * dof)
        roots = np.cbrt(distances / dof) / (1 - variances)
        # The same rows always set the scale, so that the weights are continuous in the estimate.
        stuck = _stuck_rows(samples)
        central = samples.central_rows & ~stuck & judged
        if not central.any() or (centre := float(np.median(roots[central]))) == 0:
            return equal
        roots = np.where(judged, roots / centre, 1.0)
        deviations = np.abs(roots - 1) / np.sqrt(variances)
        spread = float(np.median(deviations[central])) / NORMAL_MAD
        kept = np.clip(2 * (self.cutoff - deviations / max(spread, 1.0)), 0.0, 1.0) * ~stuck
        # var(log d) ≈ 2/r + 2/ν. Spread that chance can explain leaves the weights equal.
        excess = max(spread**2 - 1 - 7 / math.sqrt(samples.n_samples), 0.0)
        # excess = r/ν. A smaller ν than these bounds allow could let a few rows take all the weight.
        excess = min(excess, float(np.median(dof)) / 3, samples.n_samples / samples.copies / 8)
        weights = kept * (1 + excess) / (1 + excess * roots**3)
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
    if not 0 < stuck.sum() < n / 2:
        return np.zeros(n, bool)
    # In a continuous column no value is common, and so rows do not repeat by chance.
    ranked = np.argsort(samples.radii)
    others = np.sort(samples.with_gaps(rows=ranked[~stuck[ranked]][:: n // 20_000 + 1]), axis=0)
    run = max(len(others) // 10, _SMALLEST_CLUMP)
    discrete = (others[run:] == others[:-run]).any(axis=0) | samples.profile.coarse
    return stuck if 2 * discrete.sum() <= len(discrete) else np.zeros(n, bool)
