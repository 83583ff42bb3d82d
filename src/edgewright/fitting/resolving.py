"""What a plan leaves to the data: the scale, and the settings that each part chooses for itself."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np

from edgewright.core.context import Context
from edgewright.core.guards import array_from, fault, object_from
from edgewright.core.mean import Mean
from edgewright.core.penalty import Penalty, joint_terms
from edgewright.core.plan import Plan
from edgewright.core.scatter import Scatter
from edgewright.core.transform import Scale
from edgewright.core.weighting import Weighting
from edgewright.data.samples import Data
from edgewright.data.table import Table
from edgewright.errors import PartError
from edgewright.means import Intercept
from edgewright.selectors.tunable import first_guess, left_out, with_setting
from edgewright.settings import fields_of, is_tunable


def scales_of(groups: Sequence[Data], plan: Plan) -> list[Scale]:
    scales = _checked_scales(groups, plan)
    if plan.mean != Intercept() and all(scale.units is not None for scale in scales):
        # The curves come before the mean, and the units are those of what the mean leaves.
        scaled = tuple(scale.apply(data) for scale, data in zip(scales, groups, strict=True))
        mean = _resolved(Context(scaled, plan.model, plan.weighting), Mean, plan.mean)
        later = _checked_scales(Context.of(scaled, plan.replace(mean=mean)).groups, plan)
        scales = [
            attrs.evolve(a, units=a.units * b.units) if a.units is not None and b.units is not None else a
            for a, b in zip(scales, later, strict=True)
        ]
    units = [scale.units for scale in scales if scale.units is not None and not scale.curves]
    # A joint penalty compares an edge's values across the groups, so they need the same units.
    if joint_terms(plan.penalty) and len(units) == len(scales):
        return [Scale(np.sqrt(np.mean(np.square(units), axis=0)))] * len(scales)
    return scales


def _checked_scales(groups: Sequence[Data], plan: Plan) -> list[Scale]:
    transform, shape = plan.transform, (len(groups[0].nodes),)
    scales = [object_from(transform, "scale", scale, Scale) for scale in transform.scales(groups, plan.model)]
    if any(s.units is not None and array_from(transform, "scale", s.units, shape).min() <= 0 for s in scales):
        raise fault(transform, "scale", "returned units that are not positive")
    return scales


def resolved(groups: tuple[Data, ...], plan: Plan, table: Table) -> tuple[Plan, list[str]]:
    """The plan with all but its tunable settings filled in, and what the user should be told of the choices."""
    context = Context(groups, plan.model, plan.weighting)
    plan = plan.replace(mean=_resolved(context, Mean, plan.mean), scatter=_resolved(context, Scatter, plan.scatter))
    # The other parts see the rows less their mean, for which a first guess at any tunable setting will do.
    guessed = plan
    for name in left_out(plan) if plan.selector else ():
        if name.startswith(("mean", "scatter")):
            guessed = with_setting(guessed, name, first_guess(groups, guessed, name))
    context = Context.of(groups, guessed, context.notes)
    return plan.replace(
        weighting=_resolved(context, Weighting, plan.weighting),
        penalty=plan.penalty.map(partial(_resolved, context, Penalty)),
        edges=attrs.evolve(plan.edges, columns=table.columns, unobserved_pairs=table.unobserved_pairs),
    ), context.notes


def _resolved(context: Context, role: type, part: Any) -> Any:
    found = object_from(part, "resolve", part.resolve(context), role)
    for field in fields_of(found):
        if field.metadata.get("needed") and not is_tunable(field) and getattr(found, field.name) is None:
            raise PartError(f"{type(part).__name__}'s {field.name} was left out, and its resolve does not choose one.")
    return found
