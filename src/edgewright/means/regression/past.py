"""A fitted autoregression, and the rows under it."""

import attrs
import numpy as np

from edgewright.extend import Flags, Floats, Indices, kernels
from edgewright.means.regression.timeline import Order


@attrs.frozen(eq=False)
class Followed:
    """Rows in the order of time."""

    #: What was expected of each cell, and its value, or else that in place of a gap or a spike.
    means: Floats
    past: Floats
    #: The variance that an unknown past adds to each cell, over that of its innovation.
    doubt: Floats
    suspect: Flags


@attrs.frozen(eq=False)
class Dynamics:
    #: Lags × columns, and then the source, target and lag of each further slope.
    filters: Floats
    ends: Indices
    slopes: Floats
    #: The variances of the innovations and of the values.
    variances: Floats
    #: In deviations for each column, and as a mean squared score for a row.
    cutoffs: Floats
    row_cutoff: float

    def follow(self, levels: Floats, base: Floats, order: Order, surprises: Floats | None = None) -> Followed:
        """`base` is what the shared regressors add to each cell's mean."""
        lags, columns = np.nonzero(self.filters)
        ends = np.vstack([np.column_stack([columns, columns, lags + 1]), self.ends])
        means, doubt, suspect = np.array(base, order="C"), np.zeros(levels.shape), np.zeros(levels.shape, bool)
        past = kernels.series.follow(
            np.ascontiguousarray(levels), order.age, ends, np.r_[self.filters[lags, columns], self.slopes],
            self.filters[0].copy(), self.variances, self.cutoffs, self.row_cutoff,
            np.zeros(levels.shape) if surprises is None else np.ascontiguousarray(surprises), means, doubt, suspect,
        )  # fmt: skip
        return Followed(means, past, doubt / self.variances[0], suspect)
