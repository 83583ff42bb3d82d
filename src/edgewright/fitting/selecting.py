"""Running a selector, once for each setting that it is to tune."""

import numpy as np

from edgewright.core.guards import fault, object_from
from edgewright.core.loop import settle
from edgewright.core.plan import Plan
from edgewright.core.selector import Choice, Selector
from edgewright.data.samples import Data
from edgewright.selectors import StrengthSelector
from edgewright.selectors.tunable import STRENGTH, first_guess, left_out, with_setting

#: Several settings are searched for in turn, each this many times, since the first time the others are only guessed.
_SWEEPS = 2
_OWN_COLUMNS = "source", "target", "weight", "group", "n_groups"


def select(groups: tuple[Data, ...], plan: Plan) -> Choice:
    selector, names = plan.selector, left_out(plan)
    searches = isinstance(selector, StrengthSelector)
    if selector is None or (searches and not names):
        return Choice(plan.replace(selector=None), settle(groups, plan), None)
    # Any other selector is left the strength alone.
    tuned = (names * _SWEEPS if len(names) > 1 else names) if searches else [STRENGTH]
    values: dict[str, float] = {}
    for name in names if names != tuned else ():
        if searches or name != STRENGTH:
            values[name] = first_guess(groups, _filled(plan, values), name)
    for name in tuned:
        others = {other: value for other, value in values.items() if other != name}
        choice = _checked(selector, selector.select(groups, _filled(plan, others)), len(groups))
        if choice.selection:
            values[name] = choice.selection.value
    return choice


def _filled(plan: Plan, values: dict[str, float]) -> Plan:
    for name, value in values.items():
        plan = with_setting(plan, name, value)
    return plan


def _checked(selector: Selector, choice: Choice, n_groups: int) -> Choice:
    if len(object_from(selector, "select", choice, Choice).outcome) != n_groups:
        raise fault(selector, "select", "must return a graph for each group")
    for graph in choice.outcome:
        for name, column in graph.columns.items():
            if (
                name in _OWN_COLUMNS
                or np.shape(column) != graph.point.edges.shape
                or np.asarray(column).dtype.hasobject
            ):
                raise fault(
                    selector,
                    "select",
                    f"returned the column {name!r}, which needs a new name and a number for each edge",
                )
    return choice
