"""Timing and reporting for the benchmarks. Only ratios from one run are reported, since times vary between runs."""

import time
from types import SimpleNamespace

import numpy as np
from scipy.linalg import lapack

from edgewright import models
from edgewright.study import graphs, metrics


def seconds(function, repeats=5):
    """The best of some runs, after one that pays for compiling."""
    function()
    return min(once(function) for _ in range(repeats))


def once(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def inverse_seconds(p, repeats=5):
    matrix = np.asfortranarray(np.eye(p) + 0.5 / p)
    return seconds(lambda: lapack.dpotri(lapack.dpotrf(matrix, lower=True)[0], lower=True, overwrite_c=True), repeats)


def problem(family, p, n, rng, density=0.03):
    """The true matrix, and n clean rows."""
    if family == "Signed":
        truth = graphs.signed(p, rng, density)
        return truth, models.Precision().sample(truth, n, rng)
    truth = graphs.grid(round(p**0.5), rng) if family == "Grid" else graphs.erdos_renyi(p, rng)
    return truth, models.Laplacian().sample(truth, n, rng)


def report(name, value, unit, *, at_least=None, at_most=None):
    target = f"at least {at_least}" if at_least is not None else f"at most {at_most}" if at_most is not None else ""
    missed = (at_least is not None and value < at_least) or (at_most is not None and value > at_most)
    print(f"{name:<58} {value:>9.4g} {unit:<14} {target:<16} {'MISSED' if missed else ''}".rstrip(), flush=True)


def f_score(estimate, truth):
    return metrics.f_score(_trial(estimate, truth))


def relative_error(estimate, truth):
    return metrics.relative_error(_trial(estimate, truth))


def _trial(estimate, truth):
    return metrics.Trial(SimpleNamespace(matrix=estimate, nodes=range(len(estimate)), dropped=[]), truth)
