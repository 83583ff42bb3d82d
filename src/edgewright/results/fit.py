"""The result of a fit, in the data's own units and names."""

from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import NDArray

from edgewright import kernels
from edgewright.core.arrays import Flags, Floats, Indices, Nodes
from edgewright.core.data import Samples
from edgewright.core.guards import array_from
from edgewright.core.point import Point
from edgewright.core.recipe import Recipe
from edgewright.core.reweighting import Graph
from edgewright.core.selector import Selection
from edgewright.core.transform import Scale
from edgewright.report import text
from edgewright.results.matching import Matched
from edgewright.results.prediction import Prediction
from edgewright.results.sharing import Shareable
from edgewright.tables.table import RowLabels, Table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from scipy.sparse import csr_matrix

#: A weight below this share of the median weight is negligible.
NEGLIGIBLE = 0.02


@attrs.frozen(eq=False, slots=False, repr=False, kw_only=True)
class Fit(Shareable):
    """A learned graph. It keeps what it needs to know of the table, and not the table."""

    #: The node names, in the matrix's order.
    nodes: list[Hashable]
    #: The columns that were left out because they are empty or constant, and those that label the rows.
    dropped: list[object]
    label_columns: Nodes
    n_samples: float
    n_gaps: int
    #: The recipe with every chosen value filled in. Fitting it to the same data gives this fit again.
    recipe: Recipe
    #: The optimality check, on the scatter reweighted at this estimate.
    residual: float
    #: What the selector tried and chose, if one ran.
    selection: Selection | None
    #: Anything else that the user should know about this fit.
    notes: tuple[str, ...]
    #: The estimate, on the scale on which it was fitted.
    _point: Point
    _location: Floats
    _scale: Scale
    #: The input's columns and rows.
    _columns: Nodes
    _row_labels: RowLabels
    _empty_rows: Flags | None
    #: For the rows that are not empty: their weights, and the row, node and value of each cell that was set aside.
    _weights: Floats | None
    _cells: Indices
    _cell_values: Floats

    @classmethod
    def of(
        cls,
        table: Table,
        scale: Scale,
        graph: Graph,
        recipe: Recipe,
        selection: Selection | None,
        notes: tuple[str, ...],
    ) -> "Fit":
        data, moments = table.data, graph.moments
        cells = np.empty((0, 2), np.intp) if moments.cells is None else np.argwhere(moments.cells)
        return cls(
            nodes=list(data.nodes),
            dropped=table.dropped,
            label_columns=table.label_columns,
            n_samples=data.n_samples,
            n_gaps=table.n_gaps,
            recipe=recipe,
            residual=graph.residual,
            selection=selection,
            notes=table.notes + notes,
            point=graph.point,
            location=moments.location,
            scale=scale,
            columns=table.columns,
            row_labels=table.row_labels,
            empty_rows=table.empty_rows,
            weights=moments.weights,
            cells=cells,
            cell_values=data.values[tuple(cells.T)] if isinstance(data, Samples) else np.empty(0),
        )

    @property
    def converged(self) -> bool:
        return self.residual <= self.recipe.tol

    @property
    def transformed(self) -> list[Hashable]:
        """The nodes for which `matrix`, `covariance` and `location` are in normal scores, not the data's units."""
        return [self.nodes[column] for column in sorted(self._scale.curves)]

    @cached_property
    def matrix(self) -> Floats:
        """The Laplacian or precision matrix: exactly symmetric, with exact zeros."""
        return self._in_data_units(self._point.matrix(), -1)

    @cached_property
    def covariance(self) -> Floats:
        """The (pseudo-)inverse of `matrix`."""
        return self._in_data_units(self._point.covariance().copy(), 1)

    @cached_property
    def location(self) -> Floats:
        """The fitted mean, or zeros for a fit to a covariance."""
        return self._location * (1.0 if self._scale.units is None else self._scale.units)

    @property
    def n_edges(self) -> int:
        return len(self._point.edges)

    @cached_property
    def edge_arrays(self) -> tuple[Indices, Indices, Floats]:
        """Each edge's two places in `nodes`, and its weight, in the order of `edges`."""
        point, diagonal = self._point, self.matrix.diagonal()
        heads, tails = kernels.pairs.ends_of(point.edges, point.n_nodes)
        values = point.parameters[point.edges]
        if self._scale.units is not None:
            values = values / (self._scale.units[heads] * self._scale.units[tails])
        weights = point.model.edge_weights(values, diagonal[heads], diagonal[tails])
        order = np.argsort(-np.abs(array_from(point.model, "edge_weights", weights, values.shape)), kind="stable")
        return heads[order], tails[order], weights[order]

    @cached_property
    def edges(self) -> "pd.DataFrame":
        """The columns `source`, `target` and `weight`, by falling absolute weight."""
        import pandas as pd

        (heads, tails, weights), names = self.edge_arrays, pd.Index(self.nodes, tupleize_cols=False)
        return pd.DataFrame({"source": names[heads], "target": names[tails], "weight": weights})

    @cached_property
    def node_measures(self) -> "pd.DataFrame":
        """For each `node`: its `degree`, `strength`, `explained` share of variance, `component` and `community`."""
        from edgewright.report.network import node_measures

        return node_measures(self)

    @cached_property
    def sample_weights(self) -> Floats:
        """Each row's weight. They sum to 1, and there are none for a fit to a covariance."""
        return np.empty(0) if self._weights is None else self._with_empty_rows(self._weights)

    @cached_property
    def outlier_rows(self) -> Flags:
        """The rows whose weight is negligible, other than empty ones."""
        if self._weights is None:
            return np.zeros(0, bool)
        return self._with_empty_rows(self._weights <= NEGLIGIBLE * np.median(self._weights))

    @cached_property
    def outlier_cells(self) -> Flags:
        """The cells that the weighting set aside one by one. A weighting of whole rows flags none."""
        flags = np.zeros((len(self.sample_weights), len(self._columns)), bool)
        place = {name: k for k, name in enumerate(self._columns)}
        flags[self._cell_rows, np.array([place[node] for node in self.nodes])[self._cells[:, 1]]] = True
        return flags

    @cached_property
    def outlier_row_table(self) -> "pd.DataFrame":
        """The labels of the `outlier_rows`, and their `weight`."""
        rows = np.flatnonzero(self.outlier_rows)
        return self.row_table(rows, weight=self.sample_weights[rows])

    @cached_property
    def outlier_cell_table(self) -> "pd.DataFrame":
        """The `outlier_cells`: their rows' labels, their `node` and their `value`."""
        return self.row_table(self._cell_rows, node=[self.nodes[k] for k in self._cells[:, 1]], value=self._cell_values)

    def row_table(self, rows: Indices, **more: Any) -> "pd.DataFrame":
        """The labels of some of the input's rows, or else their numbers from 0, beside any further columns."""
        import pandas as pd

        columns = [*([(name, labels[rows]) for name, labels in self._row_labels] or [("row", rows)]), *more.items()]
        table = pd.DataFrame(dict(enumerate(values for _, values in columns)))
        return table.set_axis(pd.Index([name for name, _ in columns], tupleize_cols=False), axis=1)

    def fill(self, table: Any) -> Any:
        """A copy of any table with these columns, in which each gap holds its expected value given its row."""
        return self._predict(table, None).filled()

    def clean(self, table: Any) -> Any:
        """A copy of the fitted table, or of some of its rows in any order, with gaps and `outlier_cells` filled."""
        return self._predict(table, self.outlier_cells).filled()

    def expected(self, table: Any, ignore: Any = None) -> Any:
        """Each cell's expected value given the rest of its row, less any cells flagged in `ignore`."""
        return self._predict(table, ignore).expected()

    def score(self, table: Any) -> Floats:
        """The Gaussian log-density of each row's observed cells, on the scale of `matrix`."""
        return self._predict(table, None).log_densities()

    def distances(self, table: Any) -> Floats:
        """The squared Mahalanobis distance of each row's observed cells."""
        return self._predict(table, None).distances()

    def adjacency(self, absolute: bool = False) -> "csr_matrix":
        """The edges' weights as a symmetric sparse matrix. PyGSP's filters need the `absolute` ones of a precision."""
        from edgewright.report.network import adjacency

        heads, tails, weights = self.edge_arrays
        return adjacency(heads, tails, np.abs(weights) if absolute else weights, len(self.nodes))

    def plot(self, positions: Any = None, colours: Any = None, *, labels: bool | None = None, ax: Any = None) -> "Axes":
        """Draw the graph with matplotlib.

        `positions` holds two coordinates for each node, and `colours` a colour, a number or a category. Each is a
        mapping, a frame or series indexed by node, or a sequence in the order of `nodes`.
        """
        from edgewright.report.plot import plot

        return plot(self, positions, colours, labels, ax)

    def summary(self) -> str:
        """What was fitted, what was chosen, and what was set aside."""
        return text.summary(self)

    def by_group(self) -> dict[Hashable, "Fit"]:
        return {None: self}

    def __repr__(self) -> str:
        state = "converged" if self.converged else "NOT converged"
        return f"<Fit: {len(self.nodes)} nodes, {self.n_edges} edges, {state}>"

    @property
    def _cell_rows(self) -> Indices:
        rows = self._cells[:, 0]
        return rows if self._empty_rows is None else np.flatnonzero(~self._empty_rows)[rows]

    def _predict(self, table: Any, cells: Any) -> Prediction:
        matched, own = (
            Matched.of(table, tuple(self.nodes), self._columns),
            self.outlier_cells if cells is not None else None,
        )
        if isinstance(cells, np.ndarray) and own is not None and np.array_equal(cells, own):
            cells = matched.find(self._cell_rows, self._cells[:, 1], self._cell_values, self._row_labels, len(own))
        elif cells is not None:
            cells = matched.flags(cells)
        return Prediction.of(matched, cells, self._point, self._location, self._scale)

    def _with_empty_rows(self, values: NDArray[Any]) -> NDArray[Any]:
        if self._empty_rows is None:
            return values
        spread = np.zeros(len(self._empty_rows), values.dtype)
        spread[~self._empty_rows] = values
        return spread

    def _in_data_units(self, matrix: Floats, power: int) -> Floats:
        if self._scale.units is not None:
            kernels.pairs.rescale(matrix, self._scale.units**power, matrix)
        return matrix
