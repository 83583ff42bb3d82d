import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgewright as ew
from edgewright import models, solvers, weightings
from edgewright.penalties import MC
from edgewright.study import contamination, graphs

import reference as ref
from reference import f_score, relative_error

ROBUST = ["gamma-pd-mc", "t-laplacian", "gamma-lasso", "tlasso", "auto", "auto-laplacian"]


def spoiled_grid(side, n, kind, share, seed=0):
    rng = np.random.default_rng(seed)
    truth = graphs.grid(side, rng)
    return truth, *getattr(contamination, kind)(ref.gaussian(truth, n, rng), rng, share)


@pytest.mark.parametrize("method", ["glasso", *ROBUST])
@given(seed=ref.seeds, n=st.integers(25, 80))
def test_weights_are_non_negative_and_sum_to_one(method, seed, n):
    rng = np.random.default_rng(seed)
    fit = ew.fit(contamination.heavy_tails(ref.chain(n, 4, rng), rng, 4)[0], method, solver="newton")
    assert fit.sample_weights.shape == fit.outlier_rows.shape == (n,)
    assert (fit.sample_weights >= 0).all()
    assert fit.sample_weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("solver", ["newton", "pd-mc"])
def test_gamma_pd_mc_is_a_fixed_point_of_the_papers_algorithm(solver):
    _, data, _ = spoiled_grid(4, 400, "shift", 0.1)
    fit = ew.fit(data, "gamma-pd-mc", lambda1=0.01, lambda2=0.002, eta=0.3, gamma=0.1, kappa=0.05, solver=solver)
    weights = ref.gamma_weights(data, fit, 0.1, 0.05)
    np.testing.assert_allclose(fit.sample_weights, weights, rtol=1e-8)
    np.testing.assert_allclose(fit.location, weights @ data, atol=1e-4)
    assert ref.laplacian_residual(fit.matrix, 1.1 * ref.covariance(data, weights), 0.022, 0.3, 0.0044) < 1.01e-5


def test_tlasso_is_a_fixed_point_of_em(rng):
    data = contamination.heavy_tails(ref.chain(300, 12, rng), rng, 3)[0]
    fit = ew.fit(data, "tlasso", lambda1=0.1, nu=3)
    tau = (3 + 12) / (3 + ref.distances(data, fit))
    assert ref.precision_residual(fit.matrix, tau.mean() * ref.covariance(data, tau), 0.1) < 1.01e-5


@given(seed=ref.seeds, gamma=st.floats(0.02, 0.3))
def test_the_gamma_objective_never_rises_without_kappa(seed, gamma):
    _, data, _ = spoiled_grid(3, 200, "wide", 0.1, seed)
    penalty, seen = MC(0.02, 0.3), []

    @attrs.frozen
    class Recording(weightings.L1Mahalanobis):
        def weigh(self, evidence):
            point = evidence.point
            divergence = -np.log(np.exp(-gamma / 2 * evidence.distances).mean()) / gamma - point.logdet / (
                2 + 2 * gamma
            )
            seen.append(divergence + penalty.value(point.parameters).sum() / 2)
            return super().weigh(evidence)

    # The second fit of a path has no pilot stage, whose objective is another.
    recipe = ew.Recipe(models.Laplacian(), Recording(gamma, 0.0), penalty, "newton")
    ew.fit(data, recipe, tol=0.5)
    first = len(seen)
    ew.fit_path(data, recipe, "tol", [0.5, 1e-8])
    trace = seen[2 * first - 1 :]
    assert len(trace) > 3
    assert np.diff(trace).max() < 1e-12


def test_remark_1_level_rows_defeat_kappa_zero_and_kappa_rejects_them():
    truth, data, bad = spoiled_grid(5, 1000, "level", 0.05)
    settings = {"lambda1": 0.005, "eta": 0.3, "gamma": 0.1}
    blind, seeing = (ew.fit(data, "gamma-pd-mc", kappa=kappa, **settings) for kappa in (0.0, 0.1))
    assert blind.sample_weights[bad].min() > blind.sample_weights[~bad].max()
    assert (seeing.outlier_rows == bad).all()
    assert relative_error(blind.matrix, truth) > 5 * relative_error(seeing.matrix, truth)


def test_the_papers_grid_experiment():
    truth, data, bad = spoiled_grid(10, 10_000, "shift", 0.1)
    fit = ew.fit(data, "gamma-pd-mc", lambda1=0.005, gamma=0.01)
    assert isinstance(fit.recipe.solver, solvers.PrimalDual)
    assert relative_error(fit.matrix, truth) < 0.001
    assert (fit.outlier_rows == bad).all()


@pytest.mark.parametrize("kind", ["shift", "level", "cluster", "wide"])
@pytest.mark.parametrize("share", [0.1, 0.3])
def test_gamma_pd_mc_needs_no_settings(kind, share):
    truth, data, _ = spoiled_grid(7, 1000, kind, share)
    fit = ew.fit(data, "gamma-pd-mc", solver="newton")
    assert f_score(fit.matrix, truth) > 0.9
    assert relative_error(fit.matrix, truth) < 0.03


@pytest.mark.parametrize("method", ["gamma-pd-mc", "gamma-lasso"])
def test_weights_that_collapse_on_stuck_rows_are_an_error(method):
    _, data, _ = spoiled_grid(7, 500, "stuck", 0.2)
    with pytest.raises(ew.CollapseError, match=r"collapsed.*auto"):
        ew.fit(data, method, lambda1=0.005, gamma=0.2, solver="newton")


def test_weights_that_collapse_on_a_few_rows_are_an_error(rng):
    with pytest.raises(ew.CollapseError, match="collapsed"):
        ew.fit(rng.standard_normal((30, 40)), "gamma-pd-mc", lambda1=0.01, gamma=2.0, solver="newton")


def test_a_degenerate_student_t_is_refused_and_a_nu_left_out_avoids_it(rng):
    wide, repeated = rng.standard_normal((6, 40)), np.r_[np.ones((30, 20)), ref.chain(70, 20, rng)]
    for data, cause in (wide, "only 6 rows"), (repeated, "30 of the 100 rows are identical"):
        with pytest.raises(ew.CollapseError, match=cause):
            ew.fit(data, "tlasso", lambda1=0.1, nu=3)
        assert ew.fit(data, "tlasso", lambda1=0.1).converged


@pytest.mark.parametrize("method", [entry.name for entry in ew.get_registry().of("method")])
@pytest.mark.parametrize("n", [8, 24])
@pytest.mark.filterwarnings("ignore:.*too few")
def test_fewer_rows_than_nodes(method, n, rng):
    fit = ew.fit(ref.gaussian(graphs.grid(6, rng), n, rng), method)
    assert fit.converged
    assert np.linalg.eigvalsh(fit.matrix)[1] > 0


def test_a_new_weighting_is_a_few_lines(rng):
    class Huber(weightings.Weighting):
        def weigh(self, evidence):
            return weightings.Trust(np.minimum(1, 2 * evidence.dof / evidence.distances))

    data = ref.chain(300, 6, rng)
    data[0] = 100
    assert ew.fit(data, ew.Recipe(models.Precision(), Huber())).outlier_rows.nonzero()[0].tolist() == [0]


def test_a_weighting_that_returns_nonsense_is_named(rng):
    class Broken(weightings.Weighting):
        def weigh(self, evidence):
            return weightings.Trust(np.nan * evidence.distances)

    with pytest.raises(ew.SettingError, match=r"Broken\.weigh"):
        ew.fit(ref.chain(50, 4, rng), ew.Recipe(models.Precision(), Broken()))
