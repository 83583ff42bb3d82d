"""Many nodes, many rows, and a second core."""

import tempfile
import tracemalloc

import numpy as np
from threadpoolctl import threadpool_limits

import edgewright as ew
from edgewright.study import contamination

from common import f_score, inverse_seconds, once, problem, report, seconds

UNPENALISED = ew.Recipe(ew.models.Laplacian())


def peak_bytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def shifted(family, p, n, rng):
    truth, rows = problem(family, p, n, rng, 3 / p)
    return truth, contamination.shift(rows, rng)[0]


def self_tuning(rng):
    for family, p, method in ("Grid", 1024, "auto-laplacian"), ("Signed", 1000, "auto"):
        (truth, data), fits = shifted(family, p, 5 * p, rng), []
        time = seconds(lambda data=data, method=method, fits=fits: fits.append(ew.fit(data, method)), 1)
        report(f"{method}, {family} {p}, 10% shifted rows", time / inverse_seconds(p), "inverses", at_most=300)
        report("  its F", f_score(fits[0].matrix, truth), "", at_least=0.95)


def many_nodes(rng):
    covariance = np.cov(problem("Grid", 71**2, 10_000, rng)[1].T)
    ew.fit_covariance(covariance[:300, :300], 10_000, UNPENALISED)
    times = []
    peak = peak_bytes(lambda: times.append(once(lambda: ew.fit_covariance(covariance, 10_000, UNPENALISED).edges)))
    report("One solve, Grid 5,041", times[0] / inverse_seconds(71**2, 1), "inverses", at_most=40)
    report("  its peak memory, the covariance included", 1 + peak / covariance.nbytes, "p × p arrays", at_most=6)
    rows = rng.standard_normal((500, 10_000))
    for column in range(1, 10_000):
        rows[:, column] += 0.5 * rows[:, column - 1]
    fits = []
    peak = peak_bytes(lambda: times.append(once(lambda: fits.append(ew.fit(rows, "glasso", lambda1=0.3)))))
    assert fits[0].converged
    report(f"glasso, a chain of 10,000, in {peak / 1e9:.1f} GB", times[1], "seconds")


def many_rows(rng):
    with tempfile.TemporaryDirectory() as folder:
        for family, method, settings in (
            ("Signed", "auto", {}),
            ("Grid", "auto-laplacian", {}),
            ("Grid", "gamma-pd-mc", {"lambda1": 0.01}),
            ("Signed", "glasso", {}),
        ):
            np.save(f"{folder}/rows.npy", shifted(family, 100, 1_000_000, rng)[1])
            data, times = np.load(f"{folder}/rows.npy", mmap_mode="r"), []

            def fit(n, data=data, method=method, settings=settings):
                ew.fit(data[:n], method, **settings)

            tenth = seconds(lambda fit=fit: fit(100_000), 1)
            times.append(once(lambda fit=fit: fit(None)))
            report(f"{method}, 1,000,000 × 100, memory-mapped", times[0] / tenth, "× a tenth", at_most=12)
            report("  its extra memory", peak_bytes(lambda fit=fit: fit(None)) / data.nbytes, "× the data", at_most=1.5)


def two_cores(rng):
    for p in 100, 400, 1024:
        grid, signed = shifted("Grid", p, 5 * p, rng)[1], shifted("Signed", p, 5 * p, rng)[1]
        covariance, correlation = (
            np.cov(problem("Grid", p, 5 * p, rng)[1].T),
            np.corrcoef(problem("Signed", p, 2 * p, rng, 0.02)[1].T),
        )
        for name, work in {
            "auto-laplacian": lambda grid=grid: ew.fit(grid, "auto-laplacian"),
            "auto": lambda signed=signed: ew.fit(signed),
            "one Laplacian solve": lambda s=covariance, p=p: ew.fit_covariance(s, 5 * p, UNPENALISED),
            "one glasso solve": lambda s=correlation, p=p: ew.fit_covariance(s, 2 * p, "glasso", lambda1=2.2 / p**0.5),
        }.items():
            repeats = 1 if p > 1000 and "auto" in name else 5
            one = seconds(work, repeats)
            with threadpool_limits(2):
                report(
                    f"{name} on two cores, p = {p}",
                    one / seconds(work, repeats),
                    "times one",
                    at_least=1.4 if p > 1000 else 0.95,
                )


def run(rng):
    for part in self_tuning, two_cores, many_rows, many_nodes:
        part(rng)
