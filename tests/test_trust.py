"""What the defaults say of their own errors is true. benchmarks/trust.py has the whole table."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import edgewright as ew
from edgewright.extend import EdgePrior
from edgewright.study import World, contamination, graphs

COLUMNS = ["source", "target", "weight", "probability", "error", "low", "high"]
SPOILERS = {
    "clean": contamination.none,
    "rows": contamination.shift,
    "cells": contamination.cells,
    "gaps": contamination.gaps,
}


def chain(n, p, rho, rng):
    return rng.standard_normal((n, p)) @ np.linalg.cholesky(rho ** np.abs(np.subtract.outer(*[np.arange(p)] * 2))).T


def pairs(fit):
    return sorted(zip(fit.edges.source, fit.edges.target, strict=True))


def links(p):
    return [(k, k + 1) for k in range(p - 1)]


def judged(fit, truth):
    spreads = np.sqrt(truth.diagonal()) if fit.recipe.model.weights_are_correlations else np.ones(len(truth))
    return fit.edges.assign(true=(-truth / np.outer(spreads, spreads))[fit.edges.source, fit.edges.target])


def assert_trusted(edges):
    false = (edges.true == 0).mean()
    assert len(edges) > 150
    assert false <= min(0.15, 1 - edges.probability.mean() + 0.05)
    assert ((edges.low <= edges.true) & (edges.true <= edges.high)).mean() >= 0.9
    assert ((edges.low <= edges.weight) & (edges.weight <= edges.high)).all()


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
@pytest.mark.parametrize(
    ("pattern", "n"), [("random", 200), ("hubs", 200), ("scale-free", 400), ("band", 200), ("dense", 900)]
)
def test_false_shares_and_intervals(pattern, n, spoil, rng):
    truths = [graphs.faint(60, rng, pattern) for _ in range(6)]
    edges = pd.concat(judged(ew.fit(spoil(World(t).draw(n, rng), rng)[0]), t) for t in truths)
    assert_trusted(edges)
    rows = n * {contamination.gaps: 0.81, contamination.shift: 0.9, contamination.cells: 0.9}.get(spoil, 1)
    assert ((edges.high - edges.low) / (2 * 1.96 * (1 - edges.weight**2) / np.sqrt(rows - 3))).mean() <= 1.2


@pytest.mark.parametrize("unit", [1, 1000])
def test_a_laplacians_columns_are_in_its_weights_units(unit, rng):
    truths = [graphs.grid(7, rng) for _ in range(5)]
    fits = [ew.fit(World(t).draw(1000, rng) * unit, "auto-laplacian", transform="standardise") for t in truths]
    edges = pd.concat(judged(fit, t / unit**2) for fit, t in zip(fits, truths, strict=True))
    assert_trusted(edges)
    assert 0.85 < ((edges.weight - edges.true) / edges.error).std() < 1.15


def test_each_group_has_its_own_columns_and_false_share(rng):
    found = []
    for truths in (graphs.shared(40, 3, rng, edges=60, private=0.2) for _ in range(3)):
        fits = ew.fit({k: World(t).draw(100, rng) for k, t in enumerate(truths)})
        assert all(list(fit.edges) == COLUMNS and fit.edges.probability.mean() >= 0.9 for fit in fits.values())
        found += map(judged, fits.values(), truths)
    assert_trusted(pd.concat(found))


def test_one_edge_has_fishers_standard_error(rng):
    edge = ew.fit(chain(4000, 2, 0.6, rng)).edges.iloc[0]
    assert edge.error == pytest.approx((1 - 0.6**2) / np.sqrt(4000), rel=0.07)
    assert edge.high - edge.low == pytest.approx(2 * 1.96 * edge.error, rel=0.03)


def test_the_posterior_matches_quadrature():
    prior, estimates = EdgePrior(0.1, 3.0, 4.0, 0.5), np.array([0.5, -2.9, 3.3, 7.0])
    posterior, centres = prior.posterior(estimates, np.ones(4), np.ones(4)), prior._centres(estimates, np.ones(4))
    weights, sizes = prior._weights(centres), np.linspace(-20, 20, 80_001)
    slab = stats.norm.pdf(sizes[:, None], centres[1:], 0.16 * np.abs(centres[1:])) @ weights[1:]
    for k, estimate in enumerate(estimates):
        below = integrate.cumulative_trapezoid(slab * stats.norm.pdf(estimate - sizes), sizes, initial=0)
        total = below[-1] + (none := weights[0] * stats.norm.pdf(estimate))
        assert posterior.probability[k] == pytest.approx(1 - none / total, abs=1e-4)
        for level in 0.025, 0.975:
            expected = sizes[np.searchsorted((below + none * (sizes >= 0)) / total, level)]
            assert posterior.quantile(level)[k] == pytest.approx(expected, abs=2e-3)


def test_fdr_thins_the_graph_and_not_the_predictions(rng, tmp_path, command):
    truth = graphs.faint(60, rng, "scale-free")
    rows = contamination.gaps(contamination.cells(World(truth).draw(250, rng), rng, 0.01)[0], rng, 0.02)[0]
    fits = {fdr: ew.fit(rows, fdr=fdr) for fdr in (0.02, 0.1, 1)}
    assert set(pairs(fits[0.02])) < set(pairs(fits[0.1])) < set(pairs(fits[1]))
    assert pairs(ew.fit(rows)) == pairs(fits[0.1])
    fits[0.02].save(tmp_path / "fit.npz")
    for fdr, fit in (0.02, ew.load(tmp_path)), (0.1, fits[0.1]):
        assert 0.8 * fdr < 1 - fit.edges.probability.mean() <= fdr
        assert (fit.converged, np.count_nonzero(np.triu(fit.matrix, 1))) == (True, len(fit.edges))
        np.testing.assert_allclose(fit.covariance @ fit.matrix, np.eye(60), atol=1e-9)
        for answer in ew.Fit.clean, ew.Fit.score, ew.Fit.expected:
            np.testing.assert_allclose(answer(fit, rows), answer(fits[1], rows))
    more = int(fits[0.1].selection.remark.split()[-2])
    assert 0.5 < more / (np.count_nonzero(np.triu(truth, 1)) - (judged(fits[0.1], truth).true != 0).sum()) < 2

    np.save(tmp_path / "rows.npy", rows)
    assert command("fit", tmp_path / "rows.npy", "--fdr", 0.02, "--out", tmp_path / "out")[0] == 0
    assert (
        len(pd.read_csv(tmp_path / "out/edges.csv")[COLUMNS])
        == len(ew.GraphLearner(fdr=0.02).fit(rows).edges_)
        == fits[0.02].n_edges
    )


def test_fdr_is_checked_and_its_remedy_works(rng):
    rows = chain(100, 5, 0.5, rng)
    for fdr in 0, 1.5:
        with pytest.raises(ew.SettingError, match="above 0 and at most 1"):
            ew.fit(rows, fdr=fdr)
    with pytest.raises(ew.SettingError, match="selector='edge-tests'"):
        ew.fit(rows, "glasso", fdr=0.1)
    assert pairs(ew.fit(rows, "glasso", selector="edge-tests", fdr=0.1)) == links(5)


def test_a_strict_laplacian_stays_connected_and_says_so(rng):
    fit = ew.fit(World(graphs.erdos_renyi(40, rng)).draw(40, rng), "auto-laplacian", fdr=0.01)
    assert (fit.n_edges, fit.node_measures.component.max()) == (39, 1)
    assert "connected" in fit.summary()


@pytest.mark.parametrize("fdr", [0.1, 1])
@pytest.mark.parametrize("shrinkage", [1, 0.9, 0.75])
def test_noise_with_standard_errors_that_are_too_small(shrinkage, fdr, rng):
    noise = [np.cov(rng.standard_normal((300, 60)).T) for _ in range(12)]
    fits = [ew.fit_covariance(each, 300 / shrinkage**2, fdr=fdr) for each in noise]
    assert np.mean([fit.n_edges for fit in fits]) <= 1
    assert "more rows" in min(fits, key=lambda fit: fit.n_edges).summary().lower()


def test_hubs_are_learned(rng):
    truths = [graphs.faint(100, rng, "hubs") for _ in range(5)]
    edges = pd.concat(judged(ew.fit(World(t).draw(200, rng), fdr=1), t) for t in truths)
    assert 2 * (edges.true != 0).sum() / (len(edges) + 5 * 95) > 0.7


@pytest.mark.filterwarnings("ignore:The rows .* are empty")
@pytest.mark.parametrize(
    ("n", "p", "rho", "missing"),
    [
        (2000, 20, 0.95, lambda rows, rng: rng.random(rows.shape) < 0.2),
        (20_000, 10, 0.8, lambda rows, rng: rng.random(rows.shape) < 0.3),
        (5000, 15, 0.7, lambda rows, rng: rng.random(rows.shape) < 0.8),
        (2000, 10, 0.7, lambda rows, rng: np.outer(np.arange(2000) >= 100, np.isin(range(10), [2, 5, 6]))),
        (2000, 10, 0.7, lambda rows, rng: np.outer(rows[:, 0] > 0, np.isin(range(10), [1, 2, 3]))),
        (1500, 12, 0.8, lambda rows, rng: np.equal.outer(np.arange(1500) % 3, np.arange(12) // 4)),
    ],
    ids=["close", "long", "mostly", "late", "by another column", "in blocks"],
)
def test_gaps_neither_invent_edges_nor_erase_them(n, p, rho, missing, rng):
    rows = chain(n, p, rho, rng)
    assert pairs(ew.fit(np.where(missing(rows, rng), np.nan, rows))) == links(p)


@pytest.mark.parametrize(("digits", "gaps"), [(1, 0), (4, 0), (3, 0.05)])
def test_twins_are_named_and_their_neighbours_kept(digits, gaps, rng):
    rows = chain(1000, 30, 0.5, rng)
    rows = contamination.gaps(np.c_[rows, (1.8 * rows[:, 9] + 32).round(digits)], rng, gaps)[0]
    with pytest.warns(UserWarning, match="30 repeats 9"):
        assert pairs(ew.fit(rows)) == sorted([*links(30), (9, 30)])


@pytest.mark.parametrize("gaps", [0, 0.02])
def test_shares_and_totals_with_a_skewed_column_are_named(gaps, rng):
    parts = np.exp(chain(500, 6, 0.5, rng) * [1, 0.1, 0.1, 0.1, 0.1, 0.1])
    for rows, names in (
        (np.c_[parts, parts[:, :3].sum(axis=1)], "0, 1, 2, 6"),
        (parts / parts.sum(axis=1)[:, None], "0, 1, 2, 3, 4, 5"),
    ):
        with pytest.warns(UserWarning, match=f"The columns {names} determine each other"):
            ew.fit(contamination.gaps(rows.round(5), rng, gaps)[0])


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("seed", range(6))
def test_stuck_rows_with_gaps(seed):
    rows = chain(1000, 20, 0.5, rng := np.random.default_rng(seed))
    rows[:300] = rows[0]
    flags = ew.fit(contamination.gaps(rows, rng, 0.05)[0]).outlier_rows
    assert flags[:300].all()
    assert flags[300:].mean() < 0.01


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize(("n", "p", "distance"), [(200, 10, 10), (1000, 5, 100), (101, 30, 100)])
def test_two_equal_clusters_get_a_fit_and_a_word(n, p, distance, gaps, rng):
    for _ in range(10):
        rows = chain(n, p, 0.5, rng) + distance * (rng.permutation(n) < n // 2)[:, None]
        with pytest.warns(UserWarning, match="two distant clusters"):
            assert ew.fit(contamination.gaps(rows, rng, gaps)[0]).outlier_rows.mean() < 0.05


@pytest.mark.parametrize(("method", "settings"), [("auto", {}), ("glasso", {"lambda1": 0.1})])
def test_bootstrap_intervals_cover_faint_edges(method, settings, rng):
    truth, found = np.eye(10) - 0.15 * (np.eye(10, k=1) + np.eye(10, k=-1)), []
    for _ in range(6):
        stability = ew.bootstrap(World(truth).draw(300, rng), method, resamples=40, **settings)
        assert stability.draws.shape == (len(stability.edges), 40)
        assert (stability.draws.min(axis=1) <= stability.edges.low).all()
        found.append(stability.edges[stability.edges.target - stability.edges.source == 1])
    edges = pd.concat(found)
    assert ((edges.low <= 0.15) & (edges.high >= 0.15)).mean() >= 0.9
    assert (edges.high - edges.low).mean() == pytest.approx(2 * 1.96 / np.sqrt(300), rel=0.2)


@pytest.mark.parametrize(("method", "lambda1"), [("glasso", 0.3), ("pd-mc", 0.05), ("generalized-laplacian", 0.3)])
def test_unshrunken_weights_are_the_fit_on_the_same_edges(method, lambda1, rng, tmp_path):
    rows = chain(300, 8, 0.6, rng) * np.linspace(1, 2, 8)
    (fit := ew.fit(rows, method, lambda1=lambda1)).write(tmp_path)
    expected = ew.fit(rows, method, lambda1=0, allowed=fit.edges[["source", "target"]], tol=1e-8)
    assert ("shrunken" in fit.summary(), "shrunken" in expected.summary(), "shrunken" in ew.fit(rows).summary()) == (
        True,
        False,
        False,
    )
    np.testing.assert_allclose(ew.load(tmp_path).unshrunken.matrix, expected.matrix, atol=1e-4)
    np.testing.assert_allclose(ew.fit(rows, fit.unshrunken.recipe).matrix, expected.matrix, atol=1e-3)
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "unshrunken_nodes.csv").explained, expected.node_measures.explained, atol=1e-4
    )


def test_too_many_edges_have_no_unshrunken_fit_and_still_a_report(rng, tmp_path):
    (fit := ew.fit(rng.standard_normal((8, 40)), "glasso", lambda1=0.02)).write(tmp_path)
    assert not list(tmp_path.glob("unshrunken*"))
    with pytest.raises(ew.NoSolutionError, match="too few rows"):
        _ = fit.unshrunken


def test_algebra_is_two_thirds_explained_in_the_marks(real_data):
    fit = ew.fit(ew.read(real_data / "marks/marks.csv"), "glasso").unshrunken
    assert fit.node_measures.explained.max() == pytest.approx(0.67, abs=0.03)
    assert fit.edges.set_index(["source", "target"]).weight["mechanics", "vectors"] == pytest.approx(0.33, abs=0.01)


def test_a_common_factor_leaves_the_edges_the_same_in_any_order(rng):
    kept, changed = 0, 0
    for _ in range(3):
        sectors = 0.7 * np.repeat(rng.standard_normal((500, 6)), 20, axis=1)
        data = rng.standard_t(4, (500, 120)) + rng.standard_normal((500, 1)) * rng.uniform(0.8, 1.5, 120) + sectors
        one, other = ew.fit(data).matrix != 0, ew.fit(data[::-1, ::-1]).matrix[::-1, ::-1] != 0
        kept, changed = kept + np.triu(one, 1).sum(), changed + np.triu(one ^ other).sum()
    assert kept > 100
    assert changed < kept / 10


def test_faint_edges_everywhere_do_not_widen_a_strong_edges_error(rng):
    upper = np.triu(rng.normal(0, 0.025, (30, 30)), 1)
    upper[0, 1] = -0.4
    strongest = ew.fit(World(np.eye(30) + upper + upper.T).draw(3000, rng)).edges.iloc[0]
    assert strongest.error == pytest.approx((1 - 0.4**2) / np.sqrt(3000), rel=0.1)
