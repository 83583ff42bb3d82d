"""Every method and selector, through every interface, on problems that the solvers were not tuned on.

It prints seconds. Each case runs in a process of its own, so that one that passes the limit costs no more than that.
"""

import multiprocessing
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import edgewright as ew
from edgewright.study import contamination, graphs

from common import once

LIMIT = 20
DATA = Path(__file__).parents[2] / "shared/data"


def tables(rng):
    def drawn(model, truth, n):
        return contamination.wide(model.sample(truth, n, rng), rng, 0.05)[0]

    precision = ew.models.Precision()
    for p, many in (10, 10_000), (100, 10_000), (1000, 5000):
        # A little mass on each node gives the hubs a precision matrix too.
        yield f"hubs, {many} × {p}", drawn(precision, graphs.hub(p, rng) + 0.3 * np.eye(p), many)
        yield (
            f"dense, {max(p // 2, 30)} × {p}",
            drawn(precision, graphs.signed(p, rng, min(0.5, 20 / p)), max(p // 2, 30)),
        )
    if DATA.is_dir():
        yield "stocks, 1257 × 452", ew.read(DATA / "sp500/prices.csv", log_returns=True).to_numpy()
        yield "tumours, 250 × 1000", ew.read(DATA / "breastcancer_p53/expression.csv").to_numpy()


def cases():
    registry = ew.get_registry()
    yield from ({"method": entry.name} for entry in registry.of("method") if entry.package == "edgewright")
    yield from ({"method": "glasso", "selector": name} for name in ("cv", "stars", "edge-tests"))


def timed(path, case, interface):
    data = np.load(path)
    if interface == "command":
        flags = [word for key, name in case.items() for word in (f"--{key}", name)]
        command = [sys.executable, "-m", "edgewright", "fit", path, *flags]
        return once(lambda: subprocess.run(command, capture_output=True, check=True, timeout=LIMIT))
    work = ew.GraphLearner(**case).fit if interface == "estimator" else lambda rows: ew.fit(rows, case)
    with warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("error", ew.ConvergenceWarning)
        return once(lambda: work(data))


def cell(path, case, interface):
    # A forked process inherits the loaded kernels.
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return f"{pool.apply_async(timed, (path, case, interface)).get(LIMIT):.3f}"
        except multiprocessing.TimeoutError:
            return f"> {LIMIT}"
        except (ew.EdgewrightError, ew.ConvergenceWarning, subprocess.SubprocessError) as error:
            return type(error).__name__


def run(rng):
    for case in cases():
        ew.GraphLearner(**case).fit(rng.standard_normal((100, 5)).cumsum(axis=1))
    with tempfile.TemporaryDirectory() as folder:
        for name, data in tables(rng):
            np.save(path := f"{folder}/rows.npy", data)
            print(f"\n{name:<32} {'function':>12} {'estimator':>12} {'command':>12}")
            for case in cases():
                cells = [cell(path, case, "function")]
                cells += [cell(path, case, each) for each in ("estimator", "command") if cells[0][0].isdigit()]
                print(f"  {', '.join(case.values()):<30}", *(f"{each:>12}" for each in cells), flush=True)
