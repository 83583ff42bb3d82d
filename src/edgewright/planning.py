"""From what the user asked for to a recipe with a part in every role. Mistakes are refused here, before any work."""

import functools
import inspect
from typing import Any

import attrs
import numpy as np

from edgewright.core.errors import SettingError, listing, unknown
from edgewright.core.joint import joint_terms
from edgewright.core.recipe import Recipe
from edgewright.core.settings import check_number, fields_of, gives_units
from edgewright.core.solver import Solver, refusal_of
from edgewright.registry import Factory, get_registry
from edgewright.transforms import AsGiven, Standardise
from edgewright.weightings import Uniform

#: Settings that the framework applies to whatever recipe a method returns.
RECIPE_SETTINGS = ("solver", "selector", "transform", "tol")
EDGE_SETTINGS = ("allowed", "forbidden", "unpenalised", "multipliers")
_NOT_NEGATIVE = ("lambda1", "lambda2", "gamma", "kappa")


def plan(method: str | Recipe, settings: dict[str, Any], has_rows: bool) -> Recipe:
    recipe = _build(method, dict(settings))
    _check_coupling(recipe)
    weighting = recipe.weighting or Uniform()
    selector = recipe.selector
    if selector is None and recipe.penalty.needs_strength:
        selector = get_registry().find("selector", "ebic").factory()
    recipe = recipe.replace(
        weighting=weighting if has_rows else weighting.without_rows(), solver=_solver(recipe), selector=selector
    )
    if selector and (reason := selector.refusal(recipe, has_rows)):
        raise SettingError(f"The selector {type(selector).__name__} cannot be used: {reason}.")
    if recipe.transform is not None:
        return recipe
    # A given number applies to the data as given. Without one, the graph must not depend on the columns' units.
    given = any(map(gives_units, (recipe.weighting, recipe.solver, *recipe.penalty.terms)))
    standardise = recipe.model.units_per_column and not given
    return recipe.replace(transform=Standardise(has_rows and weighting.robust) if standardise else AsGiven())


def _build(method: str | Recipe, settings: dict[str, Any]) -> Recipe:
    if np.ndim(settings.get("lambda1", 0)) == 2:
        if settings.get("multipliers") is not None:
            raise SettingError("Give either a matrix for lambda1 or multipliers, not both.")
        settings.update(lambda1=1.0, multipliers=settings["lambda1"])
    changes = {name: value for name in RECIPE_SETTINGS if (value := settings.pop(name, None)) is not None}
    rules = {name: value for name in EDGE_SETTINGS if (value := settings.pop(name, None)) is not None}
    recipe = _change_parts(method, settings) if isinstance(method, Recipe) else _call(method, settings)
    if isinstance(changes.get("selector"), str):
        changes["selector"] = get_registry().find("selector", changes["selector"]).factory()
    if rules:
        changes["edges"] = attrs.evolve(recipe.edges, **rules)
    return recipe.replace(**changes) if changes else recipe


def _call(method: str, settings: dict[str, Any]) -> Recipe:
    if not isinstance(method, str):
        raise SettingError(f"The method must be a name or a Recipe, not a {type(method).__name__}.")
    factory = get_registry().find("method", method).factory
    known = _keywords(factory)
    for name, value in settings.items():
        if known is not None and name not in known:
            raise unknown(f"setting of {method!r}:", name, [*known, *RECIPE_SETTINGS, *EDGE_SETTINGS])
        if name in _NOT_NEGATIVE and value is not None:
            check_number(name, value)
    recipe = factory(**settings)
    if not isinstance(recipe, Recipe):
        raise SettingError(f"The method {method!r} returned a {type(recipe).__name__}, not a Recipe.")
    return recipe


@functools.cache
def _keywords(factory: Factory) -> list[str] | None:
    """The settings that a method takes, or None if it takes any."""
    parameters = inspect.signature(factory).parameters
    return None if any(each.kind is each.VAR_KEYWORD for each in parameters.values()) else list(parameters)


def _change_parts(recipe: Recipe, settings: dict[str, Any]) -> Recipe:
    """Apply settings such as `penalty__strength`. In a sum of penalties, the first term that has one takes it."""
    if not settings:
        return recipe
    parts = [("weighting", recipe.weighting), *(("penalty", term) for term in recipe.penalty.terms)]
    owners: dict[str, Any] = {}
    for role, part in parts:
        for field in fields_of(part):
            owners.setdefault(f"{role}__{field.name}", part)
    for name in settings.keys() - owners.keys():
        raise unknown("setting of this recipe:", name, [*owners, *RECIPE_SETTINGS, *EDGE_SETTINGS])

    def changed(part: Any) -> Any:
        own = {name.partition("__")[2]: value for name, value in settings.items() if owners[name] is part}
        return attrs.evolve(part, **own) if own else part

    return recipe.replace(weighting=changed(recipe.weighting), penalty=recipe.penalty.map(changed))


def _check_coupling(recipe: Recipe) -> None:
    terms = joint_terms(recipe.penalty)
    if len(terms) > 1:
        raise SettingError(f"A penalty can have one term that couples the groups, not {listing(terms)}.")
    if terms and getattr(terms[0], "needs_even_shrinkage", False) and not recipe.penalty.convex:
        raise SettingError(f"{type(terms[0]).__name__} has no exact prox beside a concave penalty. Use L1 with it.")


def _solver(recipe: Recipe) -> Solver:
    model, penalty, solver = recipe.model, recipe.penalty, recipe.solver
    if isinstance(solver, str):
        solver = get_registry().find("solver", solver).factory()
    if solver is not None and (reason := refusal_of(solver, model, penalty)) is None:
        return solver
    candidates = {entry.name: entry.factory() for entry in get_registry().of("solver")}
    willing = {name: each for name, each in sorted(candidates.items()) if refusal_of(each, model, penalty) is None}
    if solver is not None:
        raise SettingError(
            f"The solver {type(solver).__name__} cannot take {model!r} with the penalty {penalty!r}: {reason}. "
            f"The solvers that can are {listing(willing)}."
        )
    if not willing:
        raise SettingError(f"No solver takes {model!r} with the penalty {penalty!r}.")
    fastest: Solver = max(willing.values(), key=lambda each: each.speed(model, penalty))
    return fastest
