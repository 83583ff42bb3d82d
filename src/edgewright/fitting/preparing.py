"""From checked tables to the rows that the loop gets: what their mean makes of them, and their scale."""

from collections.abc import Hashable, Mapping, Sequence

import attrs
import numpy as np

from edgewright.core.context import Context
from edgewright.core.design import Design, DesignedMean, Preview
from edgewright.core.guards import array_from, fault, object_from
from edgewright.core.mean import Mean
from edgewright.core.penalty import joint_terms
from edgewright.core.plan import Plan
from edgewright.core.transform import Scale
from edgewright.data.samples import Data, Samples, keep_columns
from edgewright.data.table import Table
from edgewright.errors import InputError
from edgewright.fitting.resolving import resolved_part
from edgewright.means import Intercept

#: Groups with the same nodes, by label. A table without groups has the label None.
Tables = Mapping[Hashable, Table]


@attrs.frozen(eq=False)
class Prepared:
    #: Less any columns that the mean has left out.
    tables: Tables
    #: The plan's, or a constant if that found nothing to adjust for.
    mean: Mean
    #: Each group's rows that are of use, their scale, and the rows on it.
    given: Sequence[Data]
    scales: list[Scale]
    groups: tuple[Data, ...]
    notes: list[str]


def prepare(tables: Tables, plan: Plan) -> Prepared:
    given, mean, notes = [table.data for table in tables.values()], plan.mean, list[str]()
    scales = _checked_scales(given, plan)
    groups = tuple(map(Scale.apply, scales, given))
    # Resampled rows bring their design with them.
    if isinstance(mean, DesignedMean) and not any(map(_design_of, given)):
        given = [_designed(mean, plan, notes, *each) for each in zip(tables, given, scales, groups, strict=True)]
        nodes, common = groups[0].nodes, set.intersection(*(set(each.nodes) for each in given))
        if (kept := np.flatnonzero([node in common for node in nodes])).size < len(nodes):
            if len(kept) < 2:
                raise InputError(" ".join([*notes, "Fewer than 2 nodes are left."]))
            rest = prepare({k: attrs.evolve(t, data=keep_columns(t.data, kept)) for k, t in tables.items()}, plan)
            return attrs.evolve(rest, notes=notes + rest.notes)
        mean = mean if any(map(_design_of, given)) else Intercept()
    first = scales
    if mean != Intercept():
        scales = _beneath_the_mean(given, scales, plan)
    units = [scale.units for scale in scales if scale.units is not None and not scale.curves]
    # A joint penalty compares an edge's values across the groups, so they need the same units.
    if joint_terms(plan.penalty) and len(units) == len(scales):
        scales = [Scale(np.sqrt(np.mean(np.square(units), axis=0)))] * len(scales)
    return Prepared(
        tables, mean, given, scales, groups if scales is first else tuple(map(Scale.apply, scales, given)), notes
    )


def _design_of(data: Data) -> Design | None:
    return data.origin.design if isinstance(data, Samples) else None


def _designed(
    mean: DesignedMean, plan: Plan, notes: list[str], label: Hashable, data: Data, scale: Scale, scaled: Data
) -> Data:
    if not isinstance(data, Samples) or not isinstance(scaled, Samples):
        return data
    preview, place = Preview(data, scale, scaled, plan.model, plan.weighting.robust, []), f"In the group {label!r}: "
    try:
        found = object_from(mean, "prepare", mean.prepare(preview), Samples)
    except InputError as error:
        raise InputError(place * (label is not None) + str(error)) from None
    notes += [place * (label is not None) + note for note in preview.notes]
    return found


def _beneath_the_mean(given: Sequence[Data], scales: list[Scale], plan: Plan) -> list[Scale]:
    """The curves come before the mean, and the units are those of what the mean leaves."""
    scales = [
        Scale(scale.units, design.curves) if (design := _design_of(data)) else scale
        for data, scale in zip(given, scales, strict=True)
    ]
    if any(scale.units is None for scale in scales):
        return scales
    scaled = tuple(map(Scale.apply, scales, given))
    mean = resolved_part(Context(scaled, plan.model, plan.weighting), Mean, plan.mean)
    left = Context.of(scaled, plan.replace(mean=mean)).groups
    found = []
    for scale, later, rows in zip(scales, _checked_scales(left, plan), left, strict=True):
        if scale.units is None or later.units is None or not isinstance(rows, Samples):
            found.append(scale)
            continue
        # What is left can take no further curve, so such a column is measured as it is.
        curved = np.isin(np.arange(len(rows.nodes)), list(later.curves))
        found.append(attrs.evolve(scale, units=scale.units * np.where(curved, rows.profile.spread, later.units)))
    return found


def _checked_scales(groups: Sequence[Data], plan: Plan) -> list[Scale]:
    transform, shape = plan.transform, (len(groups[0].nodes),)
    scales = [object_from(transform, "scale", scale, Scale) for scale in transform.scales(groups, plan.model)]
    if any(s.units is not None and array_from(transform, "scale", s.units, shape).min() <= 0 for s in scales):
        raise fault(transform, "scale", "returned units that are not positive")
    return scales
