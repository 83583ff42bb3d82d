"""What can be said about a table before any graph is known: its columns' centres, and the rows to start from."""

import attrs
import numpy as np

from edgewright.core.arrays import Flags, Floats

#: The median absolute deviation and the interquartile range of a standard normal variable.
NORMAL_MAD, NORMAL_IQR = 0.6744897501960817, 1.3489795003921634
_ANCHORS = 24


@attrs.frozen(eq=False)
class Profile:
    """Each column's median and robust standard deviation."""

    centre: Floats
    spread: Floats
    #: Columns whose middle half is a single value. Their spread is the plain standard deviation.
    tied: Flags


def profile(values: Floats) -> Profile:
    n, p = values.shape
    ranks = np.array([(n - 1) // 4, (n - 1) // 2, n // 2, n - 1 - (n - 1) // 4])
    quartiles = np.empty((p, 4))
    for first in range(0, p, 16):
        columns = np.array(values[:, first : first + 16].T, order="C")
        columns.sort(axis=1)
        quartiles[first : first + 16] = columns[:, ranks]
    spread = (quartiles[:, 3] - quartiles[:, 0]) / NORMAL_IQR
    tied = spread == 0
    spread[tied] = values[:, tied].std(axis=0)
    return Profile(quartiles[:, 1:3].mean(axis=1), spread, tied)


def median_and_spread(values: Floats) -> tuple[float, float]:
    """The median, and the median absolute deviation scaled to estimate a standard deviation."""
    median = float(np.median(values))
    return median, float(np.median(np.abs(values - median))) / NORMAL_MAD


def central_rows(values: Floats, columns: Profile) -> Flags:
    """At least half of the rows: those at an ordinary distance from the medians, and in no tight cluster.

    Rows that are too close are as suspect as rows that are too far, since a fit can collapse onto them.
    The choice depends on neither the units nor the order of the rows and columns.
    """
    everything = np.ones(len(values), bool)
    if len(values) < 10 or columns.tied.all():
        return everything
    scores = _scores(values, columns)
    radii = np.einsum("ij,ij->i", scores, scores)
    kept = ~_clustered(scores, radii)
    if not kept.all():
        scores = _scores(values, profile(values[kept]))
        radii = np.einsum("ij,ij->i", scores, scores)
    roots = np.cbrt(radii)
    for _ in range(3):
        median, spread = median_and_spread(roots[kept])
        narrower = kept & (median - 3.5 * spread <= roots) & (roots <= median + 2.5 * spread)
        if 2 * narrower.sum() < len(values):
            break
        kept = narrower
    # A rare value is not an outlier, and without it its column would have no variance.
    first, last = values[kept.argmax()], values[len(values) - 1 - kept[::-1].argmax()]
    for column in np.flatnonzero(first == last):
        differs = values[:, column] != first[column]
        if not differs[kept].any():
            kept = kept | differs
    return kept


def _scores(values: Floats, columns: Profile) -> Floats:
    scores = values - columns.centre
    scores *= np.divide(1.0, columns.spread, out=np.zeros(len(columns.tied)), where=~columns.tied)
    return scores


def _clustered(scores: Floats, radii: Floats) -> Flags:
    """The rows of any minority that sits in one spot with empty space around it.

    Such rows share a radius, so some of the anchors, which are spread evenly over the radii, fall among them.
    """
    n = len(radii)
    anchors = np.argsort(radii)[np.linspace(0, n - 1, _ANCHORS + 2).astype(int)[1:-1]]
    gaps = radii[anchors, None] + radii - 2 * scores[anchors] @ scores.T
    typical = np.minimum(radii[anchors] + np.median(radii), 4 * np.median(radii))[:, None]
    near = gaps <= 0.02 * typical
    counts = near.sum(axis=1)
    isolated = (counts >= max(3, 0.02 * n)) & ((gaps <= 0.18 * typical).sum(axis=1) < 1.5 * counts)
    clustered: Flags = near[isolated].any(axis=0)
    return clustered if 2 * clustered.sum() < n else np.zeros(n, bool)
