"""Rows that depend on earlier ones."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edgewright as ew
from edgewright.study import World, contamination, graphs, series

NODES, ROWS = 20, 500
DAYS = pd.date_range("2021-01-01", periods=ROWS)
TRUTH = series.series(NODES, np.random.default_rng(5)).truth
INNOVATIONS = World(TRUTH).draw(ROWS, np.random.default_rng(6))
FRAME = pd.DataFrame(series.autoregression(INNOVATIONS, 0.9))
SHUFFLE = np.random.default_rng(7).permutation(ROWS)


def f_score(fit, truth=TRUTH):
    hits = np.count_nonzero(truth[fit.edges.source.to_numpy(int), fit.edges.target.to_numpy(int)])
    return 2 * hits / (fit.n_edges + np.count_nonzero(np.triu(truth, 1)))


@pytest.fixture(scope="module")
def fit():
    return ew.fit(FRAME)


@pytest.mark.parametrize("process", sorted(series.PROCESSES.keys() - {"noisy"}))
def test_the_graph_of_the_innovations_is_found(process, rng):
    fits = [ew.fit(series.driven(TRUTH, series.PROCESSES[process]).draw(ROWS, rng)) for _ in range(2)]
    assert all(each.is_series and each.converged for each in fits)
    assert np.mean([f_score(each) for each in fits]) >= 0.93


@pytest.mark.parametrize("process", series.PROCESSES)
def test_unrelated_series_have_no_edges(process, rng):
    rows = series.driven(np.eye(40), series.PROCESSES[process]).draw(ROWS, rng)
    found = ew.fit(rows)
    assert found.n_edges <= 1
    assert process == "var" or len(found.lagged_edges) <= 1


def test_the_precision_is_that_of_the_least_squares_residuals():
    """Where one lag is chosen, a plain fit is the textbook's."""
    rows = series.autoregression(INNOVATIONS[:, 4:8], 0.8)
    found = ew.fit(rows, "glasso", lambda1=0, series=True, tol=1e-9)
    assert found.adjusted_for == "the row before, which uses up 1 row"
    residuals = [y[1:] - np.polyval(np.polyfit(y[:-1], y[1:], 1), y[:-1]) for y in rows.T]
    np.testing.assert_allclose(found.covariance, np.cov(residuals, bias=True), atol=1e-6)


def test_the_errors_allow_for_the_dependence_that_remains(rng):
    """Subjects of four rows get no lags. With C the covariance of one's centred rows, each is worth tr(C)²/tr(C²)."""
    truth, centring = np.eye(3) - 0.4 * (np.eye(3, k=1) + np.eye(3, k=-1)), np.eye(4) - 1 / 4
    within = centring @ (-0.9) ** np.abs(np.subtract.outer(range(4), range(4))) @ centring
    rows = 500 * np.trace(within) ** 2 / np.trace(within @ within)
    edges = ew.fit(series.panel(truth, 4, -0.9).table(2000, rng)).edges
    np.testing.assert_allclose(edges.error, (1 - edges.weight**2) / np.sqrt(rows), rtol=0.12)


@pytest.mark.parametrize("summed", [False, True])
def test_lagged_edges_have_their_direction_lag_and_size(summed, rng):
    rows = World(TRUTH).draw(2000, rng)
    for t in range(2, len(rows)):
        rows[t] += 0.4 * rows[t - 1]
        rows[t, [3, 8]] += 0.4 * rows[t - 1, 0], -0.4 * rows[t - 2, 5]
    units = np.exp(rng.normal(size=NODES))
    edges = ew.fit((rows.cumsum(axis=0) if summed else rows) * units).lagged_edges.set_index(
        ["source", "target", "lag"]
    )
    wanted = {(0, 3, 1): 0.4, (5, 8, 2): -0.4} | ({(0, 3, 2): -0.4, (5, 8, 3): 0.4} if summed else {})
    assert edges.weight.to_dict() == pytest.approx(wanted, abs=0.1)


def test_lagged_edges_keep_to_fdr_and_state_their_false_share(rng):
    false = stated = total = 0
    for _ in range(6):
        matrix = series.transitions(40, rng)
        rows = series.autoregression(rng.standard_normal((200, 40)), matrix)
        strict, edges = (ew.fit(rows, fdr=fdr).lagged_edges for fdr in (0.02, 0.1))
        assert 0 < len(strict) < len(edges)
        assert strict.probability.mean() >= 0.98
        false += np.sum(matrix[edges.target, edges.source] * (edges.lag == 1) == 0)
        stated, total = stated + np.sum(1 - edges.probability), total + len(edges)
    assert false / total <= stated / total + 0.05 <= 0.15


def test_series_that_only_follow_each_other_are_found(rng):
    rows = rng.standard_normal((ROWS, 8))
    rows[1:, 1:3] += 0.8 * rows[:-1, :1]
    assert (ew.fit(rows, series=False).n_edges, ew.fit(rows).n_edges) == (1, 0)


def test_a_common_factor_hides_no_series(rng):
    rows = 0.2 * series.autoregression(rng.standard_normal((ROWS, 12)), 0.8) + 5 * rng.standard_normal((ROWS, 1))
    assert ew.fit(rows).is_series


@pytest.mark.parametrize("process", ["ar", "walk"])
def test_spikes_gaps_and_a_run_of_bad_rows(process, rng):
    clean = series.driven(TRUTH, series.PROCESSES[process]).draw(1000, rng)
    rows, spikes = contamination.cells(clean, rng, 0.01)
    rows[300:340] += 30 * rng.standard_normal((40, NODES)) * clean.std(axis=0)
    rows, spikes[300:340] = contamination.gaps(rows, rng, 0.05)[0], False
    found = ew.fit(rows)
    assert f_score(found) >= f_score(ew.fit(clean)) - 0.05
    assert found.outlier_rows[300:340].all()
    assert found.outlier_rows.sum() <= 45
    # The cell after a spike is not blamed for it.
    assert found.outlier_cells[spikes & ~np.isnan(rows)].mean() > 0.9
    assert found.outlier_cells[1:][spikes[:-1] & ~spikes[1:]].mean() < 0.05


def test_a_laplacian_keeps_its_weights_and_fills_gaps_under_a_wandering_level(rng):
    truth = graphs.grid(5, rng)
    rows = series.autoregression(World(truth).draw(1000, rng), 0.9) + 40 + 5 * rng.normal(size=(1000, 1)).cumsum(axis=0)
    found = ew.fit(gappy := contamination.gaps(rows, rng, 0.05)[0], "auto-laplacian")
    assert f_score(found, truth) >= 0.95
    assert np.trace(found.matrix) == pytest.approx(np.trace(truth), rel=0.05)
    errors = (found.fill(gappy) - rows)[np.isnan(gappy)]
    assert np.mean(errors**2) < 1.4 * np.mean(1 / truth.diagonal())


def test_a_walk_is_not_taken_for_skewed_and_a_lognormal_series_is(rng):
    walks = rng.standard_normal((ROWS, 40)).cumsum(axis=0)
    assert len(ew.fit(walks, series=False).transformed) > 5 >= 5 * len(ew.fit(walks).transformed)
    found = ew.fit(np.exp(FRAME / 2))
    assert len(found.transformed) == NODES
    assert f_score(found) >= 0.93


def sorted_by(rows, key):
    return rows[np.argsort(key, kind="stable")]


def with_a_bad_start(kind):
    return lambda x, rng: np.vstack([kind(x, rng, 0.99)[0][:50], x[50:]])


@pytest.mark.parametrize(
    "arranged",
    [
        lambda x, rng: x,
        lambda x, rng: sorted_by(x, -x[:, 3]),
        lambda x, rng: sorted_by(x, x.sum(axis=1)),
        lambda x, rng: sorted_by(np.exp(x), np.exp(x).sum(axis=1)),
        lambda x, rng: sorted_by(x.round(), x.round().sum(axis=1)),
        lambda x, rng: contamination.gaps(sorted_by(x, x[:, 0]), rng)[0],
        lambda x, rng: contamination.heavy_tails(x, rng)[0],
        lambda x, rng: rng.poisson(0.05, x.shape),
        *map(with_a_bad_start, (contamination.shift, contamination.cluster, contamination.stuck)),
    ],
)
@pytest.mark.parametrize("method", ["auto", "auto-laplacian"])
def test_independent_rows_are_no_series(arranged, method, rng):
    rows = arranged(INNOVATIONS, rng)
    found = ew.fit(rows, method)
    assert (found.is_series, found.recipe.mean, len(found.lagged_edges)) == (False, None, 0)
    np.testing.assert_array_equal(found.matrix, ew.fit(rows, method, series=False).matrix)


HOURS = pd.date_range("2021-03-20", periods=ROWS, freq="h", tz="Europe/Paris")


@pytest.mark.parametrize(
    "labels",
    [
        {"when": DAYS},
        {"when": DAYS.strftime("%d/%m/%Y")},
        {"when": DAYS.strftime("%m/%d/%Y")},
        {"when": DAYS.strftime("%d %b %Y")},
        {"date": DAYS.strftime("%Y%m%d").astype(int)},
        {"when": pd.bdate_range("2021-01-01", periods=ROWS)},
        {"when": pd.period_range("1950-01", periods=ROWS, freq="M")},
        {"when": HOURS},
        {"date": HOURS.tz_convert("UTC").strftime("%Y-%m-%d"), "clock": HOURS.tz_convert("UTC").strftime("%H:%M")},
    ],
)
@pytest.mark.parametrize("order", [SHUFFLE, slice(None, None, -1)], ids=["shuffled", "newest first"])
def test_dates_put_the_rows_in_order(fit, labels, order):
    table = FRAME.assign(**labels).iloc[order].reset_index(drop=True)
    found = ew.fit(table)
    np.testing.assert_allclose(found.matrix, fit.matrix, atol=1e-3)
    np.testing.assert_allclose(found.score(table), fit.score(FRAME)[order], atol=0.05)


@pytest.mark.parametrize(
    "table",
    [
        FRAME.iloc[SHUFFLE],
        FRAME.set_index(DAYS).iloc[SHUFFLE],
        FRAME.assign(born=DAYS[SHUFFLE]),
        FRAME.assign(date=DAYS[np.arange(ROWS) // 3]),
        FRAME.assign(date=DAYS.where(np.arange(ROWS) % 20 != 7)),
    ],
    ids=["index", "dated index", "birthdays", "repeated dates", "missing dates"],
)
def test_other_labels_leave_the_order_as_it_is(fit, table):
    np.testing.assert_allclose(ew.fit(table).matrix, fit.matrix, atol=1e-3)


@pytest.mark.parametrize("cause", ["subject", "break", "empty row", "groups", "stacked"])
def test_no_lag_reaches_into_another_stretch(cause, rng):
    """Each walk starts afresh, so a lag from the one before would make its first row an outlier."""
    table, part = pd.DataFrame(INNOVATIONS.reshape(5, 100, -1).cumsum(axis=1).reshape(ROWS, -1)), np.arange(ROWS) // 100
    if cause == "empty row":
        table.iloc[99:-1:100] = np.nan
        with pytest.warns(UserWarning, match="are empty"):
            fits = ew.fit(table)
    elif cause == "stacked":
        fits = ew.fit(table.set_axis(np.arange(ROWS) % 100))
    elif cause == "groups":
        fits = ew.fit(table, groups=part)
    else:
        labels = {"subject": part} if cause == "subject" else {"date": DAYS + pd.to_timedelta(30 * part, "D")}
        fits = ew.fit(table.assign(**labels))
    weights = np.concatenate([each.sample_weights for each in fits.by_group().values()])
    assert not weights[::100].any()
    assert weights[3::100].all()


@pytest.mark.parametrize("dated", [True, False])
def test_subjects_may_take_turns(dated):
    table = FRAME.assign(country=np.repeat(list("abcde"), 100), **({"date": np.tile(DAYS[:100], 5)} if dated else {}))
    by_date = table.iloc[np.argsort(np.arange(ROWS) % 100, kind="stable")].reset_index(drop=True)
    found = ew.fit(by_date)
    assert "within each 'country'" in found.adjusted_for
    np.testing.assert_allclose(found.matrix, ew.fit(table).matrix, atol=1e-3)


def test_a_category_that_changes_with_every_row_splits_no_series(rng):
    effects = 3 * rng.standard_normal((7, NODES))
    found = ew.fit((FRAME + effects[DAYS.day_of_week]).assign(date=DAYS, weekday=DAYS.day_name()))
    assert "within" not in found.adjusted_for
    assert f_score(found) >= 0.93


@pytest.mark.parametrize("count", [10, 80])
def test_sites_that_are_scattered_over_one_series_do_not_split_it(count, rng):
    sites, walks = rng.integers(count, size=ROWS), pd.DataFrame(INNOVATIONS.cumsum(axis=0))
    found = ew.fit((walks + rng.standard_normal((count, NODES))[sites]).assign(site=[f"s{k}" for k in sites]))
    assert "within" not in found.adjusted_for
    assert f_score(found) >= 0.93


def test_a_covariate_s_effect_may_linger(rng):
    dose = rng.standard_normal((ROWS, 1))
    rows = series.autoregression(INNOVATIONS + 2 * dose * rng.standard_normal(NODES), 0.8)
    at_once = FRAME + 2 * dose * rng.standard_normal(NODES)
    assert min(f_score(ew.fit(each, covariates=dose)) for each in (rows, at_once)) >= 0.93


def test_predictions_are_as_good_as_the_true_model_s(fit, rng):
    rows = series.autoregression(World(TRUTH).draw(2000, rng), 0.9)
    entropy = (NODES * np.log(2 * np.pi * np.e) - np.linalg.slogdet(TRUTH)[1]) / 2
    assert fit.score(rows)[1:].mean() == pytest.approx(-entropy, abs=0.4)
    assert fit.distances(rows)[1:].mean() == pytest.approx(NODES, rel=0.06)
    assert np.mean((fit.expected(rows) - rows)[1:] ** 2) == pytest.approx(np.mean(1 / TRUTH.diagonal()), rel=0.06)
    gappy = contamination.gaps(rows, rng, 0.05)[0]
    filled = fit.fill(gappy)
    np.testing.assert_array_equal(filled[~np.isnan(gappy)], rows[~np.isnan(gappy)])
    assert np.mean((filled - rows)[np.isnan(gappy)] ** 2) < 1.2 * np.mean(1 / TRUTH.diagonal())
    np.testing.assert_allclose(fit.location, FRAME.mean(), atol=0.05)


@pytest.mark.parametrize("process", ["trend", "season"])
def test_later_rows_carry_the_clock_on(process, rng):
    rows = series.driven(TRUTH, series.PROCESSES[process]).draw(700, rng)
    found, whole = ew.fit(rows[:500]), pd.DataFrame(rows)
    wanted = found.score(rows)
    assert wanted[500:].mean() > wanted[:500].mean() - 1.5
    for scores, start in (found.score(rows[500:]), 500), (found.score(whole[613:]), 613):
        np.testing.assert_allclose(scores[30:], wanted[start + 30 :], atol=1e-6)


@pytest.mark.parametrize("column", [0.37 * np.arange(ROWS), FRAME[0].shift()], ids=["counter", "lagged copy"])
def test_a_column_without_innovations_is_left_out(fit, column):
    with pytest.warns(UserWarning, match="'extra' are determined by the time or by earlier rows"):
        found = ew.fit(FRAME.assign(extra=column))
    np.testing.assert_array_equal(found.matrix, fit.matrix)


def test_a_value_that_is_carried_forward_has_no_bad_cells(rng):
    found = ew.fit(FRAME.assign(rate=np.repeat(rng.standard_normal(20), 25)))
    assert not found.outlier_cells[:, -1].any()
    assert "rate" not in {*found.edges.source, *found.edges.target}


def test_a_steep_trend_is_no_random_walk(rng):
    found = ew.fit(INNOVATIONS + np.outer(np.arange(ROWS), rng.standard_normal(NODES)))
    assert found.adjusted_for.startswith("a trend")
    assert f_score(found) >= 0.95


def test_two_clusters_in_a_row_are_a_shift_in_level():
    with pytest.warns(UserWarning, match="two distant clusters, one after the other"):
        found = ew.fit(INNOVATIONS + 20 * (np.arange(ROWS) < ROWS // 2)[:, None])
    assert f_score(found) >= 0.93


@pytest.mark.parametrize("method", ["glasso", "gamma-lasso", "tlasso", "cellwise-gamma-lasso", "rank-glasso"])
def test_the_published_methods_adjust_only_when_asked(method):
    assert not ew.fit(FRAME, method, lambda1=0.1).adjusted_for
    found, wanted = ew.fit(FRAME, method, series=True), ew.fit(INNOVATIONS, method)
    assert f_score(found) >= f_score(wanted) - 0.15


@pytest.mark.parametrize("selector", ["cv", "stars"])
def test_selectors_that_resample_respect_a_series(selector, rng):
    rows = rng.standard_normal((300, 12)).cumsum(axis=0)
    assert ew.fit(rows, "glasso", selector=selector, series=True).n_edges <= 4


def test_the_bootstrap_of_a_series_covers(rng):
    truth = np.eye(8) - 0.3 * (np.eye(8, k=1) + np.eye(8, k=-1))
    draws = (ew.bootstrap(World(truth).draw(300, rng).cumsum(axis=0), resamples=30) for _ in range(4))
    edges = pd.concat(each.edges for each in draws)
    real = edges[edges.target - edges.source == 1]
    assert ((real.low <= 0.3) & (real.high >= 0.3)).mean() >= 0.85
    assert (real.high - real.low).mean() < 0.3
    assert edges.frequency[edges.target - edges.source > 1].max() < 0.9


def test_workers_resample_groups_of_which_only_some_are_series():
    tables = {"walk": INNOVATIONS[:200, :6].cumsum(axis=0), "plain": INNOVATIONS[200:400, :6]}
    here, there = (ew.bootstrap(tables, resamples=4, n_jobs=jobs) for jobs in (1, 2))
    assert [each.is_series for each in here.fit.values()] == [True, False]
    pd.testing.assert_frame_equal(here.edges, there.edges, atol=1e-5)


def test_every_interface_gives_the_same_series(tmp_path, command, rng):
    table = FRAME.add_prefix("v").assign(date=DAYS)
    table["v3"] += 0.5 * table["v0"].shift(fill_value=0)
    found = ew.fit(table)
    table.to_csv(tmp_path / "days.csv", index=False)
    status, output = command("fit", tmp_path / "days.csv", "--out", tmp_path / "out")
    assert (status, f"Adjusted   for {found.adjusted_for}\n" in output) == (0, True)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out/lagged_edges.csv"), found.lagged_edges, check_dtype=False)
    for other in ew.load(tmp_path / "out"), ew.GraphLearner().fit(table).result_, ew.fit(table, found.recipe):
        np.testing.assert_allclose(other.score(table), found.score(table), rtol=1e-6)
    assert len(found.plot().patches) == len(found.lagged_edges.groupby(["source", "target"])) > 0
    assert not found.plot(lagged=False).patches

    assert command("fit", tmp_path / "days.csv", "--no-series", "--out", tmp_path / "out")[0] == 0
    assert not (tmp_path / "out/lagged_edges.csv").exists()
    assert (
        ew.load(tmp_path / "out").n_edges == ew.GraphLearner(series=False).fit(table).result_.n_edges != found.n_edges
    )


def test_a_stored_series_still_opens():
    found = ew.load(Path(__file__).parent / "stored/fit-format-2-series.npz")
    assert found.lagged_edges.iloc[0, :3].tolist() == ["a", "d", 1]
    table = pd.DataFrame(np.sin(np.arange(12).reshape(3, 4)), columns=list("abcd"))
    table = table.assign(subject="x", dose=[0.0, 1.0, 2.0], date=pd.date_range("2024-06-01", periods=3))
    np.testing.assert_allclose(found.score(table), [-11.10972, -13.41654, -20.3978], atol=1e-4)


def test_a_study_compares_methods_on_series_and_subjects():
    graphs = [{"name": "series", "nodes": 12, "process": "walk"}, {"name": "subjects", "nodes": 12}]
    methods = ["auto", {"method": "auto", "series": False, "covariates": [], "label": "plain"}]
    study = {"graphs": graphs, "samples": [400], "methods": methods, "repeats": 1, "metrics": ["f_score"]}
    scores = ew.compare(study, jobs=1).results.pivot_table("f_score", "graph", "method")
    assert (scores["auto"] > 0.9).all()
    assert (scores["plain"] < 0.7).all()


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (FRAME, {"series": "yes"}, "series must be True or False"),
        (FRAME[:8], {"series": True}, "at least 10 rows that follow another"),
    ],
)
def test_bad_settings_are_named(table, settings, message):
    with pytest.raises(ew.EdgewrightError, match=message):
        ew.fit(table, **settings)


def test_a_covariance_is_no_series():
    with pytest.raises(ew.SettingError, match="needs the rows"):
        ew.fit_covariance(FRAME.cov(), ROWS, series=True)
    assert ew.fit_covariance(FRAME.cov(), ROWS, series=False).converged


def diary(rng, missed=0.2):
    """20 people, 5 days of 6 beeps."""
    table = series.panel(TRUTH, 30, 0.5).table(600, rng).reset_index().rename(columns={"subject": "person"})
    table = table.assign(
        day=np.arange(600) // 6 % 5 + 1, beep=np.arange(600) % 6 + 1, sex=np.where(table.person % 2, "f", "m")
    )
    table.attrs.clear()
    return table[rng.random(600) >= missed].reset_index(drop=True).rename(columns=str)


@pytest.mark.parametrize("missed", [0, 0.2])
def test_a_diary_s_people_days_and_beeps_are_no_nodes(missed, rng, tmp_path, command):
    table = diary(rng, missed)
    found = ew.fit(table)
    assert (len(found.nodes), found.adjusted_for.count("'person'")) == (NODES, 2)
    assert f_score(found) >= 0.9
    np.testing.assert_array_equal(ew.GraphLearner().fit(table).result_.matrix, found.matrix)
    table.to_csv(tmp_path / "diary.csv", index=False)
    assert command("fit", tmp_path / "diary.csv", "--columns", "?,1?", "--out", tmp_path / "out")[0] == 0
    np.testing.assert_allclose(ew.load(tmp_path / "out").matrix, found.matrix, atol=1e-6)


def test_a_counter_under_any_name_does_no_harm(rng):
    with pytest.warns(UserWarning, match="'k' are determined by the time"):
        assert f_score(ew.fit(diary(rng, 0).drop(columns="day").rename(columns={"beep": "k"}))) >= 0.9


def test_new_rows_may_come_in_any_order():
    table = FRAME.assign(date=DAYS)
    found = ew.fit(table[:400])
    np.testing.assert_allclose(found.score(table.iloc[SHUFFLE]), found.score(table)[SHUFFLE])


def test_a_long_panel_runs_along_its_years(tmp_path):
    wide = FRAME.assign(country=np.repeat(list("abcdefghij"), 50), year=np.tile(range(1970, 2020), 10))
    wide.melt(["year", "country"]).to_csv(tmp_path / "long.csv", index=False)
    found = ew.fit(ew.read(tmp_path / "long.csv", long="year,country,variable,value"))
    assert "by 'year' within each 'country'" in found.adjusted_for


def test_log_returns_follow_the_dates(tmp_path):
    prices = np.exp(FRAME.iloc[:, :3] / 10).add_prefix("p")
    prices.assign(date=DAYS.strftime("%m/%d/%Y"))[::-1].to_csv(tmp_path / "prices.csv", index=False)
    np.testing.assert_allclose(
        ew.read(tmp_path / "prices.csv", log_returns=True), np.log(prices).diff()[:0:-1], atol=1e-12
    )
    prices.assign(year=np.tile(range(1970, 2020), 10)).to_csv(tmp_path / "panel.csv", index=False)
    with pytest.raises(ew.InputError, match="from one series into another"):
        ew.read(tmp_path / "panel.csv", log_returns=True)


def test_office_hours_are_one_weekly_pattern(rng):
    hours = pd.date_range("2024-01-01", periods=2400, freq="h")
    at_work = ((hours.day_of_week < 5) & (hours.hour >= 8) & (hours.hour < 18))[:, None]
    found = ew.fit(series.autoregression(rng.standard_normal((2400, 10)), 0.6) + at_work * rng.uniform(2, 6, 10))
    assert (found.n_edges, "cycles of 168 steps" in found.adjusted_for) == (0, True)


def test_a_frozen_logger_makes_no_edges(rng):
    rows = series.autoregression(rng.standard_normal((2000, 8)), 0.8) + 9 * np.sin(np.arange(2000) / 4)[:, None]
    rows[900:1100] = rows[899]
    found = ew.fit(rows)
    assert found.n_edges + len(found.lagged_edges) <= 1
    assert found.outlier_rows[900:1100].all()


def test_numbers_that_may_be_subjects_get_a_warning_whose_remedy_works(rng):
    table = diary(rng).rename(columns={"person": "PIN"}).drop(columns=["day", "beep", "sex"])
    with pytest.warns(UserWarning, match="'PIN' is a node, and its values stand in runs"):
        ew.fit(table)
    assert f_score(ew.fit(table.astype({"PIN": "category"}))) >= 0.9
