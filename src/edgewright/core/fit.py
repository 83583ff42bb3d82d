"""The result of a fit, in the data's own units and names."""

from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import NDArray

from edgewright import kernels
from edgewright.core.arrays import Flags, Floats, Nodes
from edgewright.core.errors import listing
from edgewright.core.guards import array_from
from edgewright.core.prediction import Prediction
from edgewright.core.recipe import Recipe
from edgewright.core.reweighting import Graph
from edgewright.core.selector import Selection
from edgewright.core.settings import describe
from edgewright.core.table import Table
from edgewright.core.transform import Scale

if TYPE_CHECKING:
    import pandas as pd

#: A weight below this share of the median weight is negligible.
NEGLIGIBLE = 0.02


@attrs.frozen(eq=False, slots=False, repr=False, kw_only=True)
class Fit:
    """A learned graph."""

    #: The node names, in the matrix's order.
    nodes: list[Hashable]
    #: The columns that were left out, because they are empty or constant.
    dropped: list[object]
    n_samples: float
    #: The recipe with every chosen value filled in. Fitting it to the same data gives this fit again.
    recipe: Recipe
    #: What the selector tried and chose, if one ran.
    selection: Selection | None
    #: Anything else that the user should know about this fit.
    notes: tuple[str, ...]
    _graph: Graph
    _scale: Scale
    _columns: Nodes
    _empty_rows: Flags | None
    _n_gaps: int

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
        """A fit keeps what it needs to know of the table, and not the table."""
        return cls(
            nodes=list(table.data.nodes),
            dropped=table.dropped,
            n_samples=table.data.n_samples,
            recipe=recipe,
            selection=selection,
            notes=table.notes + notes,
            graph=graph,
            scale=scale,
            columns=table.columns,
            empty_rows=table.empty_rows,
            n_gaps=table.n_gaps,
        )

    @property
    def transformed(self) -> list[Hashable]:
        """The nodes for which `matrix`, `covariance` and `location` are in normal scores, not the data's units."""
        return [self.nodes[column] for column in sorted(self._scale.curves)]

    @cached_property
    def matrix(self) -> Floats:
        """The Laplacian or precision matrix: exactly symmetric, with exact zeros."""
        return self._in_data_units(self._graph.point.matrix(), -1)

    @cached_property
    def covariance(self) -> Floats:
        """The (pseudo-)inverse of `matrix`."""
        return self._in_data_units(self._graph.point.covariance().copy(), 1)

    @cached_property
    def location(self) -> Floats:
        """The fitted mean, or zeros for a fit to a covariance."""
        return self._graph.moments.location * (1.0 if self._scale.units is None else self._scale.units)

    @property
    def residual(self) -> float:
        """The optimality check, on the scatter reweighted at this estimate."""
        return self._graph.residual

    @property
    def converged(self) -> bool:
        return self.residual <= self.recipe.tol

    @cached_property
    def edges(self) -> "pd.DataFrame":
        """The columns `source`, `target` and `weight`, by falling absolute weight."""
        import pandas as pd

        point, diagonal = self._graph.point, self.matrix.diagonal()
        heads, tails = kernels.pairs.ends_of(point.edges, point.n_nodes)
        values = point.parameters[point.edges]
        if self._scale.units is not None:
            values = values / (self._scale.units[heads] * self._scale.units[tails])
        weights = point.model.edge_weights(values, diagonal[heads], diagonal[tails])
        array_from(point.model, "edge_weights", weights, values.shape)
        order = np.argsort(-np.abs(weights), kind="stable")
        names = pd.Index(self.nodes, tupleize_cols=False)
        return pd.DataFrame({"source": names[heads[order]], "target": names[tails[order]], "weight": weights[order]})

    @cached_property
    def sample_weights(self) -> Floats:
        """Each row's weight. They sum to 1, and there are none for a fit to a covariance."""
        weights = self._graph.moments.weights
        return np.empty(0) if weights is None else self._with_empty_rows(weights)

    @cached_property
    def outlier_rows(self) -> Flags:
        """The rows whose weight is negligible, other than empty ones."""
        weights = self._graph.moments.weights
        return (
            np.zeros(0, bool) if weights is None else self._with_empty_rows(weights <= NEGLIGIBLE * np.median(weights))
        )

    @cached_property
    def outlier_cells(self) -> Flags:
        """The cells that the weighting set aside one by one. A weighting of whole rows flags none."""
        flags = np.zeros((len(self.sample_weights), len(self._columns)), bool)
        if (cells := self._graph.moments.cells) is not None:
            place = {name: k for k, name in enumerate(self._columns)}
            flags[:, [place[node] for node in self.nodes]] = self._with_empty_rows(cells)
        return flags

    def fill(self, table: Any) -> Any:
        """A copy of any table with these columns, in which each gap holds its expected value given its row."""
        return self._predict(table, None).filled()

    def clean(self, table: Any) -> Any:
        """A copy of the table that was fitted, with its gaps and its `outlier_cells` filled."""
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

    def _predict(self, table: Any, cells: Any) -> Prediction:
        return Prediction.of(table, cells, self._graph, self._scale, tuple(self.nodes), self._columns)

    def _with_empty_rows(self, values: NDArray[Any]) -> NDArray[Any]:
        if self._empty_rows is None:
            return values
        spread = np.zeros((len(self._empty_rows), *values.shape[1:]), values.dtype)
        spread[~self._empty_rows] = values
        return spread

    def summary(self) -> str:
        """What was fitted, what was chosen, and what was set aside."""
        recipe, selection = self.recipe, self.selection
        lines = {
            "Graph": f"{len(self.nodes)} nodes, {len(self._graph.point.edges)} edges, from {self.n_samples:g} rows",
            "Model": describe(recipe.model),
            "Weighting": describe(recipe.weighting),
            "Penalty": " + ".join(map(describe, recipe.penalty.terms)) or "none",
            "Scale": describe(recipe.transform),
            "Solver": type(recipe.solver).__name__,
        }
        if selection:
            failed = sum(candidate.failure is not None for candidate in selection.candidates)
            lines["Chosen"] = (
                f"{selection.setting} {selection.value:.4g}, by {selection.criterion} "
                f"({len(selection.candidates)} tried" + (f", {failed} failed)" if failed else ")")
            )
            if selection.remark:
                lines[""] = selection.remark
        if recipe.selector and recipe.penalty.terms:
            lines["Penalty"] += ", for the selector's start only"
        if self.transformed:
            lines["Scale"] += f": the matrix is in normal scores for {listing(self.transformed)}"
        if self._n_gaps:
            lines["Gaps"] = f"{self._n_gaps} cells"
        if (recipe.weighting and recipe.weighting.robust) or self.outlier_cells.any():
            cells = f" and {self.outlier_cells.sum()} single cells" if self.outlier_cells.any() else ""
            lines["Set aside"] = f"{self.outlier_rows.sum()} of {self.n_samples:g} rows{cells}, as outliers"
        if self.dropped:
            lines["Left out"] = f"the empty or constant columns {listing(self.dropped, 20)}"
        lines["Converged"] = f"{'yes' if self.converged else 'NO'} (residual {self.residual:.1e})"
        return "\n".join([*(f"{label:<10} {text}" for label, text in lines.items()), *self.notes])

    def __repr__(self) -> str:
        state = "converged" if self.converged else "NOT converged"
        return f"<Fit: {len(self.nodes)} nodes, {len(self._graph.point.edges)} edges, {state}>"

    def _in_data_units(self, matrix: Floats, power: int) -> Floats:
        if self._scale.units is not None:
            kernels.pairs.rescale(matrix, self._scale.units**power, matrix)
        return matrix
