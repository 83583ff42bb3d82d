import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize, minimize_scalar
from scipy.stats import norm, rankdata

import edgewright as ew
from edgewright import models, weightings
from edgewright.study import contamination, graphs

import reference as ref
from reference import f_score


@pytest.mark.parametrize("method", ["auto", "auto-laplacian"])
def test_bad_cells_gaps_and_bad_rows_together(method, rng):
    truth = graphs.signed(100, rng) if method == "auto" else graphs.grid(10, rng)
    clean = ref.gaussian(truth, 2000, rng)
    ideal, (spoiled, bad) = ew.fit(clean, method), contamination.cells(clean, rng, 0.05)
    assert ideal.outlier_cells.sum() <= 1
    fit = ew.fit(spoiled, method)
    assert fit.outlier_cells[bad].mean() >= 0.95
    assert fit.outlier_cells[~bad].mean() < 0.003
    assert fit.outlier_rows.mean() < 0.01
    everything = contamination.gaps(contamination.shift(spoiled, rng, 0.1)[0], rng, 0.1)[0]
    for data, loss in (spoiled, 0.03), (contamination.gaps(clean, rng, 0.1)[0], 0.03), (everything, 0.05):
        assert f_score(ew.fit(data, method).matrix, truth) >= f_score(ideal.matrix, truth) - loss


def test_a_cell_that_is_odd_only_given_its_row_is_found_and_cleaned(rng):
    frame = pd.DataFrame(ref.factor(400, 10, 1, 0.1, rng))
    row, column = frame[3].abs().sub(1.5).abs().idxmin(), 3
    original, frame.loc[row, column] = frame.loc[row, column], -frame.loc[row, column]
    fit = ew.fit(frame)
    assert np.argwhere(fit.outlier_cells).tolist() == [[row, column]]
    cleaned = fit.clean(frame)
    assert cleaned.loc[row, column] == pytest.approx(original, abs=0.5)
    assert (cleaned != frame).to_numpy().sum() == 1
    assert "1 single cells" in fit.summary()


def test_cells_are_flagged_in_rejected_rows_too(rng):
    data = ref.chain(500, 40, rng)
    data[0] *= 4
    data[0, 5] = 500
    fit = ew.fit(data)
    assert fit.outlier_rows[0]
    assert fit.outlier_cells[0].nonzero()[0].tolist() == [5]


@pytest.mark.parametrize("rows", [weightings.Uniform(), weightings.StudentT(5), weightings.Mahalanobis()], ids=repr)
def test_cellwise_goes_with_any_row_weighting(rows, rng):
    data, bad = contamination.cells(ref.chain(600, 20, rng), rng, 0.04)
    fit = ew.fit(data, ew.Recipe(models.Precision(), weightings.Cellwise(rows), ew.penalties.L1()))
    assert fit.outlier_cells[bad].mean() > 0.9
    assert f_score(fit.matrix, ref.chain_precision(20)) > 0.9


SHAPES = {
    "yes/no": lambda latent, rng: latent > 0.8,
    "ratings": lambda latent, rng: np.clip(np.round(latent + 4), 1, 6),
    "counts": lambda latent, rng: rng.poisson(np.exp(1.5 * latent - 1)),
    "zero-inflated": lambda latent, rng: np.where(latent > 0.3, np.exp(latent), 0),
    "lognormal": lambda latent, rng: np.exp(latent),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_ordinary_values_are_not_outliers(shape, rng):
    data = SHAPES[shape](ref.chain(2000, 12, rng), rng)
    for method in "auto", "auto-laplacian":
        fit = ew.fit(data, method)
        assert fit.outlier_rows.mean() + fit.outlier_cells.mean() < 0.02
    strongest = ew.fit(data).edges.head(11)
    assert (strongest["target"] - strongest["source"] == 1).all()


def test_rows_of_small_counts_repeat_by_chance(rng):
    assert ew.fit(SHAPES["counts"](ref.chain(600, 3, rng) + 0.5, rng)).outlier_rows.mean() < 0.02


def test_a_small_table_of_very_skewed_amounts_is_kept(rng):
    fits = [ew.fit(np.exp(1.5 * ref.factor(100, 3, 2, 0.3, rng))) for _ in range(20)]
    assert max(fit.outlier_rows.mean() for fit in fits) < 0.1


def test_a_wild_value_in_a_rating_scale_is_flagged(rng):
    data = SHAPES["ratings"](ref.chain(300, 8, rng), rng)
    data[5, 2] = 999
    assert np.argwhere(ew.fit(data).outlier_cells).tolist() == [[5, 2]]


def test_auto_says_which_columns_it_unskewed_and_fills_in_their_own_units(rng):
    latent = ref.chain(1000, 4, rng)
    frame = pd.DataFrame(latent, columns=list("abcd")).assign(b=np.exp(latent[:, 1]))
    fit = ew.fit(frame)
    assert fit.transformed == ["b"]
    assert "normal scores for 'b'" in fit.summary()
    filled = fit.fill(frame.assign(b=np.nan))["b"]
    np.testing.assert_allclose(np.log(filled), 0.4 * (latent[:, 0] + latent[:, 2]), atol=0.4)


def test_shifted_rows_are_not_taken_for_skew(rng):
    assert ew.fit(contamination.shift(ref.chain(2000, 20, rng), rng, 0.3)[0]).transformed == []


def test_rank_glasso_is_glasso_on_normal_scores_with_ties_averaged(rng):
    data = np.round(np.exp(ref.chain(150, 6, rng)), 1)
    scores = norm.ppf(rankdata(data, axis=0) / 151)
    fit = ew.fit(data, "rank-glasso", lambda1=0.1)
    assert ref.precision_residual(fit.matrix, np.corrcoef(scores.T), 0.1) < 1.01e-5
    assert fit.transformed == fit.nodes
    np.testing.assert_allclose(ew.fit(data**3, "rank-glasso", lambda1=0.1).matrix, fit.matrix)
    with pytest.raises(ew.SettingError, match="covariance matrix has none"):
        ew.fit_covariance(np.eye(3), 10, "rank-glasso")


def test_the_pairwise_gamma_estimator_minimises_its_published_objectives(rng):
    data = contamination.cells(ref.chain(300, 3, rng) * [1, 5, 0.2], rng, 0.05)[0]

    def column_fit(x):
        def objective(v):
            return -np.log(np.exp(-0.15 * ((x - v[0]) / np.exp(v[1])) ** 2).sum()) / 0.3 + v[1] / 1.3

        found = minimize(objective, [np.median(x), np.log(x.std())], tol=1e-10).x
        return (x - found[0]) / np.exp(found[1]), np.exp(found[1])

    def pair_fit(a, b):
        def objective(rho):
            q = (a**2 + b**2 - 2 * rho * a * b) / (1 - rho**2)
            return -np.log(np.exp(-0.15 * q).sum()) / 0.3 + np.log(1 - rho**2) / 2.6

        return minimize_scalar(objective, bounds=(-0.99, 0.99), options={"xatol": 1e-8}).x

    scores, spreads = zip(*map(column_fit, data.T), strict=True)
    correlation = np.array([[1 if a is b else pair_fit(a, b) for a in scores] for b in scores])
    fit = ew.fit(data, "cellwise-gamma-lasso", lambda1=0, tol=1e-8)
    np.testing.assert_allclose(fit.covariance / np.outer(spreads, spreads), correlation, atol=1e-4)


def test_cellwise_gamma_lasso_withstands_bad_cells_that_ruin_glasso(rng):
    data, truth = contamination.cells(ref.chain(500, 20, rng), rng, 0.1)[0], ref.chain_precision(20)
    assert (
        f_score(ew.fit(data, "cellwise-gamma-lasso").matrix, truth)
        > 0.9
        > f_score(ew.fit(data, "glasso").matrix, truth) + 0.3
    )


@pytest.mark.parametrize("share", [0.05, 0.12])
def test_bad_cells_are_found_in_long_rows_beside_wide_ones(share, rng):
    data, bad = contamination.cells(ref.chain(1000, 400, rng), rng, share)
    data[:50] = 5 * rng.standard_normal((50, 400))
    fit = ew.fit(data)
    assert fit.outlier_cells[50:][bad[50:]].mean() > 0.95
    assert fit.outlier_rows[:50].all()
