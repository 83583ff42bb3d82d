import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import edgewright as ew
from edgewright.testing import Table, conformance

test_laws = conformance("edgewright-textbook")

N, CHAIN = 600, [(k, k + 1) for k in range(5)]
PARTS = {"mean": "polynomial", "scatter": "winsorised", "selector": "fisher-tests"}
SLOPES = np.array([3, -2, 0, 4, 1, -3]) / N


def trending(seed=0, **faults):
    return Table(6, N, seed=seed, **faults).values + np.outer(np.arange(N), SLOPES)


def pairs(edges):
    return sorted(zip(edges.source, edges.target, strict=True))


@pytest.mark.parametrize("others", [[], ["scatter"], ["selector"], ["scatter", "selector"]])
def test_with_the_defaults_other_parts_on_a_spoiled_table(others):
    rows = trending(outliers=30, gaps=60)
    rows[100, 2] = 99
    fit = ew.fit(rows, **{role: PARTS[role] for role in ("mean", *others)})
    assert pairs(fit.edges[:5]) == CHAIN
    assert len(fit.edges) <= 6 < len(ew.fit(rows, series=False).edges)
    assert fit.outlier_cells[100, 2]
    np.testing.assert_allclose(fit.extras["coefficients"][0], SLOPES, atol=0.5 / N)


def test_the_trend_and_the_p_values_match_regression():
    rows, time = trending(), np.c_[np.ones(N), np.arange(N)]
    fit = ew.fit(rows, ew.Recipe(ew.models.Precision()), mean="polynomial", selector="fisher-tests", tol=1e-9)
    np.testing.assert_allclose(np.c_[fit.location, fit.extras["coefficients"]].T, np.linalg.lstsq(time, rows)[0])
    for source, target, _, p_value in fit.edges.itertuples(index=False):
        rest, ends = np.c_[time, np.delete(rows, [source, target], axis=1)], rows[:, [source, target]]
        correlation = np.corrcoef((ends - rest @ np.linalg.lstsq(rest, ends)[0]).T)[0, 1]
        assert stats.norm.isf(p_value / 2) == pytest.approx(np.arctanh(abs(correlation)) * np.sqrt(N - 5 - 3))


def test_noise_with_gaps_gives_an_edge_at_about_the_stated_level():
    rng = np.random.default_rng(0)
    tables = np.where(rng.random((200, 150, 5)) < 0.1, np.nan, rng.standard_normal((200, 150, 5)))
    assert np.mean([len(ew.fit(rows, **PARTS).edges) > 0 for rows in tables]) < 0.1


def test_with_groups_the_bootstrap_and_the_files(tmp_path):
    groups = {"a": trending(gaps=20), "b": trending(seed=1, outliers=20)}
    stability = ew.bootstrap(groups, resamples=8, **PARTS)
    stable = stability.edges[stability.edges.frequency > 0.9]
    assert (stability.failures, pairs(stable)) == ({}, sorted(itertools.chain(CHAIN, CHAIN)))
    stability.write(tmp_path)
    assert list(pd.read_csv(tmp_path / "edges.csv")) == ["source", "target", "weight", "p_value", "group"]
    assert len(pd.read_csv(tmp_path / "extra_coefficients.csv")) == 12
    loaded, fit = ew.load(tmp_path)["a"], stability.fit["a"]
    pd.testing.assert_frame_equal(loaded.edges, fit.edges)
    np.testing.assert_array_equal(loaded.fill(groups["a"]), fit.fill(groups["a"]))


def test_predictions_follow_the_trend_for_rows_in_any_order():
    frame = pd.DataFrame(trending())
    fit = ew.fit(frame, mean="polynomial")
    np.testing.assert_allclose(
        fit.fill(frame[:0:-50] * np.nan), fit.location + np.outer(frame.index[:0:-50], fit.extras["coefficients"])
    )
    assert fit.distances(frame).mean() == pytest.approx(6, rel=0.05)


@pytest.mark.parametrize("selector", ["ebic", "cv", ew.selectors.StARS(beta=0.2)])
def test_searches_allow_for_the_mean(selector):
    fit, plain = (
        ew.fit(rows, "glasso", mean="polynomial", selector=selector) for rows in (trending(), Table(6, N).values)
    )
    np.testing.assert_allclose(fit.matrix, plain.matrix, atol=1e-4)
    assert pairs(fit.edges[:5]) == CHAIN
