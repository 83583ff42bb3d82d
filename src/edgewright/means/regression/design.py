"""The regression that the loop refits."""

from functools import cached_property
from typing import Self

import attrs
import numpy as np

from edgewright.extend import Design, Evidence, Findings, Flags, Floats, Indices, Moments, kernels, pair_count
from edgewright.means.regression.filters import JITTER
from edgewright.means.regression.forecasting import Conclusion
from edgewright.means.regression.scores import SAMPLED_ROWS
from edgewright.means.regression.shared import Projection, Shared


@attrs.frozen(eq=False, kw_only=True, slots=False)
class Regression(Design):
    """Each column on the shared regressors, and in a series on some of its own: its filtered past, and its links.

    The coefficients have the shared regressors' rows, and then one for each column's first own regressor, its second...
    """

    shared: Shared
    #: The own regressors, and the column that each belongs to, in rising order.
    own: Floats
    targets: Indices
    #: Whether only the differences between the columns count. Then all have the same slope on their past.
    alike: bool
    #: The share of the rows' degrees of freedom that the coefficients leave.
    free: float
    #: In a series, each row's place on a grid that keeps the stretches `reach` apart, and the share of the Bartlett
    #: factor that is not just the subjects' means, which `free` has counted.
    ticks: Indices | None = None
    reach: int = 0
    uncounted: float = 1.0
    #: Resampled rows have none.
    conclusion: Conclusion | None = None

    def fit(self, completed: Floats, weights: Floats, missing: Flags | None = None) -> Floats:
        projection = Projection(self.shared, weights)
        if self.alike:
            completed = completed - completed.mean(axis=1, keepdims=True)
        coefficients = self._least_squares(completed, projection)
        if missing is not None and self.shared.is_small.any():
            # A small level's mean rests on its own cells. Filled ones would let it bend its rows to suit the graph.
            shares = self.shared.members(projection.shares * self.shared.is_small)
            totals, left = (
                shares @ (1.0 - missing),
                shares @ np.where(missing, 0.0, completed - self.offsets(coefficients)),
            )
            levels = coefficients[: len(totals)]
            levels += np.divide(left, totals, out=np.zeros(left.shape), where=totals > 0)
            # With no cell of its own, it takes the others' mean.
            blank = (totals == 0) & (shares.sum(axis=1) > 0)[:, None]
            np.copyto(levels, (levels * ~blank).sum(axis=0) / np.maximum((~blank).sum(axis=0), 1), where=blank)
        return coefficients

    def _least_squares(self, completed: Floats, projection: Projection) -> Floats:
        coefficients = projection.coefficients(completed)
        if not len(self.targets):
            return coefficients
        # By Frisch and Waugh's theorem, the own slopes come from what the shared regressors leave of theirs.
        explained = projection.coefficients(self.own)
        own = self.own - self.shared.times(explained)
        if self.alike:
            own -= own.mean(axis=1, keepdims=True)
        slopes = np.zeros((self._slots.max() + 1, len(self.units)))
        all_grams, all_products = kernels.series.own_products(
            own, self._firsts, completed, projection.weights, len(slopes)
        )
        for count in np.unique(counts := np.bincount(self.targets)):
            columns = np.flatnonzero(counts == count)
            grams, products = all_grams[columns, :count, :count], all_products[columns, :count, None]
            if self.alike:
                grams, products = grams.sum(axis=0, keepdims=True), products.sum(axis=0, keepdims=True)
            grams += np.eye(count) * (JITTER * grams + np.finfo(float).tiny)
            slopes[:count, columns] = np.linalg.solve(grams, products)[..., 0].T
        return np.vstack([coefficients - self._summed(explained, slopes), slopes])

    def offsets(self, coefficients: Floats) -> Floats:
        shared, slopes = np.split(coefficients, [self.shared.size])
        return self.shared.times(shared) + self._summed(self.own, slopes) if len(slopes) else self.shared.times(shared)

    def information(self, evidence: Evidence, weights: Floats) -> Floats | float:
        """A pair's score sums u_i·u_j, with u = Θe. Its variance grows by 1 + 2·Σ_k ρ_i(k)·ρ_j(k) (Bartlett, 1935)."""
        if self.ticks is None or not self.reach:
            return self.free
        ticks, rows = np.unique(self.ticks, return_index=True)
        ticks, rows = ticks[: 2 * SAMPLED_ROWS] - ticks[0], rows[: 2 * SAMPLED_ROWS]
        scores = evidence.times_matrix(evidence.residuals[rows]) * np.sqrt(weights[rows, None] / weights.max())
        grid = np.zeros((ticks[-1] + 1, len(self.units) + 1), np.float32)
        grid[ticks] = np.column_stack([scores / np.maximum(np.linalg.norm(scores, axis=0), JITTER), weights[rows] > 0])
        sums = np.array(
            [np.einsum("tj,tj->j", grid[k:], grid[: len(grid) - k]) for k in range(min(self.reach + 1, len(grid)))],
            float,
        )
        # A lag that few pairs of rows span counts for as much less.
        correlations = sums[1:, :-1] / np.sqrt(np.maximum(sums[1:, -1:], 1) / max(sums[0, -1], 1))
        products = np.empty(pair_count(len(self.units)))
        kernels.pairs.pack(correlations.T @ correlations, 0.0, 1.0, products)
        return np.asarray(self.free / np.maximum((1 + 2 * products) * self.uncounted, 1.0))

    def findings(self, moments: Moments, fdr: float | None) -> Findings | None:
        if self.conclusion is None or moments.coefficients is None:
            return None
        coefficients, location = moments.coefficients * self.units, moments.location * self.units
        mean = self.offsets(coefficients).mean(axis=0) + location
        shared, slopes = np.split(coefficients, [self.shared.size])
        # A level with no rows left is as good as unknown.
        levels, present = shared[: self.shared.n_levels], np.unique(self.shared.codes)
        levels[np.setdiff1d(range(len(levels)), present)] = levels[present].mean(axis=0)
        return self.conclusion.findings(shared, slopes[self._slots, self.targets], location, mean, fdr)

    def take(self, rows: Indices, columns: Indices) -> Self:
        kept = np.isin(self.targets, columns)
        taken = attrs.evolve(
            super().take(rows, columns),
            shared=self.shared.take(rows),
            own=self.own[np.ix_(rows, kept)],
            targets=np.searchsorted(columns, self.targets[kept]),
            ticks=None if self.ticks is None else self.ticks[rows],
            conclusion=None,
        )
        count = self.shared.size + taken._slots.max(initial=-1) + 1
        return attrs.evolve(taken, opening=taken.opening[:count])

    @cached_property
    def _firsts(self) -> Indices:
        return np.searchsorted(self.targets, np.arange(len(self.units) + 1))

    @cached_property
    def _slots(self) -> Indices:
        return np.arange(len(self.targets)) - self._firsts[self.targets]

    def _summed(self, own: Floats, slopes: Floats) -> Floats:
        return kernels.series.summed(own, self.targets, slopes[self._slots, self.targets], len(self.units))
