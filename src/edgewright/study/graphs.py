"""Random graphs. Each function returns the true Laplacian or precision matrix."""

import numpy as np

from edgewright import kernels
from edgewright.core.arrays import Flags, Floats, pair_count
from edgewright.models import Laplacian, Precision


def grid(side: int, rng: np.random.Generator) -> Floats:
    """The Laplacian of a square grid with side² nodes."""
    heads, tails = np.triu_indices(side**2, 1)
    return _weighted((tails - heads == side) | ((tails - heads == 1) & (tails % side != 0)), side**2, rng)


def erdos_renyi(p: int, rng: np.random.Generator, degree: float = 10.0) -> Floats:
    """The Laplacian of a random graph with the given mean degree."""
    return _weighted(rng.random(pair_count(p)) < degree / (p - 1), p, rng)


def chain(p: int, rng: np.random.Generator) -> Floats:
    heads, tails = np.triu_indices(p, 1)
    return _weighted(tails - heads == 1, p, rng)


def hub(p: int, rng: np.random.Generator, size: int = 20) -> Floats:
    """The Laplacian of stars with `size` nodes each, joined into one graph."""
    heads, tails = np.triu_indices(p, 1)
    return _weighted((heads % size == 0) & (tails // size == heads // size), p, rng)


def geometric(p: int, rng: np.random.Generator, degree: float = 6.0) -> Floats:
    """The Laplacian that joins the closest pairs of random points in a square."""
    heads, tails = np.triu_indices(p, 1)
    points = rng.random((p, 2))
    lengths = np.linalg.norm(points[heads] - points[tails], axis=1)
    return _weighted(lengths <= np.quantile(lengths, min(1.0, degree / (p - 1))), p, rng)


def modular(p: int, rng: np.random.Generator, size: int = 20) -> Floats:
    """The Laplacian of dense modules with `size` nodes each, and few edges between them."""
    heads, tails = np.triu_indices(p, 1)
    return _weighted(rng.random(len(heads)) < np.where(heads // size == tails // size, 0.3, 0.5 / p), p, rng)


def signed(p: int, rng: np.random.Generator, density: float = 0.03) -> Floats:
    """A precision matrix with edges ±U(0.3, 0.8), and the diagonal raised until the least eigenvalue is 0.1."""
    values = rng.choice([-1, 1], (p, p)) * rng.uniform(0.3, 0.8, (p, p))
    upper = np.triu(np.where(rng.random((p, p)) < density, values, 0.0), 1)
    matrix = upper + upper.T
    return np.asarray(matrix + (0.1 - np.linalg.eigvalsh(matrix)[0]) * np.eye(p))


def _weighted(edges: Flags, p: int, rng: np.random.Generator) -> Floats:
    """Add random edges until the graph is connected, and give each a weight from U(0.1, 3)."""
    heads, tails = np.triu_indices(p, 1)
    while (labels := kernels.graphs.components(edges, p)).any():
        edges[rng.choice(np.flatnonzero(labels[heads] != labels[tails]))] = True
    return Laplacian().matrix(np.where(edges, rng.uniform(0.1, 3.0, len(edges)), 0.0), p)


def shared(p: int, n_groups: int, rng: np.random.Generator, edges: int = 75, private: float = 0.0) -> list[Floats]:
    """Precision matrices with the same edges, but for a `private` share, and values ±U(0.2, 1) drawn afresh.

    The diagonal is raised until the least eigenvalue is 0.2, and then the variances are scaled to 1.
    """
    own, order, matrices = round(private * edges), rng.permutation(pair_count(p)), []
    for _ in range(n_groups):
        chosen = np.r_[order[: edges - own], rng.choice(order[edges - own :], own, replace=False)]
        values = np.zeros(pair_count(p) + p)
        values[chosen] = rng.choice([-1, 1], edges) * rng.uniform(0.2, 1.0, edges)
        matrix = Precision().matrix(values, p)
        matrix += (0.2 - np.linalg.eigvalsh(matrix)[0]) * np.eye(p)
        spreads = np.sqrt(np.linalg.inv(matrix).diagonal())
        matrices.append(matrix * np.outer(spreads, spreads))
    return matrices
