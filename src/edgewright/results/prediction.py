"""What a fitted graph says about the cells and rows of a table, whether it was fitted to them or not."""

import math
from typing import Any

import attrs
import numpy as np

from edgewright import kernels
from edgewright.core.arrays import Flags, Floats, Nodes
from edgewright.core.errors import InputError, listing
from edgewright.core.point import Point
from edgewright.core.transform import Scale
from edgewright.tables.numbers import is_polars, numbers
from edgewright.tables.table import refuse_huge


@attrs.frozen(eq=False)
class Prediction:
    """A table under a fit. Its gaps and the given cells are filled, on the scale on which the graph was fitted."""

    given: Any
    values: Floats
    #: Where the nodes stand among the table's columns.
    places: list[int]
    point: Point
    location: Floats
    scale: Scale
    missing: Flags
    residuals: Floats
    missing_logdets: Floats

    @classmethod
    def of(
        cls, given: Any, cells: Any, point: Point, location: Floats, scale: Scale, nodes: Nodes, columns: Nodes
    ) -> "Prediction":
        values, names, labels = numbers(given)
        refuse_huge(values, given, names)
        if not hasattr(given, "columns"):
            if len(names) not in (len(columns), len(nodes)):
                raise InputError(f"The table has {len(names)} columns, and the graph was fitted to {len(columns)}.")
            names = columns if len(names) == len(columns) else nodes
        place = {name: k for k, name in enumerate(names) if k not in labels}
        if absent := [node for node in nodes if node not in place]:
            raise InputError(f"The table lacks numbers for the columns {listing(absent)}. Add them, empty if need be.")
        if cells is not None and np.shape(cells) != values.shape:
            raise InputError(f"The cells' flags have the shape {np.shape(cells)}, and the table has {values.shape}.")
        places = [place[node] for node in nodes]
        missing = np.isnan(values) if cells is None else np.isnan(values) | np.asarray(cells, bool)
        missing = np.ascontiguousarray(missing[:, places])
        residuals = np.ascontiguousarray(scale.forward(values[:, places]) - location)
        logdets = kernels.cells.fill(point.matrix(), missing, residuals)
        return cls(given, values, places, point, location, scale, missing, residuals, logdets)

    def filled(self) -> Any:
        return self._table(np.where(self.missing, self._in_data_units(self.residuals), self.values[:, self.places]))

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
        given, values = self.given, self.values.copy()
        values[:, self.places] = nodes
        if is_polars(given):
            return given.with_columns(**{given.columns[k]: values[:, k] for k in self.places})
        if not hasattr(given, "iloc"):
            return values
        table = type(given)(values, given.index, given.columns)
        for k in set(range(values.shape[1])) - set(self.places):
            table.isetitem(k, given.iloc[:, k].array)
        return table
