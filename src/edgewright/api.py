"""The functions that users call."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, overload

import attrs
import numpy as np

from edgewright.core.plan import Plan
from edgewright.data.beside import Beside
from edgewright.data.groups import aligned, memberships
from edgewright.data.table import covariance_table, samples_table
from edgewright.errors import ConvergenceWarning, SettingError
from edgewright.fitting.planning import plan
from edgewright.fitting.preparing import Tables
from edgewright.fitting.run import run
from edgewright.recipes.composing import Method
from edgewright.results.fit import Fit
from edgewright.results.fits import Fits
from edgewright.settings import check_number


@overload
def fit(data: Mapping[Any, Any], method: Method = ..., **settings: Any) -> Fits: ...
@overload
def fit(data: object, method: Method = ..., *, groups: None = None, **settings: Any) -> Fit: ...
@overload
def fit(data: object, method: Method = ..., *, groups: object, **settings: Any) -> Fits: ...
def fit(data: Any, method: Method = "auto", *, groups: Any = None, **settings: Any) -> Fit | Fits:
    """Learn a graph from a table whose rows are samples and whose columns are nodes.

    Args:
        data: An array, a pandas or polars frame, or a mapping from each group's label to one.
        method: A registered name, a Recipe, an External estimator, or a recipe as plain data.
        groups: A label for each row, or a column's name. The groups are fitted jointly.
        **settings: The method's own, such as `lambda1`. One that is given applies to the data as they are, and one
            that is left out is chosen from them. Any method also takes another part in any role, such as
            `solver="newton"`, a part's setting, such as `penalty__strength`, the bound `tol`, and the edge rules
            `allowed`, `forbidden`, `unpenalised` and `multipliers`. For the rows, it takes `covariates`
            (columns' names, or a frame beside the data), `series` (True or False) and `sample_weight` (a column's name,
            or one for each row). `auto` and `auto-laplacian` find categories and series by themselves.

    Returns:
        A Fit, or with groups Fits, a mapping from each label to its Fit.
    """
    beside = Beside.taken_from(settings, data)
    planned = plan(method, settings, has_rows=True)
    return results(sample_tables(data, groups, planned, beside), [planned])[0]


@overload
def fit_covariance(covariance: Mapping[Any, Any], n_samples: Any, method: Method = ..., **settings: Any) -> Fits: ...
@overload
def fit_covariance(covariance: object, n_samples: float, method: Method = ..., **settings: Any) -> Fit: ...
def fit_covariance(covariance: Any, n_samples: Any, method: Method = "auto", **settings: Any) -> Fit | Fits:
    """Learn a graph from a covariance or correlation matrix.

    Args:
        covariance: The matrix, or a mapping from each group's label to one.
        n_samples: The number of rows behind it, or a mapping of them.
        method: As for `fit`. It must not weigh the rows, though `auto` and `auto-laplacian` simply stop doing so.
        **settings: As for `fit`.

    Returns:
        A Fit, or with groups Fits.
    """
    planned = plan(method, settings, has_rows=False)
    return results(covariance_tables(covariance, n_samples), [planned])[0]


def fit_path(
    data: Any, method: Method, setting: str, values: Iterable[Any], *, groups: Any = None, **settings: Any
) -> list[Fit | Fits]:
    """Fit a method at several values of one setting, each started from the one before.

    Args:
        data: As for `fit`.
        method: As for `fit`.
        setting: The name of the one that varies, such as "lambda1".
        values: Its values.
        groups: As for `fit`.
        **settings: The others, as for `fit`.

    Returns:
        A result for each value, in the order given.
    """
    beside = Beside.taken_from(settings, data)
    plans = _plan_path(method, setting, values, settings, has_rows=True)
    if len({each.mean.columns for each in plans}) > 1:
        raise SettingError("The covariates decide which columns are nodes, so a path cannot vary them.")
    return results(sample_tables(data, groups, plans[0], beside), plans) if plans else []


def fit_covariance_path(
    covariance: Any, n_samples: Any, method: Method, setting: str, values: Iterable[Any], **settings: Any
) -> list[Fit | Fits]:
    """Like `fit_path`, from a covariance or correlation matrix.

    Args:
        covariance: As for `fit_covariance`.
        n_samples: As for `fit_covariance`.
        method: As for `fit_covariance`.
        setting: The name of the one that varies, such as "lambda1".
        values: Its values.
        **settings: The others, as for `fit`.

    Returns:
        A result for each value, in the order given.
    """
    plans = _plan_path(method, setting, values, settings, has_rows=False)
    return results(covariance_tables(covariance, n_samples), plans)


def sample_tables(data: Any, groups: Any, planned: Plan, beside: Beside) -> Tables:
    beside = attrs.evolve(beside, names=planned.mean.columns)
    if isinstance(data, Mapping):
        if groups is not None:
            raise SettingError("Give either a mapping of tables or groups=, not both.")
        return aligned(data, lambda label, part: samples_table(part, beside.of_group(label)))
    if groups is None:
        return {None: samples_table(data, beside)}
    data, members = memberships(data, groups)
    source, beside = data.iloc if hasattr(data, "iloc") else np.asarray(data), beside.lined_up(data)
    return aligned(members, lambda _, rows: samples_table(source[rows], beside.take(rows)))


def covariance_tables(covariance: Any, n_samples: Any) -> Tables:
    if not isinstance(covariance, Mapping):
        return {None: covariance_table(covariance, n_samples)}
    sizes = n_samples if isinstance(n_samples, Mapping) else dict.fromkeys(covariance, n_samples)
    for label in covariance:
        check_number(f"n_samples for the group {label!r}", sizes.get(label), low=2)
    return aligned(covariance, lambda label, matrix: covariance_table(matrix, sizes[label]))


def _plan_path(
    method: Method, setting: str, values: Iterable[Any], settings: dict[str, Any], has_rows: bool
) -> list[Plan]:
    if not isinstance(setting, str) or isinstance(values, str) or not isinstance(values, Iterable):
        raise SettingError("A path takes a setting's name and then its values, such as 'lambda1', [0.3, 0.1].")
    if setting in settings:
        raise SettingError(f"{setting} is the setting that the path varies, so it cannot also be given.")
    settings = {name: list(value) if isinstance(value, Iterator) else value for name, value in settings.items()}
    return [plan(method, {**settings, setting: value}, has_rows) for value in values]


def results(tables: Tables, plans: Sequence[Plan]) -> list[Fit | Fits]:
    """Run the plans, with a warning at the user's line for anything that should not go unnoticed."""
    runs = run(tables, plans)
    for note in dict.fromkeys(note for fits in runs for each in fits.values() for note in each.notes):
        warnings.warn(note, stacklevel=3)
    for fits in runs:
        if fits.converged is False:
            worst = max(fits.values(), key=lambda each: each.residual)
            message = (
                f"The fit has not converged: its residual is {worst.residual:.1e}, above tol={worst.recipe.tol:g}. "
                "Try another solver or a stronger penalty."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return [fits.unwrapped() for fits in runs]
