"""Minorities of rows that sit in one spot, as those of a stuck sensor do."""

import math

import attrs
import numpy as np

from edgewright.data.profile import Profile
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


def is_clear_majority(rows: Flags) -> bool:
    """Of two clusters of about the same size, neither is the outliers."""
    return bool(rows.sum() >= min(_CLEAR_SHARE * len(rows), len(rows) / 2 + _CLEAR_MARGIN * math.sqrt(len(rows))))


def squared_radii(values: Floats, columns: Profile) -> Floats:
    """Each row's squared distance from the medians, in spreads, over the columns that are not discrete."""
    blocks = ((values[rows] - columns.centre) * columns.inverse_spread for rows in row_blocks(*values.shape))
    return np.concatenate([np.vecdot(block, block) for block in blocks])


def cluster_sizes(values: Floats, columns: Profile, radii: Floats) -> Indices:
    """For the rows of a minority that sits in one spot with empty space around it, their number. For others, 0."""
    n, sizes = len(values), np.zeros(len(values), np.intp)
    if 2 * columns.discrete.sum() > len(columns.discrete):
        return sizes
    order = np.argsort(radii)
    anchors = order[np.linspace(0, n - 1, _ANCHORS + 2).astype(int)[1:-1]]
    if (typical := radii[order[n // 2]]) == 0:
        return sizes
    directions = (values[anchors] - columns.centre) * columns.inverse_spread**2
    table = np.empty((len(anchors), n), np.float32)
    for rows in row_blocks(*values.shape):
        products = directions @ (values[rows] - columns.centre).T / typical
        table[:, rows] = products.clip(-_LARGEST_FLOAT32, _LARGEST_FLOAT32)
    for radius, products in zip(radii[anchors], table, strict=True):
        # A far anchor is held to twice the distance between ordinary rows.
        distances, usual = radius + radii - 2 * typical * products, min(radius + typical, 4 * typical)
        near, beyond = distances <= _NEAR * usual, distances > _FAR * usual
        count = np.count_nonzero(near)
        isolated = n - beyond.sum() < _STRAGGLERS * count and is_clear_majority(beyond)
        members = np.flatnonzero(near & (sizes == 0)) if isolated else anchors[:0]
        if count >= max(_FEWEST_ROWS, _LEAST_SHARE * n) and len(members) > count / 2:
            # With few columns, ordinary rows lie near any spot, so the cluster is measured again from its own centre.
            sample = members[np.argsort(radii[members])][:: len(members) // _SAMPLED_ROWS + 1]
            widths = squared_radii(values, attrs.evolve(columns, centre=np.median(values[sample], axis=0)))[members]
            members = members[widths <= _WIDEST * np.median(widths)]
            sizes[members] = len(members)
    return sizes if is_clear_majority(sizes == 0) else np.zeros(n, np.intp)
