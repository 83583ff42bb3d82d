"""Worlds whose rows depend on each other, in time or by subject. The truth is the graph of the innovations z_t."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from edgewright.errors import unknown
from edgewright.numerics.arrays import Floats
from edgewright.settings import check_number
from edgewright.study.graphs import signed, with_unit_variances
from edgewright.study.world import World

REGISTERED = "series", "subjects"
#: From independent rows and a random generator to a series of the same shape.
Process = Callable[[Floats, np.random.Generator], Floats]
#: The rows that pass before a series is seen, so that it has forgotten its start.
_BURN_IN = 100


def series(nodes: int, rng: np.random.Generator, process: str = "ar") -> World:
    """A signed graph with a mean degree of 3 and unit variances, whose rows drive one of the `PROCESSES`."""
    if process not in PROCESSES:
        raise unknown("process", process, PROCESSES)
    return driven(_graph(nodes, rng), PROCESSES[process])


def subjects(nodes: int, rng: np.random.Generator, rows: int = 20, memory: float = 0.0) -> World:
    """The same graph, in subjects of so many rows. Each has its own N(0, 1) means, and x_t = memory·x_{t−1} + z_t."""
    check_number("rows", rows, low=2, whole=True)
    check_number("memory", memory, low=-1, high=1, above=True)
    return panel(_graph(nodes, rng), rows, memory)


def panel(truth: Floats, rows: int, memory: float) -> World:
    def draw(n: int, rng: np.random.Generator) -> Floats:
        count, p = math.ceil(n / rows), len(truth)
        innovations = World(truth).draw(rows * count, rng).reshape(rows, -1)
        innovations[0] /= math.sqrt(1 - memory**2)
        values = autoregression(innovations, memory) + rng.standard_normal(count * p)
        return values.reshape(rows, count, p).transpose(1, 0, 2).reshape(-1, p)[:n]

    return World(truth, draw, labels=lambda n: {"subject": np.arange(n) // rows})


def _graph(nodes: int, rng: np.random.Generator) -> Floats:
    check_number("nodes", nodes, low=4, whole=True)
    return with_unit_variances(signed(nodes, rng, 3 / nodes))


def driven(truth: Floats, process: Process) -> World:
    return World(truth, lambda n, rng: process(World(truth).draw(n + _BURN_IN, rng), rng)[_BURN_IN:])


def autoregression(rows: Floats, slopes: Floats | float) -> Floats:
    """x_t = A·x_{t−1} + z_t, where A is a matrix, its diagonal, or one number for all of that."""
    rows = rows.copy()
    for before, row in itertools.pairwise(rows):
        row += slopes @ before if np.ndim(slopes) == 2 else slopes * before
    return rows


def transitions(nodes: int, rng: np.random.Generator) -> Floats:
    """A stable A with a diagonal U(0.2, 0.7), and 1.5 entries ±U(0.15, 0.35) in a typical row."""
    while True:
        shape = nodes, nodes
        matrix = (rng.random(shape) < 1.5 / nodes) * rng.choice([-1, 1], shape) * rng.uniform(0.15, 0.35, shape)
        np.fill_diagonal(matrix, rng.uniform(0.2, 0.7, nodes))
        if np.abs(np.linalg.eigvals(matrix)).max() < 1:
            return np.asarray(matrix)


def _convolved(rows: Floats, kernel: Floats) -> Floats:
    spectrum = np.fft.rfft(rows, 2 * len(rows), axis=0) * np.fft.rfft(kernel, 2 * len(rows))[:, None]
    return np.asarray(np.fft.irfft(spectrum, axis=0)[: len(rows)])


def _line(rows: Floats) -> Floats:
    """From −1 to 1 over the rows that are seen."""
    return np.concatenate([-np.ones(_BURN_IN), np.linspace(-1, 1, len(rows) - _BURN_IN)])[:, None]


def _season(rows: Floats, rng: np.random.Generator) -> Floats:
    cycles = np.arange(len(rows))[:, None] / rng.uniform(7, 60) + rng.random(rows.shape[1])
    return np.asarray(rows + 1.5 * np.sin(2 * math.pi * cycles))


def _long_memory(rows: Floats, rng: np.random.Generator, memory: float = 0.4) -> Floats:
    """Fractional integration (Hosking, 1981)."""
    lags = np.arange(1.0, len(rows))
    return _convolved(rows, np.concatenate([[1.0], np.cumprod((lags - 1 + memory) / lags)]))


def _volatile(rows: Floats, rng: np.random.Generator) -> Floats:
    """One slowly changing variance for all columns."""
    return autoregression(rows * np.exp(autoregression(0.1 * rng.standard_normal((len(rows), 1)), 0.98)), 0.5)


PROCESSES: dict[str, Process] = {
    "ar": lambda z, rng: autoregression(z, 0.5),
    "persistent": lambda z, rng: autoregression(z, 0.95),
    "walk": lambda z, rng: z.cumsum(axis=0),
    "mixed": lambda z, rng: autoregression(z, rng.uniform(0, 0.9, z.shape[1])),
    "trend": lambda z, rng: z + 1.5 * _line(z) * rng.standard_normal(z.shape[1]),
    "season": _season,
    "smooth": lambda z, rng: _convolved(z, np.full(5, 1 / 5)),
    "var": lambda z, rng: autoregression(z, transitions(z.shape[1], rng)),
    "long-memory": _long_memory,
    "volatile": _volatile,
    "noisy": lambda z, rng: autoregression(z, 0.9) + 0.5 * rng.standard_normal(z.shape),
    "step": lambda z, rng: z + 2 * (_line(z) > rng.uniform(-0.6, 0.6)) * rng.standard_normal(z.shape[1]),
}
