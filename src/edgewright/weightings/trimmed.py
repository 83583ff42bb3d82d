"""The default weights: full trust in ordinary rows, and none in rows that are too far or too close."""

import math

import attrs
import numpy as np

from edgewright.extend import (
    NORMAL_MAD,
    Context,
    Evidence,
    Flags,
    Samples,
    Trust,
    Weighting,
    cube_root_variance,
    setting,
)
from edgewright.weightings.mahalanobis import FEWEST_ROWS
from edgewright.weightings.uniform import Uniform

#: A weight falls from 1 to 0 over this many deviations, so that it is continuous in the estimate.
_RAMP = 0.5
#: A squared MAD's relative standard error is 2.33/√n, and this is three of them.
_CHANCE_EXCESS = 7
#: ν stays where the covariance is finite, and r/ν below this part of the rows, since the fit degenerates at r/ν = n.
_LEAST_NU, _ROWS_PER_EXCESS = 3, 8
#: Chance, or a bootstrap, does not put this many rows, and this share of them, in one spot.
_SMALLEST_CLUSTER, _LEAST_SHARE = 10, 0.01
#: A column is discrete if one value fills this share of it, which a sample of this many rows shows.
_COMMON_VALUE, _SAMPLED_ROWS = 0.1, 20_000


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
        if (~samples.screening.non_gaussian).sum() <= len(samples.nodes) - evidence.rank:
            return equal
        distances, dof = evidence.without(samples.screening.non_gaussian)
        # A row with nothing to judge it by counts as ordinary.
        judged, dof = dof > 0, np.maximum(dof, 1)
        variances = cube_root_variance(dof)
        roots = np.cbrt(distances / dof) / (1 - variances)
        # The same rows always set the scale, so that the weights are continuous in the estimate.
        stuck = _stuck_rows(samples)
        central = samples.screening.central_rows & ~stuck & judged
        if not central.any() or (centre := float(np.median(roots[central]))) == 0:
            return equal
        roots = np.where(judged, roots / centre, 1.0)
        deviations = np.abs(roots - 1) / np.sqrt(variances)
        spread = float(np.median(deviations[central])) / NORMAL_MAD
        kept = np.clip((self.cutoff - deviations / max(spread, 1.0)) / _RAMP, 0.0, 1.0) * ~stuck
        # var(log d) ≈ 2/r + 2/ν. Spread that chance can explain leaves the weights equal.
        excess = max(spread**2 - 1 - _CHANCE_EXCESS / math.sqrt(samples.n_samples), 0.0)
        # excess = r/ν. A smaller ν than these bounds allow could let a few rows take all the weight.
        excess = min(
            excess, float(np.median(dof)) / _LEAST_NU, samples.n_samples / samples.origin.copies / _ROWS_PER_EXCESS
        )
        # Half of the rows in one spot would make the fit degenerate at any ν below r.
        excess *= samples.screening.halves is None
        weights = kept * (1 + excess) / (1 + excess * roots**3)
        return Trust(np.where(samples.screening.rare_rows(weights > 0), np.median(weights), weights))

    def resolve(self, context: Context) -> Weighting:
        for halves in (data.screening.halves for data in context.groups if isinstance(data, Samples)):
            if halves is not None:
                context.notes.append(
                    f"The rows fall into two distant clusters, of {halves.sum()} and {(~halves).sum()}. Both are kept, "
                    "so some edges may only reflect how they differ. If a column tells them apart, fit them as groups."
                )
        if context.n_samples >= FEWEST_ROWS:
            return self
        context.notes.append(f"{context.n_samples:.0f} rows are too few to tell outliers apart, so none was rejected.")
        return Uniform()

    def without_rows(self) -> Weighting:
        return Uniform()


def _stuck_rows(samples: Samples) -> Flags:
    """Rows that repeat, or nearly so, where they are a minority and the other rows are continuous."""
    n = samples.n_samples
    stuck = np.maximum(samples.screening.duplicates, samples.screening.cluster_sizes) >= max(
        _SMALLEST_CLUSTER, _LEAST_SHARE * n
    )
    if not 0 < stuck.sum() < n / 2:
        return np.zeros(n, bool)
    # In a continuous column no value is common, and so rows do not repeat by chance.
    ranked = np.argsort(samples.screening.radii)
    others = np.sort(samples.with_gaps(rows=ranked[~stuck[ranked]][:: n // _SAMPLED_ROWS + 1]), axis=0)
    run = max(int(_COMMON_VALUE * len(others)), _SMALLEST_CLUSTER)
    discrete = (others[run:] == others[:-run]).any(axis=0) | samples.profile.discrete
    return stuck if 2 * discrete.sum() <= len(discrete) else np.zeros(n, bool)
