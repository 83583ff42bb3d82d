"""A table with its missing cells filled by their conditional means, μ_m − Θ_mm⁻¹ Θ_mo (x_o − μ_o)."""

from functools import reduce
from operator import iadd

import numpy as np

from edgewright.numerics import kernels
from edgewright.numerics.arrays import Flags, Floats, Indices, pair_count, row_blocks
from edgewright.numerics.threads import side_by_side


class Completion:
    """Only the filled cells are kept, since a filled table would double the memory."""

    def __init__(self, values: Floats, missing: Flags | None, location: Floats, matrix: Floats) -> None:
        self._values, self._blocks = values, row_blocks(*values.shape)
        self._fillings: dict[int, tuple[Indices, Floats]] = {}
        if missing is None:
            return

        def fill(rows: slice) -> tuple[int, tuple[Indices, Floats]]:
            residuals, places = values[rows] - location, np.flatnonzero(missing[rows])
            kernels.cells.fill(matrix, missing[rows], residuals)
            return rows.start, (places, residuals.take(places) + location[places % len(location)])

        self._fillings = dict(side_by_side(fill, self._blocks))

    def __call__(self, rows: slice = slice(None)) -> Floats:
        """One of the table's `row_blocks`, or all of it."""
        if not self._fillings:
            return self._values[rows]
        if rows == slice(None):
            return np.vstack([self(each) for each in self._blocks])
        values = self._values[rows].copy()
        np.put(values, *self._fillings[rows.start])
        return values


def shares_seen_together(missing: Flags, weights: Floats, matrix: Floats | None = None) -> Floats:
    """For each pair of columns, the weighted share of the rows in which neither is missing.

    With a precision matrix, a cell counts by the share of its conditional precision that its row's missing cells
    leave. A pair's score is the product of its two cells' residuals, so that gives the share of its information.
    """
    roots, p = np.sqrt(weights / weights.sum()).astype(np.float32), missing.shape[1]
    roots[roots < np.finfo(np.float32).eps] = 0

    def products(rows: slice) -> Floats:
        seen = ~missing[rows] if matrix is None else kernels.cells.precision_left(matrix, missing[rows])
        scaled = seen * roots[rows, None]
        return np.asarray(scaled.T @ scaled, float)

    shares = np.empty(pair_count(p))
    kernels.pairs.pack(reduce(iadd, side_by_side(products, row_blocks(*missing.shape))), 0.0, 1.0, shares)
    return shares
