"""A location and a scatter matrix, and the pass over the rows that forms them."""

from collections.abc import Callable
from functools import reduce
from operator import iadd
from statistics import NormalDist

import attrs
import numpy as np

from edgewright.numerics import kernels
from edgewright.numerics.arrays import Flags, Floats, PackedFlags, row_blocks
from edgewright.numerics.threads import side_by_side

#: The median absolute deviation of a standard normal variable, which is half of its interquartile range.
NORMAL_MAD = NormalDist().inv_cdf(0.75)
#: Products of smaller weights would be denormal numbers, which are very slow.
_NEGLIGIBLE_WEIGHT = 1e-100


def _packed(flags: Flags | PackedFlags | None) -> PackedFlags | None:
    return PackedFlags(flags) if isinstance(flags, np.ndarray) else flags


@attrs.frozen(eq=False)
class Moments:
    """A location and a scatter, with the row weights that gave them."""

    location: Floats
    #: A symmetric, semidefinite matrix with a positive diagonal, which includes `factor`.
    scatter: Floats
    #: They sum to 1. A covariance has none.
    weights: Floats | None = None
    #: The weighting's consistency factor.
    factor: float = 1.0
    _cells: PackedFlags | None = attrs.field(default=None, converter=_packed)
    #: The Mean's coefficients, if it has any. The location and the scatter are those of the rows less their offsets.
    coefficients: Floats | None = None

    @property
    def cells(self) -> Flags | None:
        """The cells that were set aside."""
        return None if self._cells is None else self._cells.unpacked()

    def with_factor(self, factor: float) -> "Moments":
        if factor == self.factor:
            return self
        return attrs.evolve(self, scatter=self.scatter * (factor / self.factor), factor=factor)


def weighted_moments(block: Callable[[slice], Floats], n_columns: int, weights: Floats, factor: float = 1.0) -> Moments:
    """The weighted mean, and `factor` times the weighted covariance. `block` gives some rows of the table."""
    weights, blocks = weights / weights.sum(), row_blocks(len(weights), n_columns)
    location = reduce(iadd, side_by_side(lambda rows: weights[rows] @ block(rows), blocks))
    roots = np.sqrt(factor * weights) * (weights > _NEGLIGIBLE_WEIGHT)

    def products(rows: slice) -> Floats:
        scaled = kernels.rows.scaled_residuals(block(rows), location, roots[rows])
        return np.asarray(scaled.T @ scaled)

    return Moments(location, reduce(iadd, side_by_side(products, blocks)), weights, factor)


def effective_sample_size(weights: Floats) -> float:
    """Kish's (Σw)²/Σw²."""
    return float(weights.sum() ** 2 / (weights @ weights))
