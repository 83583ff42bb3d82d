"""The laws of a Model."""

import numpy as np
from hypothesis import strategies as st

from edgewright.api import fit_covariance
from edgewright.core.cost import Cost
from edgewright.core.model import Model
from edgewright.core.point import Point
from edgewright.core.problem import Problem
from edgewright.core.recipe import Recipe
from edgewright.numerics.arrays import Floats, pair_count
from edgewright.penalties import L1
from edgewright.testing.law import law, require, require_close, require_converged
from edgewright.testing.tables import Table, tables

_NODES, _SEEDS = st.integers(2, 6), st.integers(0, 1000)


def _parameters(model: Model, nodes: int, seed: int) -> Floats:
    return np.random.default_rng(seed).uniform(0.5, 2.0, model.size(nodes)).round(1)


@law("model", nodes=_NODES, seed=_SEEDS)
def linear_and_symmetric(model: Model, nodes: int, seed: int) -> None:
    """matrix(x) is a new, exactly symmetric array, and linear in x."""
    x, y = _parameters(model, nodes, seed), _parameters(model, nodes, seed + 1)
    first, second = model.matrix(x, nodes), model.matrix(y, nodes)
    require(first.shape == (nodes, nodes), f"matrix has the shape {first.shape}.")
    require(np.array_equal(first, first.T), f"matrix({x}) is not exactly symmetric.")
    require(not np.shares_memory(first, second), "Two calls of matrix share their memory, which the core overwrites.")
    require_close(f"matrix(2x − y) for x = {x}, y = {y}", model.matrix(2 * x - y, nodes), 2 * first - second)


@law("model", nodes=_NODES, seed=_SEEDS)
def adjoint(model: Model, nodes: int, seed: int) -> None:
    """⟨matrix(x), M⟩ = ⟨x, adjoint(M)⟩ for every x and every symmetric M."""
    other = np.random.default_rng(seed).integers(1, 9, (nodes, nodes)).astype(float)
    other = other + other.T
    expected = [np.vdot(model.matrix(unit, nodes), other) for unit in np.eye(model.size(nodes))]
    require_close(f"adjoint({other.tolist()})", model.adjoint(other), expected)


@law("model", nodes=_NODES)
def pairs_are_edges(model: Model, nodes: int) -> None:
    """Off the diagonal, each pair's parameter fills that pair's entries, in the order (0, 1), (0, 2), and so on."""
    pairs = [[(int(i), int(j))] for i, j in zip(*np.triu_indices(nodes, 1), strict=True)]
    for k, unit in enumerate(np.eye(model.size(nodes))):
        found = [(int(i), int(j)) for i, j in np.argwhere(np.triu(model.matrix(unit, nodes), 1))]
        expected = pairs[k] if k < len(pairs) else []
        require(found == expected, f"Parameter {k} fills the pairs {found}, not {expected}.")


@law("model", table=tables(), forbid=st.booleans())
def feasible_start(model: Model, table: Table, forbid: bool) -> None:
    """The start keeps to the signs, has no forbidden edge, and has the model's null space."""
    allowed = np.ones(model.size(table.nodes), bool)
    allowed[0] = not forbid
    start = model.start(Problem(model, table.covariance, Cost.confined(allowed), tuple(range(table.nodes))))
    require(not start[~allowed].any(), "It uses the forbidden edge (0, 1).")
    require((start[model.nonnegative(table.nodes)] >= 0).all(), f"The start {start} has a wrong sign.")
    matrix = model.matrix(start, table.nodes)
    values = np.linalg.eigvalsh(matrix)
    rank = int((values > 1e-10 * values[-1]).sum())
    require(rank == model.rank(table.nodes), f"The start has {rank} positive eigenvalues.")
    null_space = model.null_space(table.nodes)
    require(np.allclose(null_space.T @ null_space, np.eye(null_space.shape[1])), "null_space is not orthonormal.")
    require(np.allclose(matrix @ null_space, 0), "It does not send null_space to zero.")


@law("model", table=tables())
def gradient_scale(model: Model, table: Table) -> None:
    """gradient_scale is positive, and in the units of the scatter."""
    scale = model.gradient_scale(table.covariance)
    require(scale.shape == (model.size(table.nodes),) and (scale > 0).all(), f"It is {scale}.")
    require_close("gradient_scale(4S)", model.gradient_scale(4 * table.covariance), 4 * scale)


@law("model", examples=8, applies=lambda model: model.has_own_loss, table=tables())
def loss_gradient(model: Model, table: Table) -> None:
    """The gradient of its own loss is that of the loss's value."""
    result = fit_covariance(table.covariance, table.rows, Recipe(model, penalty=L1(0.1)), transform="as-given", tol=0.5)
    model, p = result.recipe.model, table.nodes
    problem = Problem(model, table.covariance, Cost.confined(np.ones(model.size(p), bool)), tuple(range(p)))
    x, steps = problem.start().parameters, 1e-6 * np.eye(model.size(p))
    changes = [problem.loss.value(problem.point(x + h)) - problem.loss.value(problem.point(x - h)) for h in steps]
    require_close("The gradient", problem.loss.gradient(problem.point(x), slice(None)), np.divide(changes, 2e-6), 1e-4)


@law("model", examples=8, table=tables(), strength=st.sampled_from([0.0, 0.1]))
def fits(model: Model, table: Table, strength: float) -> None:
    """A fit converges, and no step in any one parameter lowers the objective as plain numpy computes it."""
    scatter, p = table.covariance, table.nodes
    fit = fit_covariance(scatter, table.rows, Recipe(model, penalty=L1(strength)), transform="as-given", tol=1e-7)
    require_converged(fit, "The fit")
    steps = np.eye(model.size(p))
    basis = np.array([model.matrix(step, p).ravel() for step in steps])
    x = np.linalg.lstsq(basis.T, fit.matrix.ravel())[0].round(12)

    def objective(x: Floats) -> float:
        matrix, cost = model.matrix(x, p), model.edge_multiplicity * strength * np.abs(x[: pair_count(p)]).sum()
        if model.has_own_loss:
            return float(fit.recipe.model.loss(scatter).value(Point(fit.recipe.model, x, p)) + cost)
        return float(np.vdot(scatter, matrix) + cost - np.log(np.linalg.eigvalsh(matrix)[p - model.rank(p) :]).sum())

    for moved in x + 1e-3 * np.vstack([steps, -steps]):
        if (moved[model.nonnegative(p)] >= 0).all():
            require(objective(moved) >= objective(x) - 1e-9, f"{moved} is better than the fit, {x}.")


@law("model", examples=8, applies=lambda model: not model.has_own_loss, table=tables())
def units(model: Model, table: Table) -> None:
    """New units only rescale the fit: one for each column if `units_per_column` is set, or else one for all."""
    factors = 2.0 ** (np.arange(table.nodes) if model.units_per_column else np.full(table.nodes, 5))
    recipe, outer = Recipe(model, tol=1e-8), np.outer(factors, factors)
    plain, scaled = (fit_covariance(table.covariance * f, table.rows, recipe, transform="as-given") for f in (1, outer))
    require_close("The matrix in new units", scaled.matrix * outer, plain.matrix, 1e-4)
