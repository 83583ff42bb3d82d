"""What a fitted graph says about the cells and rows of a table, whether it was fitted to them or not."""

import math
from typing import Any

import attrs
import numpy as np

from edgewright import kernels
from edgewright.core.arrays import Flags, Floats
from edgewright.core.point import Point
from edgewright.core.transform import Scale
from edgewright.results.matching import Matched
from edgewright.tables.numbers import is_polars, numbers


@attrs.frozen(eq=False)
class Prediction:
    """A table under a fit. Its gaps and the given cells are filled, on the scale on which the graph was fitted."""

    table: Matched
    point: Point
    location: Floats
    scale: Scale
    missing: Flags
    residuals: Floats
    missing_logdets: Floats

    @classmethod
    def of(cls, table: Matched, cells: Flags | None, point: Point, location: Floats, scale: Scale) -> "Prediction":
        missing = np.ascontiguousarray(np.isnan(table.values) | (False if cells is None else cells))
        residuals = np.ascontiguousarray(scale.forward(table.values) - location)
        logdets = kernels.cells.fill(point.matrix(), missing, residuals)
        return cls(table, point, location, scale, missing, residuals, logdets)

    def filled(self) -> Any:
        return self._table(np.where(self.missing, self._in_data_units(self.residuals), self.table.values))

    def expected(self) -> Any:
        matrix = self.point.matrix()
        surprises = self.residuals @ matrix
        kernels.cells.surprises(matrix, self.missing, surprises)
        return self._table(self._in_data_units(self.residuals - surprises))

    def distances(self) -> Floats:
        return np.asarray(np.vecdot(self.residuals @ self.point.matrix(), self.residuals)).clip(min=0.0)

    def log_densities(self) -> Floats:
        point, observed = self.point, ~self.missing
        dof, logdets = observed.sum(axis=1) - point.model.ignores_level, point.logdet - self.missing_logdets
        if point.model.ignores_level:
            # A Laplacian's pseudo-determinant is its number of nodes times that of any grounded one.
            logdets += np.log(np.maximum(dof + 1, 1) / point.n_nodes)
        if self.scale.units is not None:
            logs = np.log(self.scale.units)
            logdets -= 2 * (observed @ logs - point.model.ignores_level * logs[0])
        return np.where(dof > 0, (logdets - self.distances() - dof * math.log(2 * math.pi)) / 2, 0.0)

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
