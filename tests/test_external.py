import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.covariance import GraphicalLasso

import edgewright as ew
from edgewright import testing
from edgewright.testing import Table

FRAME = pd.DataFrame(Table(5, 200).values * [1, 2, 3, 4, 5], columns=list("abcde"))
LAPLACIAN = ew.study.graphs.chain(5, np.random.default_rng(0))


def strong_correlations(rows):
    return np.abs(np.corrcoef(rows.T) - np.eye(rows.shape[1])) > 0.55


def test_an_estimator_gives_its_own_matrix_and_no_claim(tmp_path):
    estimator = GraphicalLasso(0.5)
    fit = ew.fit(FRAME, ew.External(estimator))
    assert not hasattr(estimator, "precision_")
    np.testing.assert_allclose(fit.matrix, estimator.fit(FRAME).precision_)
    assert fit.score(FRAME).mean() == pytest.approx(estimator.score(FRAME))
    assert fit.converged is None
    assert np.isnan(fit.residual)
    fit.write(tmp_path)
    assert "onverged" not in fit.summary() + repr(fit)
    assert "not checked, since the method is external" in (tmp_path / "report.html").read_text("utf-8")
    assert ew.load(tmp_path).summary() == fit.summary()
    with pytest.raises(ew.SettingError, match="a saved fit"):
        ew.fit(FRAME, ew.load(tmp_path).recipe)
    np.testing.assert_array_equal(ew.GraphLearner(fit.recipe).fit(FRAME).precision_, fit.matrix)


@pytest.mark.parametrize("matrix", [LAPLACIAN, scipy.sparse.csr_array(LAPLACIAN), pd.DataFrame(LAPLACIAN)])
def test_a_laplacian_is_known_for_one(matrix):
    fit = ew.fit(FRAME, ew.External(lambda rows: matrix))
    np.testing.assert_allclose(fit.adjacency().toarray(), np.diag(LAPLACIAN.diagonal()) - LAPLACIAN)
    np.testing.assert_allclose(fit.covariance, np.linalg.pinv(LAPLACIAN, 1e-9), atol=1e-9)


def test_an_adjacency_gives_edges_and_a_report_but_no_predictions(tmp_path):
    fit = ew.fit(FRAME, ew.External(strong_correlations))
    np.testing.assert_array_equal(fit.adjacency().toarray(), strong_correlations(FRAME.to_numpy()))
    fit.write(tmp_path)
    np.testing.assert_array_equal(ew.load(tmp_path).matrix, fit.matrix)
    with pytest.raises(ew.NoSolutionError, match="not positive definite"):
        fit.fill(FRAME)
    with pytest.warns(UserWarning, match="not symmetric"):
        assert set(ew.fit(FRAME, ew.External(lambda rows: np.triu(strong_correlations(rows)))).edges.weight) == {0.5}


def test_the_bootstrap_groups_and_a_transform():
    stability = ew.bootstrap(
        FRAME, ew.External(GraphicalLasso(0.2)), groups=[0, 1] * 100, resamples=5, transform="standardise"
    )
    ours = ew.bootstrap(FRAME, "glasso", lambda1=0.2, groups=[0, 1] * 100, resamples=5, transform="standardise")
    assert stability.failures == {}
    np.testing.assert_allclose(stability.fit[1].matrix, ours.fit[1].matrix, atol=2e-3)


def test_in_a_study_as_an_object_and_by_name():
    registry = ew.get_registry()
    before = list(registry.entries)
    try:
        registry.add_method("theirs", lambda alpha=0.1: ew.External(GraphicalLasso(alpha)))
        registry.add_method("strong", ew.External(strong_correlations))
        testing.check(ew.External(lambda rows: np.eye(rows.shape[1])))
        methods = [ew.External(GraphicalLasso(0.1)), {"method": "theirs", "tune": {"alpha": [0.1, 9]}}, "strong"]
        methods += [{"method": "glasso", "lambda1": 0.1}]
        study = {"graphs": [{"name": "signed", "nodes": 12, "density": 0.2}], "samples": 300, "methods": methods}
        results = ew.compare(study | {"repeats": 1, "tuning_repeats": 1}, jobs=1, progress=False).results.set_index(
            "method"
        )
    finally:
        registry.entries = before
    assert list(results.index) == ["GraphicalLasso", "theirs", "strong", "glasso"]
    assert (set(results.status), results.reason.isna().all()) == ({"ok"}, True)
    assert list(results.residual.isna()) == [True, True, True, False]
    np.testing.assert_allclose(results.relative_error.drop("strong"), results.relative_error["glasso"], rtol=0.01)


@pytest.mark.parametrize(
    ("estimator", "settings", "message"),
    [
        (lambda rows: None, {}, "must give a 5 × 5 matrix of numbers, and gave a NoneType"),
        (lambda rows: rows, {}, r"shape \(200, 5\)"),
        (lambda rows: np.full((5, 5), np.nan), {}, "gave NaN"),
        (lambda rows: 1 / 0, {}, "raised ZeroDivisionError"),
        (GraphicalLasso, {}, "an instance"),
        (strong_correlations, {"forbidden": [("a", "b")]}, "takes no other part"),
        (strong_correlations, {"weighting": "trimmed"}, "takes no other part"),
    ],
)
def test_mistakes_are_named(estimator, settings, message):
    with pytest.raises(ew.EdgewrightError, match=message):
        ew.fit(FRAME, ew.External(estimator), **settings)
