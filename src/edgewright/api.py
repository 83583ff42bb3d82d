"""The functions that users call."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from edgewright.composing import Method
from edgewright.core.errors import ConvergenceWarning, SettingError
from edgewright.core.recipe import Recipe
from edgewright.core.settings import check_number
from edgewright.planning import plan
from edgewright.results.fit import Fit
from edgewright.results.fits import Fits
from edgewright.results.run import Tables, run
from edgewright.tables.groups import aligned, split
from edgewright.tables.table import covariance_table, samples_table


def fit(data: Any, method: Method = "auto", *, groups: Any = None, **settings: Any) -> Any:
    """Learn a graph from an array or data frame whose rows are samples and whose columns are nodes, and return a Fit.

    `method` is a registered name, a Recipe, or a recipe as plain data. A setting that is given applies to the data as
    they are, and one that is left out is chosen from them. Any method also takes another part in any role, such as
    `solver="newton"`, a part's setting, such as `penalty__strength`, the bound `tol`, and the edge rules `allowed`,
    `forbidden`, `unpenalised` and `multipliers`.

    With `groups`, a label for each row or a column's name, or with a mapping from labels to tables as the data, the
    groups are fitted jointly and the result is Fits, a mapping from each label to its Fit.
    """
    recipe = plan(method, settings, has_rows=True)
    return results(sample_tables(data, groups), [recipe])[0]


def fit_covariance(covariance: Any, n_samples: Any, method: Method = "auto", **settings: Any) -> Any:
    """Like `fit`, from a covariance or correlation matrix and the number of rows behind it, or mappings of them."""
    recipe = plan(method, settings, has_rows=False)
    return results(covariance_tables(covariance, n_samples), [recipe])[0]


def fit_path(
    data: Any, method: Method, setting: str, values: Iterable[Any], *, groups: Any = None, **settings: Any
) -> list[Any]:
    """One result for each value of a setting, in the order given, each started from the one before."""
    recipes = _plan_path(method, setting, values, settings, has_rows=True)
    return results(sample_tables(data, groups), recipes)


def fit_covariance_path(
    covariance: Any, n_samples: Any, method: Method, setting: str, values: Iterable[Any], **settings: Any
) -> list[Any]:
    """Like `fit_path`, from a covariance or correlation matrix."""
    recipes = _plan_path(method, setting, values, settings, has_rows=False)
    return results(covariance_tables(covariance, n_samples), recipes)


def sample_tables(data: Any, groups: Any) -> Tables:
    if isinstance(data, Mapping):
        if groups is not None:
            raise SettingError("Give either a mapping of tables or groups=, not both.")
        return aligned(data, lambda _, part: samples_table(part))
    return {None: samples_table(data)} if groups is None else sample_tables(split(data, groups), None)


def covariance_tables(covariance: Any, n_samples: Any) -> Tables:
    if not isinstance(covariance, Mapping):
        return {None: covariance_table(covariance, n_samples)}
    sizes = n_samples if isinstance(n_samples, Mapping) else dict.fromkeys(covariance, n_samples)
    for label in covariance:
        check_number(f"n_samples for the group {label!r}", sizes.get(label), low=2)
    return aligned(covariance, lambda label, matrix: covariance_table(matrix, sizes[label]))


def _plan_path(
    method: Method, setting: str, values: Iterable[Any], settings: dict[str, Any], has_rows: bool
) -> list[Recipe]:
    if not isinstance(setting, str) or isinstance(values, str) or not isinstance(values, Iterable):
        raise SettingError("A path takes a setting's name and then its values, such as 'lambda1', [0.3, 0.1].")
    if setting in settings:
        raise SettingError(f"{setting} is the setting that the path varies, so it cannot also be given.")
    settings = {name: list(value) if isinstance(value, Iterator) else value for name, value in settings.items()}
    return [plan(method, {**settings, setting: value}, has_rows) for value in values]


def results(tables: Tables, recipes: Sequence[Recipe]) -> list[Fit | Fits]:
    """Run the recipes, with a warning at the user's line for anything that should not go unnoticed."""
    runs = run(tables, recipes)
    for note in dict.fromkeys(note for fits in runs for each in fits.values() for note in each.notes):
        warnings.warn(note, stacklevel=3)
    for fits in runs:
        if not fits.converged:
            worst = max(fits.values(), key=lambda each: each.residual)
            message = (
                f"The fit has not converged: its residual is {worst.residual:.1e}, above tol={worst.recipe.tol:g}. "
                "Try another solver or a stronger penalty."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return [fits.unwrapped() for fits in runs]
