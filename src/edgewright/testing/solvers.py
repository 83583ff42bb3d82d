"""The laws of a Solver. Each is tried on every model and penalty that the solver does not refuse."""

import numpy as np
from hypothesis import strategies as st

from edgewright.api import fit, fit_covariance
from edgewright.core.cost import Cost
from edgewright.core.problem import Problem
from edgewright.core.recipe import Recipe
from edgewright.core.solver import Solver, refusal_of
from edgewright.data.edge_rules import EdgeRules
from edgewright.penalties import L1, MC, Fused, Group, Tikhonov
from edgewright.registry.names import get_registry
from edgewright.testing.law import law, require, require_close, require_converged
from edgewright.testing.tables import MODELS, Table, tables

_PENALTIES = (L1(0.1), L1(0.0), L1(0.05) + Tikhonov(0.1), MC(0.1, 1.0), L1(0.05) + Group(0.05), L1(0.05) + Fused(0.05))
_TOLS = st.sampled_from([1e-4, 1e-6])


def _recipes(solver: Solver) -> list[Recipe]:
    """The built-in models, and those of the solver's own package."""
    registry = get_registry()
    package = entry.package if (entry := registry.entry_of(solver)) else None
    models = dict.fromkeys([*MODELS, *(each.build() for each in registry.of("model") if each.package == package)])
    taken = [(m, penalty) for m in models for penalty in _PENALTIES if refusal_of(solver, m, penalty) is None]
    require(taken, "It refuses every problem. If it serves a model of your own, register both.")
    return [Recipe(model, penalty=penalty, solver=solver) for model, penalty in taken]


def _named(recipe: Recipe) -> str:
    return f"On {recipe.model!r} with {recipe.penalty!r}, it"


@law("solver", examples=6, table=tables(), tol=_TOLS)
def converges(solver: Solver, table: Table, tol: float) -> None:
    """It reaches the residual that is asked for."""
    for recipe in _recipes(solver):
        require_converged(fit(table.groups, recipe, transform="as-given", tol=tol), _named(recipe))


@law("solver", examples=6, table=tables())
def warm_start(solver: Solver, table: Table) -> None:
    """From another problem's solution it reaches the same optimum, and changes neither the start nor the problem."""
    nodes = tuple(range(table.nodes))
    for recipe in _recipes(solver):
        if recipe.penalty not in _PENALTIES[:3]:
            continue
        cost = Cost.of(recipe.penalty, EdgeRules(), recipe.model, nodes)
        problem, other = (
            Problem(recipe.model, table.covariance + k * np.eye(table.nodes), cost, nodes) for k in (0, 1)
        )
        start = solver.solve(other, None, 1e-6)
        watched = {"start": start.parameters, "scatter": problem.scatter, "slope": cost.entry}
        before = {name: values.copy() for name, values in watched.items()}
        warm, cold = solver.solve(problem, start, 1e-6), solver.solve(problem, None, 1e-6)
        for name, values in watched.items():
            require_close(f"After solving, the {name}", values, before[name], 0.0)
        require_close(f"{_named(recipe)} ends elsewhere: the parameter", warm.parameters, cold.parameters, 1e-3)


@law("solver", examples=6, table=tables())
def edge_rules(solver: Solver, table: Table) -> None:
    """It takes a slope for each edge, an infinite one included, unless `takes_edge_slopes` says otherwise."""
    for recipe in _recipes(solver):
        if not solver.takes_edge_slopes(recipe.penalty):
            continue
        ruled = recipe.replace(edges=EdgeRules(forbidden=[(0, 1)], multipliers={(1, 2): 0.0, (0, 2): 3.0}))
        result = fit_covariance(table.covariance, table.rows, ruled, transform="as-given")
        require(result.matrix[0, 1] == 0, f"{_named(recipe)} uses a forbidden edge.")
        require_converged(result, _named(recipe))
