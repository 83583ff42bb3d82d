"""The functions that users call."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs

from edgewright.core.context import Context
from edgewright.core.errors import ConvergenceWarning, SettingError
from edgewright.core.fit import Fit
from edgewright.core.loop import Outcome, settle
from edgewright.core.recipe import Recipe
from edgewright.core.table import Table, covariance_table, samples_table
from edgewright.core.threads import threads_for
from edgewright.planning import plan


def fit(data: Any, method: str | Recipe = "auto", **settings: Any) -> Fit:
    """Learn a graph from an array or data frame whose rows are samples and whose columns are nodes.

    `method` is a registered name or a Recipe. A setting that is given applies to the data as they are, and one that
    is left out is chosen from them. Any method also takes `solver`, `selector`, `transform` and `tol`, and the edge
    rules `allowed`, `forbidden`, `unpenalised` and `multipliers`.
    """
    recipe = plan(method, settings, has_rows=True)
    return warned(run(samples_table(data), [recipe]))[0]


def fit_covariance(covariance: Any, n_samples: float, method: str | Recipe = "auto", **settings: Any) -> Fit:
    """Like `fit`, from a covariance or correlation matrix and the number of rows behind it."""
    recipe = plan(method, settings, has_rows=False)
    return warned(run(covariance_table(covariance, n_samples), [recipe]))[0]


def fit_path(data: Any, method: str | Recipe, setting: str, values: Iterable[Any], **settings: Any) -> list[Fit]:
    """One fit for each value of a setting, in the order given, each started from the one before."""
    recipes = _plan_path(method, setting, values, settings, has_rows=True)
    return warned(run(samples_table(data), recipes))


def fit_covariance_path(
    covariance: Any, n_samples: float, method: str | Recipe, setting: str, values: Iterable[Any], **settings: Any
) -> list[Fit]:
    """Like `fit_path`, from a covariance or correlation matrix."""
    recipes = _plan_path(method, setting, values, settings, has_rows=False)
    return warned(run(covariance_table(covariance, n_samples), recipes))


def run(table: Table, recipes: Sequence[Recipe]) -> list[Fit]:
    """Fit planned recipes to a checked table."""
    with threads_for(len(table.data.nodes)):
        return _run(table, recipes)


def _run(table: Table, recipes: Sequence[Recipe]) -> list[Fit]:
    fits: list[Fit] = []
    outcome: Outcome | None = None
    for recipe in recipes:
        assert recipe.transform is not None and recipe.weighting is not None  # noqa: PT018
        if not fits or (recipe.transform, recipe.model) != (fits[-1].recipe.transform, fits[-1].recipe.model):
            scale = recipe.transform.scale(table.data, recipe.model)
            groups, outcome = (scale.apply(table.data),), None
        context = Context(groups, recipe.model, recipe.weighting, list(table.notes))
        recipe = recipe.replace(
            weighting=recipe.weighting.resolve(context),
            penalty=recipe.penalty.resolve(context),
            edges=attrs.evolve(recipe.edges, columns=table.columns, strangers=table.strangers),
        )
        if recipe.selector is None:
            outcome, selection = settle(groups, recipe, outcome), None
        else:
            choice = recipe.selector.select(groups, recipe)
            recipe, outcome, selection = choice.recipe, choice.outcome, choice.selection
            context.notes.extend(choice.notes)
        fits.append(
            Fit(
                nodes=list(table.data.nodes),
                dropped=table.dropped,
                n_samples=table.data.n_samples,
                recipe=recipe,
                selection=selection,
                notes=tuple(context.notes),
                graph=outcome[0],
                scale=scale,
                empty_rows=table.empty_rows,
                n_gaps=table.n_gaps,
                columns=table.columns,
            )
        )
    return fits


def _plan_path(
    method: str | Recipe, setting: str, values: Iterable[Any], settings: dict[str, Any], has_rows: bool
) -> list[Recipe]:
    if not isinstance(setting, str) or isinstance(values, str) or not isinstance(values, Iterable):
        raise SettingError("A path takes a setting's name and then its values, such as 'lambda1', [0.3, 0.1].")
    settings = {name: list(value) if isinstance(value, Iterator) else value for name, value in settings.items()}
    if setting in settings:
        raise SettingError(f"{setting} is the setting that the path varies, so it cannot also be given.")
    return [plan(method, {**settings, setting: value}, has_rows) for value in values]


def warned(fits: list[Fit]) -> list[Fit]:
    """Pass the fits on, with a warning at the caller's line for anything that should not go unnoticed."""
    for each in fits:
        for note in each.notes:
            warnings.warn(note, stacklevel=3)
        if not each.converged:
            message = (
                f"The fit has not converged: its residual is {each.residual:.1e}, above tol={each.recipe.tol:g}. "
                "Try another solver or a stronger penalty."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return fits
