import itertools

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.covariance import graphical_lasso

import edgewright as ew
from edgewright import models, solvers, weightings
from edgewright.penalties import L1, MC, Penalty, Tikhonov
from edgewright.study import graphs

import reference as ref


def table(p, seed, n=60):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((n, p)) @ (np.eye(p) + 0.4 * rng.random((p, p)))


@given(p=ref.sizes, seed=ref.seeds, lambda1=st.floats(0, 0.2))
def test_laplacian_solvers_agree_on_convex_problems(p, seed, lambda1):
    data, settings = table(p, seed), {"lambda1": lambda1, "eta": 0.5, "lambda2": 2.5 * lambda1, "tol": 1e-8}
    fits = [ew.fit(data, "pd-mc", solver=solver, **settings) for solver in ("newton", "pd-mc", "qp")]
    for fit in fits:
        assert ref.laplacian_residual(fit.matrix, ref.covariance(data), lambda1, 0.5, 2.5 * lambda1) < 1.1e-8
        np.testing.assert_allclose(fit.matrix, fits[0].matrix, atol=1e-5)


@pytest.mark.parametrize("model", [models.Precision(), models.GeneralizedLaplacian()], ids=repr)
@given(p=ref.sizes, seed=ref.seeds, strength=st.floats(0.01, 0.4), ridge=st.sampled_from([0.0, 0.3]))
def test_precision_solvers_agree_on_convex_problems(model, p, seed, strength, ridge):
    data, recipe = table(p, seed), ew.Recipe(model, penalty=L1(strength) + Tikhonov(ridge), tol=1e-7)
    fits = [ew.fit(data, recipe, solver=solver) for solver in ("glasso", "newton", "pd-mc")]
    for fit in fits:
        scatter = ref.covariance(data)
        assert ref.precision_residual(fit.matrix, scatter, strength, np.inf, ridge, model.nonnegative_edges) < 1.1e-7
        np.testing.assert_allclose(fit.matrix, fits[0].matrix, atol=1e-4)


def test_newton_matches_a_general_purpose_minimiser():
    scatter = ref.covariance(table(5, 1))
    costs = ref.laplacian_adjoint(scatter) + 0.1

    def objective(w):
        return costs @ w - np.linalg.slogdet(ref.laplacian(w, 5) + 1 / 5)[1]

    found = minimize(objective, np.ones(10), bounds=[(1e-12, None)] * 10, tol=1e-14)
    fit = ew.fit_covariance(scatter, 60, "cgl", lambda1=0.1, solver="newton")
    np.testing.assert_allclose(fit.matrix, ref.laplacian(found.x, 5), atol=1e-4)


@pytest.mark.parametrize("strength", [0.02, 0.1, 0.4])
def test_glasso_agrees_with_scikit_learn(strength):
    scatter = ref.covariance(table(15, 3, n=100))
    expected = graphical_lasso(scatter, strength, tol=1e-9, enet_tol=1e-12, max_iter=2000)[1]
    fit = ew.fit_covariance(scatter, 100, "glasso", lambda1=strength, tol=1e-8)
    np.testing.assert_allclose(fit.matrix, expected, atol=1e-5)
    assert (ref.support(fit.matrix) == ref.support(expected)).all()


def test_qp_and_newton_agree_with_ten_rows_and_a_hundred_nodes(rng):
    data = ref.gaussian(graphs.grid(10, rng), 10, rng)
    qp, newton = (ew.fit(data, "cgl", lambda1=0.01, solver=solver, tol=1e-7) for solver in ("qp", "newton"))
    assert ref.laplacian_residual(qp.matrix, ref.covariance(data), 0.01) < 1.1e-7
    np.testing.assert_allclose(qp.matrix, newton.matrix, atol=1e-3)


def test_fixed_steps_follow_the_printed_algorithm():
    p, sigma, tau, rho, lambda1, eta, lambda2 = 5, 0.5, 0.1, 1.3, 0.05, 0.4, 0.2
    scatter, model = ref.covariance(table(p, 2)), models.Laplacian()
    weights = np.linspace(0.1, 0.5, 10)
    start, dual = ew.Point(model, weights, p), -np.linalg.inv(ref.laplacian(weights, p) + 1 / p)
    for _ in range(7):
        smooth = lambda1 - lambda1 / eta * np.minimum(weights, eta) + lambda2 * weights
        trial = np.maximum(0, weights - tau * (ref.laplacian_adjoint(dual + scatter) + smooth))
        shifted = 1 / p + dual / sigma + ref.laplacian(2 * trial - weights, p)
        nu, vectors = np.linalg.eigh(shifted)
        new_dual = sigma * (shifted - vectors * ((nu + np.sqrt(nu**2 + 4 / sigma)) / 2) @ vectors.T)
        weights, dual = rho * trial + (1 - rho) * weights, rho * new_dual + (1 - rho) * dual
    cost = ew.core.cost.Cost.of(MC(lambda1, eta) + Tikhonov(lambda2), ew.EdgeRules(), model, tuple(range(p)))
    solver = solvers.PrimalDual(sigma=sigma, tau=tau, rho=rho, max_iterations=7)
    point = solver.solve(ew.Problem(model, scatter, cost, tuple(range(p))), start, 1e-12)
    np.testing.assert_allclose(point.parameters, trial, atol=1e-12)


def test_a_fixed_sigma_converges_with_the_default_tau():
    data = table(6, 4)
    fit = ew.fit(data, "pd-mc", lambda1=0.02, eta=0.3, solver=solvers.PrimalDual(sigma=0.5))
    assert ref.laplacian_residual(fit.matrix, ref.covariance(data), 0.02, 0.3) < 1.1e-5


@pytest.mark.parametrize(("method", "solver"), [("pd-mc", "newton"), ("pd-mc", "pd-mc"), ("glasso", "glasso")])
@given(p=ref.sizes, seed=ref.seeds)
def test_permuting_the_nodes_permutes_the_graph(method, solver, p, seed):
    data, order = table(p, seed), np.random.default_rng(seed).permutation(p)
    first, second = (ew.fit(x, method, lambda1=0.05, solver=solver, tol=1e-8) for x in (data, data[:, order]))
    np.testing.assert_allclose(second.matrix, first.matrix[np.ix_(order, order)], atol=1e-5)


WEIGHTINGS = [
    weightings.Uniform(),
    weightings.Mahalanobis(0.05),
    weightings.L1Mahalanobis(0.05, 0.02),
    weightings.StudentT(5),
    weightings.Trimmed(),
]
MODELS = [models.Laplacian(), models.Precision(), models.GeneralizedLaplacian()]
PENALTIES = [
    (0, np.inf, 0),
    (0.05, np.inf, 0),
    (0.05, 0.3, 0),
    (0, np.inf, 0.1),
    (0.05, 0.3, 0.01),
    (0.05, np.inf, 0.1),
]


@pytest.mark.parametrize(("weighting", "model"), list(itertools.product(WEIGHTINGS, MODELS)), ids=repr)
def test_every_combination_reaches_a_stationary_point(weighting, model):
    data = table(8, 5, n=300)
    data[:15] += 8 * np.random.default_rng(0).standard_normal((15, 8))
    for (strength, eta, ridge), entry in itertools.product(PENALTIES, ew.get_registry().of("solver")):
        penalty = (L1(strength) if eta == np.inf else MC(strength, eta)) + Tikhonov(ridge)
        if entry.package != "edgewright" or entry.factory().refusal(model, penalty):
            continue
        fit = ew.fit(data, ew.Recipe(model, weighting, penalty, entry.name))
        factor = scatter_factor = 1 + getattr(weighting, "gamma", 0)
        if isinstance(weighting, weightings.StudentT):
            scatter_factor = np.mean((5 + model.rank(8)) / (5 + ref.distances(data, fit)))
        given = (
            fit.matrix,
            scatter_factor * ref.covariance(data, fit.sample_weights),
            factor * strength,
            eta,
            factor * ridge,
        )
        if model.ignores_level:
            assert ref.laplacian_residual(*given) == pytest.approx(fit.residual, abs=1e-9)
        else:
            assert ref.precision_residual(*given, model.nonnegative_edges) < 1.01e-5
        assert fit.converged


@attrs.frozen
class Signless(models.Model):
    """diag(W1) + W + diag(v), through the bare interface."""

    node_parameters = nonnegative_edges = nonnegative_nodes = True

    def matrix(self, parameters, n_nodes):
        laplacian = ref.laplacian(parameters[:-n_nodes], n_nodes)
        return np.diag(2 * np.diag(laplacian) + parameters[-n_nodes:]) - laplacian

    def adjoint(self, matrix):
        return np.r_[ref.laplacian_adjoint(matrix) + 4 * ref.off_diagonal(matrix), np.diag(matrix)]

    def gradient_scale(self, scatter):
        return self.adjoint(scatter)

    def start(self, problem):
        return np.r_[np.zeros(len(problem.linear) - problem.n_nodes), 1 / np.diag(problem.scatter)]


def test_a_new_model_works_without_a_solver_of_its_own():
    truth = Signless().matrix(np.array([1.0, 0, 0, 0.5, 0, 2, 0.3, 0, 0.2, 1]), 4)
    fit = ew.fit_covariance(np.linalg.inv(truth), 100, ew.Recipe(Signless()), tol=1e-8)
    assert isinstance(fit.recipe.solver, solvers.PrimalDual)
    np.testing.assert_allclose(fit.matrix, truth, atol=1e-5)


@attrs.frozen
class Logarithmic(Penalty):
    strength: float | None = None

    def value(self, sizes):
        return self.strength * np.log1p(sizes)

    def slope(self, sizes):
        return self.strength / (1 + sizes)


@pytest.mark.parametrize("solver", ["newton", "glasso", "pd-mc"])
def test_a_new_penalty_works_with_every_solver(solver):
    data = table(6, 6)
    fit = ew.fit(data, ew.Recipe(models.Precision(), penalty=Logarithmic(0.2), solver=solver))
    assert ref.precision_residual(fit.matrix, ref.covariance(data), 0.2 / (1 + np.abs(fit.matrix))) < 1.1e-5


def test_a_solver_that_stops_early_is_found_out():
    class Lazy(solvers.Solver):
        def solve(self, problem, start, tol):
            return problem.start(start)

    data = table(5, 0)
    with pytest.warns(ew.ConvergenceWarning, match="residual"):
        fit = ew.fit(data, "glasso", lambda1=0.01, solver=Lazy())
    assert not fit.converged
    assert fit.residual == pytest.approx(ref.precision_residual(fit.matrix, ref.covariance(data), 0.01))
