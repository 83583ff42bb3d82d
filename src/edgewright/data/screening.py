"""A first look at outliers, skew and duplicate rows, before any graph is known."""

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from edgewright.data.clusters import cluster_sizes, is_clear_majority, medians, squared_radii, two_halves
from edgewright.data.profile import Profile, median_and_spread, profile
from edgewright.numerics.arrays import Flags, Floats, Indices, row_blocks
from edgewright.numerics.linalg import factorise, invert
from edgewright.numerics.moments import Moments

#: Fewer rows than this have no outliers to speak of.
_FEWEST_ROWS = 10
#: The cube roots of the central rows' radii lie within so many robust deviations below and above their median. Of
#: Gaussian rows that loses 0.02% and 0.6%. They are found again so many times.
_BELOW, _ABOVE, _ROUNDS = 3.5, 2.5, 6
_TUKEYS_FENCE = 1.5
#: The central rows lack a long tail too, so they are asked for this share of the skewness.
_SKEW_LEFT = 0.5
_COLUMNS_AT_ONCE = 8
#: Among fewer skewed columns, an ordinary row can be far out in most.
_FEWEST_COLUMNS = 8
#: A ridge that lets a scatter of few rows be inverted, and the rows that give a spread to about 5%.
_RIDGE, _SAMPLED_ROWS = 1e-3, 500


def cube_root_variance(dof: Any) -> Any:
    """The cube root of χ²/dof is nearly normal, with this variance and 1 less it as its mean (Wilson and Hilferty)."""
    return 2 / (9 * dof)


@attrs.frozen(eq=False, slots=False)
class Screening:
    """Nothing is computed until it is asked for. No answer depends on the units, or on any order."""

    values: Floats
    gaps: Flags | None
    #: The columns as they were before a mean was taken out of them.
    before: Profile | None = None

    @cached_property
    def profile(self) -> Profile:
        found = profile(self.values, gaps=self.gaps)
        return found if self.before is None else found.beneath(self.before)

    @cached_property
    def radii(self) -> Floats:
        """Each row's squared distance from the medians, in spreads."""
        return squared_radii(self.values, self.profile)

    @cached_property
    def observed_share(self) -> Floats:
        return np.ones(len(self.values)) if self.gaps is None else 1 - self.gaps.mean(axis=1)

    @cached_property
    def cluster_sizes(self) -> Indices:
        """For the rows of a minority that sits in one spot, their number. For others, 0."""
        if self.halves is not None:
            sizes = np.empty(len(self.values), int)
            sizes[self.halves], sizes[~self.halves] = (each.cluster_sizes for each in self._each_half)
            return sizes
        # Rows that are mostly missing look alike only because the medians stand in them.
        return cluster_sizes(self.values, self.gaps, self.profile, self.radii) * (self.observed_share > 1 / 2)

    @cached_property
    def halves(self) -> Flags | None:
        """One of two distant clusters of about the same size, if the rows fall into such."""
        return two_halves(self.values, self.gaps, self.profile, self.radii)

    @cached_property
    def duplicates(self) -> Indices:
        """How many times each row occurs in the table."""
        # Equal rows have equal keys. The irregular multipliers make it unlikely that other rows do.
        multipliers = np.sqrt(np.arange(self.values.shape[1]) + np.pi) / self.profile.spread
        blocks = (self.values[rows] - self.profile.centre for rows in row_blocks(*self.values.shape))
        keys = np.concatenate([(block * multipliers).sum(axis=1) for block in blocks])
        _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
        return np.where(self.observed_share > 1 / 2, counts[which], 1)

    @cached_property
    def central_rows(self) -> Flags:
        """A clear majority of the rows: those at an ordinary distance from the medians, and in no tight cluster.

        Rows that are too close are as suspect as rows that are too far, since a fit can collapse onto them.
        """
        if self.halves is not None:
            kept = np.empty(len(self.values), bool)
            kept[self.halves], kept[~self.halves] = (each.central_rows for each in self._each_half)
            return kept | self.rare_rows(kept)
        free = kept = self.cluster_sizes == 0
        radii = self.radii if free.all() else squared_radii(self.values, profile(self.values, rows=free))
        if len(radii) < _FEWEST_ROWS or not radii.any():
            return np.ones(len(radii), bool)
        roots = np.cbrt(np.divide(radii, self.observed_share, out=np.zeros(len(radii)), where=self.observed_share > 0))
        for _ in range(_ROUNDS):
            median, spread = median_and_spread(roots[kept])
            narrower = kept & (median - _BELOW * spread <= roots) & (roots <= median + _ABOVE * spread)
            if not is_clear_majority(narrower):
                # Tukey's fence takes in both of two equal clusters.
                low, high = np.percentile(roots[free], [25, 75])
                kept = free & (roots <= high + _TUKEYS_FENCE * (high - low))
                break
            if np.array_equal(narrower, kept):
                break
            kept = narrower
        return np.asarray(kept | self.rare_rows(kept))

    @cached_property
    def skewed(self) -> Flags:
        """The columns with a long tail on one side. Outlying rows can give any column one, so they are left out."""
        if self.halves is not None:
            return np.asarray(np.all([each.skewed for each in self._each_half], axis=0))
        confirmed, suspects = self.profile.skewed.copy(), np.flatnonzero(self.profile.skewed)
        for columns in (suspects[k : k + _COLUMNS_AT_ONCE] for k in range(0, len(suspects), _COLUMNS_AT_ONCE)):
            cells = self._unshifted_rows[:, None], columns
            central = profile(
                self.values[cells], None if self.gaps is None else self.gaps[cells], strictness=_SKEW_LEFT
            )
            confirmed[columns] = central.skewed | central.discrete
        return confirmed

    @property
    def non_gaussian(self) -> Flags:
        """The discrete and the skewed columns, in which a value far from the centre is ordinary."""
        return self.profile.discrete | self.skewed

    def extreme_cells(self, rows: slice = slice(None)) -> Flags:
        """The cells that are extreme even for such a column."""
        values, columns = self.values[rows], np.flatnonzero(self.non_gaussian)
        extreme = np.zeros(values.shape, bool)
        extreme[:, columns] = np.abs(values[:, columns] - self.profile.centre[columns]) > self.profile.reach[columns]
        return extreme

    @cached_property
    def _unshifted_rows(self) -> Indices:
        """The central rows, less those that are far out in most columns, which large bad cells can hide."""
        columns = self.profile
        blocks = (
            np.abs(self.values[rows] - columns.centre) * columns.inverse_spread
            for rows in row_blocks(*self.values.shape)
        )
        shifted = np.concatenate([(block > _ABOVE).mean(axis=1) > 1 / 2 for block in blocks])
        return np.flatnonzero(self.central_rows & ~(shifted & (len(columns.centre) >= _FEWEST_COLUMNS)))

    @cached_property
    def _each_half(self) -> list["Screening"]:
        parts = []
        for rows in () if self.halves is None else (self.halves, ~self.halves):
            values, gaps = (
                self.values[rows],
                None if self.gaps is None else self.gaps[rows] & ~self.gaps[rows].all(axis=0),
            )
            parts.append(Screening(values if gaps is None else np.where(gaps, medians(values, gaps), values), gaps))
        return parts

    def tail_spread(self, central: Moments) -> float:
        """How many times wider the central rows' distances spread than χ² variables would, given their moments."""
        factor = factorise(central.scatter + np.diag(_RIDGE * central.scatter.diagonal()))
        if factor is None:
            return 1.0
        # Taking the sample by rank keeps it independent of the table's order.
        ranked = np.argsort(self.radii)
        rows = ranked[self.central_rows[ranked]]
        residuals = self.values[rows[:: len(rows) // _SAMPLED_ROWS + 1]] - central.location
        centre, spread = median_and_spread(np.cbrt(np.vecdot(residuals @ invert(factor), residuals)))
        return spread / centre / float(np.sqrt(cube_root_variance(len(factor)))) if centre > 0 else 0.0

    def rare_rows(self, kept: Flags) -> Flags:
        """The rows without which a column would be constant. A rare value is not an outlier."""
        values, rare = self.values, np.zeros(len(kept), bool)
        first, last = values[kept.argmax()], values[len(values) - 1 - kept[::-1].argmax()]
        for column in np.flatnonzero(first == last):
            differs = values[:, column] != first[column]
            if not differs[kept].any():
                rare |= differs
        return rare
