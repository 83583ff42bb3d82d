"""Parts and edge rules as plain data, and back. Names are only ever looked up in the registry, so no data runs code."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from edgewright.core.penalty import Sum
from edgewright.core.recipe import Recipe
from edgewright.data.edge_rules import RULES, EdgeMatrix, edge_matrix
from edgewright.errors import SettingError
from edgewright.recipes.plain_labels import label_from_plain, label_to_plain
from edgewright.registry.names import PARTS, get_registry, role_of
from edgewright.settings import fields_of


def recipe_to_dict(recipe: Recipe) -> dict[str, Any]:
    """Write a recipe down.

    Args:
        recipe: One whose parts are all registered.

    Returns:
        Names, numbers, lists and dictionaries, fit for JSON or TOML.
    """
    parts = {role: _to_plain(part) for role in PARTS if (part := getattr(recipe, role)) is not None}
    rules = {name: _rule_to_plain(rule, name) for name in RULES if (rule := getattr(recipe.edges, name)) is not None}
    return {**parts, "tol": float(recipe.tol), **rules}


def _to_plain(value: Any) -> Any:
    if isinstance(value, Sum):
        return [_to_plain(term) for term in value.terms]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, tuple | list):
        return [_to_plain(each) for each in value]
    if (role := role_of(value)) is None:
        if value is None or isinstance(value, str | int | float):
            return value
        raise SettingError(f"The setting {value!r} is not plain data: a number, a string, a list or a part.")
    if (entry := get_registry().entry_of(value)) is None:
        raise SettingError(
            f"{type(value).__name__} has no registered name, so it cannot be written down. Put it in a plugin, or "
            f"call ew.get_registry().add_{role}('a-name', {type(value).__name__})."
        )
    # Defaults are written too, so that the data mean the same if a default changes.
    given = ((f, getattr(value, f.name)) for f in fields_of(value) if f.init and f.metadata.get("stored", True))
    settings = {f.alias: _to_plain(each) for f, each in given if each is not None or f.default is not None}
    # A solver's bare name would come back as a name, which a recipe may also hold.
    return {"name": entry.full_name, **settings} if settings or role == "solver" else entry.full_name


def part_from(role: str, given: Any) -> Any:
    """A part from its name, from a mapping with its `name` and settings, or from itself. Penalties also add up."""
    if role == "penalty" and isinstance(given, str) and "+" in given:
        given = given.split("+")
    if role == "penalty" and isinstance(given, list | tuple):
        return Sum(tuple(term for each in given for term in part_from(role, each).terms))
    if isinstance(given, str):
        given = {"name": given}
    if not isinstance(given, Mapping):
        if isinstance(given, PARTS[role]):
            return given
        hint = f" Write {given.__name__}(), with the brackets." if isinstance(given, type) else ""
        raise SettingError(f"The {role} must be a name or a {PARTS[role].__name__} object, not {given!r}.{hint}")
    settings = dict(given)
    if "name" not in settings:
        raise SettingError(f'The {role} needs a name beside its settings, as in {role} = {{ name = "..." }}.')
    entry = get_registry().find(role, settings.pop("name"))
    entry.check_settings(settings)
    for name, value in settings.items():
        annotation = entry.parameters[name].annotation if name in entry.parameters else None
        inner = next((each for each, base in PARTS.items() if annotation in (base, base.__name__)), None)
        if inner or (isinstance(value, Mapping) and "name" in value):
            settings[name] = part_from(inner or role, value)
        elif isinstance(value, list):
            settings[name] = tuple(value)
    return entry.build(**settings)


def _rule_to_plain(rule: Any, name: str) -> Any:
    if isinstance(rule, EdgeMatrix):
        nodes = {} if rule.labels is None else {"nodes": [label_to_plain(label) for label in rule.labels]}
        return {"matrix": rule.values.tolist(), **nodes}
    valued = name == "multipliers"
    return [[label_to_plain(a), label_to_plain(b), *([value] if valued or value != 1 else [])] for a, b, value in rule]


def rule_from_plain(rule: Any, name: str) -> Any:
    """A list holds pairs of nodes, and a matrix stands under the key `matrix`, so that neither passes for the other."""
    if isinstance(rule, Mapping) and "matrix" in rule:
        labels = tuple(map(label_from_plain, rule["nodes"])) if "nodes" in rule else None
        return edge_matrix(rule["matrix"], labels, name)
    return tuple(map(label_from_plain, rule)) if isinstance(rule, list) else rule
