"""Covariates, subjects and survey weights."""

import attrs
import numpy as np
import pandas as pd
import polars as pl
import pytest

import edgewright as ew
from edgewright.study import World, contamination, series

NODES, ROWS = 12, 400
RNG = np.random.default_rng(3)
TRUTH = series.series(NODES, RNG).truth
NAMES = [f"v{k}" for k in range(NODES)]
CLEAN = pd.DataFrame(World(TRUTH).draw(ROWS, RNG), columns=NAMES)
SITE, AGE, WEIGHTS = RNG.integers(8, size=ROWS), RNG.normal(50, 10, ROWS), RNG.lognormal(0, 0.5, ROWS)
SITE_EFFECTS = 2 * RNG.standard_normal((8, NODES))[SITE]
BY_SITE = (CLEAN + SITE_EFFECTS).assign(site=np.array(list("abcdefgh"))[SITE])
FRAME = (CLEAN + SITE_EFFECTS + np.outer(AGE, RNG.normal(0, 0.2, NODES))).assign(site=BY_SITE.site, age=AGE)
BOTH = ["site", "age"]


def f_score(fit, truth=TRUTH):
    hits = np.count_nonzero(truth[fit.edge_arrays[:2]])
    return 2 * hits / (fit.n_edges + np.count_nonzero(np.triu(truth, 1)))


@pytest.fixture(scope="module")
def fit():
    return ew.fit(FRAME, covariates=BOTH)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["equal", "weighted"])
def test_a_plain_fit_is_that_of_the_least_squares_residuals(weights):
    table = FRAME.assign(arm=np.array(list("xyz"))[np.arange(ROWS) % 3])
    design = pd.get_dummies(table[[*BOTH, "arm"]]).to_numpy(float)
    roots = np.sqrt(np.ones(ROWS) if weights is None else weights)[:, None]
    values = table[NAMES].to_numpy()
    residuals = values - design @ np.linalg.lstsq(roots * design, roots * values)[0]
    found = ew.fit(table, "glasso", lambda1=0.1, covariates=[*BOTH, "arm"], sample_weight=weights, tol=1e-8)
    wanted = ew.fit_covariance(np.cov(residuals.T, aweights=weights, bias=True), ROWS, "glasso", lambda1=0.1, tol=1e-8)
    np.testing.assert_allclose(found.matrix, wanted.matrix, atol=1e-6)
    np.testing.assert_allclose(found.distances(table), np.vecdot(residuals @ wanted.matrix, residuals), atol=1e-4)


@pytest.mark.parametrize(
    "table",
    [
        BY_SITE.assign(site=pd.Categorical(SITE * 7 % 8)),
        BY_SITE.assign(site=BY_SITE.site + np.where(np.arange(ROWS) % 2, " ", "")),
        BY_SITE.set_index("site"),
        BY_SITE.assign(tags=[[k, "x"] for k in range(ROWS)]),
        BY_SITE.assign(name=[f"row {k}" for k in range(ROWS)], born=pd.to_datetime(SITE % 5 * 10**8, unit="s")),
        BY_SITE.assign(region=SITE // 4).astype({"region": "category"}),
        pl.DataFrame(BY_SITE.to_dict("list")),
    ],
    ids=["categorical", "spaces", "index", "lists", "names and dates", "nested", "polars"],
)
def test_categories_are_adjusted_for_by_default(table):
    found = ew.fit(table)
    assert found.adjusted_for.startswith("'site' (8 levels)")
    assert f_score(found) >= 0.95
    np.testing.assert_allclose(found.matrix, ew.fit(BY_SITE).matrix, atol=1e-3)


def test_a_date_that_is_named_marks_batches():
    found = ew.fit(BY_SITE.assign(site=pd.to_datetime(SITE, unit="D")), covariates="site")
    np.testing.assert_allclose(found.matrix, ew.fit(BY_SITE).matrix)


def test_each_adjustment_can_be_switched_off():
    plain = ew.fit(BY_SITE, covariates=[])
    assert f_score(plain) < 0.6
    np.testing.assert_array_equal(plain.matrix, ew.fit(BY_SITE[NAMES]).matrix)
    assert not ew.fit(BY_SITE, "glasso").adjusted_for


def test_covariates_may_stand_beside_the_data(fit):
    shuffled = FRAME[BOTH].sample(frac=1, random_state=0)
    for table, beside in (FRAME[NAMES], shuffled), (FRAME[NAMES].to_numpy(), FRAME[BOTH]):
        found = ew.fit(table, covariates=beside)
        np.testing.assert_allclose(found.matrix, fit.matrix)
        np.testing.assert_allclose(found.score(table), fit.score(FRAME))
        assert found.outlier_cells.shape == (ROWS, NODES)
    np.testing.assert_allclose(ew.fit(BY_SITE[NAMES], covariates=list(BY_SITE.site)).matrix, ew.fit(BY_SITE).matrix)
    with pytest.raises(ew.InputError, match="needs columns for the covariates 'site', 'age'"):
        found.score(table[::-1])


@pytest.mark.parametrize("rows", [2, 3, 10])
def test_short_panels_keep_their_scale_and_get_no_false_edges(rows, rng):
    found = ew.fit(series.panel(TRUTH, rows, 0.0).table(1200, rng))
    assert not found.is_series
    assert f_score(found) >= 0.95
    assert np.trace(found.matrix) == pytest.approx(np.trace(TRUTH), rel=0.1)
    assert ew.fit(series.panel(np.eye(30), rows, 0.0).table(300, rng)).n_edges == 0


@pytest.mark.parametrize("rows", [3, 20])
def test_subjects_with_bad_rows_bad_cells_and_gaps(rows, rng):
    table = series.panel(TRUTH, rows, 0.0).table(900, rng)
    values, bad = contamination.shift(table.to_numpy(), rng, 0.05)
    table[:] = contamination.gaps(contamination.cells(values, rng, 0.01)[0], rng, 0.1)[0]
    found = ew.fit(table)
    assert found.converged
    assert f_score(found) >= 0.85
    assert found.outlier_rows[bad].mean() > 0.8


def test_rare_answers_stay_ordinary_under_a_covariate(rng):
    found = ew.fit(BY_SITE.assign(smokes=1.0 * (rng.random(ROWS) < 0.04)))
    assert not found.outlier_cells[:, -1].any()
    assert found.outlier_rows.sum() <= 1


def test_groups_are_adjusted_apart():
    half = np.arange(ROWS) % 2
    table = FRAME.assign(**{name: FRAME[name] + half * AGE for name in NAMES[:4]})
    fits = ew.fit(table[NAMES], groups=half, covariates=table[BOTH], sample_weight=WEIGHTS)
    assert min(map(f_score, fits.values())) >= 0.85
    parts = {k: table[half == k] for k in (0, 1)}
    others = ew.fit(parts, covariates=BOTH, sample_weight={k: WEIGHTS[half == k] for k in parts})
    np.testing.assert_allclose(others[1].matrix, fits[1].matrix)


def test_predictions_use_the_covariates(fit, tmp_path):
    fit.save(tmp_path / "fit.npz")
    new = FRAME[:50].reset_index(drop=True)[::-1].set_axis(range(1000, 1050))
    errors = ew.load(tmp_path).expected(new)[NAMES] - new[NAMES]
    assert np.mean(errors.to_numpy() ** 2) == pytest.approx(np.mean(1 / TRUTH.diagonal()), rel=0.2)
    filled = fit.fill(new.assign(**dict.fromkeys(NAMES, np.nan)))
    assert np.mean((filled[NAMES] - new[NAMES]).to_numpy() ** 2) == pytest.approx(1, rel=0.2)
    assert np.isfinite(fit.score(new.assign(site="elsewhere", age=np.nan))).all()


def test_a_mean_of_one_s_own_is_fitted_beside_them(rng):
    @attrs.frozen
    class Parity(ew.means.Mean):
        def regressors(self, samples):
            return 1.0 * (samples.origin.positions % 2)[:, None]

    table = BY_SITE.copy()
    table[NAMES] += np.outer(np.arange(ROWS) % 2, 3 * rng.standard_normal(NODES))
    assert f_score(ew.fit(table, mean=Parity(), covariates="site")) >= 0.95


def test_the_bootstrap_draws_subjects_whole(rng):
    truth = np.eye(6) - 0.3 * (np.eye(6, k=1) + np.eye(6, k=-1))
    runs = [ew.bootstrap(series.panel(truth, 3, 0.0).table(300, rng), resamples=30) for _ in range(4)]
    real = pd.concat(each.edges for each in runs).query("target - source == 1")
    assert not any(each.failures for each in runs)
    assert ((real.low <= 0.3) & (real.high >= 0.3)).mean() >= 0.85
    # 100 subjects leave 200 rows' worth.
    spreads = pd.concat(each.draws[each.edges.target - each.edges.source == 1] for each in runs).std(axis=1)
    assert spreads.mean() == pytest.approx((1 - 0.3**2) / np.sqrt(200), rel=0.25)


@pytest.mark.parametrize("selector", ["cv", "stars"])
def test_selectors_that_resample_respect_subjects(selector, rng):
    """They do as well as on the independent rows that the subjects are worth."""
    truths = [series.series(30, rng).truth for _ in range(2)]
    own = [
        ew.fit(series.panel(t, 3, 0).table(600, rng), "glasso", selector=selector, covariates="subject") for t in truths
    ]
    plain = [ew.fit(World(t).draw(400, rng), "glasso", selector=selector) for t in truths]
    assert np.mean(list(map(f_score, own, truths))) >= np.mean(list(map(f_score, plain, truths))) - 0.1


@pytest.mark.parametrize("method", ["glasso", "tlasso", "cellwise-gamma-lasso", "cgl"])
def test_whole_weights_give_the_estimate_of_repeated_rows(method):
    counts, settings = (
        1 + np.arange(ROWS) % 3,
        {"lambda1": 0.05, "tol": 1e-8, **({"nu": 5} if method == "tlasso" else {})},
    )
    found = ew.fit(CLEAN, method, sample_weight=1e3 * counts, **settings)
    np.testing.assert_allclose(
        found.matrix, ew.fit(CLEAN.loc[CLEAN.index.repeat(counts)], method, **settings).matrix, atol=1e-4
    )


def test_weights_undo_a_biased_sample_and_the_errors_allow_for_them(rng):
    truth, found = np.eye(3) - 0.4 * (np.eye(3, k=1) + np.eye(3, k=-1)), []
    for _ in range(80):
        rows = World(truth).draw(1500, rng)
        chances = np.where(rows[:, 0] * rows[:, 1] > 0, 0.6, 0.1)
        drawn = rng.random(1500) < chances
        found.append(ew.fit(rows[drawn], sample_weight=1 / chances[drawn]).edges.query("source == 0 and target == 1"))
    edges = pd.concat(found)
    assert ew.fit(rows[drawn]).edges.weight[0] > 0.55
    assert edges.weight.mean() == pytest.approx(0.4, abs=0.03)
    assert ((edges.low <= 0.4) & (edges.high >= 0.4)).mean() >= 0.9


def test_a_small_weight_makes_no_outlier_and_none_leaves_a_row_out():
    weights = np.r_[0.0, 1e-4, WEIGHTS[2:]]
    found = ew.fit(CLEAN.assign(w=weights), sample_weight="w")
    assert (found.nodes, found.outlier_rows.sum(), found.sample_weights[0]) == (NAMES, 0, 0)
    np.testing.assert_allclose(found.matrix, ew.fit(CLEAN[1:], sample_weight=weights[1:]).matrix)


def test_every_interface_takes_them(tmp_path, command):
    table = FRAME.assign(w=WEIGHTS, **{name: np.exp(FRAME[name]) for name in NAMES}, age=AGE - 50)
    table.to_csv(path := tmp_path / "survey.csv", index=False, sep=";", decimal=",")
    options = "--log", "--columns", "v*", "--covariates", "Site,age", "--sample-weight", "w", "--out", tmp_path / "out"
    assert command("fit", path, *options)[0] == 0
    wanted = ew.fit(FRAME, covariates=BOTH, sample_weight=WEIGHTS)
    np.testing.assert_allclose(ew.load(tmp_path / "out").matrix, wanted.matrix, atol=1e-3)
    learner = ew.GraphLearner(covariates=BOTH, sample_weight=WEIGHTS).fit(FRAME)
    np.testing.assert_array_equal(learner.precision_[:NODES, :NODES], wanted.matrix)
    np.testing.assert_array_equal(learner.score_samples(FRAME), wanted.score(FRAME))
    for option in ("--drop", "site"), ("--covariates", "none"):
        assert "Adjusted" not in command("fit", path, "--log", "--columns", "v*", *option)[1]

    entry = {"file": str(path), "log": True, "held_out": 0.2, "labels": ["age"], "sample_weight": "w"}
    methods = [{"method": "auto", "covariates": each, "label": str(len(each))} for each in ([], BOTH)]
    study = {"graphs": [entry], "methods": methods, "repeats": 1, "metrics": ["held_out_error"]}
    errors = ew.compare(study, jobs=1).results.set_index("method").held_out_error
    assert errors["2"] < errors["0"] / 2


@pytest.mark.parametrize(
    "more",
    [{"twice": 2 * AGE + 1}, {"same": "a"}, {"flat": 1.0}, {"site2": FRAME.site.str.upper()}],
    ids=lambda more: next(iter(more)),
)
def test_covariates_that_add_nothing_change_nothing(fit, more):
    np.testing.assert_allclose(ew.fit(FRAME.assign(**more), covariates=[*BOTH, *more]).matrix, fit.matrix, atol=1e-3)


def test_a_code_in_a_covariate_does_not_flatten_its_slope():
    found = ew.fit(FRAME.assign(age=np.where(np.arange(ROWS) == 7, 999, AGE)), covariates=BOTH)
    assert found.outlier_rows[7]
    assert f_score(found) >= 0.95


def test_rows_without_their_covariate_get_no_weight():
    with pytest.warns(UserWarning, match="40 of the 400 rows lack the covariates 'age'"):
        found = ew.fit(FRAME.assign(age=np.r_[[np.nan] * 40, AGE[40:]]), covariates=BOTH)
    np.testing.assert_allclose(found.matrix, ew.fit(FRAME[40:], covariates=BOTH).matrix, atol=1e-3)
    assert not found.outlier_rows[:40].any()


@pytest.mark.parametrize("column", [np.round(12 * AGE + 3, 3), np.sqrt(SITE + 1)], ids=["number", "category"])
def test_a_node_that_they_determine_is_left_out(fit, column):
    with pytest.warns(UserWarning, match="'extra' are determined by the covariates"):
        found = ew.fit(FRAME.assign(extra=column), covariates=BOTH)
    np.testing.assert_array_equal(found.matrix, fit.matrix)
    assert found.dropped == ["extra"]


def test_more_default_categories_than_the_rows_can_bear(rng):
    texts = {f"t{k}": rng.choice(list("abcdefgh"), 40) for k in range(6)}
    with pytest.warns(UserWarning, match="Nothing was adjusted for 't"):
        assert ew.fit(CLEAN[:40].assign(**texts)).converged


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"covariates": ["agge"]}, "Unknown covariate 'agge'. Did you mean 'age'"),
        ({"covariates": pd.Series([f"r{k}" for k in range(ROWS)], name="who")}, "'who' has 400 levels for 400 rows"),
        ({"covariates": np.eye(ROWS)}, "take 401 coefficients for each node, and there are only 400 rows"),
        ({"covariates": AGE[:5]}, "5 rows of covariates for 400 rows"),
        ({"covariates": pd.Series(np.nan, range(ROWS), name="bmi")}, "'bmi' is empty"),
        ({"covariates": pd.Series(np.r_[np.inf, AGE[1:]], name="bmi")}, "'bmi' has an infinite value"),
        ({"covariates": pd.Series(np.r_[AGE[:5], [np.nan] * 395], name="bmi")}, "lack the covariates 'bmi'"),
        ({"sample_weight": np.r_[1, 1, -2, WEIGHTS[3:]]}, "weight at row 2 is -2"),
        ({"sample_weight": np.r_[1, np.nan, WEIGHTS[2:]]}, "weight at row 1 is missing"),
        ({"sample_weight": 0 * WEIGHTS}, "Fewer than 2 rows have a sample weight"),
        ({"sample_weight": WEIGHTS[:9]}, "9 sample weights for 400 rows"),
        ({"sample_weight": "site"}, "must hold numbers"),
        ({"sample_weight": "wt"}, "Unknown column for sample_weight: 'wt'"),
        ({"method": ew.External(np.cov), "sample_weight": WEIGHTS}, "takes no sample_weight"),
    ],
)
def test_bad_input_is_named(settings, message):
    with pytest.raises(ew.EdgewrightError, match=message):
        ew.fit(FRAME, **settings)
