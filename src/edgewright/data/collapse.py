"""The guard against weights that collapse.

Robust objectives are unbounded below: a fit gains without limit by shrinking onto a few rows or a tight cluster.
"""

import numpy as np

from edgewright.data.samples import Samples
from edgewright.errors import CollapseError
from edgewright.numerics.arrays import Floats
from edgewright.numerics.moments import effective_sample_size

#: The rows in effect must be this share of the table, and more than two, unless that is most of a tiny one.
_LEAST_SHARE, _FEWEST_ROWS, _MOST_ASKED = 0.01, 2.5, 0.6
#: The median distance over the weighted mean one, which is near 1 for any elliptical distribution. A fit that is
#: still under way may pass through far more.
_TIGHTEST, _TIGHTEST_UNDER_WAY = 6, 1000
#: A column has lost its variance at this share of its spread squared. A tied one may keep next to none.
_FLAT, _FLAT_IF_TIED = 1e-10, 1e-16
_MOST_OF_THE_WEIGHT = 0.9


def has_collapsed(samples: Samples, weights: Floats, distances: Floats, variances: Floats, finished: bool) -> bool:
    """Whether the weighted rows no longer stand for the table. `distances` are per degree of freedom."""
    n, columns = samples.n_samples, samples.profile
    too_few = effective_sample_size(weights) < min(_MOST_ASKED * n, max(_FEWEST_ROWS, _LEAST_SHARE * n))
    too_tight = np.median(distances) > (_TIGHTEST if finished else _TIGHTEST_UNDER_WAY) * (weights @ distances)
    flat = variances < np.where(columns.tied, _FLAT_IF_TIED, _FLAT) * columns.spread**2
    return bool(too_tight or flat.any() or (too_few and finished))


def collapse_error(weighting: str, weights: Floats) -> CollapseError:
    holders = int(np.searchsorted(np.cumsum(np.sort(weights)[::-1]), _MOST_OF_THE_WEIGHT)) + 1
    return CollapseError(
        f"The weights of {weighting} collapsed: {holders} of the {len(weights)} rows hold {_MOST_OF_THE_WEIGHT:.0%} of "
        "the weight, and the fit shrinks onto them. Repeated, stuck or tied rows do this, and so do too few rows for "
        "so many columns. Use the method 'auto' or 'auto-laplacian', or a milder weighting (a smaller gamma, a "
        "larger nu)."
    )
