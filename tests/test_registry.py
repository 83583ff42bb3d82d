import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

import edgewright as ew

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


def test_installed_plugins_are_found_and_broken_ones_stop_nothing(tmp_path):
    install(tmp_path, "good", PLUGIN)
    install(tmp_path, "exits", "raise SystemExit('bye')")
    install(tmp_path, "misspelt", PLUGIN.replace("edgewright_register", "edgewright_regster"))
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONUTF8": "1"}
    command = [sys.executable, "-m", "edgewright", "list"]
    lines = subprocess.run(
        command, env=environment, capture_output=True, encoding="utf-8", check=True
    ).stdout.splitlines()
    assert ["ridge", "good", "lambda2", "A", "ridge", "estimate."] in [line.split() for line in lines]
    assert any(line.split()[:2] == ["gamma-pd-mc", "edgewright"] for line in lines)
    assert {line.split()[2] for line in lines if "failed to load" in line} == {"exits", "misspelt"}


def test_a_name_claimed_twice_must_be_qualified():
    registry = ew.Registry()
    for package, factory in ("one", min), ("two", max):
        hook = ew.hookimpl(lambda registry, factory=factory: registry.add_method("same", factory))
        registry.load(package, lambda hook=hook: SimpleNamespace(edgewright_register=hook))
    with pytest.raises(ew.SettingError, match="'one:same', 'two:same'"):
        registry.find("method", "same")
    assert registry.find("method", "two:same").factory is max
