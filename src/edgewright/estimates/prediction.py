"""What a fitted graph says about the cells and rows of a table, whether it was fitted to them or not."""

import math
from typing import Any

import attrs
import numpy as np

from edgewright.core.transform import Scale
from edgewright.data.numbers import is_polars, numbers
from edgewright.errors import NoSolutionError
from edgewright.estimates.matching import Matched
from edgewright.numerics import kernels
from edgewright.numerics.arrays import Flags, Floats
from edgewright.numerics.linalg import log_pseudo_determinant


@attrs.frozen(eq=False)
class Prediction:
    """A table under a fit. Its gaps and the given cells are filled, on the scale on which the graph was fitted."""

    table: Matched
    precision: Floats
    null_space: Floats
    logdet: float
    #: The mean of all rows, or of each.
    location: Floats
    scale: Scale
    #: The cells to fill, and those with any others that say nothing of their row.
    wanted: Flags
    missing: Flags
    residuals: Floats
    missing_logdets: Floats
    #: How many times wider than the fitted covariance each row spreads.
    spreads: Floats | float

    @classmethod
    def of(
        cls,
        table: Matched,
        cells: Flags | None,
        precision: Floats,
        null_space: Floats,
        scale: Scale,
        location: Floats,
        unsure: Flags | bool = False,
        spreads: Floats | float = 1.0,
    ) -> "Prediction":
        if not math.isfinite(logdet := log_pseudo_determinant(precision, null_space)):
            raise NoSolutionError("The fitted matrix is not positive definite, so it predicts nothing about a row.")
        wanted = np.isnan(table.values) | (False if cells is None else cells)
        missing = np.ascontiguousarray(wanted | unsure)
        residuals = np.ascontiguousarray(scale.forward(table.values) - location)
        logdets = kernels.cells.fill(precision, missing, residuals)
        return cls(table, precision, null_space, logdet, location, scale, wanted, missing, residuals, logdets, spreads)

    def filled(self) -> Any:
        return self._table(np.where(self.wanted, self._in_data_units(self.residuals), self.table.values))

    def expected(self) -> Any:
        matrix = self.precision
        surprises = self.residuals @ matrix
        kernels.cells.surprises(matrix, self.missing, surprises)
        return self._table(self._in_data_units(self.residuals - surprises))

    def distances(self) -> Floats:
        return np.asarray(np.vecdot(self.residuals @ self.precision, self.residuals) / self.spreads**2).clip(min=0.0)

    def log_densities(self) -> Floats:
        observed, null = ~self.missing, self.null_space
        dof, logdets = observed.sum(axis=1) - null.shape[1], self.logdet - self.missing_logdets
        if null.shape[1]:
            # The observed cells' pseudo-determinant is that of any grounded matrix, times det(N_oᵀN_o).
            grams = (observed @ (null[:, :, None] * null[:, None]).reshape(len(null), -1)).reshape(
                -1, *null.shape[1:] * 2
            )
            logdets += np.nan_to_num(np.linalg.slogdet(grams)[1], neginf=0.0)
        if self.scale.units is not None:
            logs = np.log(self.scale.units)
            logdets -= 2 * (observed @ logs - null.shape[1] * logs[0])
        return np.where(dof > 0, (logdets - self.distances() - dof * np.log(2 * math.pi * self.spreads**2)) / 2, 0.0)

    def _in_data_units(self, residuals: Floats) -> Floats:
        return self.scale.backward(residuals + self.location)

    def _table(self, nodes: Floats) -> Any:
        """A copy of the table, of the kind that came in, with new values in the nodes' columns."""
        given, places = self.table.given, self.table.places
        if is_polars(given):
            return given.with_columns(**{given.columns[k]: column for k, column in zip(places, nodes.T, strict=True)})
        if not hasattr(given, "iloc"):
            values = numbers(given)[0].copy()
            values[:, places] = nodes
            return values
        import pandas as pd

        others = np.setdiff1d(range(given.shape[1]), places)
        parts = pd.DataFrame(nodes), given.iloc[:, others].reset_index(drop=True)
        table = pd.concat(parts, axis=1).iloc[:, np.argsort([*places, *others])].copy()
        table.index, table.columns, table.attrs = given.index, given.columns, given.attrs
        return table
