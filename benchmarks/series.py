"""The defaults on rows that depend on each other: whether they can be trusted, and what they cost."""

import functools

import numpy as np
import pandas as pd
from trust import null_edges, trust

import edgewright as ew
from edgewright.study import World, contamination, graphs, series

from common import report, seconds

NODES, ROWS, DRAWS = 50, 500, 20
WORLDS = {
    "independent": World,
    **{name: functools.partial(series.driven, process=process) for name, process in series.PROCESSES.items()},
    "25 sites": lambda truth: series.panel(truth, 20, 0.0),
    "subjects of 3 rows": lambda truth: series.panel(truth, 3, 0.5),
    "subjects of 10 rows": lambda truth: series.panel(truth, 10, 0.8),
}
LEAST_F = dict.fromkeys(("ar", "persistent", "walk", "mixed", "trend", "var", "25 sites"), 0.95)
LEAST_F |= {"season": 0.93, "smooth": 0.9}


def signed(nodes, rng):
    return series.series(nodes, rng).truth


def spoiled(world):
    """1% spikes, a run of 40 bad rows, and 5% gaps."""

    def rows(n, rng):
        values, start = contamination.cells(world.draw(n, rng), rng, 0.01)[0], rng.integers(n - 40)
        values[start : start + 40] += 5 + rng.standard_normal((40, values.shape[1]))
        return contamination.gaps(values, rng, 0.05)[0]

    return World(world.truth, rows)


def lagged(rng):
    real = found = hits = stated = 0
    for _ in range(DRAWS):
        matrix = series.transitions(NODES, rng)
        edges = ew.fit(series.autoregression(World(signed(NODES, rng)).draw(ROWS, rng), matrix)).lagged_edges
        hits += np.count_nonzero(matrix[edges.target, edges.source] * (edges.lag == 1))
        real, found, stated = (
            real + np.count_nonzero(matrix) - NODES,
            found + len(edges),
            stated + sum(1 - edges.probability),
        )
    report("Lagged edges of the VAR", 2 * hits / (real + found), "F", at_least=0.93)
    report(f"Those that are false, where {stated / found:.1%} are stated", 100 * (1 - hits / found), "%", at_most=15)


def speed(rng):
    for nodes, rows, repeats in (20, 500, 7), (50, 500, 7), (200, 1000, 3), (1000, 500, 1), (50, 100_000, 1):
        truth = signed(nodes, rng)
        plain = World(truth).draw(rows, rng)
        base = seconds(functools.partial(ew.fit, plain), repeats)
        unchecked = seconds(functools.partial(ew.fit, plain, series=False), repeats)
        report(f"{rows} × {nodes}: the check", base / unchecked, "series=False", at_most=1.15)
        for name in "ar", "walk", "var":
            cost = seconds(functools.partial(ew.fit, WORLDS[name](truth).draw(rows, rng)), repeats)
            report(f"{rows} × {nodes}: {name}", cost / base, "independent", at_most=3)


def run(rng):
    seed, table = rng.integers(2**32), {}
    for name, world in WORLDS.items():
        found = trust(signed, world, ROWS, np.random.default_rng(seed), nodes=NODES, draws=DRAWS)
        table[name] = found | {"null": null_edges(world, ROWS, rng, NODES, DRAWS)}
    print(pd.DataFrame(table).T.round(3).to_string())
    for name, least in LEAST_F.items():
        report(name, table[name]["F"], "F", at_least=least)
    for name in "ar", "persistent", "walk", "var":
        world = functools.partial(lambda truth, name: spoiled(WORLDS[name](truth)), name=name)
        found = trust(signed, world, ROWS, np.random.default_rng(seed), nodes=NODES, draws=DRAWS)
        report(f"{name} with spikes, a bad run and gaps", table[name]["F"] - found["F"], "F lost", at_most=0.03)
    slow = functools.partial(series.driven, process=lambda rows, rng: series.autoregression(rows, 0.9))
    grid = trust(lambda nodes, rng: graphs.grid(10, rng), slow, 1000, rng, "auto-laplacian")
    report("A grid Laplacian under AR 0.9", grid["F"], "F", at_least=0.95)
    lagged(rng)
    speed(rng)
