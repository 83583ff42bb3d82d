"""Which rows to start from, before any graph is known."""

import math

import attrs
import numpy as np

from edgewright.core.arrays import Flags, Floats, Indices, row_blocks
from edgewright.core.columns import Profile

#: The median absolute deviation of a standard normal variable.
NORMAL_MAD = 0.6744897501960817
_ANCHORS = 24


def median_and_spread(values: Floats) -> tuple[float, float]:
    """The median, and the median absolute deviation scaled to estimate a standard deviation."""
    median = float(np.median(values))
    return median, float(np.median(np.abs(values - median))) / NORMAL_MAD


def excess_spread(roots: Floats, dof: float) -> float:
    """How many times wider the cube roots of some squared distances spread than those of χ² variables would."""
    centre, spread = median_and_spread(roots)
    return spread / centre / math.sqrt(2 / (9 * dof)) if centre > 0 else 0.0


def central_rows(values: Floats, radii: Floats, clumped: Flags) -> Flags:
    """A clear majority of the rows: those at an ordinary distance from the medians, and in no tight cluster.

    Rows that are too close are as suspect as rows that are too far, since a fit can collapse onto them.
    The choice depends on neither the units nor the order of the rows and columns.
    """
    if len(values) < 10 or not radii.any():
        return np.ones(len(values), bool)
    kept = ~clumped
    roots = np.cbrt(radii)
    for _ in range(6):
        median, spread = median_and_spread(roots[kept])
        narrower = kept & (median - 3.5 * spread <= roots) & (roots <= median + 2.5 * spread)
        if not _is_clear_majority(narrower):
            # Tukey's fence takes in both of two such clusters.
            low, high = np.quantile(roots[~clumped], [0.25, 0.75])
            kept = ~clumped & (roots <= high + 1.5 * (high - low))
            break
        if np.array_equal(narrower, kept):
            break
        kept = narrower
    return kept | rare_rows(values, kept)


def _is_clear_majority(rows: Flags) -> bool:
    """Of two clusters of about the same size, neither is the outliers."""
    return bool(rows.sum() >= min(0.6 * len(rows), len(rows) / 2 + 0.7 * math.sqrt(len(rows))))


def rare_rows(values: Floats, kept: Flags) -> Flags:
    """The rows without which a column would be constant. A rare value is not an outlier."""
    rare = np.zeros(len(values), bool)
    first, last = values[kept.argmax()], values[len(values) - 1 - kept[::-1].argmax()]
    for column in np.flatnonzero(first == last):
        differs = values[:, column] != first[column]
        if not differs[kept].any():
            rare |= differs
    return rare


def squared_radii(values: Floats, columns: Profile) -> Floats:
    """Each row's squared distance from the medians, in spreads, over the columns that are not coarse."""
    blocks = ((values[rows] - columns.centre) * columns.inverse_spread for rows in row_blocks(*values.shape))
    return np.concatenate([np.vecdot(block, block) for block in blocks])


def clump_sizes(values: Floats, columns: Profile, radii: Floats) -> Indices:
    """For the rows of a minority that sits in one spot with empty space around it, their number. For others, 0.

    Such rows share a radius, so some of the anchors, which are spread evenly over the radii, fall among them.
    """
    n, sizes = len(values), np.zeros(len(values), np.intp)
    if 2 * columns.coarse.sum() > len(columns.coarse):
        return sizes
    order = np.argsort(radii)
    anchors = order[np.linspace(0, n - 1, _ANCHORS + 2).astype(int)[1:-1]]
    if (typical := radii[order[n // 2]]) == 0:
        return sizes
    directions = (values[anchors] - columns.centre) * columns.inverse_spread**2
    table = np.empty((len(anchors), n), np.float32)
    for rows in row_blocks(*values.shape):
        table[:, rows] = (directions @ (values[rows] - columns.centre).T / typical).clip(-1e30, 1e30)
    for radius, products in zip(radii[anchors], table, strict=True):
        gaps, reach = radius + radii - 2 * typical * products, min(radius + typical, 4 * typical)
        near = gaps <= 0.02 * reach
        count, beyond = np.count_nonzero(near), gaps > 0.18 * reach
        if count >= max(3, 0.02 * n) and n - beyond.sum() < 1.5 * count and _is_clear_majority(beyond):
            # With few columns, ordinary rows lie near any spot, so the clump is measured again from its own centre.
            members = np.flatnonzero(near & (sizes == 0))
            if len(members) > count / 2:
                spot = np.median(values[members[np.argsort(radii[members])][:: len(members) // 5000 + 1]], axis=0)
                widths = squared_radii(values, attrs.evolve(columns, centre=spot))[members]
                members = members[widths <= 9 * np.median(widths)]
                sizes[members] = len(members)
    return sizes if _is_clear_majority(sizes == 0) else np.zeros(n, np.intp)
