"""From checked tables and planned recipes to fits: scale the data, fill in the settings, and run the loop."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np

from edgewright.core.context import Context
from edgewright.core.data import Samples
from edgewright.core.errors import InputError, PartError
from edgewright.core.guards import array_from, fault, object_from
from edgewright.core.joint import joint_terms
from edgewright.core.loop import Outcome, settle
from edgewright.core.penalty import Penalty
from edgewright.core.recipe import Recipe
from edgewright.core.selector import Choice
from edgewright.core.settings import fields_of
from edgewright.core.threads import threads_for
from edgewright.core.transform import Scale
from edgewright.core.weighting import Weighting
from edgewright.results.fit import Fit
from edgewright.results.fits import Fits
from edgewright.tables import limits
from edgewright.tables.table import Table
from edgewright.transforms import AsGiven

#: Groups with the same nodes, by label. A table without groups has the label None.
Tables = Mapping[Hashable, Table]


def run(tables: Tables, recipes: Sequence[Recipe]) -> list[Fits]:
    """Each recipe starts from the outcome of the one before."""
    first = next(iter(tables.values()))
    results: list[Fits] = []
    setting: object = None
    outcome: Outcome | None = None
    with threads_for(len(first.data.nodes), first.data.n_samples):
        for recipe in recipes:
            assert recipe.weighting is not None
            _check_memory(tables, recipe)
            _check_rows(tables, recipe)
            if setting != (setting := (recipe.transform, recipe.model)):
                scales, outcome = _scales(tables, recipe), None
                groups = tuple(scale.apply(table.data) for scale, table in zip(scales, tables.values(), strict=True))
            context = Context(groups, recipe.model, recipe.weighting)
            recipe = recipe.replace(
                weighting=_resolved(context, Weighting, recipe.weighting),
                penalty=recipe.penalty.map(partial(_resolved, context, Penalty)),
                edges=attrs.evolve(recipe.edges, columns=first.columns, strangers=first.strangers),
            )
            selector = recipe.selector
            choice = object_from(selector, "select", selector.select(groups, recipe), Choice) if selector else None
            outcome = graphs = choice.outcome if choice else settle(groups, recipe, outcome)
            final, selection = (choice.recipe, choice.selection) if choice else (recipe, None)
            notes = (*context.notes, *(choice.notes if choice else ()))
            own = zip(tables.values(), scales, graphs, strict=True)
            fits = (Fit.of(table, scale, graph, final, selection, notes) for table, scale, graph in own)
            results.append(Fits(zip(tables, fits, strict=True)))
    return results


def _check_memory(tables: Tables, recipe: Recipe) -> None:
    assert recipe.weighting is not None
    groups = [table.data for table in tables.values()]
    rows = sum(data.n_samples for data in groups if isinstance(data, Samples))
    arrays = limits.SEARCH if recipe.selector else limits.LOOP if recipe.weighting.robust else limits.SOLVE
    copies = 0.2 if recipe.transform == AsGiven() else 1.4
    limits.check_size(rows, len(groups[0].nodes), arrays * len(groups), copies)


def _check_rows(tables: Tables, recipe: Recipe) -> None:
    for label, table in tables.items():
        if recipe.selector and recipe.model.units_per_column and table.data.n_samples < 3:
            raise InputError(
                f"{'The table' if label is None else f'The group {label!r}'} has 2 rows, in which any two columns are "
                "perfectly correlated, so no edges can be chosen. Leave it out, or use 'glasso' with lambda1."
            )


def _resolved(context: Context, role: type, part: Any) -> Any:
    resolved = object_from(part, "resolve", part.resolve(context), role)
    for field in fields_of(resolved):
        if field.metadata.get("needed") and field.name != "strength" and getattr(resolved, field.name) is None:
            raise PartError(f"{type(part).__name__}'s {field.name} was left out, and its resolve does not choose one.")
    return resolved


def _scales(tables: Tables, recipe: Recipe) -> list[Scale]:
    assert recipe.transform is not None
    transform, shape = recipe.transform, (len(next(iter(tables.values())).data.nodes),)
    scales = [object_from(transform, "scale", transform.scale(t.data, recipe.model), Scale) for t in tables.values()]
    if any(s.units is not None and array_from(transform, "scale", s.units, shape).min() <= 0 for s in scales):
        raise fault(transform, "scale", "returned units that are not positive")
    units = [scale.units for scale in scales if scale.units is not None and not scale.curves]
    # A joint penalty compares an edge's values across the groups, so they need the same units.
    if joint_terms(recipe.penalty) and len(units) == len(scales):
        return [Scale(np.sqrt(np.mean(np.square(units), axis=0)))] * len(scales)
    return scales
