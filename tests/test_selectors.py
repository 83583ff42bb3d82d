import numpy as np
import pytest

import edgewright as ew
from edgewright import models, selectors, weightings
from edgewright.penalties import L1, MC
from edgewright.study import contamination, graphs

import reference as ref
from reference import f_score

METHODS = [entry.name for entry in ew.get_registry().of("method")]


@pytest.mark.parametrize("method", ["auto", "glasso", "gamma-lasso", "tlasso", "generalized-laplacian"])
@pytest.mark.parametrize("seed", range(6))
def test_a_chain_comes_back_with_at_most_two_more_edges(method, seed):
    found = ref.support(ew.fit(ref.chain(1000, 20, np.random.default_rng(seed)), method).matrix)
    assert found[ref.support(ref.chain_precision(20))].all()
    assert found.sum() <= 21


@pytest.mark.parametrize("method", METHODS)
def test_settings_left_out_give_the_same_graph_in_any_unit(method, rng):
    data = ref.chain(200, 10, rng)
    fit = ew.fit(data, method)
    for unit in 1e-6, 1e6:
        scaled = ew.fit(data * unit, method)
        assert (ref.support(scaled.matrix) == ref.support(fit.matrix)).all()
        np.testing.assert_allclose(scaled.matrix * (1 if fit.transformed else unit**2), fit.matrix, atol=2e-3)


@pytest.mark.parametrize("method", ["glasso", "gamma-lasso", "tlasso", "generalized-laplacian"])
def test_a_precision_graph_does_not_depend_on_any_columns_unit(method, rng):
    data, units = ref.chain(200, 10, rng), np.logspace(-4, 4, 10)
    scaled = ew.fit(data * units, method)
    np.testing.assert_allclose(scaled.matrix * np.outer(units, units), ew.fit(data, method).matrix, atol=2e-3)


@pytest.mark.parametrize("method", METHODS)
def test_the_recipe_gives_the_same_fit_again(method, rng):
    data = ref.chain(150, 8, rng) * np.arange(1, 9)
    data[:8] += 30
    fit = ew.fit(data, method)
    assert not fit.recipe.penalty.needs_strength
    again = ew.fit(data, fit.recipe)
    assert (again.matrix == fit.matrix).all()
    assert again.recipe == fit.recipe


@pytest.mark.parametrize("seed", range(8))
def test_ebic_does_not_depend_on_its_grid_and_finds_the_best_of_a_fine_one(seed):
    data = ref.chain(200, 10, np.random.default_rng(seed))
    correlation = np.corrcoef(data.T)

    def ebic(fit):
        refit = ew.fit_covariance(correlation, 200, "glasso", lambda1=0, allowed=fit.matrix, tol=1e-8).matrix
        deviance = 200 * (np.vdot(correlation, refit) - np.linalg.slogdet(refit)[1])
        return deviance + len(fit.edges) * (np.log(200) + 2 * np.log(10))

    fine = ew.fit_covariance_path(correlation, 200, "glasso", "lambda1", np.geomspace(0.7, 0.03, 150))
    fits = [ew.fit(data, "glasso", selector=selectors.EBIC(points=points)) for points in (3, 7, 50)]
    for fit in fits:
        assert ref.edge_set(fit.edges) == ref.edge_set(fits[0].edges)
        scores = fit.selection.scores
        assert scores.loc[scores["chosen"], "score"].item() == pytest.approx(ebic(fit), abs=0.01)
    assert ebic(fits[0]) <= min(map(ebic, fine)) + 1e-3


def test_failed_points_are_shown(rng):
    recipe = ew.Recipe(models.Precision(), penalty=MC(eta=0.05))
    fit = ew.fit(ref.factor(6, 12, 1, 0.05, rng), recipe, selector=selectors.EBIC(xi=0.0, points=12))
    failed = fit.selection.scores.dropna(subset="failure")
    assert len(failed)
    assert failed["score"].isna().all()
    assert "failed" in fit.summary()


@pytest.mark.parametrize("selector", ["ebic", "cv", "stars", "edge-tests"])
@pytest.mark.parametrize("model", [models.Precision(), models.Laplacian()], ids=repr)
def test_every_selector_wraps_a_robust_recipe(selector, model, rng):
    truth = graphs.grid(5, rng) if model.ignores_level else ref.chain_precision(25)
    data, bad = contamination.shift(ref.gaussian(truth, 1500, rng), rng, 0.1)
    penalty = MC() if model.ignores_level else L1()
    fit = ew.fit(data, ew.Recipe(model, weightings.L1Mahalanobis(), penalty), selector=selector)
    assert f_score(fit.matrix, truth) > 0.8
    assert fit.outlier_rows[bad].all()
    assert fit.selection.scores["chosen"].sum() == 1


def test_contiguous_folds_are_not_fooled_by_repeated_measurements(rng):
    data = np.repeat(rng.standard_normal((60, 10)), 8, axis=0) + 0.05 * rng.standard_normal((480, 10))
    random, runs = (ew.fit(data, "glasso", selector=selectors.CrossValidation(contiguous=c)) for c in (False, True))
    assert len(runs.edges) < 5 < 20 < len(random.edges)


def test_stars_stops_where_the_instability_passes_beta(rng):
    scores = ew.fit(ref.chain(400, 20, rng), "glasso", selector=selectors.StARS(beta=0.06)).selection.scores
    place = scores["chosen"].to_numpy().argmax()
    assert scores["score"][: place + 1].max() <= 0.06 < scores["score"][place + 1]
    assert scores["strength"][place] < 1.07 * scores["strength"][place + 1]


@pytest.mark.parametrize("selector", ["cv", "stars"])
def test_resampling_survives_a_column_with_one_rare_value(selector, rng):
    data = np.c_[ref.chain(200, 6, rng), np.arange(200) == 0]
    assert ew.fit(data, "glasso", selector=selector).selection.scores["failure"].isna().all()


def test_selectors_refuse_what_they_cannot_do():
    with pytest.raises(ew.SettingError, match="covariance has none"):
        ew.fit_covariance(np.eye(3), 50, "glasso", selector="cv")
    with pytest.raises(ew.SettingError, match="leave that out"):
        ew.fit(np.eye(3), "glasso", lambda1=0.1, selector="ebic")


def test_stars_sees_past_the_entry_of_a_small_graphs_first_edges(rng):
    assert f_score(ew.fit(ref.chain(1000, 6, rng), "glasso", selector="stars").matrix, ref.chain_precision(6)) > 0.9
