"""The output folder holds one whole run of ours, and whatever else the user keeps there."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import edgewright as ew
from edgewright.testing import Table

STORED = Path(__file__).parent / "stored"
KILLED = """
import os, pathlib, sys, edgewright as ew
from edgewright.testing import Table
moves, replace = iter(range(int(sys.argv[2]))), pathlib.Path.replace
pathlib.Path.replace = lambda *paths: os._exit(9) if next(moves, None) is None else replace(*paths)
ew.fit(Table(4, 60).values).write(sys.argv[1])
"""


@pytest.fixture(scope="module")
def fit():
    return ew.fit(Table(3, 60).values)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_another_s_files_are_refused_before_any_work_and_never_touched(tmp_path, command):
    np.save(data := tmp_path / "rows.npy", Table(3, 60).values)
    (out := tmp_path / "out").mkdir()
    for name in "report.html", "stability.csv":
        (out / name).write_text("mine")
    assert "'report.html', which edgewright did not write" in command("fit", tmp_path / "absent.csv", "--out", out)[0]
    assert contents(out) == {"report.html": b"mine", "stability.csv": b"mine"}
    (out / "report.html").rename(out / "mine.html")
    assert command("fit", data, "--out", out)[0] == command("fit", data, "--out", out)[0] == 0
    assert "'stability.csv', which" in command("fit", data, "--out", out, "--bootstrap", 2)[0]
    assert (out / "stability.csv").read_text() == (out / "mine.html").read_text() == "mine"


def test_a_file_of_ours_that_the_user_changed_is_theirs(fit, tmp_path):
    fit.write(tmp_path)
    (tmp_path / "edges.csv").write_text((tmp_path / "edges.csv").read_text() + "my note")
    before = contents(tmp_path)
    with pytest.raises(ew.SettingError, match=r"'edges\.csv'"):
        fit.write(tmp_path)
    assert contents(tmp_path) == before


def test_no_stale_file_of_ours_stays_even_without_the_report(fit, tmp_path):
    ew.bootstrap({k: Table(3, 60, seed=k).values for k in (0, 1)}, resamples=2).write(tmp_path / "used")
    (tmp_path / "used/report.html").unlink()
    fit.write(tmp_path / "used")
    fit.write(tmp_path / "fresh")
    assert contents(tmp_path / "used").keys() == contents(tmp_path / "fresh").keys()


@pytest.mark.parametrize("locked", ["edges.csv", "report.html", "fit.npz"])
def test_a_locked_file_leaves_the_earlier_run_whole(locked, fit, tmp_path, monkeypatch):
    def replace(source, target, replace=Path.replace):
        if tmp_path / locked in (source, target):
            raise PermissionError(13, "Permission denied")
        return replace(source, target)

    fit.write(tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(PermissionError, match=f"close it: .*{locked}"):
        ew.fit(Table(4, 60).values).write(tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("moves", [0, 6, 13])
def test_a_killed_run_mixes_nothing_and_the_next_clears_its_draft(moves, fit, tmp_path):
    fit.write(tmp_path)
    before = contents(tmp_path)
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path, str(moves)]).returncode == 9
    telling = {"edges.csv", "nodes.csv", "matrix.csv", "graph.graphml", "report.html", "fit.npz"}
    assert len({path.read_bytes() == before[path.name] for path in tmp_path.iterdir() if path.name in telling}) <= 1
    (tmp_path / ".draft-notes").mkdir()
    (tmp_path / ".draft-notes/mine.txt").touch()
    fit.write(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {*before, ".draft-notes"}


def test_runs_that_write_at_once_take_turns(tmp_path):
    fits = [ew.fit(Table(nodes, 60).values) for nodes in range(3, 7)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda fit: fit.write(tmp_path), fits))
    lines = [len((tmp_path / name).read_text().splitlines()) - 1 for name in ("nodes.csv", "matrix.csv")]
    assert lines == [len(ew.load(tmp_path).nodes)] * 2


def test_a_folder_from_version_0_1_is_still_ours(fit, tmp_path):
    shutil.copy(STORED / "fit-format-1.npz", tmp_path / "fit.npz")
    (tmp_path / "report.html").write_text("Made with edgewright 0.1.0.dev0")
    (tmp_path / "stability.csv").write_text("source,target,weight,frequency,low,high\n")
    (tmp_path / "edges_by_group.csv").write_text("mine")
    (tmp_path / "nodes.csv").write_text("edited later")
    os.utime(tmp_path / "nodes.csv", (time.time() + 60,) * 2)
    with pytest.raises(ew.SettingError, match=r"holds 'nodes\.csv', which"):
        fit.write(tmp_path)
    (tmp_path / "nodes.csv").unlink()
    fit.write(tmp_path)
    assert ew.load(tmp_path).nodes == fit.nodes
    assert not (tmp_path / "stability.csv").exists()
    assert (tmp_path / "edges_by_group.csv").read_text() == "mine"


def test_a_saved_fit_with_any_byte_damaged_loads_or_gets_one_line(fit, tmp_path):
    fit.save(path := tmp_path / "fit.npz")
    whole, messages = path.read_bytes(), []
    for place in range(0, len(whole), 7):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x5D]) + whole[place + 1 :])
        try:
            np.testing.assert_array_equal(ew.load(path).matrix, fit.matrix)
        except ew.InputError as error:
            messages.append(str(error))
    assert len(messages) > 100
    assert all("damaged" in message and "\n" not in message for message in messages)
