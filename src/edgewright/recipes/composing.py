"""From a method and settings to a recipe: call the method, swap the parts that are named, and change their settings."""

import itertools
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from edgewright.core.penalty import Sum
from edgewright.core.recipe import Recipe
from edgewright.data.edge_rules import RULES
from edgewright.errors import SettingError, unknown
from edgewright.means import adjusting
from edgewright.recipes.plain import part_from, rule_from_plain
from edgewright.registry.names import BUILT_IN, PARTS, get_registry, recipe_of, role_of
from edgewright.selectors import External
from edgewright.settings import check_number, fields_of

#: A registered name, a recipe, another package's estimator, or a recipe as plain data.
Method = str | Recipe | External | Mapping[str, Any]
#: Settings that the framework applies to whatever recipe a method returns.
COMMON_SETTINGS = (*PARTS, "tol", "fdr", "covariates", "series", *RULES)
_NOT_NEGATIVE = ("lambda1", "lambda2", "gamma", "kappa")


def recipe_from_dict(data: Mapping[str, Any]) -> Recipe:
    """Make a recipe from plain data.

    Args:
        data: A `method` with its settings, or a `model` with other parts.

    Returns:
        The recipe.
    """
    return compose(data, {})


def read_recipe(path: str | PathLike[str]) -> Recipe:
    """Read a recipe.

    Args:
        path: A TOML file, which holds what `recipe_from_dict` takes.

    Returns:
        The recipe.
    """
    data = read_toml(Path(path))
    try:
        return recipe_from_dict(data)
    except SettingError as error:
        raise SettingError(f"{path}: {error}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SettingError(f"{path} is not TOML in UTF-8: {error}.") from None


def compose(method: Method, settings: Mapping[str, Any]) -> Recipe:
    base: Any = method
    if isinstance(method, Mapping):
        written = {name: rule_from_plain(value, name) if name in RULES else value for name, value in method.items()}
        base, settings = written.pop("method", None), {**written, **settings}
    base, own = recipe_of(base), dict(settings)
    if np.ndim(own.get("lambda1", 0)) == 2:
        if own.get("multipliers") is not None:
            raise SettingError("Give either a matrix for lambda1 or multipliers, not both.")
        own.update(lambda1=1.0, multipliers=own["lambda1"])
    changes = {name: value for name in COMMON_SETTINGS if (value := own.pop(name, None)) is not None}
    nested = {name: own.pop(name) for name in list(own) if "__" in name and name.partition("__")[0] in PARTS}
    fdr, covariates, series = (changes.pop(name, None) for name in ("fdr", "covariates", "series"))
    for role in changes.keys() & PARTS.keys():
        part = part_from(role, changes[role])
        # A recipe may hold a solver by its name.
        changes[role] = changes[role] if role == "solver" and isinstance(changes[role], str) else part

    if base is None and "model" not in changes:
        raise SettingError('A recipe needs a method or a model, such as method = "auto" or model = "laplacian".')
    recipe = Recipe(changes["model"]) if base is None else base if isinstance(base, Recipe) else _call(base, own)
    if isinstance(base, str) and own:
        _refuse_lost_settings(base, own, recipe, changes)
    if rules := {name: changes.pop(name) for name in RULES if name in changes}:
        changes["edges"] = attrs.evolve(recipe.edges, **rules)
    recipe = recipe.replace(**changes) if changes else recipe
    if covariates is not None or series is not None:
        recipe = recipe.replace(mean=adjusting(recipe.mean, covariates, series))
    # The shallow ones go first, since they may swap the part that a deeper one changes.
    for name, value in sorted({**nested, **({} if isinstance(base, str) else own)}.items(), key=lambda x: len(x[0])):
        recipe = _with_setting(recipe, name, value)
    if fdr is not None and not hasattr(recipe.selector, "fdr"):
        raise SettingError("fdr needs each edge's probability. Use 'auto', 'auto-laplacian' or selector='edge-tests'.")
    return recipe if fdr is None else _with_setting(recipe, "selector__fdr", fdr)


def _call(method: str, settings: dict[str, Any]) -> Recipe:
    if not isinstance(method, str):
        raise SettingError(
            f"The method must be a name or a Recipe, not a {type(method).__name__}. "
            "For another package's, write ew.External(...)."
        )
    entry = get_registry().find("method", method)
    entry.check_settings(settings, [*COMMON_SETTINGS, "weighting__...", "penalty__..."])
    for name in _NOT_NEGATIVE:
        if settings.get(name) is not None and entry.package == BUILT_IN:
            check_number(name, settings[name])
    recipe: Recipe = entry.build(**settings)
    return recipe


def _refuse_lost_settings(method: str, own: dict[str, Any], recipe: Recipe, changes: dict[str, Any]) -> None:
    """A method's setting lives in one of its parts, and would vanish with it."""
    for role, name in itertools.product(changes.keys() & {"weighting", "penalty"}, own):
        try:
            without = _call(method, {key: value for key, value in own.items() if key != name})
        except SettingError:
            continue
        if getattr(without, role) != getattr(recipe, role):
            raise SettingError(
                f"{name} sets the {role} of {method!r}, which is replaced. Set the new one's with {role}__NAME."
            )


def nested_settings(recipe: Recipe) -> dict[str, Any]:
    """Every name such as `penalty__strength` that a recipe takes, with its present value."""
    return {name: getattr(owner, field) for name, (owner, field) in _owners(recipe).items()}


def _owners(recipe: Recipe) -> dict[str, tuple[Any, str]]:
    """In a sum, `penalty__strength` is the first term's that has one, and `penalty__mc__strength` names the term."""
    owners: dict[str, tuple[Any, str]] = {}

    def visit(prefix: str, part: Any) -> None:
        for field in fields_of(part):
            owners.setdefault(f"{prefix}__{field.name}", (part, field.name))
            if role_of(inner := getattr(part, field.name)):
                visit(f"{prefix}__{field.name}", inner)

    for role in PARTS:
        part = getattr(recipe, role)
        for term in part.terms if role == "penalty" else [part]:
            visit(role, term)
            if isinstance(part, Sum) and (entry := get_registry().entry_of(term)):
                visit(f"{role}__{entry.name.replace('-', '_')}", term)
    return owners


def _with_setting(recipe: Recipe, name: str, value: Any) -> Recipe:
    if name.startswith("solver__") and isinstance(recipe.solver, str):
        recipe = recipe.replace(solver=part_from("solver", recipe.solver))
    owners, role = _owners(recipe), name.partition("__")[0]
    if role in PARTS and getattr(recipe, role) is None:
        raise SettingError(f"{name} changes the {role}, so name a {role} too.")
    if (key := name.replace("-", "_")) not in owners:
        raise unknown("setting of this recipe:", name, [*owners, *COMMON_SETTINGS])
    owner, field = owners[key]
    inner = role_of(getattr(owner, field))

    def rebuilt(part: Any) -> Any:
        if part is owner:
            return attrs.evolve(part, **{field: part_from(inner, value) if inner else value})
        if isinstance(part, Sum):
            return part.map(rebuilt)
        held = {f.name: rebuilt(each) for f in fields_of(part) if role_of(each := getattr(part, f.name))}
        return attrs.evolve(part, **held) if held else part

    return recipe.replace(**{role: rebuilt(getattr(recipe, role))})
