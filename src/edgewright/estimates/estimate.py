"""An estimate, in the data's own units and names."""

import math
from collections.abc import Hashable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from edgewright.core.design import Findings
from edgewright.core.loss import PerNode
from edgewright.core.point import Point
from edgewright.core.recipe import Recipe
from edgewright.core.reweighting import Graph
from edgewright.core.selector import Selection
from edgewright.core.transform import Scale
from edgewright.data.edge_rules import EdgeRules
from edgewright.data.samples import Data, Samples
from edgewright.data.table import RowLabels, Table
from edgewright.errors import NoSolutionError
from edgewright.estimates.extras import checked_results, labelled
from edgewright.estimates.matching import Matched
from edgewright.estimates.prediction import Prediction
from edgewright.estimates.refit import refitted, sufficient_statistics
from edgewright.estimates.row_means import under_row_means, unused_and_marked
from edgewright.numerics import kernels
from edgewright.numerics.arrays import Flags, Floats, Indices, Nodes

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_matrix

#: A weight below this share of the median weight is negligible.
NEGLIGIBLE = 0.02
#: The columns of a selector's that are in the units of the weights.
_LIKE_WEIGHTS = "error", "low", "high"


@attrs.frozen(eq=False, slots=False, repr=False, kw_only=True)
class Estimate:
    """The numbers of a Fit, which the report reads."""

    #: The node names, in the matrix's order.
    nodes: list[Hashable]
    #: The columns that were left out because they are empty or constant, and those that label the rows.
    dropped: list[object]
    label_columns: Nodes
    n_samples: float
    n_gaps: int
    #: The recipe with every chosen value filled in. Fitting it to the same data gives this fit again.
    recipe: Recipe
    #: The optimality check, on the scatter reweighted at this estimate. NaN for an External method.
    residual: float
    #: What the selector tried and chose, if one ran.
    selection: Selection | None
    #: Anything else that the user should know about this fit.
    notes: tuple[str, ...]
    #: The estimate, on the scale on which it was fitted.
    _point: Point
    _location: Floats
    _coefficients: Floats | None
    #: What a DesignedMean found, in place of those.
    _findings: Findings | None
    #: The precision matrix of a row, where the model's loss makes that another than the point's.
    _precision: Floats | None
    #: A fuller estimate that fills and scores rows in the point's place.
    _predictive: Point | None
    #: What `unshrunken` needs of the scatter.
    _statistics: Floats | None
    _results: Mapping[str, Floats | PerNode]
    #: A selector's values for the point's edges.
    _edge_columns: Mapping[str, Floats]
    _scale: Scale
    #: The input's columns and rows.
    _columns: Nodes
    _row_labels: RowLabels
    _covariates: RowLabels
    #: A byte for each row, by which a fit with a design knows it again.
    _marks: NDArray[np.int16] | None
    #: Rows that are empty, or that the mean has no use for.
    _empty_rows: Flags | None
    #: For the rows that are not empty: their weights, and the row, node and value of each cell that was set aside.
    _weights: Floats | None
    _survey_weights: Floats | None
    _cells: Indices
    _cell_values: Floats

    @classmethod
    def of(
        cls,
        table: Table,
        fitted: Data,
        scale: Scale,
        graph: Graph,
        recipe: Recipe,
        selection: Selection | None,
        notes: tuple[str, ...],
    ) -> Self:
        data, moments, model = table.data, graph.moments, graph.point.model
        cells = np.empty((0, 2), np.intp) if moments.cells is None else np.argwhere(moments.cells)
        rows, empty, findings, marks = cells[:, 0], table.empty_rows, None, None
        if isinstance(data, Samples) and isinstance(fitted, Samples) and (design := fitted.origin.design):
            findings = design.findings(moments, getattr(recipe.selector, "fdr", None))
            if findings:
                rows = np.searchsorted(data.origin.positions, fitted.origin.positions[rows])
                empty, marks = unused_and_marked(table, data, fitted)
        return cls(
            nodes=list(data.nodes),
            dropped=table.dropped,
            label_columns=table.label_columns,
            n_samples=data.n_samples,
            n_gaps=table.n_gaps,
            recipe=recipe,
            residual=graph.residual,
            selection=attrs.evolve(selection, remark=graph.remark) if selection and graph.remark else selection,
            notes=table.notes + notes,
            point=graph.point,
            location=moments.location,
            coefficients=None if findings else moments.coefficients,
            findings=findings,
            precision=model.loss(moments.scatter).precision(graph.point) if model.has_own_loss else None,
            predictive=graph.predictive,
            statistics=None if model.has_own_loss else sufficient_statistics(graph.point, moments.scatter),
            results=checked_results(model, graph.results, len(data.nodes)),
            edge_columns={name: np.asarray(values) for name, values in graph.columns.items()},
            scale=scale,
            columns=table.columns,
            row_labels=table.row_labels,
            covariates=table.covariates,
            marks=marks,
            empty_rows=empty,
            survey_weights=fitted.origin.weights if isinstance(fitted, Samples) else None,
            weights=moments.weights,
            cells=cells,
            cell_values=data.values[rows, cells[:, 1]] if isinstance(data, Samples) else np.empty(0),
        )

    @property
    def converged(self) -> bool | None:
        """Whether the residual is within `tol`. None for an External method, for which nothing is claimed."""
        return None if math.isnan(self.residual) else bool(self.residual <= self.recipe.tol)

    @property
    def is_definite(self) -> bool:
        """Whether `matrix` is positive definite beyond its model's null space. Only an External one may not be."""
        return self._point.feasible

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
        """The fitted mean, beside any offsets of a Mean, or zeros for a fit to a covariance."""
        return self._findings.location if self._findings else self._location * self._scale.divisors

    @property
    def n_edges(self) -> int:
        return len(self._point.edges)

    @property
    def edge_arrays(self) -> tuple[Indices, Indices, Floats]:
        """Each edge's two places in `nodes`, and its weight, in the order of `edges`."""
        return self._sorted_edges[:3]

    @cached_property
    def edges(self) -> "pd.DataFrame":
        """The columns `source`, `target` and `weight`, and then the selector's own, by falling absolute weight."""
        import pandas as pd

        (heads, tails, weights, order), names = self._sorted_edges, pd.Index(self.nodes, tupleize_cols=False)
        table = {"source": names[heads], "target": names[tails], "weight": weights}
        for name, values in self._edge_columns.items():
            table[name] = values[order]
            if name in _LIKE_WEIGHTS:
                table[name] = values[order] * weights / self._point.edge_weights()[order]
        return pd.DataFrame(table)

    @cached_property
    def lagged_edges(self) -> "pd.DataFrame":
        """In a series, which other node's earlier values predict each node, by falling absolute weight.

        The columns are `source` (earlier), `target` (later), `lag`, `weight` and `probability`.
        """
        import pandas as pd

        names, (sources, targets, lags, weights, chances) = (
            pd.Index(self.nodes, tupleize_cols=False),
            self.lagged_arrays,
        )
        ends = {"source": names[sources], "target": names[targets]}
        return pd.DataFrame({**ends, "lag": lags, "weight": weights, "probability": chances})

    @property
    def lagged_arrays(self) -> tuple[Indices, Indices, Indices, Floats, Floats]:
        """The same, with the nodes' places in `nodes`."""
        lagged = self._findings.lagged if self._findings else None
        sources, targets, lags, weights, chances = np.empty((5, 0)) if lagged is None else lagged.T
        return sources.astype(int), targets.astype(int), lags.astype(int), weights, chances

    @property
    def is_series(self) -> bool:
        """Whether the rows were taken to depend on earlier ones."""
        return self._findings is not None and self._findings.lagged is not None

    @property
    def has_sample_weight(self) -> bool:
        return self._survey_weights is not None

    @property
    def adjusted_for(self) -> str:
        """In words: the covariates, the past and the survey weights. Empty if there are none."""
        words = [self._findings.words] if self._findings else []
        return "; ".join(words + ["the sample weights"] * self.has_sample_weight)

    @property
    def is_shrunken(self) -> bool:
        """Whether a penalty pulls the weights towards zero. That of a selector's start does not count."""
        penalty = self.recipe.penalty
        costs = any(getattr(term, "strength", True) for term in penalty.terms)
        return costs and self.recipe.selector is None and self.n_edges > 0

    @cached_property
    def unshrunken(self) -> Self:
        """The same edges, fitted to the same scatter without a penalty. It has its own `edges` and `node_measures`."""
        if self._statistics is None or not self.is_definite:
            raise NoSolutionError("This fit cannot be refitted: it has no Gaussian likelihood, or was saved by 0.1.")
        point, residual = refitted(self._point, self._statistics, self.n_samples, tuple(self.nodes), self.recipe.tol)
        ends = zip(*self.edge_arrays[:2], strict=True)
        rules = EdgeRules(allowed=tuple((self.nodes[head], self.nodes[tail]) for head, tail in ends))
        recipe = self.recipe.replace(penalty=None, selector=None, edges=rules)
        return attrs.evolve(
            self, point=point, residual=residual, recipe=recipe, selection=None, edge_columns={}, predictive=None
        )

    @cached_property
    def extras(self) -> dict[str, Any]:
        """The further results of the model, and a Mean's `coefficients`. Those for each node are data frames."""
        own = {} if self._coefficients is None else {"coefficients": PerNode(self._coefficients.T, 1.0)}
        return {name: labelled(each, self.nodes, self._scale.units) for name, each in {**own, **self._results}.items()}

    @cached_property
    def node_measures(self) -> "pd.DataFrame":
        """For each `node`: its `degree`, `strength`, `explained` share of variance, `component` and `community`."""
        from edgewright.estimates.network import node_measures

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
        weights = self._weights / (1.0 if self._survey_weights is None else self._survey_weights)
        return self._with_empty_rows(weights <= NEGLIGIBLE * np.median(weights))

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
        from edgewright.estimates.network import adjacency

        heads, tails, weights = self.edge_arrays
        return adjacency(heads, tails, np.abs(weights) if absolute else weights, len(self.nodes))

    @cached_property
    def _sorted_edges(self) -> tuple[Indices, Indices, Floats, Indices]:
        heads, tails = kernels.pairs.ends_of(self._point.edges, len(self.nodes))
        weights = self._point.edge_weights(self._scale.units)
        order = np.argsort(-np.abs(weights), kind="stable")
        return heads[order], tails[order], weights[order], order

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
        precision = (self._predictive or self._point).matrix() if self._precision is None else self._precision
        under = partial(
            Prediction.of, matched, cells, precision, self._point.model.null_space(len(self.nodes)), self._scale
        )
        mean, found = self.recipe.mean, self._findings or self._coefficients
        if mean is None or found is None or not len(matched.values):
            return under(self._location)
        origin = matched.origin((*self._row_labels, *self._covariates), len(self.sample_weights), self._marks)
        scaled = self._scale.forward(matched.values)
        gaps = np.isnan(scaled) | (False if cells is None else cells)
        rows = Samples(np.where(gaps, self._location, scaled), tuple(self.nodes), origin, gaps)
        return under_row_means(under, mean, found, rows, self._location, self._scale.divisors)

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
