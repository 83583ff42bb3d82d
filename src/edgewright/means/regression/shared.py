"""Least squares on the regressors that all columns share."""

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from edgewright.extend import Flags, Floats, Indices

#: A direction among the regressors with this share of their variance is rounding error.
_SINGULAR = 1e-10
#: In a level of up to this many rows, one row moves the mean enough to change its own weight. There a row counts in
#: full from this share of the mean weight on.
_SMALL_LEVEL, _FULL_TRUST = 30, 0.1


@attrs.frozen(eq=False, slots=False)
class Shared:
    """One category, whose levels take no columns however many they are, and the other regressors.

    The coefficients have a row for each level, and then one for each other regressor.
    """

    #: Each row's level, or −1 for one that was not fitted, which gets the levels' mean.
    codes: Indices
    n_levels: int
    dense: Floats

    def take(self, rows: Any) -> "Shared":
        return Shared(self.codes[rows], self.n_levels, self.dense[rows])

    def times(self, coefficients: Floats) -> Floats:
        levels, slopes = coefficients[: self.n_levels], coefficients[self.n_levels :]
        if self.n_levels == 1:
            return np.asarray(
                self._with_constant @ coefficients
                if len(slopes)
                else np.broadcast_to(levels, (len(self.codes), levels.size))
            )
        fitted = np.vstack([levels, levels.mean(axis=0)])[self.codes]
        return np.asarray(np.add(fitted, self.dense @ slopes, out=fitted) if len(slopes) else fitted)

    @cached_property
    def _with_constant(self) -> Floats:
        return np.column_stack([np.ones(len(self.codes)), self.dense])

    @property
    def size(self) -> int:
        """The coefficients' rows."""
        return self.n_levels + int(self.dense.shape[1])

    @cached_property
    def sizes(self) -> Indices:
        """The number of rows in each row's level."""
        return np.bincount(self.codes)[self.codes]

    @cached_property
    def is_small(self) -> Flags:
        """Whether each row is one of few in one of several levels."""
        return (self.sizes <= _SMALL_LEVEL) & (self.n_levels > 1)

    def members(self, weights: Floats | None = None) -> Any:
        """Levels × rows, with each row's weight, or 1, at its level."""
        n = len(self.codes)
        weights = np.ones(n) if weights is None else weights
        if self.n_levels == 1:
            return weights[None]
        from scipy.sparse import csc_array

        return csc_array((weights, self.codes, np.arange(n + 1)), shape=(self.n_levels, n))


class Projection:
    """Weighted least squares. Regressors that determine each other share their slope."""

    def __init__(self, shared: Shared, weights: Floats) -> None:
        self.shared, self.weights = shared, weights
        self.shares = _level_shares(shared, weights)
        self._averaging = shared.members(self.shares)
        self._means = self._averaging @ shared.dense
        self._within = shared.dense - self._means[shared.codes]
        self._weighted = self.weights[:, None] * self._within
        self._totals = shared.members() @ self._weighted
        sizes = np.sqrt(self.weights @ shared.dense**2)
        sizes[sizes == 0] = np.inf
        values, vectors = np.linalg.eigh(self._within.T @ self._weighted / np.outer(sizes, sizes))
        kept = values > _SINGULAR
        self._root = vectors[:, kept] / np.sqrt(values[kept]) / sizes[:, None]

    @property
    def rank(self) -> int:
        """Of the regressors beside the levels."""
        return int(self._root.shape[1])

    @property
    def basis(self) -> Floats:
        """For the regressors beside the levels, orthonormal under the weights."""
        return np.asarray(self._within @ self._root)

    def coefficients(self, responses: Floats) -> Floats:
        means = self._averaging @ responses
        if not len(self._root):
            return np.asarray(means)
        slopes = self._root @ (self._root.T @ (self._weighted.T @ responses - self._totals.T @ means))
        return np.vstack([means - self._means @ slopes, slopes])

    def leftover(self, responses: Floats) -> Floats:
        return np.asarray(responses - self.shared.times(self.coefficients(responses)))


def _level_shares(shared: Shared, weights: Floats) -> Floats:
    """Each row's share in its level's mean.

    A level that is left with one trusted row would fit that exactly, and the row would then look too good to be true.
    So from two rows' worth down to one, the shares become equal.
    """
    if shared.is_small.any() and weights.any():
        weights = np.where(shared.is_small, np.minimum(weights, _FULL_TRUST * weights.mean()), weights)
    totals, squares = (np.bincount(shared.codes, each)[shared.codes] for each in (weights, weights**2))
    worth = np.divide(totals**2, squares, out=np.zeros(len(totals)), where=squares > 0)
    own = np.clip(worth - 1, 0, 1)
    return np.asarray(own * weights / np.where(own > 0, totals, 1) + (1 - own) / shared.sizes)
