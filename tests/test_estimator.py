import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.covariance import GraphicalLasso
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

import edgewright as ew
from edgewright import models, penalties, weightings
from edgewright.testing import Table

FRAME = pd.DataFrame(Table(nodes=5, rows=120).values, columns=list("abcde"))
RECIPE = ew.Recipe(models.Precision(), weightings.StudentT(), penalties.MC(0.1, 1.0) + penalties.Tikhonov(0.01))


@parametrize_with_checks(
    [
        ew.GraphLearner(),
        ew.GraphLearner("auto-laplacian"),
        ew.GraphLearner("glasso", lambda1=0.1),
        ew.GraphLearner(RECIPE),
    ]
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_feature_names():
    check_dataframe_column_names_consistency("GraphLearner", ew.GraphLearner())
    assert set(ew.GraphLearner().fit(FRAME).edges_.source) == set("abcd")


def test_it_matches_graphical_lasso():
    ours = ew.GraphLearner("glasso", lambda1=0.1, tol=1e-9).fit(FRAME[:80])
    theirs = GraphicalLasso(0.1, tol=1e-10, enet_tol=1e-12, max_iter=1000).fit(FRAME[:80])
    for name in "precision_", "covariance_", "location_":
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-6)
    np.testing.assert_allclose(ours.mahalanobis(FRAME[80:]), theirs.mahalanobis(FRAME[80:]), rtol=1e-6)
    assert ours.score(FRAME[80:]) == pytest.approx(theirs.score(FRAME[80:]))


@pytest.mark.parametrize("estimator", [ew.GraphLearner(RECIPE), ew.GraphLearner("tlasso")], ids=["recipe", "name"])
def test_a_grid_search_reaches_nested_settings_in_a_pipeline(estimator):
    strengths = [0.003, 0.03, 3.0]
    grid = {"graphlearner__penalty__strength": strengths, "graphlearner__weighting__nu": [30]}
    search = GridSearchCV(make_pipeline(StandardScaler(), estimator), grid, cv=3, error_score="raise").fit(FRAME)
    recipes = [
        ew.recipe_from_dict({"method": estimator.method, "penalty__strength": s, "weighting__nu": 30})
        for s in strengths
    ]
    by_hand = [
        cross_val_score(make_pipeline(StandardScaler(), ew.GraphLearner(r)), FRAME, cv=3).mean() for r in recipes
    ]
    np.testing.assert_allclose(search.cv_results_["mean_test_score"], by_hand)
    assert len(set(by_hand)) == 3
    assert search.best_estimator_[-1].result_.recipe.penalty.terms[0].strength == strengths[np.argmax(by_hand)]
    assert estimator.settings is None


def test_nested_settings_survive_clone_and_the_fit_survives_pickling():
    estimator = ew.GraphLearner(RECIPE).set_params(penalty__tikhonov__strength=0.5)
    assert estimator.get_params()["penalty__strength"] == 0.1
    assert clone(estimator).get_params()["penalty__tikhonov__strength"] == 0.5
    restored = pickle.loads(pickle.dumps(estimator.fit(FRAME)))
    np.testing.assert_array_equal(restored.mahalanobis(FRAME), estimator.mahalanobis(FRAME))


def test_a_misspelt_parameter_is_refused():
    with pytest.raises(ValueError, match="Invalid parameter 'alpha'"):
        ew.GraphLearner("glasso").set_params(alpha=0.1)
    with pytest.raises(ew.SettingError, match="Did you mean 'penalty__strength'"):
        ew.GraphLearner("glasso").set_params(penalty__strenght=0.1).fit(FRAME)


def test_the_matrices_follow_the_input_past_a_constant_column():
    estimator = ew.GraphLearner().fit(FRAME.assign(c=7.0))
    without = ew.fit(FRAME.drop(columns="c"))
    np.testing.assert_array_equal(np.delete(np.delete(estimator.precision_, 2, 0), 2, 1), without.matrix)
    assert not estimator.precision_[2].any()
    assert estimator.location_[2] == 7


@pytest.mark.parametrize(
    ("method", "given"), [("glasso", {"lambda1": 0.1}), ("glasso", {}), ("pd-mc", {"lambda1": 0.1})]
)
def test_the_last_change_of_a_setting_wins_under_either_of_its_names(method, given):
    def strength(learner):
        return learner.fit(np.random.default_rng(0).normal(size=(60, 4))).result_.recipe.penalty.strength

    learner = ew.GraphLearner(method, **given)
    assert learner.set_params(**learner.get_params()).settings is None
    assert strength(learner.set_params(lambda1=0.9)) == 0.9
    assert strength(learner.set_params(penalty__strength=0.3)) == 0.3
    assert strength(learner.set_params(**learner.get_params())) == 0.3
    assert strength(learner.set_params(lambda1=0.5)) == 0.5
    assert strength(learner.set_params(**learner.get_params() | {"lambda1": 0.7})) == 0.7
    assert strength(ew.GraphLearner().set_params(**learner.get_params()).set_params(lambda1=0.2)) == 0.2
    assert strength(learner.set_params(penalty__strength=0.3).set_params(lambda1=0.2)) == 0.2
