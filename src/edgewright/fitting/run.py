"""From checked tables and plans to fits: scale the data, fill in the settings, and run the loop or the selector."""

from collections.abc import Iterator, Sequence

import attrs

from edgewright.core.loop import Outcome, settle
from edgewright.core.plan import Plan
from edgewright.core.selector import Choice
from edgewright.core.transform import Scale
from edgewright.data import limits
from edgewright.data.samples import Data, Samples
from edgewright.errors import InputError, SettingError
from edgewright.fitting.planning import as_recipe
from edgewright.fitting.preparing import Tables, prepare
from edgewright.fitting.resolving import resolved
from edgewright.fitting.selecting import select
from edgewright.numerics.threads import threads_for
from edgewright.results.fit import Fit
from edgewright.results.fits import Fits
from edgewright.selectors import External
from edgewright.transforms import AsGiven


@attrs.frozen(eq=False)
class Run:
    """One plan's fits, and what they came from."""

    fits: Fits
    groups: tuple[Data, ...]
    scales: list[Scale]
    choice: Choice


def run(tables: Tables, plans: Sequence[Plan]) -> list[Fits]:
    return [each.fits for each in runs(tables, plans)]


def runs(tables: Tables, plans: Sequence[Plan]) -> Iterator[Run]:
    """Each plan starts from the outcome of the one before."""
    first = next(iter(tables.values())).data
    shared: object = None
    outcome: Outcome | None = None
    for plan in plans:
        _check_size(tables, plan)
        with threads_for(len(first.nodes), first.n_samples):
            if shared != (shared := (plan.transform, plan.model, plan.mean, plan.weighting.robust)):
                prepared, outcome = prepare(tables, plan), None
            groups, used = prepared.groups, list(prepared.tables.values())
            plan, notes = resolved(groups, plan.replace(mean=prepared.mean), used[0])
            choice = select(groups, plan) if plan.selector else Choice(plan, settle(groups, plan, outcome), None)
            notes = [*prepared.notes, *notes, *choice.notes]
            if plan.selector:
                notes += [note for table in used for note in plan.selector.notes_on(table.data, plan)]
            outcome, recipe = choice.outcome, as_recipe(choice.recipe)
            own = zip(used, groups, prepared.scales, outcome, strict=True)
            fits = [Fit.of(*each, recipe, choice.selection, tuple(dict.fromkeys(notes))) for each in own]
        yield Run(Fits(zip(tables, fits, strict=True)), groups, prepared.scales, choice)


def _check_size(tables: Tables, plan: Plan) -> None:
    groups, searches = (
        [table.data for table in tables.values()],
        plan.selector and not isinstance(plan.selector, External),
    )
    rows = sum(data.n_samples for data in groups if isinstance(data, Samples))
    arrays = limits.SEARCH if searches else limits.LOOP if plan.weighting.robust else limits.SOLVE
    copies = limits.FLAGS if plan.transform == AsGiven() else limits.SCALED
    limits.check_size(rows, len(groups[0].nodes), arrays * len(groups), copies)
    for label, table in tables.items():
        if (
            isinstance(plan.selector, External)
            and isinstance(table.data, Samples)
            and table.data.origin.weights is not None
        ):
            raise SettingError("An External method takes no sample_weight.")
        if searches and plan.model.units_per_column and table.data.n_samples < 3:
            raise InputError(
                f"{'The table' if label is None else f'The group {label!r}'} has 2 rows, in which any two columns are "
                "perfectly correlated, so no edges can be chosen. Leave it out, or use 'glasso' with lambda1."
            )
