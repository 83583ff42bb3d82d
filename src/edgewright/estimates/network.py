"""A fit as a network: its adjacency and its nodes' measures."""

from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import csgraph, csr_matrix

from edgewright.errors import NoSolutionError
from edgewright.numerics.arrays import Floats, Indices

if TYPE_CHECKING:
    from edgewright.estimates.estimate import Estimate

#: A dense graph's communities and layout are those of this many of its strongest edges for each node.
_BACKBONE = 8
#: Louvain stops at a gain in modularity that no picture would show.
_LEAST_GAIN = 1e-3


def backbone(fit: "Estimate") -> tuple[Indices, Indices, Floats]:
    """The strongest edges, with their absolute weights."""
    (heads, tails, weights), kept = fit.edge_arrays, slice(_BACKBONE * len(fit.nodes))
    return heads[kept], tails[kept], np.abs(weights[kept])


def adjacency(heads: Indices, tails: Indices, weights: Floats, n_nodes: int) -> csr_matrix:
    return csr_matrix((np.r_[weights, weights], (np.r_[heads, tails], np.r_[tails, heads])), (n_nodes, n_nodes))


def node_measures(fit: "Estimate") -> pd.DataFrame:
    links, p = fit.adjacency(absolute=True), len(fit.nodes)
    graph = nx.empty_graph(p)
    graph.add_weighted_edges_from(zip(*(each.tolist() for each in backbone(fit)), strict=True))
    communities = np.empty(p, int)
    for number, members in enumerate(nx.community.louvain_communities(graph, seed=0, threshold=_LEAST_GAIN)):
        communities[list(members)] = number
    return pd.DataFrame(
        {
            "node": pd.Index(fit.nodes, tupleize_cols=False),
            "degree": np.diff(links.indptr),
            "strength": links @ np.ones(p),
            "explained": _explained(fit),
            "component": _by_size(csgraph.connected_components(links, directed=False)[1]),
            "community": _by_size(communities),
        }
    )


def without_shrinkage(fit: "Estimate") -> "Estimate | None":
    """The refit of a shrunken fit, where it has one."""
    try:
        return fit.unshrunken if fit.is_shrunken else None
    except NoSolutionError:
        return None


def _explained(fit: "Estimate") -> Floats:
    """Given the other nodes, one's variance is 1/Θ_jj. A Laplacian's can exceed that about the level."""
    if not fit.is_definite:
        return np.full(len(fit.nodes), np.nan)
    return np.asarray(np.clip(1 - 1 / (fit.matrix.diagonal() * fit.covariance.diagonal()), 0, 1).round(12))


def _by_size(labels: Any) -> Indices:
    """Numbered from 1, the largest first."""
    return np.asarray(np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels] + 1)
