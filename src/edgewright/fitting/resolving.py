"""The settings that each part chooses for itself, from the data."""

from functools import partial
from typing import Any

import attrs

from edgewright.core.context import Context
from edgewright.core.guards import object_from
from edgewright.core.mean import Mean
from edgewright.core.penalty import Penalty
from edgewright.core.plan import Plan
from edgewright.core.scatter import Scatter
from edgewright.core.weighting import Weighting
from edgewright.data.samples import Data
from edgewright.data.table import Table
from edgewright.errors import PartError
from edgewright.selectors.tunable import first_guess, left_out, with_setting
from edgewright.settings import fields_of, is_tunable


def resolved(groups: tuple[Data, ...], plan: Plan, table: Table) -> tuple[Plan, list[str]]:
    """The plan with all but its tunable settings filled in, and what the user should be told of the choices."""
    context = Context(groups, plan.model, plan.weighting)
    plan = plan.replace(
        mean=resolved_part(context, Mean, plan.mean), scatter=resolved_part(context, Scatter, plan.scatter)
    )
    # The other parts see the rows less their mean, for which a first guess at any tunable setting will do.
    guessed = plan
    for name in left_out(plan) if plan.selector else ():
        if name.startswith(("mean", "scatter")):
            guessed = with_setting(guessed, name, first_guess(groups, guessed, name))
    context = Context.of(groups, guessed, context.notes)
    return plan.replace(
        weighting=resolved_part(context, Weighting, plan.weighting),
        penalty=plan.penalty.map(partial(resolved_part, context, Penalty)),
        edges=attrs.evolve(plan.edges, columns=table.columns, unobserved_pairs=table.unobserved_pairs),
    ), context.notes


def resolved_part(context: Context, role: type, part: Any) -> Any:
    found = object_from(part, "resolve", part.resolve(context), role)
    for field in fields_of(found):
        if field.metadata.get("needed") and not is_tunable(field) and getattr(found, field.name) is None:
            raise PartError(f"{type(part).__name__}'s {field.name} was left out, and its resolve does not choose one.")
    return found
