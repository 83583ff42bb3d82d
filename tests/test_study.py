import json
import os
import sqlite3
import time

import attrs
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sklearn_metrics

import edgewright as ew
from edgewright import models, solvers
from edgewright.io.edge_list import read_edges
from edgewright.study import Trial, metrics
from edgewright.study.design import design_of
from edgewright.study.fingerprint import fingerprint

GLASSO = {"method": "glasso", "lambda1": 0.1}
STUDY = {
    "graphs": [{"name": "grid", "side": 3}],
    "samples": [60, 200],
    "contamination": [{"name": "shift", "share": 0.1}],
    "methods": [GLASSO, "auto-laplacian"],
    "repeats": 3,
}
SMALL = STUDY | {"samples": 60, "methods": [GLASSO]}


def scores(comparison, method=None):
    table = comparison.results.drop(columns="seconds")
    return (table if method is None else table[table["method"] == method]).reset_index(drop=True)


def draw(study, scenario=0, repeat=0, purpose="test"):
    return design_of(study, None).scenarios[scenario].draw(0, purpose, repeat)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return ew.compare(STUDY, folder, jobs=2), folder


def test_the_rows_are_tidy_ordered_and_what_a_direct_fit_gives(finished):
    results = pd.read_csv(finished[1] / "results.csv")
    order = [(n, repeat, method) for n in (60, 200) for repeat in range(3) for method in ("glasso", "auto-laplacian")]
    assert list(zip(results.samples, results.repeat, results.method, strict=True)) == order
    assert list(results.tuning[:2]) == ["fixed", "self-tuned"]
    (group,) = draw(STUDY, scenario=1, repeat=2)
    error = ew.fit(group.values, GLASSO).matrix - group.known["truth"]
    assert results.relative_error.iloc[-2] == pytest.approx((error**2).sum() / (group.known["truth"] ** 2).sum())
    assert json.loads((finished[1] / "record.json").read_text())["versions"]["numpy"] == np.__version__
    assert (finished[1] / "figure.png").read_bytes().startswith(b"\x89PNG")


def test_scores_depend_on_neither_the_workers_nor_the_other_methods_and_sizes(finished):
    other = ew.compare(STUDY | {"methods": ["cgl", "auto-laplacian"], "samples": [200]}, jobs=1)
    expected = scores(finished[0], "auto-laplacian")[3:].reset_index(drop=True)
    pd.testing.assert_frame_equal(scores(other, "auto-laplacian"), expected, check_exact=True)


def test_a_repeat_keeps_its_graph_and_clean_rows_across_the_axes():
    study = STUDY | {"contamination": ["none", [{"name": "wide", "share": 0.2}, "cells"]]}
    (clean,), (spoiled,), (larger,) = (draw(study, k) for k in range(3))
    np.testing.assert_array_equal(clean.known["truth"], larger.known["truth"])
    touched = spoiled.known["bad_rows"][:, None] | spoiled.known["bad_cells"]
    np.testing.assert_array_equal(clean.values != spoiled.values, touched)
    for other in draw(study, repeat=1), draw(study, purpose="tuning"):
        assert not np.array_equal(other[0].known["truth"], clean.known["truth"])


def test_rows_are_drawn_from_the_true_gaussian():
    (group,) = draw(STUDY | {"samples": 100_000, "contamination": "none"})
    np.testing.assert_allclose(np.cov(group.values.T), np.linalg.pinv(group.known["truth"], 1e-10), atol=0.02)


def test_the_summary_has_standard_errors_and_paired_differences(finished):
    comparison, folder = finished
    ours, theirs = (scores(comparison, method).f_score[3:] for method in ("auto-laplacian", "glasso"))
    row = comparison.summary.iloc[-1]
    assert (row.f_score, row.f_score_se) == pytest.approx((ours.mean(), stats.sem(ours)))
    assert row.f_score_difference / row.f_score_difference_se == pytest.approx(stats.ttest_rel(ours, theirs).statistic)
    assert "| auto-laplacian | self-tuned | 3 |" in (folder / "summary.md").read_text("utf-8")
    assert r"f\_score & $\Delta$" in (folder / "summary.tex").read_text("ascii")


def test_metrics_against_independent_formulas(rng):
    truth = ew.study.graphs.signed(8, rng, 0.3)
    rows = models.Precision().sample(truth, 80, rng)
    trial, pairs = Trial(ew.fit(rows, GLASSO), truth), np.triu_indices(8, 1)
    labels = truth[pairs] != 0, trial.fit.matrix[pairs] != 0
    peers = {"f_score": "f1_score", "precision": "precision_score", "recall": "recall_score"}
    for ours, theirs in (peers | {"matthews": "matthews_corrcoef"}).items():
        assert getattr(metrics, ours)(trial) == pytest.approx(getattr(sklearn_metrics, theirs)(*labels))
    true, fitted = (stats.multivariate_normal(cov=np.linalg.inv(each)) for each in (truth, trial.fit.matrix))
    many = true.rvs(200_000, rng)
    assert metrics.kl_loss(trial) == pytest.approx((true.logpdf(many) - fitted.logpdf(many)).mean(), abs=0.01)
    assert metrics.kl_loss(Trial(ew.fit(rows, "auto-laplacian"), truth)) is None


def test_tuning_picks_the_best_mean_on_its_own_draws():
    values = [0.01, 0.1, 0.5]
    method = {"method": "glasso", "tune": {"lambda1": values}, "minimise": "relative_error", "maximise": "f_score"}
    study = SMALL | {"methods": [method], "contamination": "none", "repeats": 1, "tuning_repeats": 2}
    results = ew.compare(study, jobs=1).results
    groups = [draw(study, repeat=k, purpose="tuning")[0] for k in range(2)]
    trials = [[Trial(ew.fit(g.values, "glasso", lambda1=value), **g.known) for g in groups] for value in values]
    errors, fs = ([sum(map(metric, own)) for own in trials] for metric in (metrics.relative_error, metrics.f_score))
    assert np.argmin(errors) != np.argmax(fs)
    assert [json.loads(text)["lambda1"] for text in results.settings] == [
        values[np.argmin(errors)],
        values[np.argmax(fs)],
    ]
    assert list(results.at_edge.notna()) == [np.argmin(errors) != 1, np.argmax(fs) != 1]
    assert list(results.tuning) == ["tuned for relative_error", "tuned for f_score"]


def test_every_generator_and_contamination_runs(tmp_path):
    graphs = [{"name": name, "nodes": 12} for name in ("erdos-renyi", "chain", "hub", "geometric", "modular", "signed")]
    graphs.append({"name": "shared", "nodes": 12, "groups": 2, "edges": 10})
    kinds = ["shift", "level", "cluster", "wide", "stuck", "cells", "gaps", "heavy-tails"]
    study = {"graphs": graphs, "samples": 200, "contamination": kinds, "methods": ["auto"], "repeats": 1}
    results = ew.compare(study, jobs=1).results
    assert list(results.status) == ["ok"] * 56
    assert results.bad_rows_found.notna().tolist() == ([True] * 5 + [False] * 3) * 7
    assert results.bad_cells_found.dropna().min() > 0.5


@attrs.frozen
class Unruly(solvers.Newton):
    how: str = "raises"

    def solve(self, problem, start, tol):
        print("noise")
        return {"raises": lambda: 1 / 0, "hangs": lambda: time.sleep(600), "dies": lambda: os._exit(7)}[self.how]()


def test_a_method_that_raises_hangs_or_dies_becomes_a_row(tmp_path):
    unruly = [GLASSO | {"solver": Unruly(how=how), "label": how} for how in ("raises", "hangs", "dies")]
    untunable = {"method": "glasso", "solver": Unruly(), "tune": {"lambda1": [0.1]}, "label": "untunable"}
    study = SMALL | {"methods": [*unruly, untunable, GLASSO], "repeats": 1, "time_limit": 3}
    results = ew.compare(study, tmp_path, jobs=2).results
    assert list(results.status) == ["failed", "timed out", "lost", "failed", "ok"]
    reasons = ["ZeroDivisionError", "limit of 3 s", "status 7", "No candidate"]
    assert all(reason in found for reason, found in zip(reasons, results.reason, strict=False))
    assert "| hangs | fixed | 0 of 1 |" in (tmp_path / "summary.md").read_text("utf-8")


def test_an_edited_study_reuses_only_what_is_unchanged(tmp_path):
    first = ew.compare(SMALL, tmp_path, jobs=1)
    again = ew.compare(SMALL | {"methods": [GLASSO | {"label": "renamed"}], "time_limit": 700}, tmp_path)
    assert (first.reused, again.reused) == (0, 3)
    assert list(again.results.seconds) == list(first.results.seconds)
    edits = {"methods": [GLASSO | {"lambda1": 0.2}]}, {"seed": 1}, {"contamination": {"name": "shift", "share": 0.2}}
    for edit in edits:
        edited = ew.compare(SMALL | edit, tmp_path, jobs=1)
        assert edited.reused == 0
        assert not set(edited.results.relative_error) & set(first.results.relative_error)


def test_generators_and_metrics_named_at_run_time_reach_the_workers(registry):
    def ring(rng, nodes):
        return 3 * np.eye(nodes) + np.roll(np.eye(nodes), 1, 0) + np.roll(np.eye(nodes), -1, 0)

    registry.add_generator("ring", ring)
    registry.add_metric("true-trace", lambda trial: np.trace(trial.truth))
    registry.add_metric("broken", lambda trial: 1 / 0)
    study = SMALL | {"graphs": {"name": "ring", "nodes": [4, 5]}, "metrics": ["true-trace", "broken"], "repeats": 1}
    results = ew.compare(study, jobs=1).results
    assert list(results.true_trace) == [12, 15]
    assert "The metric broken raised ZeroDivisionError" in results.reason[0]


def test_the_users_own_file(tmp_path, rng):
    frame = pd.DataFrame(rng.standard_normal((400, 4)).cumsum(axis=1), columns=list("abcd"))
    frame.to_csv(tmp_path / "data.csv")
    (tmp_path / "known.csv").write_text("From;To\nA;b\nc;b\nc;d\na;d\n")
    (tmp_path / "study.toml").write_text(
        'graphs = [{ file = "data.csv", edges = "known.csv", held_out = 0.25 }]\nrepeats = 2\n'
        'methods = ["auto", { method = "glasso", lambda1 = 99 }]'
    )
    results = ew.compare(tmp_path / "study.toml", tmp_path / "out", jobs=1).results
    assert (list(results.recall), list(results.samples)) == ([0.75, 0] * 2, [300] * 4)
    assert results.held_out_error[0] < 0.5 < 1 <= results.held_out_error[1]
    assert results.relative_error.isna().all()
    (frame + 1e-3 * rng.standard_normal(frame.shape)).to_csv(tmp_path / "data.csv")
    assert ew.compare(tmp_path / "study.toml", tmp_path / "out", jobs=1).reused == 0


def test_labels_stay_text(tmp_path):
    ew.compare(SMALL | {"methods": [GLASSO | {"label": r"=a|<b>$\x_%"}], "repeats": 1}, tmp_path, jobs=1)
    assert pd.read_csv(tmp_path / "results.csv").method[0] == r"'=a|<b>$\x_%"
    assert r"=a\|\<b\>\$\\x\_%" in (tmp_path / "summary.md").read_text("utf-8")
    assert r"=a$|$$<$b$>$\$\textbackslash{}x\_\%" in (tmp_path / "summary.tex").read_text("utf-8")


def test_a_store_from_a_later_format_is_refused(tmp_path):
    sqlite3.connect(tmp_path / "fits.sqlite").executescript("PRAGMA user_version = 2").connection.close()
    with pytest.raises(ew.InputError, match="format 2"):
        ew.compare(SMALL, tmp_path)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"repeat": 3}, "'repeat'. Did you mean 'repeats'"),
        ({"repeats": 0}, "repeats must be"),
        ({"repeats": 10**7}, "the limit is 1,000,000"),
        ({"samples": [60, "many"]}, "samples must be"),
        ({"samples": 10**12}, "samples = 1000000000000 asks for"),
        ({"samples_per_node": 2}, "either samples or samples_per_node"),
        ({"graphs": ["grid"]}, "graphs, entry 1: The generator 'grid' needs a value for 'side'"),
        ({"graphs": [{"name": "chain", "nodes": 1}]}, "graphs, entry 1: nodes must be"),
        ({"graphs": [{"file": "absent.csv"}]}, "graphs, entry 1: There is no file"),
        ({"contamination": ["none", {"name": "shift", "share": 10}]}, "contamination, entry 2: share must be"),
        ({"methods": []}, "methods: The study needs"),
        ({"methods": ["auto", "glaso"]}, "methods, entry 2: Unknown method 'glaso'"),
        ({"methods": [{"method": "glasso", "tune": {"lambda1": [1, -1]}}]}, "entry 1: lambda1 must be"),
        ({"methods": [{"method": "glasso", "tune": {"lambda1": [1]}, "maximise": "F"}]}, "metric to tune for: 'F'"),
        ({"methods": [{"model": "laplacian"}]}, "needs a label"),
        ({"methods": ["auto", "auto"]}, "Give each a label"),
        ({"methods": [{"method": "glasso", "tune": {"lambda1": [1]}, "minimise": "f-score"}]}, "the worst f_score"),
        ({"methods": [{"method": "glasso", "lambda1": [1, 2]}]}, "write tune = "),
        ({"metrics": ["held_out_error"]}, "needs held-out rows"),
        ({"baseline": "cgl"}, "Unknown baseline 'cgl'"),
        ({"metrics": ["auc"]}, "metrics, entry 1: Unknown metric"),
    ],
)
def test_a_mistake_is_reported_with_its_key_before_any_work(edit, message, tmp_path):
    with pytest.raises(ew.SettingError, match=message):
        ew.compare(STUDY | edit, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_functions_that_differ_have_different_fingerprints():
    def factorial(n):
        return n * factorial(n - 1) if n else 1

    functions = [lambda trial, k=k: k for k in range(2)] + [lambda trial: 3]
    functions += [lambda trial: 4, factorial, *(ew.penalties.L1(strength).value for strength in (1, 2))]
    assert len(set(map(fingerprint, functions))) == 7


def test_known_edges_of_weight_zero_are_no_edges(tmp_path):
    (tmp_path / "known.csv").write_text("source,target,note,weight\na,b,0,0.5\nb,c,x,0.00\na,c,x,0e+00\n")
    assert read_edges(tmp_path / "known.csv", list("abc")) == [(0, 1)]
