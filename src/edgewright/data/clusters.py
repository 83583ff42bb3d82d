"""Minorities of rows that sit in one spot, as those of a stuck sensor do, and tables of two distant halves."""

import math

import numpy as np

from edgewright.data.profile import Profile, median_and_spread
from edgewright.numerics.arrays import Flags, Floats, Indices, row_blocks

#: Rows spread evenly over the radii, so that one falls in any cluster of over 4% of the rows.
_ANCHORS = 24
#: A cluster's rows lie within a third of the distance at which the others begin. Both are squared, and relative to
#: that between two ordinary rows. At most half as many rows again may lie between.
_NEAR, _FAR, _STRAGGLERS = 0.02, 0.18, 1.5
#: The least size of a cluster, in rows and as a share.
_FEWEST_ROWS, _LEAST_SHARE = 3, 0.02
#: A member lies within 3 median distances of the cluster's centre, which this many rows suffice to find.
_WIDEST, _SAMPLED_ROWS = 3**2, 5000
#: A majority is clear from this share on, or this many times √n above half, which is 1.4 binomial standard errors.
_CLEAR_SHARE, _CLEAR_MARGIN = 0.6, 0.7
_LARGEST_FLOAT32 = 1e30
#: The principal axis comes from this many rows, pulled in to so many spreads, by so many power iterations.
_AXIS_ROWS, _WINSORISED, _POWER_STEPS, _FEWEST_FOR_HALVES = 500, 3, 4, 20
#: Two halves are this many of their own deviations apart. Those of a Gaussian are 2.3, and of a uniform 2.7.
_SEPARATION = 8


def is_clear_majority(rows: Flags) -> bool:
    """Of two clusters of about the same size, neither is the outliers."""
    return bool(rows.sum() >= min(_CLEAR_SHARE * len(rows), len(rows) / 2 + _CLEAR_MARGIN * math.sqrt(len(rows))))


def squared_radii(values: Floats, columns: Profile) -> Floats:
    """Each row's squared distance from the medians, in spreads, over the columns that are not discrete."""
    blocks = ((values[rows] - columns.centre) * columns.inverse_spread for rows in row_blocks(*values.shape))
    return np.concatenate([np.vecdot(block, block) for block in blocks])


def cluster_sizes(values: Floats, gaps: Flags | None, columns: Profile, radii: Floats) -> Indices:
    """For the rows of a minority that sits in one spot with empty space around it, their number. For others, 0."""
    n, sizes = len(values), np.zeros(len(values), np.intp)
    if 2 * columns.discrete.sum() > len(columns.discrete):
        return sizes
    order = np.argsort(radii)
    anchors = order[np.linspace(0, n - 1, _ANCHORS + 2).astype(int)[1:-1]]
    if (typical := radii[order[n // 2]]) == 0:
        return sizes
    spots = values[anchors] if gaps is None else np.where(gaps[anchors], np.nan, values[anchors])
    for radius, distances in zip(
        radii[anchors] / typical, _distances(spots, values, gaps, columns, radii, typical), strict=True
    ):
        # A far anchor is held to twice the distance between ordinary rows.
        usual = min(radius + 1, 4)
        near, beyond = distances <= _NEAR * usual, ~(distances <= _FAR * usual)
        count = np.count_nonzero(near)
        isolated = n - beyond.sum() < _STRAGGLERS * count and is_clear_majority(beyond)
        members = np.flatnonzero(near & (sizes == 0)) if isolated else anchors[:0]
        if count >= max(_FEWEST_ROWS, _LEAST_SHARE * n) and len(members) > count / 2:
            # With few columns, ordinary rows lie near any spot, so the cluster is measured again from its own centre.
            sample = members[np.argsort(radii[members])][:: len(members) // _SAMPLED_ROWS + 1]
            spot = medians(values[sample], None if gaps is None else gaps[sample])
            offsets = np.ma.array(values[members], mask=False if gaps is None else gaps[members]) - spot
            widths = ((offsets * columns.inverse_spread) ** 2).mean(axis=1).filled(np.inf)
            members = members[widths <= _WIDEST * np.median(widths)]
            sizes[members] = len(members)
    return sizes if is_clear_majority(sizes == 0) else np.zeros(n, np.intp)


def medians(values: Floats, gaps: Flags | None) -> Floats:
    """Of each column's observed cells, or of all where it has none."""
    hidden = False if gaps is None else gaps & ~gaps.all(axis=0)
    return np.asarray(np.nanmedian(np.where(hidden, np.nan, values), axis=0))


def _distances(
    spots: Floats, values: Floats, gaps: Flags | None, columns: Profile, radii: Floats, unit: float
) -> Floats:
    """Squared, from each spot to each row, over the cells that both hold. NaN if that is under half of the columns."""
    scores, known = (
        np.nan_to_num((spots - columns.centre) * columns.inverse_spread),
        ~np.isnan(spots) & ~columns.discrete,
    )
    table, width = np.empty((len(spots), len(values)), np.float32), np.count_nonzero(~columns.discrete)
    for rows in row_blocks(*values.shape):
        own = values[rows] - columns.centre
        products = (scores * columns.inverse_spread) @ own.T
        if gaps is None:
            squares = np.add.outer(np.vecdot(scores, scores), radii[rows]) - 2 * products
        else:
            seen = (~gaps[rows].T).astype(float)
            squares = scores**2 @ seen + known @ (own.T * columns.inverse_spread[:, None]) ** 2 - 2 * products
            squares *= width / np.where(2 * (common := known @ seen) > width, common, np.nan)
        table[:, rows] = (squares / unit).clip(max=_LARGEST_FLOAT32)
    return table


def two_halves(values: Floats, gaps: Flags | None, columns: Profile, radii: Floats) -> Flags | None:
    """One of two distant clusters, neither of which is a clear majority. They lie along the first principal axis."""
    sample = np.argsort(radii)[:: len(values) // _AXIS_ROWS + 1]
    scores = ((values[sample] - columns.centre) * columns.inverse_spread).clip(-_WINSORISED, _WINSORISED)
    if len(sample) < _FEWEST_FOR_HALVES or not (scores := scores - scores.mean(axis=0)).any():
        return None
    axis = scores[np.vecdot(scores, scores).argsort()[len(scores) // 2]]
    for _ in range(_POWER_STEPS):
        axis = scores @ axis @ scores
        axis /= np.linalg.norm(axis) or 1.0
    places = values @ (direction := axis * columns.inverse_spread) - columns.centre @ direction
    if gaps is not None:
        seen = 1 - np.concatenate([gaps[rows] @ axis**2 for rows in row_blocks(*gaps.shape)])
        places = np.divide(places, seen, out=np.zeros(len(places)), where=seen > 1 / 2)
    upper = places > np.mean(np.percentile(places, [25, 75]))
    if is_clear_majority(upper) or is_clear_majority(~upper) or min(upper.sum(), (~upper).sum()) < _FEWEST_ROWS:
        return None
    (low, low_spread), (high, high_spread) = median_and_spread(places[~upper]), median_and_spread(places[upper])
    return upper if high - low > _SEPARATION * max(low_spread, high_spread) else None
