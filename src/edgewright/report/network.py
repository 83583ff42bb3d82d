"""A fit as a network: its adjacency, its nodes' measures, and GraphML."""

import re
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import csgraph, csr_matrix

from edgewright.core.arrays import Floats, Indices

if TYPE_CHECKING:
    from edgewright.results.fit import Fit

#: A dense graph's communities and layout are those of this many of its strongest edges for each node.
_BACKBONE = 8
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def backbone(fit: "Fit") -> tuple[Indices, Indices, Floats]:
    """The strongest edges, with their absolute weights."""
    (heads, tails, weights), kept = fit.edge_arrays, slice(_BACKBONE * len(fit.nodes))
    return heads[kept], tails[kept], np.abs(weights[kept])


def adjacency(heads: Indices, tails: Indices, weights: Floats, n_nodes: int) -> csr_matrix:
    return csr_matrix((np.r_[weights, weights], (np.r_[heads, tails], np.r_[tails, heads])), (n_nodes, n_nodes))


def node_measures(fit: "Fit") -> pd.DataFrame:
    links, p = fit.adjacency(absolute=True), len(fit.nodes)
    graph = nx.empty_graph(p)
    graph.add_weighted_edges_from(zip(*(each.tolist() for each in backbone(fit)), strict=True))
    communities = np.empty(p, int)
    for number, members in enumerate(nx.community.louvain_communities(graph, seed=0, threshold=1e-3)):
        communities[list(members)] = number
    return pd.DataFrame(
        {
            "node": pd.Index(fit.nodes, tupleize_cols=False),
            "degree": np.diff(links.indptr),
            "strength": links @ np.ones(p),
            # Given the other nodes, one's variance is 1/Θ_jj. A Laplacian's can exceed that about the level.
            "explained": np.clip(1 - 1 / (fit.matrix.diagonal() * fit.covariance.diagonal()), 0, 1).round(12),
            "component": _by_size(csgraph.connected_components(links, directed=False)[1]),
            "community": _by_size(communities),
        }
    )


def _by_size(labels: Any) -> Indices:
    """Numbered from 1, the largest first."""
    return np.asarray(np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels] + 1)


def to_networkx(fits: Mapping[Hashable, "Fit"]) -> "nx.Graph[Hashable]":
    graph: nx.Graph[Hashable] = nx.Graph() if None in fits else nx.MultiGraph()
    for label, fit in fits.items():
        measures = fit.node_measures.drop(columns="node").add_suffix("" if label is None else f" in {label}")
        records: list[Any] = measures.to_dict("records")
        graph.add_nodes_from(zip(fit.nodes, records, strict=True))
        group = {} if label is None else {"group": label}
        graph.add_edges_from(
            (fit.nodes[head], fit.nodes[tail], {"weight": weight, "strength": abs(weight), **group})
            for head, tail, weight in zip(*(each.tolist() for each in fit.edge_arrays), strict=True)
        )
    return graph


def write_graphml(fits: Mapping[Hashable, "Fit"], path: Path) -> None:
    def legal(name: object) -> str:
        return _NOT_XML.sub("\ufffd", str(name))

    source = to_networkx(fits)
    graph, names = type(source)(), {node: legal(node) for node in source}
    for node, measures in source.nodes(data=True):
        graph.add_nodes_from([(names[node], {"label": names[node], **{legal(k): v for k, v in measures.items()}})])
    for number, (head, tail, data) in enumerate(source.edges(data=True)):
        # An edge's key becomes its id, which must be unique in the whole file.
        extra = {"group": legal(data["group"]), "key": number} if "group" in data else {}
        graph.add_edge(names[head], names[tail], **data | extra)
    nx.write_graphml_xml(graph, path, named_key_ids=False, prettyprint=False)
