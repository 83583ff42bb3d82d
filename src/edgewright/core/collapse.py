"""The guard against weights that collapse.

Robust objectives are unbounded below: a fit gains without limit by shrinking onto a few rows or a tight cluster.
"""

import numpy as np

from edgewright.core.data import Moments
from edgewright.core.errors import CollapseError
from edgewright.core.evidence import Evidence
from edgewright.core.settings import describe
from edgewright.core.weighting import Weighting


def check_collapse(weighting: Weighting, evidence: Evidence, moments: Moments, finished: bool) -> None:
    """Raise if the weighted rows no longer stand for the table. A fit still under way is given more room."""
    if not weighting.robust:
        return
    assert moments.weights is not None
    n = evidence.samples.n_samples
    distances = evidence.distances / np.maximum(evidence.dof, 1)
    too_few = moments.effective_size * evidence.samples.copies < min(0.6 * n, max(2.5, 0.01 * n))
    too_tight = np.median(distances) > (6 if finished else 1000) * (moments.weights @ distances)
    flat = (
        moments.scatter.diagonal()
        < 1e-10 * np.where(evidence.samples.profile.tied, 1e-6, 1) * evidence.samples.profile.spread**2
    ).any()
    if too_tight or flat or (too_few and finished):
        raise collapse_error(weighting, moments)


def collapse_error(weighting: Weighting, moments: Moments) -> CollapseError:
    assert moments.weights is not None
    holders = int(np.searchsorted(np.cumsum(np.sort(moments.weights)[::-1]), 0.9)) + 1
    return CollapseError(
        f"The weights of {describe(weighting)} collapsed: {holders} of the {len(moments.weights)} rows hold 90% of "
        "the weight, and the fit shrinks onto them. Repeated, stuck or tied rows do this, and so do too few rows for "
        "so many columns. Use the method 'auto' or 'auto-laplacian', or a milder weighting (a smaller gamma, a "
        "larger nu)."
    )
