import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

import edgewright as ew
from edgewright import models, weightings
from edgewright.study import contamination, graphs

import reference as ref
from reference import relative_error

METHODS = [entry.name for entry in ew.get_registry().of("method")]


def conditional(row, location, covariance):
    """A row's expected values and the covariance of its gaps, from the covariance and not from its inverse."""
    gaps, seen = np.isnan(row), ~np.isnan(row)
    slopes = covariance[np.ix_(gaps, seen)] @ np.linalg.inv(covariance[np.ix_(seen, seen)])
    filled, spread = row.copy(), np.zeros_like(covariance)
    filled[gaps] = location[gaps] + slopes @ (row - location)[seen]
    spread[np.ix_(gaps, gaps)] = covariance[np.ix_(gaps, gaps)] - slopes @ covariance[np.ix_(seen, gaps)]
    return filled, spread


def test_em_maximises_the_likelihood_of_the_observed_cells(rng):
    data = contamination.gaps(ref.chain(60, 3, rng) + 2, rng, 0.25)[0]
    data = data[~np.isnan(data).all(axis=1)]

    def unpack(x):
        root = np.zeros((3, 3))
        root[np.tril_indices(3)] = x[3:]
        return x[:3], root @ root.T

    def log_densities(location, covariance):
        laws = (
            (row[seen], location[seen], covariance[np.ix_(seen, seen)])
            for row, seen in zip(data, ~np.isnan(data), strict=True)
        )
        return [multivariate_normal.logpdf(*law) for law in laws]

    best = minimize(lambda x: -sum(log_densities(*unpack(x))), [2, 2, 2, 1, 0, 1, 0, 0, 1])
    fit = ew.fit(data, "glasso", lambda1=0, tol=1e-8)
    np.testing.assert_allclose(fit.location, unpack(best.x)[0], atol=1e-4)
    np.testing.assert_allclose(fit.covariance, unpack(best.x)[1], atol=1e-4)
    np.testing.assert_allclose(fit.score(data), log_densities(fit.location, fit.covariance))


@pytest.mark.parametrize("method", ["tlasso", "gamma-lasso"])
def test_robust_weights_use_each_rows_own_degrees_of_freedom(method, rng):
    data = contamination.gaps(ref.chain(200, 6, rng), rng, 0.15)[0]
    fit = ew.fit(data, method, lambda1=0.05, **({"nu": 4} if method == "tlasso" else {"gamma": 0.2}))
    filled, spreads = map(np.array, zip(*(conditional(row, fit.location, fit.covariance) for row in data), strict=True))
    distances, dof = ref.distances(filled, fit), (~np.isnan(data)).sum(axis=1)
    if method == "tlasso":
        weights = (4 + dof) / (4 + distances)
        scatter, strength = weights.mean() * ref.covariance(filled, weights) + spreads.mean(axis=0), 0.05
    else:
        weights = np.exp(-0.1 * distances) * 1.2 ** (dof / 2)
        scatter, strength = 1.2 * ref.covariance(filled, weights) + np.average(spreads, 0, weights), 0.06
    np.testing.assert_allclose(fit.sample_weights, weights / weights.sum())
    assert ref.precision_residual(fit.matrix, scatter, strength) < 1.01e-5


@pytest.mark.parametrize(
    "weighting", [weightings.Uniform(), weightings.Mahalanobis(0.1), weightings.Trimmed()], ids=repr
)
def test_gaps_do_not_bias_a_laplacian(weighting, rng):
    truth = graphs.grid(4, rng)
    fit = ew.fit(
        contamination.gaps(ref.gaussian(truth, 20_000, rng), rng, 0.3)[0], ew.Recipe(models.Laplacian(), weighting)
    )
    assert relative_error(fit.matrix, truth) < 1e-3


@pytest.mark.parametrize("method", METHODS)
def test_every_method_takes_gaps_and_keeps_every_row(method, rng):
    data = contamination.gaps(ref.factor(60, 20, 2, 0.5, rng), rng, 0.3)[0]
    fit = ew.fit(data, method)
    assert fit.converged
    assert np.linalg.eigvalsh(fit.matrix)[1] > 0
    assert (fit.sample_weights > 0).mean() > 0.9
    assert method != "auto" or len(ew.fit(data, fdr=1).edges) > 0
    assert f"{np.isnan(data).sum()} cells" in fit.summary()


def test_a_column_that_is_mostly_gaps_converges(rng):
    data = ref.chain(1000, 6, rng)
    data[30:, 2] = np.nan
    assert ew.fit(data, "glasso", lambda1=0.001).converged
    assert ew.fit(data).converged


@pytest.mark.parametrize("selector", ["cv", "stars"])
def test_resampling_takes_gaps(selector, rng):
    data = contamination.gaps(ref.chain(600, 12, rng), rng, 0.1)[0]
    assert ref.support(ew.fit(data, "glasso", selector=selector).matrix)[ref.support(ref.chain_precision(12))].all()
    assert ew.bootstrap(data, resamples=5).failures == {}


def test_empty_rows_are_named_and_change_nothing(rng):
    frame = pd.DataFrame(ref.chain(100, 5, rng), index=range(1, 101))
    frame.loc[[4, 9]] = np.nan
    frame.loc[20, 2] = 40
    with pytest.warns(UserWarning, match="rows 4, 9 are empty"):
        fit = ew.fit(frame)
    assert (fit.matrix == ew.fit(frame.dropna()).matrix).all()
    assert frame.index[fit.sample_weights == 0].tolist() == [4, 9]
    assert not fit.outlier_rows.any()
    assert np.argwhere(fit.outlier_cells).tolist() == [[19, 2]]


@pytest.mark.parametrize("method", ["auto", "auto-laplacian", "glasso", "cellwise-gamma-lasso"])
def test_columns_never_seen_together_are_named_and_get_no_edge(method, rng):
    frame = pd.DataFrame(ref.chain(300, 4, rng), columns=list("abcd"))
    frame.loc[:149, "b"] = frame.loc[150:, "c"] = np.nan
    with pytest.warns(UserWarning, match=r"\('b', 'c'\) are never seen together"):
        fit = ew.fit(frame, method)
    assert fit.converged
    assert fit.matrix[1, 2] == 0


@pytest.mark.parametrize("method", ["auto", "cgl"])
@given(seed=ref.seeds)
def test_new_rows_are_filled_predicted_and_scored(method, seed):
    rng = np.random.default_rng(seed)
    fit = ew.fit(ref.chain(80, 5, rng) * [1, 2, 3, 1, 1] + 7, method, **({"fdr": 1} if method == "auto" else {}))
    new = contamination.gaps(rng.normal(7, 2, (6, 5)), rng, 0.3)[0]
    new[:, :2] = rng.normal(7, 2, (6, 2))
    # A Laplacian is the limit of a Gaussian whose common level has a huge variance.
    covariance = fit.covariance + 1e7 * (method == "cgl")
    filled, expected, scores = fit.fill(new), fit.expected(new), fit.score(new)
    for i, row in enumerate(new):
        np.testing.assert_allclose(filled[i], conditional(row, fit.location, covariance)[0], atol=1e-5)
        for j in range(5):
            hidden = np.where(np.arange(5) == j, np.nan, row)
            assert expected[i, j] == pytest.approx(conditional(hidden, fit.location, covariance)[0][j], abs=1e-4)
        seen = ~np.isnan(row)
        centring = np.eye(seen.sum()) - (method == "cgl") / seen.sum()
        law = multivariate_normal(cov=centring @ fit.covariance[np.ix_(seen, seen)] @ centring, allow_singular=True)
        assert scores[i] == pytest.approx(law.logpdf(centring @ (row - fit.location)[seen]))


def test_new_rows_are_matched_by_name(rng):
    frame = pd.DataFrame(ref.chain(100, 3, rng), columns=list("abc")).assign(flat=1.0)
    fit, new = ew.fit(frame), pd.DataFrame({"c": [1.0], "other": [5.0], "b": [np.nan], "a": [2.0]}, index=["x"])
    filled = fit.fill(new)
    assert filled.loc["x", "b"] == fit.fill(np.array([[2.0, np.nan, 1.0]]))[0, 1]
    pd.testing.assert_frame_equal(filled.drop(columns="b"), new.drop(columns="b"))
    with pytest.raises(ew.InputError, match="lacks numbers for the columns 'a'"):
        fit.score(new.drop(columns="a"))
    with pytest.raises(ew.InputError, match="inf at row x, column 'c'"):
        fit.fill(new.assign(c=np.inf))
