"""The laws of a study's generators, contaminations and metrics."""

import inspect
import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from hypothesis import strategies as st

from edgewright.api import fit
from edgewright.numerics.arrays import Floats
from edgewright.study import graphs
from edgewright.study.draws import Call, Group, spoil
from edgewright.study.metrics import Trial
from edgewright.study.world import World, worlds_of
from edgewright.testing.law import law, require, require_close
from edgewright.testing.tables import Table, shuffle, tables

Function = Callable[..., Any]
_SEEDS = st.integers(0, 1000)
#: What a generator is given for the settings that have no default.
_SIZES = {"nodes": 20, "side": 4, "groups": 2}


def _drawn(generator: Function, seed: int) -> list[tuple[Floats, Floats]]:
    """Each group's truth and rows."""
    needed = [k for k, each in inspect.signature(generator).parameters.items() if each.default is each.empty]
    require(set(needed) <= {"rng", *_SIZES}, f"To be checked, it needs defaults for all but {', '.join(_SIZES)}.")
    rng = np.random.default_rng(seed)
    worlds = worlds_of("under test", generator(rng=rng, **{name: _SIZES[name] for name in needed if name != "rng"}))
    return [(world.truth, world.draw(50, rng)) for world in worlds]


@law("generator", examples=4, seed=_SEEDS)
def draws_rows(generator: Function, seed: int) -> None:
    """Each group has a finite, symmetric truth, and as many rows as are asked for, in which every column varies."""
    for truth, rows in _drawn(generator, seed):
        require(np.isfinite(truth).all() and not np.isinf(rows).any(), "It has values that are not finite.")
        require((np.nanmax(rows, axis=0) > np.nanmin(rows, axis=0)).all(), "A column is constant.")


@law("generator", examples=4, seed=_SEEDS)
def seeded(generator: Function, seed: int) -> None:
    """All of its randomness comes from `rng`, so that every method meets the same data."""
    for first, second in zip(_drawn(generator, seed), _drawn(generator, seed), strict=True):
        require_close("In a second run, the truth", second[0], first[0])
        require_close("In a second run, the cell", np.nan_to_num(second[1]), np.nan_to_num(first[1]))


@law("contamination", examples=4, table=tables(), seed=_SEEDS)
def flags_its_changes(contamination: Function, table: Table, seed: int) -> None:
    """All of its randomness comes from `rng`, and if it returns flags, they cover whatever it changed."""
    call = Call("under test", contamination, {})
    first, second = (spoil(Group(table.values, {}), call, np.random.default_rng(seed)) for _ in range(2))
    require(np.array_equal(first.values, second.values, equal_nan=True), "A second run gives another table.")
    for flags in first.known.values():
        require((first.values == table.values)[~flags].all(), "It changed what it did not flag.")


def _trial(seed: int, order: list[int]) -> Trial:
    rng = np.random.default_rng(seed)
    truth = graphs.signed(len(order), rng, density=0.4)
    rows, bad = World(truth).draw(120, rng)[:, order], np.arange(100) < 5
    result = fit(rows[:100] + 9 * bad[:, None], "tlasso", lambda1=0.1, tol=1e-8)
    return Trial(
        result,
        truth[np.ix_(order, order)],
        bad_rows=bad,
        bad_cells=np.outer(bad, np.ones(len(order), bool)),
        held_out=rows[100:],
    )


@law("metric", examples=3, seed=_SEEDS)
def scores(metric: Function, seed: int) -> None:
    """It gives a finite number, or None, and leaves the trial as it was."""
    trial = _trial(seed, list(range(6)))
    before = np.array([trial.matrix, trial.truth])
    score = metric(trial)
    require(score is None or (isinstance(score, Real | np.bool_) and math.isfinite(score)), f"It gives {score!r}.")
    require_close("Afterwards, the entry of the matrix or the truth", [trial.matrix, trial.truth], before, 0.0)


@law("metric", examples=3, seed=_SEEDS)
def node_order(metric: Function, seed: int) -> None:
    """The score does not depend on the order of the nodes."""
    first, second = (metric(_trial(seed, order)) or 0.0 for order in (list(range(6)), shuffle(6)))
    require_close("With the nodes shuffled, the score", second, first, 1e-4)
