"""Bad cells, found from the graph itself."""

from statistics import NormalDist

import attrs
import numpy as np

from edgewright.extend import (
    Context,
    Evidence,
    Flags,
    Floats,
    Moments,
    Samples,
    Scatter,
    Trust,
    Weighting,
    kernels,
    setting,
    side_by_side,
)
from edgewright.weightings.trimmed import Trimmed

#: The share of the flags that may fall on Gaussian cells, when the cut-off is left out.
_FALSE_FLAGS = 0.02
#: The start pulls cells in to the first of these numbers of spreads, and counts those beyond the second as flagged.
#: A Gaussian cell passes them 3 times in 1,000, and 6 times in 100,000.
_WINSORISED, _FIRST_FLAGGED = 3, 4


@attrs.frozen
class Cellwise(Weighting):
    """Set aside the cells that the rest of their row contradicts, and leave the rows to another weighting.

    A cell's standardised residual is (Θ(x − μ))_j/√Θ_jj. A flagged cell is treated as missing, as in cellMCD
    (Raymaekers and Rousseeuw). In a discrete or skewed column, only a value far outside the usual range is flagged.
    """

    rows: Weighting = attrs.field(factory=Trimmed)
    #: The residual beyond which a cell is flagged. By default it falls from about 5 to 3.3 as bad cells become common.
    cutoff: float | None = setting(low=2.0, optional=True)

    def weigh(self, evidence: Evidence) -> Trust:
        trust = self.rows.weigh(evidence)
        if evidence.cells is None:
            return trust
        # A row that is mostly bad cells is a bad row, though what is left of it may look ordinary.
        sound = evidence.cells.sum(axis=1) <= evidence.samples.screening.observed_share * len(evidence.location) / 2
        return attrs.evolve(trust, weights=trust.weights * sound)

    def find_cells(self, evidence: Evidence) -> Flags:
        samples, matrix = evidence.samples, evidence.matrix
        flags, testable = np.empty(samples.values.shape, bool), ~samples.screening.non_gaussian
        cutoff, rank = self.cutoff or self._cutoff(evidence), evidence.rank

        def look(rows: slice) -> None:
            flags[rows] = extreme = samples.screening.extreme_cells(rows)
            known = extreme if samples.gaps is None else extreme | samples.gaps[rows]
            residuals = samples.values[rows] - evidence.location
            residuals[known] = 0.0
            products = evidence.times_matrix(residuals)
            distances = np.vecdot(products, residuals)
            kernels.cells.flag(matrix, known, testable, products, distances, rank, cutoff, flags[rows])

        list(side_by_side(look, samples.blocks))
        return flags

    def _cutoff(self, evidence: Evidence) -> float:
        """Benjamini and Hochberg's threshold, from the share of cells that were flagged the time before."""
        found = 0 if evidence.cells is None else np.count_nonzero(evidence.cells)
        return -NormalDist().inv_cdf(_FALSE_FLAGS * (found + 1) / evidence.samples.values.size / 2)

    def opening(self, samples: Samples) -> Moments:
        """Nearly every row may hold a bad cell, so the start pulls extreme cells in instead of dropping their rows."""
        centre, reach = (
            samples.profile.centre,
            np.where(samples.screening.non_gaussian, np.inf, _WINSORISED * samples.profile.spread),
        )
        far = np.empty(samples.values.shape, bool)
        for rows in samples.blocks:
            far[rows] = np.abs(samples.values[rows] - centre) > _FIRST_FLAGGED / _WINSORISED * reach

        def pulled_in(rows: slice) -> Floats:
            return np.where(
                samples.screening.extreme_cells(rows), centre, samples.values[rows].clip(centre - reach, centre + reach)
            )

        return attrs.evolve(samples.rough_moments(samples.screening.central_rows.astype(float), pulled_in), cells=far)

    @property
    def penalty_factor(self) -> float:
        return self.rows.penalty_factor

    @property
    def scatter(self) -> Scatter | None:
        return self.rows.scatter

    def resolve(self, context: Context) -> Weighting:
        rows = self.rows.resolve(context)
        # A row weighting stands down where there are too few rows, and then no cell can be judged either.
        return attrs.evolve(self, rows=rows) if rows.robust == self.rows.robust else rows

    def without_rows(self) -> Weighting:
        return self.rows.without_rows()
