import ast
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import edgewright as ew
from edgewright.testing import Table

PLUGIN = """
import edgewright as ew

def ridge(lambda2=0.1):
    "A ridge estimate."
    return ew.Recipe(ew.models.Precision(), penalty=ew.penalties.Tikhonov(lambda2))

@ew.hookimpl
def edgewright_register(registry):
    registry.add_method("ridge", ridge)
"""


def install(folder, name, source):
    (folder / f"{name}.py").write_text(source)
    info = folder / f"{name}-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[edgewright]\nplugin = {name}\n")


GREEDY = """
import edgewright as ew

class Sloppy(ew.solvers.Solver):
    def speed(self, model, penalty):
        return 99

    def solve(self, problem, start, tol):
        return problem.start(start)

class Hollow(ew.weightings.Weighting):
    pass

@ew.hookimpl
def edgewright_register(registry):
    registry.add_solver("sloppy", Sloppy)
    registry.add_weighting("hollow", Hollow)
    registry.add_method("auto", ew.methods.cgl)
"""


@pytest.fixture
def with_plugins(tmp_path):
    """Runs the command with one good plugin installed, and many bad ones."""
    install(tmp_path, "good", PLUGIN)
    install(tmp_path, "greedy", GREEDY)
    install(tmp_path, "exits", "raise SystemExit('bye')")
    install(tmp_path, "imports", "import not_a_module")
    install(tmp_path, "raises", PLUGIN + "    1 / 0")
    install(tmp_path, "instance", PLUGIN + "    registry.add_model('own', ew.models.Laplacian())")
    install(tmp_path, "misspelt", PLUGIN.replace("edgewright_register", "edgewright_regster"))
    install(tmp_path, "unmarked", PLUGIN.replace("@ew.hookimpl", ""))
    np.savetxt(tmp_path / "data.csv", Table(4, 100).values, delimiter=",")

    def run(*arguments, **variables):
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONUTF8": "1", **variables}
        command = [sys.executable, "-m", "edgewright", *arguments]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, encoding="utf-8")

    return run


def test_installed_plugins_are_found_and_broken_ones_stop_nothing(with_plugins):
    lines = with_plugins("list").stdout.splitlines()
    assert ["ridge", "good", "lambda2", "A", "ridge", "estimate."] in [line.split() for line in lines]
    assert any(line.split()[:2] == ["gamma-pd-mc", "edgewright"] for line in lines)
    failed = {line.split()[2] for line in lines if "failed to load" in line}
    assert failed == {"exits", "imports", "raises", "instance", "misspelt", "unmarked"}
    assert with_plugins("fit", "data.csv", "--method", "ridge").returncode == 0


def test_a_plugin_displaces_neither_a_built_in_name_nor_a_built_in_solver(with_plugins):
    assert "so greedy's is named greedy:auto" in with_plugins("list").stdout
    with_them, without = with_plugins("fit", "data.csv"), with_plugins("fit", "data.csv", EDGEWRIGHT_NO_PLUGINS="1")
    assert (with_them.returncode, with_them.stdout) == (0, without.stdout)
    assert "Laplacian" in with_plugins("fit", "data.csv", "--method", "greedy:auto").stdout


def test_the_switch_turns_plugins_off(with_plugins):
    listed = with_plugins("list", EDGEWRIGHT_NO_PLUGINS="1").stdout
    assert "ridge estimate" not in listed
    assert "failed" not in listed
    assert "Plugins are off" in with_plugins("fit", "data.csv", "--method", "ridge", EDGEWRIGHT_NO_PLUGINS="1").stderr


def test_a_part_that_lacks_a_method_is_named(with_plugins):
    error = with_plugins("fit", "data.csv", "--weighting", "hollow").stderr
    assert error == "Error: Hollow, the weighting 'hollow', lacks 'weigh'.\n"


def test_the_check_command(with_plugins, tmp_path):
    good, bad = with_plugins("check", "ridge"), with_plugins("check", "sloppy", "hollow")
    assert (good.returncode, bad.returncode) == (0, 1)
    assert "BROKEN  converges" in bad.stdout
    assert "lacks 'weigh'" in bad.stdout
    assert "SystemExit: bye" in with_plugins("check", "exits").stderr
    assert not (tmp_path / ".hypothesis").exists()


def test_the_example_plugins_use_public_names_only():
    sources = [path.read_text("utf-8") for path in Path(__file__).parents[1].glob("plugins/*/*.py")]
    assert len(sources) == 4
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("edgewright"):
            assert node.module in ("edgewright", "edgewright.extend")
        if isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
            if (owner := getattr(node.value, "id", None)) in ("ew", *ew.__all__):
                assert node.attr in getattr(ew, owner, ew).__all__


def test_a_name_claimed_twice_must_be_qualified():
    registry = ew.Registry()
    for package, factory in ("one", min), ("two", max):
        hook = ew.hookimpl(lambda registry, factory=factory: registry.add_method("same", factory))
        registry.load(package, lambda hook=hook: SimpleNamespace(edgewright_register=hook))
    with pytest.raises(ew.SettingError, match="'one:same', 'two:same'"):
        registry.find("method", "same")
    assert registry.find("method", "two:same").factory is max
