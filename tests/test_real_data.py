import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components

import edgewright as ew

import reference as ref


@pytest.mark.parametrize(("strength", "edges", "objective"), [(0.1, 212, -17.789818), (0.01, 197, -46.088678)])
def test_molene_glasso_objectives(real_data, strength, edges, objective):
    correlation = pd.read_csv(real_data / "molene/temperature_32.csv", index_col=0).corr()
    fit = ew.fit_covariance(correlation, 744, "glasso", lambda1=strength)
    penalty = 2 * strength * np.abs(ref.off_diagonal(fit.matrix)).sum()
    assert np.vdot(correlation, fit.matrix) - np.linalg.slogdet(fit.matrix)[1] + penalty == pytest.approx(
        objective, abs=2e-6
    )
    assert len(fit.edges) == edges


@pytest.mark.parametrize(
    ("method", "solver"),
    [("gamma-pd-mc", "pd-mc"), ("gamma-pd-mc", "newton"), ("auto-laplacian", None), ("auto", None)],
)
def test_molene_strong_edges_are_short(real_data, method, solver):
    fit = ew.fit(pd.read_csv(real_data / "molene/temperature_32.csv", index_col=0), method, solver=solver)
    stations = pd.read_csv(real_data / "molene/stations.csv", dtype={"station": str}, index_col="station")
    places = stations[["lat", "lon"]] * [111.2, 111.2 * np.cos(np.radians(48))]
    strongest = fit.edges.head(32)
    lengths = np.linalg.norm(places.loc[strongest["source"]].to_numpy() - places.loc[strongest["target"]], axis=1)
    assert np.median(lengths) < 35
    assert fit.outlier_rows.mean() < 0.1


@pytest.mark.parametrize(("name", "edges"), [("0.00", 258), ("0.0562", 176), ("0.10", 97)])
def test_the_published_animal_graphs(real_data, name, edges):
    animals = pd.read_csv(real_data / "animals/animals.csv", index_col=0)
    published = pd.read_csv(real_data / f"animals/reference_ggl_alpha_{name}.csv").to_numpy()
    fit = ew.fit_covariance(ref.covariance(animals) + np.eye(33) / 3, 102, "generalized-laplacian", lambda1=float(name))
    np.testing.assert_allclose(fit.matrix, published, atol=1e-3)
    assert len(fit.edges) == edges


def test_the_butterfly_graph_and_its_deviance(real_data):
    marks, butterfly = (pd.read_csv(real_data / f"marks/{name}.csv") for name in ("marks", "butterfly_edges"))
    for fit in ew.fit_covariance_path(marks.corr(), 88, "glasso", "lambda1", [0.44, 0.5, 0.54]):
        assert ref.edge_set(fit.edges) == ref.edge_set(butterfly)
    known = ew.fit(marks, "glasso", lambda1=0, allowed=butterfly.to_numpy())
    assert -88 * np.linalg.slogdet(known.matrix @ ref.covariance(marks))[1] == pytest.approx(0.8957, abs=1e-3)


def test_the_sachs_edges(real_data):
    consensus = ref.edge_set(pd.read_csv(real_data / "sachs/consensus_edges.csv"))
    for name, count, known in ("conditions/1_cd3cd28", 7, 7), ("pooled", 30, 13):
        logs = np.log(pd.read_csv(real_data / f"sachs/{name}.csv").select_dtypes("number"))
        found = ref.edge_set(ew.fit_covariance(logs.corr(), len(logs), "glasso", lambda1=0.1).edges)
        assert (len(found), len(found & consensus)) == (count, known)


@pytest.mark.parametrize(("strength", "components"), [(0.7, 448), (0.8, 695)])
def test_the_tumour_components(real_data, strength, components):
    probes = pd.read_csv(real_data / "breastcancer_p53/expression.csv").iloc[:, :1000]
    fit = ew.fit_covariance(np.corrcoef(probes.to_numpy().T), 250, "glasso", lambda1=strength)
    assert connected_components(fit.matrix != 0)[0] == components


def test_stock_splits_are_flagged_and_strong_edges_lie_within_sectors(real_data):
    returns = np.log(pd.read_csv(real_data / "sp500/prices.csv")).diff().iloc[1:]
    sectors = pd.read_csv(real_data / "sp500/sectors.csv", index_col="ticker")["sector"]
    fit, jumps = ew.fit(returns), returns.abs().to_numpy() > 0.4
    assert jumps.sum() == 199
    assert fit.outlier_cells[jumps].mean() >= 0.95
    strongest = fit.edges.head(500)
    assert (strongest["source"].map(sectors) == strongest["target"].map(sectors)).mean() >= 0.85


def test_the_personality_items(real_data):
    fit = ew.fit(pd.read_csv(real_data / "bfi/bfi.csv").iloc[:, :25])
    strongest = fit.edges.head(25)
    assert (fit.sample_weights > 0).sum() == 2800
    assert strongest.iloc[0, :2].tolist() == ["N1", "N2"]
    assert (strongest["source"].str[0] == strongest["target"].str[0]).sum() >= 20


@pytest.mark.parametrize("method", ["auto", "auto-laplacian"])
def test_all_molene_stations(real_data, method):
    frame = pd.read_csv(real_data / "molene/temperature_all_stations.csv", index_col=0)
    fit = ew.fit(frame, method)
    assert fit.converged
    assert len(fit.dropped) == 4
    assert frame[fit.dropped].isna().all(axis=None)


@pytest.mark.parametrize("scale", [np.log, np.positive])
def test_sachs_with_no_settings(real_data, scale):
    found = ref.edge_set(ew.fit(scale(pd.read_csv(real_data / "sachs/conditions/1_cd3cd28.csv"))).edges)
    assert len(found) >= 7
    assert len(found - ref.edge_set(pd.read_csv(real_data / "sachs/consensus_edges.csv"))) <= 1


def test_the_nine_sachs_conditions(real_data):
    fits = ew.fit(pd.read_csv(real_data / "sachs/pooled.csv"), groups="condition")
    common = ref.edge_set(fits.edges.query("n_groups >= 8"))
    assert len(fits) == 9
    assert len(common) >= 5
    # Their rank partial correlation is 0.00 in that condition, and above 0.5 in all the others.
    assert [k for k, fit in fits.items() if frozenset(["raf", "mek"]) not in ref.edge_set(fit.edges)] == ["b2camp"]
    assert len(common - ref.edge_set(pd.read_csv(real_data / "sachs/consensus_edges.csv"))) <= 1


def test_the_two_tumour_groups(real_data):
    table = pd.read_csv(real_data / "breastcancer_p53/expression.csv")
    parts = {label: rows.iloc[:, :1000] for label, rows in table.groupby(table.columns[-1])}
    correlations, sizes = (
        {k: np.corrcoef(rows.T) for k, rows in parts.items()},
        {k: len(rows) for k, rows in parts.items()},
    )
    fits = ew.fit_covariance(correlations, sizes, "group-glasso", lambda1=0.5, lambda2=0.2)
    assert sorted(sizes.values()) == [58, 192]
    assert fits.converged
    # The group penalty's screening rule is exact.
    joined = np.linalg.norm([np.maximum(np.abs(c) - 0.5, 0) for c in correlations.values()], axis=0) > 0.2
    assert connected_components(sum(fit.matrix != 0 for fit in fits.values()))[0] == connected_components(joined)[0]


@pytest.mark.parametrize("name", ["molene/temperature_32.csv", "nitime/fmri_timeseries.csv"])
def test_real_series_with_random_phases_have_no_edges(real_data, name, rng):
    spectrum = np.fft.rfft(values := ew.read(real_data / name).to_numpy(), axis=0)
    rows = np.fft.irfft(spectrum * np.exp(2j * np.pi * rng.random(spectrum.shape)), len(values), axis=0)
    assert ew.fit(rows).n_edges <= 2 < 50 < ew.fit(rows, series=False, fdr=1).n_edges


def test_brain_regions_are_joined_to_their_twins_far_more_often_than_to_others(real_data):
    fit = ew.fit(ew.read(real_data / "nitime/fmri_timeseries.csv"), covariates=["WM", "Vent", "Brain"])
    heads, tails, _ = fit.edge_arrays
    twins = np.abs(tails - heads) == 14
    assert twins.sum() / 14 > 3 * (~twins).sum() / (28 * 27 / 2 - 14)
    assert twins[:10].sum() >= 4


@pytest.mark.xfail(strict=True, reason="The innovations' graph is dense, and only about half of the twins are sure.")
def test_twelve_brain_regions_are_joined_to_their_twins(real_data):
    fit = ew.fit(ew.read(real_data / "nitime/fmri_timeseries.csv"), covariates=["WM", "Vent", "Brain"])
    assert np.count_nonzero(fit.matrix.diagonal(14)) >= 12


def test_log_prices_give_the_graph_of_their_returns(real_data):
    prices = np.log(ew.read(real_data / "sp500/prices.csv").iloc[:, :80])
    one, other = (np.triu(ew.fit(each).matrix, 1) != 0 for each in (prices, prices.diff()[1:]))
    assert 2 * (one & other).sum() / (one.sum() + other.sum()) > 0.85
