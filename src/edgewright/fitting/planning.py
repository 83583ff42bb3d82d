"""From what the user asked for to a plan with a part in every role. Mistakes are refused here, before any work."""

import functools
from collections.abc import Mapping
from typing import Any

import attrs

from edgewright.core.penalty import JointPenalty, Penalty, joint_terms
from edgewright.core.plan import Plan
from edgewright.core.recipe import Recipe
from edgewright.core.solver import Solver, refusal_of
from edgewright.data.edge_rules import EdgeRules
from edgewright.errors import PartError, SettingError, listing
from edgewright.means import Intercept
from edgewright.recipes.composing import Method, compose
from edgewright.recipes.plain import part_from
from edgewright.registry.names import BUILT_IN, get_registry, parts_of
from edgewright.scatters import EM
from edgewright.selectors import EBIC
from edgewright.selectors.tunable import left_out
from edgewright.settings import fields_of, gives_units
from edgewright.transforms import AsGiven, Standardise
from edgewright.weightings import Uniform

_NO_RULES = EdgeRules()


def plan(method: Method, settings: Mapping[str, Any], has_rows: bool) -> Plan:
    recipe = compose(method, settings)
    _check_penalty(recipe.penalty)
    for part in parts_of(recipe):
        _check_decorated(part.__class__)
    weighting, mean = recipe.weighting or Uniform(), recipe.mean or Intercept()
    if weighting.scatter and recipe.scatter not in (None, weighting.scatter):
        raise SettingError(f"{type(weighting).__name__} brings its own scatter. Leave the other out.")
    scatter, stand_ins = weighting.scatter or recipe.scatter or EM(), _candidates(recipe)
    weighting = weighting if has_rows else weighting.without_rows()
    mean = mean if has_rows else mean.without_rows() or Intercept()
    if not has_rows and (mean, scatter) != (Intercept(), EM()):
        raise SettingError(
            "A mean, covariate, series or scatter needs the rows, and a covariance has none. Pass the samples to fit()."
        )
    solver = _solver(recipe, stand_ins)
    # A given number applies to the data as given. Without one, the graph must not depend on the columns' units.
    given = any(map(gives_units, (recipe.model, mean, weighting, scatter, solver, *recipe.penalty.terms)))
    usual = Standardise(has_rows and weighting.robust) if recipe.model.units_per_column and not given else AsGiven()
    planned = Plan(
        transform=recipe.transform or usual, mean=mean, weighting=weighting, scatter=scatter, model=recipe.model,
        penalty=recipe.penalty, solver=solver, selector=recipe.selector, edges=recipe.edges, tol=recipe.tol,
        stand_ins=tuple(stand_ins.values()),
    )  # fmt: skip
    if planned.selector is None and left_out(planned):
        planned = planned.replace(selector=EBIC())
    if planned.selector and (reason := planned.selector.refusal(planned, has_rows)):
        raise SettingError(f"The selector {type(planned.selector).__name__} cannot be used: {reason}.")
    return planned


def as_recipe(planned: Plan) -> Recipe:
    """The recipe that gives this plan again. A mean or a scatter that goes without saying is left out."""
    parts = {field.name: getattr(planned, field.name) for field in attrs.fields(Recipe)}
    usual = {"mean": Intercept(), "scatter": planned.weighting.scatter or EM()}
    parts.update({role: None for role, part in usual.items() if parts[role] == part})
    return Recipe(**parts)


@functools.cache
def _check_decorated(kind: type) -> None:
    """Without the decorator, a class's settings would be ignored or unusable."""
    inherited = {field.name for field in fields_of(kind)}
    settings = [k for k, value in vars(kind).items() if k in inherited or isinstance(value, type(attrs.field()))]
    if settings and "__attrs_attrs__" not in vars(kind):
        raise PartError(f"{kind.__name__} has the settings {listing(settings)}, so it needs @attrs.frozen above it.")


def _check_penalty(penalty: Penalty) -> None:
    for term in penalty.terms:
        kind = type(term)
        if kind.slope is Penalty.slope and kind.ridge is Penalty.ridge and not isinstance(term, JointPenalty):
            raise PartError(f"{kind.__name__} lacks 'value' and 'slope', or else 'ridge', so it would cost nothing.")
    terms = joint_terms(penalty)
    if len(terms) > 1:
        raise SettingError(f"A penalty can have one term that couples the groups, not {listing(terms)}.")
    if terms and terms[0].needs_even_shrinkage and not penalty.convex:
        raise SettingError(f"{type(terms[0]).__name__} has no exact prox beside a concave penalty. Use L1 with it.")


def _solver(recipe: Recipe, candidates: Mapping[str, Solver]) -> Solver:
    model, penalty, ruled = recipe.model, recipe.penalty, recipe.edges != _NO_RULES
    named: Solver | None = None if recipe.solver is None else part_from("solver", recipe.solver)
    if named is not None and (reason := refusal_of(named, model, penalty, ruled)) is None:
        return named
    willing = {name: each for name, each in candidates.items() if refusal_of(each, model, penalty, ruled) is None}
    if named is not None:
        raise SettingError(
            f"The solver {type(named).__name__} cannot take {model!r} with the penalty {penalty!r}: {reason}. "
            f"The solvers that can are {listing(willing)}."
        )
    if not willing:
        raise SettingError(f"No solver takes {model!r} with the penalty {penalty!r}.")
    return max(willing.values(), key=lambda each: each.speed(model, penalty))


def _candidates(recipe: Recipe) -> dict[str, Solver]:
    """A plugin's solver competes only for that plugin's own parts, so installing it changes no other result."""
    registry = get_registry()
    entries = map(registry.entry_of, (recipe.model, *recipe.penalty.terms))
    packages = {BUILT_IN, *(entry.package for entry in entries if entry)}
    solvers = sorted((entry for entry in registry.of("solver") if entry.package in packages), key=lambda e: e.full_name)
    return {entry.name: entry.default for entry in solvers}
