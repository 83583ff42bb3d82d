"""The laws of a method, with its settings left out."""

import json

import numpy as np

from edgewright.api import fit
from edgewright.core.recipe import Recipe
from edgewright.recipes.plain import recipe_to_dict
from edgewright.registry.names import get_registry, parts_of
from edgewright.selectors import External
from edgewright.testing.law import law, require, require_close, require_converged
from edgewright.testing.tables import Table, shuffle, tables

_TABLES = tables(outliers=3, gaps=3)


@law("method", examples=4, table=_TABLES)
def fits(recipe: Recipe, table: Table) -> None:
    """It converges to a symmetric, semidefinite matrix, and the fit's recipe gives that matrix again."""
    result = fit(table.values, recipe)
    require_converged(result, "The fit")
    matrix = result.matrix
    require(np.array_equal(matrix, matrix.T), "The matrix is not exactly symmetric.")
    require(
        result.converged is None or np.linalg.eigvalsh(matrix)[0] > -1e-9 * matrix.max(),
        "The matrix has a negative eigenvalue.",
    )
    require_close("With the fit's recipe, the matrix", fit(table.values, result.recipe).matrix, matrix, 1e-6)


@law("method", examples=3, table=tables(outliers=3))
def column_order(recipe: Recipe, table: Table) -> None:
    """The graph does not depend on the order of the columns."""
    order, matrix = shuffle(table.nodes), fit(table.values, recipe).matrix
    shuffled = fit(table.values[:, order], recipe).matrix
    require_close("With the columns shuffled, the matrix", shuffled, matrix[np.ix_(order, order)], 1e-2)


def _is_registered(recipe: Recipe) -> bool:
    return not isinstance(recipe.selector, External) and all(map(get_registry().entry_of, parts_of(recipe)))


@law("method", examples=2, applies=_is_registered, table=_TABLES)
def plain_data(recipe: Recipe, table: Table) -> None:
    """Its fit's recipe comes back whole from plain data, as a saved fit needs."""
    result = fit(table.values, recipe)
    written = json.loads(json.dumps(recipe_to_dict(result.recipe)))
    require_close(f"From {written}, the matrix", fit(table.values, written).matrix, result.matrix, 1e-6)
