"""The settings that a search may choose: a penalty's strength, and any other that is declared tunable."""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from edgewright.extend import ConcaveJointPenalty, Context, Data, Plan, fields_of, is_tunable

#: All the strengths that a penalty leaves out share one value.
STRENGTH = "strength"
_ROLES = "model", "mean", "weighting", "scatter"
#: A concave joint penalty's slope falls fast, so at zero it should be this many times an l1 penalty's.
_JOINT_SLOPE = 4


def left_out(plan: Plan) -> list[str]:
    """The names of the tunable settings that have no value yet, such as `model__mu`. The strength comes last."""
    return [*_open_fields(plan), *[STRENGTH] * plan.penalty.needs_strength]


def searched(plan: Plan) -> str:
    """The one that a search is for."""
    return (left_out(plan) or [STRENGTH])[-1]


def with_setting(plan: Plan, name: str, value: float) -> Plan:
    """Fill in one of those."""
    if name == STRENGTH:
        return plan.replace(penalty=plan.penalty.with_strength(value))

    def filled(part: Any, path: list[str]) -> Any:
        return attrs.evolve(part, **{path[0]: filled(getattr(part, path[0]), path[1:]) if path[1:] else value})

    role, *path = name.split("__")
    if role != "penalty":
        return plan.replace(**{role: filled(getattr(plan, role), path)})
    return plan.replace(penalty=plan.penalty.map(lambda t: filled(t, path) if name in dict(_walk(role, t)) else t))


def first_guess(groups: tuple[Data, ...], recipe: Plan, name: str | None = None) -> float:
    """Where the search for a setting starts. For a strength, the one that would just hold back chance correlations."""
    context = Context.of(groups, recipe)
    if (name := name or searched(recipe)) != STRENGTH:
        guess = _open_fields(recipe)[name].metadata["guess"]
        return float(guess(context) if callable(guess) else guess)
    # A concave joint penalty's strength is not its slope, and its ε carries the units.
    terms = (term.with_strength(1.0) for term in recipe.penalty.terms if term.needs_strength)
    slopes = (
        t.joint_slopes(np.zeros((1, 1))).max() / _JOINT_SLOPE for t in terms if isinstance(t, ConcaveJointPenalty)
    )
    return context.noise / context.typical_diagonal / float(next(slopes, 1.0))


def _open_fields(plan: Plan) -> dict[str, Any]:
    parts = [*((role, getattr(plan, role)) for role in _ROLES), *(("penalty", term) for term in plan.penalty.terms)]
    return {name: field for role, part in parts for name, field in _walk(role, part) if name != f"penalty__{STRENGTH}"}


def _walk(prefix: str, part: Any) -> Iterator[tuple[str, Any]]:
    for field in fields_of(part):
        if (value := getattr(part, field.name)) is None and is_tunable(field):
            yield f"{prefix}__{field.name}", field
        yield from _walk(f"{prefix}__{field.name}", value)
