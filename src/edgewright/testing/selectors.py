"""The laws of a Selector."""

import numpy as np

from edgewright.api import fit
from edgewright.core.recipe import Recipe
from edgewright.core.selector import Selector
from edgewright.models import Precision
from edgewright.penalties import L1
from edgewright.selectors import External
from edgewright.testing.law import law, require, require_close, require_converged
from edgewright.testing.tables import Table, tables


def _searches(selector: Selector) -> bool:
    """An External estimator is checked as a method."""
    return not isinstance(selector, External)


def _recipe(selector: Selector) -> Recipe:
    return Recipe(Precision(), penalty=L1(), selector=selector)


@law("selector", examples=4, applies=_searches, table=tables())
def reports_its_choice(selector: Selector, table: Table) -> None:
    """The chosen fit has converged, and its value is among the candidates that are reported."""
    result = fit(table.values, _recipe(selector))
    require_converged(result, "The chosen fit")
    if selection := result.selection:
        values = [candidate.value for candidate in selection.candidates]
        require(selection.value in values, f"It chose {selection.value}, and reports {values}.")


@law("selector", examples=4, applies=_searches, table=tables())
def repeatable(selector: Selector, table: Table) -> None:
    """A second run gives the same fit, and so does the recipe that it returns. Randomness needs a `seed` setting."""
    first, second = fit(table.values, _recipe(selector)), fit(table.values, _recipe(selector))
    require_close("In a second run, the matrix", second.matrix, first.matrix)
    require_close("With the returned recipe, the matrix", fit(table.values, first.recipe).matrix, first.matrix, 1e-6)


@law("selector", examples=4, applies=_searches, table=tables())
def edge_rules(selector: Selector, table: Table) -> None:
    """It keeps to the edge rules."""
    matrix = fit(table.values, _recipe(selector), forbidden=[(0, 1)]).matrix
    require(matrix[0, 1] == 0 and np.isfinite(matrix).all(), "It uses a forbidden edge.")
