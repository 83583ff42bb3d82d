"""What a fitted graph says about the cells and rows of a table, whether it was fitted to them or not."""

import math
from typing import Any

import attrs
import numpy as np

from edgewright import kernels
from edgewright.core.arrays import Flags, Floats, Nodes
from edgewright.core.errors import InputError, listing
from edgewright.core.reweighting import Graph
from edgewright.core.table import numbers, refuse_huge
from edgewright.core.transform import Scale


@attrs.frozen(eq=False)
class Prediction:
    """A table under a fit. Its gaps and the given cells are filled, on the scale on which the graph was fitted."""

    given: Any
    values: Floats
    #: Where the nodes stand among the table's columns.
    places: list[int]
    graph: Graph
    scale: Scale
    missing: Flags
    residuals: Floats
    missing_logdets: Floats

    @classmethod
    def of(cls, given: Any, cells: Any, graph: Graph, scale: Scale, nodes: Nodes, columns: Nodes) -> "Prediction":
        values, names = numbers(given)
        refuse_huge(values, given, names)
        if not hasattr(given, "columns"):
            if len(names) not in (len(columns), len(nodes)):
                raise InputError(f"The table has {len(names)} columns, and the graph was fitted to {len(columns)}.")
            names = columns if len(names) == len(columns) else nodes
        place = {name: k for k, name in enumerate(names)}
        if absent := [node for node in nodes if node not in place]:
            raise InputError(f"The table lacks the columns {listing(absent)}. Add them, empty if need be.")
        if cells is not None and np.shape(cells) != values.shape:
            raise InputError(f"The cells' flags have the shape {np.shape(cells)}, and the table has {values.shape}.")
        places = [place[node] for node in nodes]
        missing = np.isnan(values) if cells is None else np.isnan(values) | np.asarray(cells, bool)
        missing = np.ascontiguousarray(missing[:, places])
        residuals = np.ascontiguousarray(scale.forward(values[:, places]) - graph.moments.location)
        logdets = kernels.cells.fill(graph.point.matrix(), missing, residuals)
        return cls(given, values, places, graph, scale, missing, residuals, logdets)

    def filled(self) -> Any:
        return self._table(np.where(self.missing, self._in_data_units(self.residuals), self.values[:, self.places]))

    def expected(self) -> Any:
        matrix = self.graph.point.matrix()
        surprises = self.residuals @ matrix
        kernels.cells.surprises(matrix, self.missing, surprises)
        return self._table(self._in_data_units(self.residuals - surprises))

    def distances(self) -> Floats:
        return np.asarray(np.vecdot(self.residuals @ self.graph.point.matrix(), self.residuals)).clip(min=0.0)

    def log_densities(self) -> Floats:
        point, observed = self.graph.point, ~self.missing
        dof, logdets = observed.sum(axis=1) - point.model.ignores_level, point.logdet - self.missing_logdets
        if point.model.ignores_level:
            # A Laplacian's pseudo-determinant is its number of nodes times that of any grounded one.
            logdets += np.log(np.maximum(dof + 1, 1) / point.n_nodes)
        if self.scale.units is not None:
            logs = np.log(self.scale.units)
            logdets -= 2 * (observed @ logs - point.model.ignores_level * logs[0])
        return np.where(dof > 0, (logdets - self.distances() - dof * math.log(2 * math.pi)) / 2, 0.0)

    def _in_data_units(self, residuals: Floats) -> Floats:
        return self.scale.backward(residuals + self.graph.moments.location)

    def _table(self, nodes: Floats) -> Any:
        """A copy of the table, of the kind that came in, with new values in the nodes' columns."""
        values = self.values.copy()
        values[:, self.places] = nodes
        return type(self.given)(values, self.given.index, self.given.columns) if hasattr(self.given, "loc") else values
