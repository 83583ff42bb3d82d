"""The combinatorial graph Laplacian."""

import attrs
import numpy as np

from edgewright.extend import (
    Floats,
    IdenticalColumnsError,
    NoSolutionError,
    Problem,
    StencilModel,
    factorise,
    invert,
    kernels,
    listing,
)

#: These shape only the start. It has this many edges at each node, each with at least this chance of being in a random
#: spanning tree, and none is cut to less than this share to make room.
_START_NEIGHBOURS, _LEAST_CHANCE, _LEAST_ROOM = 10, 0.01, 0.1
#: The start's ridge, relative to each variance and to their mean.
_RIDGE, _LEAST_RIDGE = 0.03, 1e-9
#: The rounding error of S_ii + S_jj − 2S_ij, relative to its terms, after a sum over many rows.
_ROUNDING = 1e-13


@attrs.frozen
class Laplacian(StencilModel):
    """L(w) = diag(W1) − W, with weights w ≥ 0 on a connected graph. L*(M)_ij = M_ii + M_jj − 2 M_ij."""

    ends = 1.0
    across = -1.0
    nonnegative_edges = True
    ignores_level = True

    def gradient_scale(self, scatter: Floats) -> Floats:
        """c = L*(S), the variance of each pair's difference, kept above its own rounding error."""
        floor = np.empty(self.size(len(scatter)))
        kernels.pairs.pack(scatter, _ROUNDING, 0.0, floor)
        return np.maximum(self.adjoint(scatter), floor, out=floor)

    def start(self, problem: Problem) -> Floats:
        """Each node's strongest neighbours in a ridge inverse of the scatter, and a spanning tree to connect them."""
        p, cost = problem.n_nodes, problem.cost
        lengths = problem.scale + cost.entry
        if cost.has_ridge:
            lengths += np.sqrt(cost.ridge)
        chosen = np.zeros(len(lengths), bool)
        kernels.graphs.spanning_tree(lengths, p, chosen)
        inverse = _ridge_inverse(problem.scatter)
        strengths, diagonal = np.empty(len(lengths)), inverse.diagonal().copy()
        kernels.pairs.pack(inverse, 0.0, -1.0, strengths)
        del inverse
        strengths[~cost.allowed] = 0.0
        kernels.pairs.best_per_node(strengths, p, _START_NEIGHBOURS, 0.0, chosen)
        edges = np.flatnonzero(chosen)
        # At the optimum, w·c is the chance that an edge lies in a random spanning tree, and these sum to p − 1.
        values = np.clip(strengths[edges] * problem.scale[edges], _LEAST_CHANCE, 1.0) / lengths[edges]
        # Newton's method recovers slowly from a node with too much weight, and quickly from one with too little.
        heads, tails = kernels.pairs.ends_of(edges, p)
        room = diagonal / (np.bincount(heads, values, p) + np.bincount(tails, values, p))
        values *= np.minimum(room[heads], room[tails]).clip(_LEAST_ROOM, 1.0)
        weights = np.zeros(len(lengths))
        weights[edges] = values * min(1.0, (p - 1) / float(values @ lengths[edges]))
        return weights

    def check_solvable(self, problem: Problem) -> None:
        """A minimiser exists if the allowed edges connect the nodes, and every free edge has c > 0."""
        allowed = problem.cost.allowed
        if not allowed.all() and (labels := kernels.graphs.components(allowed, problem.n_nodes)).any():
            smallest = min(np.unique(labels), key=lambda label: (labels == label).sum())
            raise NoSolutionError(
                "A Laplacian's graph is connected, but edges that are forbidden, or never observed, cut off "
                f"{listing(node for node, label in zip(problem.nodes, labels, strict=True) if label == smallest)}. "
                "Allow an edge from there to the other nodes, or use a precision model."
            )
        twins = np.flatnonzero(problem.linear < self.gradient_scale(problem.scatter))
        if len(twins) and len(twins := twins[problem.cost.free[twins]]):
            raise IdenticalColumnsError(
                f"The columns {problem.name_pair(twins[0])} are identical, or differ by a constant, so the weight "
                "between them is infinite. Drop one of them, or use an l1 or Tikhonov penalty above 0."
            )


def _ridge_inverse(scatter: Floats) -> Floats:
    """The inverse of the centred scatter, with a ridge that makes it exist."""
    means = scatter.mean(axis=0)
    centred = scatter - means[:, None]
    centred -= means - means.mean()
    variances = centred.diagonal().copy()
    centred += variances.mean() / len(scatter)
    centred.flat[:: len(scatter) + 1] += _RIDGE * variances + _LEAST_RIDGE * scatter.diagonal().mean()
    factor = factorise(centred)
    return np.zeros_like(scatter) if factor is None else invert(factor)
