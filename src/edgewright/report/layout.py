"""Where to draw the nodes."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csgraph, csr_matrix

from edgewright.estimates.network import adjacency, backbone
from edgewright.numerics.arrays import Floats

if TYPE_CHECKING:
    from edgewright.estimates.estimate import Estimate

_PIVOTS, _REPELLERS, _STEPS = 30, 300, 150


def layout(fits: Iterable["Estimate"]) -> Floats:
    """One position for each node in all the groups, about 1 wide. Nodes without edges stand in rows below."""
    links: Any = sum(map(_attraction, fits))
    linked = np.diff(links.indptr) > 0
    positions = np.zeros((len(linked), 2))
    if linked.any():
        links = links[linked][:, linked]
        moved = _relaxed(_spread_out(links), links)
        moved -= moved.mean(axis=0)
        # Screens are wider than they are tall.
        moved = moved @ np.linalg.eigh(moved.T @ moved)[1][:, ::-1]
        positions[linked] = (moved - moved.min(axis=0)) / np.ptp(moved, axis=0).max()
    across = max(6, round(2 * np.sqrt(len(linked))))
    rows, columns = np.divmod(np.arange(np.count_nonzero(~linked)), across)
    positions[~linked] = np.c_[columns / (across - 1), -(rows + 1) / across]
    return positions


def _attraction(fit: "Estimate") -> csr_matrix:
    """In a crowded graph, the edges between communities pull less, so that these stand apart."""
    (heads, tails, weights), communities = backbone(fit), fit.node_measures["community"].to_numpy()
    slack = (communities[heads] != communities[tails]) & (len(weights) > 2.5 * len(fit.nodes))
    return adjacency(heads, tails, np.where(slack, 0.15, 1.0) * weights, len(fit.nodes))


def _spread_out(links: csr_matrix) -> Floats:
    """Classical scaling of the hops to a few pivots (Brandes and Pich, 2006), which leaves a mesh untangled."""
    p, rng = links.shape[0], np.random.default_rng(0)
    hops = csgraph.shortest_path(links, "D", unweighted=True, indices=rng.permutation(p)[:_PIVOTS]).T
    squares = np.minimum(hops, hops[np.isfinite(hops)].max() + 1) ** 2
    squares -= squares.mean(axis=0)
    vectors, values, _ = np.linalg.svd(squares - squares.mean(axis=1, keepdims=True), full_matrices=False)
    start = vectors[:, :2] * np.sqrt(values[:2] / values[0])
    return np.asarray(start * p / 2 + 0.1 * rng.standard_normal(start.shape))


def _relaxed(start: Floats, links: csr_matrix) -> Floats:
    """Fruchterman and Reingold's forces, with gravity to hold the components together."""
    p, rng, pairs = len(start), np.random.default_rng(0), links.tocoo()
    pulls = np.minimum(pairs.data / np.median(pairs.data), 4.0)
    pulls *= 4 * p / pulls.sum()
    x = start.astype(np.float32)
    for heat in np.geomspace(0.1 * np.sqrt(p), 0.01, _STEPS):
        # In a large graph, a fresh sample of the nodes repels at each step.
        others = x[rng.permutation(p)[:_REPELLERS]] if p > 2 * _REPELLERS else x
        pushes = -2 * x @ others.T + (np.vecdot(x, x) + np.float32(0.01))[:, None] + np.vecdot(others, others)
        np.reciprocal(np.maximum(pushes, 0.01, out=pushes), out=pushes)
        force = (x * pushes.sum(axis=1, keepdims=True) - pushes @ others) * (p / len(others)) - 0.35 * (
            x - x.mean(axis=0)
        )
        spans = x[pairs.col] - x[pairs.row]
        spans *= (pulls * np.sqrt(np.vecdot(spans, spans)))[:, None]
        force += np.c_[np.bincount(pairs.row, spans[:, 0], p), np.bincount(pairs.row, spans[:, 1], p)]
        x += force * np.minimum(heat / (np.linalg.norm(force, axis=1, keepdims=True) + 1e-9), 0.1)
    return x.astype(float)
