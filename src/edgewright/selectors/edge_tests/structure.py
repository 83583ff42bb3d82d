"""Where edges tend to lie: at hubs, and between nodes that other edges bring close. Both give factors on the odds."""

from typing import Any

import attrs
import numpy as np

from edgewright.extend import Floats, Indices, kernels

#: The propensities that a node can have, relative to the mean.
_PROPENSITIES = 2.0 ** np.arange(-2, 5)
#: Imagined nodes of the mean propensity, so that hubs must show themselves, and a trace of each other kind.
_IMAGINED_NODES, _TRACE = 5.0, 0.05
_EM_STEPS, _PASSES = 30, 2
#: An edge counts towards closeness from this probability on.
_LIKELY = 0.9
#: Imagined edges, and bounds, keep a small graph's chance pattern from feeding on itself.
_IMAGINED_EDGES, _LEAST_ODDS, _MOST_ODDS = 15, 0.25, 20.0
#: From this many nodes on, a sparse product is the faster.
_SPARSE_NODES = 300


@attrs.define
class Hubs:
    """Node i has a propensity h_i, and the pair (i, j) the odds of an edge o·h_i·h_j (Chung and Lu, 2002).

    The distribution of h is learned. A pair's odds come from the other pairs at its ends, by belief propagation, so
    that no edge vouches for itself. Without hubs the distribution shrinks to a point, and all the factors are 1.
    """

    #: Entry (i, j) is j's expected propensity, given its pairs other than with i.
    _messages: Any = 1.0

    def odds(self, bayes_factors: Floats, odds: Floats, n_nodes: int) -> Floats:
        """From each pair's Bayes factor, and its prior odds apart from hubs."""
        factors, base = np.empty((2, n_nodes, n_nodes), np.float32)
        kernels.pairs.unpack(bayes_factors, 1.0, factors)
        kernels.pairs.unpack(odds, 1.0, base)
        for _ in range(_PASSES):
            pulls = base * self._messages
            logs = np.array(
                [
                    np.log((1 + h * pulls * factors) / (1 + h * pulls)).sum(axis=1)
                    for h in _PROPENSITIES.astype(np.float32)
                ],
                float,
            ).T
            beliefs = _beliefs(np.exp(logs - logs.max(axis=1, keepdims=True))).astype(np.float32)
            total, expected = np.zeros_like(pulls), np.zeros_like(pulls)
            for h, belief in zip(_PROPENSITIES.astype(np.float32), beliefs.T, strict=True):
                total += (without := belief[:, None] * (1 + h * pulls) / (1 + h * pulls * factors))
                expected += h * without
            self._messages = (expected / total).T / np.float32((beliefs @ _PROPENSITIES).mean())
        found = np.empty(len(odds))
        kernels.pairs.pack((self._messages * self._messages.T).astype(float), 0.0, 1.0, found)
        return found


def _beliefs(likelihoods: Floats) -> Floats:
    """Each node's posterior over the propensities, under the distribution that EM fits to all nodes."""
    imagined = np.where(_PROPENSITIES == 1, _IMAGINED_NODES, _TRACE)
    weights = np.ones(len(imagined))
    for _ in range(_EM_STEPS):
        weights = weights * (1 / (likelihoods @ weights) @ likelihoods) + imagined
    beliefs = likelihoods * weights
    return np.asarray(beliefs / beliefs.sum(axis=1, keepdims=True))


def odds_by_closeness(n_nodes: int, index: Indices, probability: Floats, chances: Floats) -> Floats:
    """How much likelier than its chance an edge is between nodes that other edges join in 2, 3 or more steps."""
    graph, (heads, tails) = (
        np.zeros((n_nodes, n_nodes), np.float32),
        kernels.pairs.ends_of(index[probability > _LIKELY], n_nodes),
    )
    graph[heads, tails] = graph[tails, heads] = 1
    steps: Any = graph
    if n_nodes > _SPARSE_NODES:
        from scipy.sparse import csr_array

        steps = csr_array(graph)
    two = steps @ graph
    # Walks of three steps that use the pair's own edge say nothing about it.
    three = steps @ two - graph * (np.add.outer(two.diagonal(), two.diagonal()) - 1)
    kinds = np.where(two > 0, 0, np.where(three > 0, 1, 2))[~np.tri(n_nodes, dtype=bool)]
    expected, edges = np.bincount(kinds, chances, 3), np.bincount(kinds[index], probability, 3)
    expected *= edges.sum() / expected.sum()
    return np.asarray(((edges + _IMAGINED_EDGES) / (expected + _IMAGINED_EDGES)).clip(_LEAST_ODDS, _MOST_ODDS)[kinds])
