"""Studies that are really killed, and a real Dask cluster on loopback."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import attrs
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import edgewright as ew
from edgewright.testing import Table

STUDY = """
graphs = [{ name = "grid", side = 6 }]
samples = 300
contamination = "shift"
methods = [{ method = "gamma-pd-mc", lambda1 = 0.02 }, "auto-laplacian"]
repeats = 15
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    (path := tmp_path_factory.mktemp("study") / "study.toml").write_text(STUDY)
    return path


@pytest.fixture(scope="module")
def undisturbed(study):
    return ew.compare(study, jobs=1).results.drop(columns="seconds")


def stored_times(folder):
    try:
        with closing(sqlite3.connect(f"file:{folder / 'fits.sqlite'}?mode=ro", uri=True)) as database:
            return {json.loads(text)["seconds"] for (text,) in database.execute("SELECT outcome FROM fits")}
    except sqlite3.OperationalError:
        return set()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_after_a_kill_the_same_command_loses_and_repeats_nothing(study, undisturbed, tmp_path, number):
    command = [sys.executable, "-m", "edgewright", "compare", study, "--out", tmp_path, "--jobs", "2"]
    # A shell that runs the tests in the background would have them ignore Ctrl-C.
    heed = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        while len(stored_times(tmp_path)) < 3:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(number)
        # The workers share this pipe, so reading it to its end also shows that none is left running.
        assert "Traceback" not in process.stderr.read()
    before = stored_times(tmp_path)
    assert len(before) < 30
    assert not (tmp_path / "results.csv").exists()
    output = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
    assert f"{len(before)} fits came from an earlier run" in output
    results = pd.read_csv(tmp_path / "results.csv")
    assert before < set(results.seconds)
    np.testing.assert_array_equal(results.relative_error, undisturbed.relative_error)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def tasks_done(client):
    return np.array(list(client.run(lambda dask_worker: dask_worker.state.executed_count).values()))


def test_a_study_runs_on_both_workers_of_a_cluster(study, undisturbed, client, tmp_path, command):
    before = tasks_done(client)
    assert command("compare", study, "--out", tmp_path, "--scheduler", client.scheduler.address)[0] == 0
    assert (tasks_done(client) > before).tolist() == [True, True]
    results = pd.read_csv(tmp_path / "results.csv")
    np.testing.assert_array_equal(results.relative_error, undisturbed.relative_error)


@pytest.mark.parametrize(
    "work",
    [
        lambda rows: ew.bootstrap(rows, resamples=6).edges,
        lambda rows: ew.fit(rows, "glasso", selector="cv").selection.scores,
        lambda rows: ew.fit(rows, "glasso", selector="stars", selector__subsamples=4).selection.scores,
    ],
    ids=["bootstrap", "cv", "stars"],
)
def test_bootstraps_and_selectors_use_the_cluster(client, work):
    rows, before = Table(5, 100).values, tasks_done(client)
    with ew.cluster(client.scheduler.address):
        remote = work(rows)
    assert (tasks_done(client) - before).sum() > 0
    pd.testing.assert_frame_equal(remote, work(rows))


@attrs.frozen
class Fatal(ew.weightings.StudentT):
    """Ends any process but the one that made it."""

    home: int = attrs.Factory(os.getpid)

    def weigh(self, evidence):
        if os.getpid() != self.home:
            os._exit(1)
        return super().weigh(evidence)


def test_a_killed_bootstrap_worker_gets_one_line_whose_remedy_works():
    settings = {"lambda1": 0.1, "weighting": Fatal(), "resamples": 4}
    with pytest.raises(ew.WorkerError, match=r"killed.*--jobs 1"):
        ew.bootstrap(Table(3, 60).values, "glasso", n_jobs=2, **settings)
    assert not ew.bootstrap(Table(3, 60).values, "glasso", n_jobs=1, **settings).failures


@pytest.mark.parametrize(("loss", "message"), [("none", "no worker"), ("workers", "worker"), ("scheduler", "lost")])
def test_an_empty_or_lost_cluster_gets_one_line(loss, message, monkeypatch):
    monkeypatch.setattr("edgewright.parallel._PATIENCE", 2.0)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}
    with LocalCluster(n_workers=int(loss != "none"), **options) as cluster:
        losses = {"none": list, "workers": lambda: cluster.scale(0), "scheduler": cluster.close}
        (timer := threading.Timer(2, losses[loss])).start()
        with pytest.raises(ew.WorkerError, match=message), ew.cluster(cluster.scheduler_address):
            ew.bootstrap(Table(20, 200).values, resamples=10_000)
        timer.join()


@pytest.mark.skipif(sys.platform != "linux", reason="the limit on a file's size stands in for a full disk")
def test_a_full_disk_gets_one_line_and_the_study_resumes(study, undisturbed, tmp_path):
    script = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (50_000,) * 2); from edgewright.cli import main; main()"
    arguments = ["compare", study, "--out", tmp_path / "out"]
    error = subprocess.run([sys.executable, "-B", "-c", script, *arguments], capture_output=True, text=True).stderr
    assert re.fullmatch(r"Error: .*fits\.sqlite cannot be written .* the same command resumes\.\n", error)
    resumed = ew.compare(study, tmp_path / "out")
    assert 0 < resumed.reused < len(resumed.results)
