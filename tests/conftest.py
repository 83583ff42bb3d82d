import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import edgewright as ew
from edgewright.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(20)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets, which are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not here")
    return folder


@pytest.fixture
def command(monkeypatch, capsys):
    """Run the command, and return its exit status or message, and its output."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["edgewright", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().out

    return run


@pytest.fixture
def registry():
    registry = ew.get_registry()
    entries = list(registry.entries)
    yield registry
    registry.entries = entries
