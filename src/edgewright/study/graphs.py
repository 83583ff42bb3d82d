"""Random graphs. Each function returns the true Laplacian or precision matrix."""

import numpy as np

from edgewright.data.limits import MAX_NODES
from edgewright.errors import unknown
from edgewright.models import Laplacian, Precision
from edgewright.numerics import kernels
from edgewright.numerics.arrays import Flags, Floats, Indices, pair_count
from edgewright.settings import check_number

REGISTERED = ("grid", "erdos_renyi", "chain", "hub", "geometric", "modular", "signed", "shared", "faint")
PATTERNS = "random", "hubs", "scale-free", "band", "dense"


def grid(side: int, rng: np.random.Generator) -> Floats:
    """The Laplacian of a square grid with side² nodes."""
    check_number("side", side, low=2, whole=True)
    heads, tails = _pairs(side**2)
    return _weighted((tails - heads == side) | ((tails - heads == 1) & (tails % side != 0)), side**2, rng)


def erdos_renyi(nodes: int, rng: np.random.Generator, degree: float = 10.0, probability: float | None = None) -> Floats:
    """The Laplacian of a random graph, with a mean degree or else each edge's probability."""
    check_number("degree", degree)
    check_number("probability", probability or 0.0, high=1)
    draws = rng.random(len(_pairs(nodes)[0]))
    return _weighted(draws < (degree / (nodes - 1) if probability is None else probability), nodes, rng)


def chain(nodes: int, rng: np.random.Generator) -> Floats:
    """The Laplacian of a path."""
    heads, tails = _pairs(nodes)
    return _weighted(tails - heads == 1, nodes, rng)


def hub(nodes: int, rng: np.random.Generator, size: int = 20) -> Floats:
    """The Laplacian of stars with `size` nodes each, joined into one graph."""
    check_number("size", size, low=2, whole=True)
    heads, tails = _pairs(nodes)
    return _weighted((heads % size == 0) & (tails // size == heads // size), nodes, rng)


def geometric(nodes: int, rng: np.random.Generator, degree: float = 6.0) -> Floats:
    """The Laplacian that joins the closest pairs of random points in a square."""
    check_number("degree", degree)
    heads, tails = _pairs(nodes)
    points = rng.random((nodes, 2))
    lengths = np.linalg.norm(points[heads] - points[tails], axis=1)
    return _weighted(lengths <= np.quantile(lengths, min(1.0, degree / (nodes - 1))), nodes, rng)


def modular(nodes: int, rng: np.random.Generator, size: int = 20) -> Floats:
    """The Laplacian of dense modules with `size` nodes each, and few edges between them."""
    check_number("size", size, low=2, whole=True)
    heads, tails = _pairs(nodes)
    return _weighted(rng.random(len(heads)) < np.where(heads // size == tails // size, 0.3, 0.5 / nodes), nodes, rng)


def signed(nodes: int, rng: np.random.Generator, density: float = 0.03) -> Floats:
    """A precision matrix with edges ±U(0.3, 0.8), and the diagonal raised until the least eigenvalue is 0.1."""
    check_number("nodes", nodes, low=2, high=MAX_NODES + 1, whole=True)
    check_number("density", density, high=1)
    values = rng.choice([-1, 1], (nodes, nodes)) * rng.uniform(0.3, 0.8, (nodes, nodes))
    upper = np.triu(np.where(rng.random((nodes, nodes)) < density, values, 0.0), 1)
    matrix = upper + upper.T
    return np.asarray(matrix + (0.1 - np.linalg.eigvalsh(matrix)[0]) * np.eye(nodes))


def shared(nodes: int, groups: int, rng: np.random.Generator, edges: int = 75, private: float = 0.0) -> list[Floats]:
    """Precision matrices with the same edges, but for a `private` share, and values ±U(0.2, 1) drawn afresh.

    The diagonal is raised until the least eigenvalue is 0.2, and then the variances are scaled to 1.
    """
    check_number("groups", groups, low=1, whole=True)
    check_number("edges", edges, high=len(_pairs(nodes)[0]) + 1, whole=True)
    check_number("private", private, high=1.000001)
    own, order, matrices = round(private * edges), rng.permutation(pair_count(nodes)), []
    for _ in range(groups):
        chosen = np.r_[order[: edges - own], rng.choice(order[edges - own :], own, replace=False)]
        values = np.zeros(pair_count(nodes) + nodes)
        values[chosen] = rng.choice([-1, 1], edges) * rng.uniform(0.2, 1.0, edges)
        matrix = Precision().matrix(values, nodes)
        matrix += (0.2 - np.linalg.eigvalsh(matrix)[0]) * np.eye(nodes)
        matrices.append(with_unit_variances(matrix))
    return matrices


def faint(nodes: int, rng: np.random.Generator, pattern: str = "random", least: float = 0.2) -> Floats:
    """A precision matrix with a unit diagonal, and edges ±U(0.5, 1) scaled until the least eigenvalue is `least`.

    The pattern is "random" with a mean degree of 3, "hubs" in stars of 20, "scale-free" by Barabási and Albert's rule
    with m = 2, a "band" of width 2, or "dense" with a fifth of all pairs.
    """
    import networkx as nx

    check_number("least", least, above=True, high=1)
    if pattern not in PATTERNS:
        raise unknown("pattern", pattern, PATTERNS)
    heads, tails = _pairs(nodes)
    if pattern == "scale-free":
        edges = nx.to_numpy_array(nx.barabasi_albert_graph(nodes, min(2, nodes - 1), seed=rng))[heads, tails] > 0
    else:
        edges = {
            "hubs": (heads % 20 == 0) & (tails // 20 == heads // 20),
            "band": tails - heads <= 2,
        }.get(pattern, rng.random(len(heads)) < (0.2 if pattern == "dense" else 3 / nodes))
    values = edges * rng.choice([-1, 1], len(edges)) * rng.uniform(0.5, 1.0, len(edges))
    matrix = Precision().matrix(np.r_[values, np.zeros(nodes)], nodes)
    return np.asarray(np.eye(nodes) + matrix * (1 - least) / (-np.linalg.eigvalsh(matrix)[0] or 1.0))


def with_unit_variances(precision: Floats) -> Floats:
    spreads = np.sqrt(np.linalg.inv(precision).diagonal())
    return np.asarray(precision * np.outer(spreads, spreads))


def _weighted(edges: Flags, nodes: int, rng: np.random.Generator) -> Floats:
    """Add random edges until the graph is connected, and give each a weight from U(0.1, 3)."""
    heads, tails = _pairs(nodes)
    while (labels := kernels.graphs.components(edges, nodes)).any():
        edges[rng.choice(np.flatnonzero(labels[heads] != labels[tails]))] = True
    return Laplacian().matrix(np.where(edges, rng.uniform(0.1, 3.0, len(edges)), 0.0), nodes)


def _pairs(nodes: int) -> tuple[Indices, Indices]:
    check_number("nodes", nodes, low=2, high=MAX_NODES + 1, whole=True)
    return np.triu_indices(nodes, 1)
