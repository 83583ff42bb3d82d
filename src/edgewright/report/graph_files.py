"""A fit for other graph programs: networkx and GraphML."""

import re
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import networkx as nx

if TYPE_CHECKING:
    from edgewright.estimates.estimate import Estimate

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_networkx(fits: Mapping[Hashable, "Estimate"]) -> "nx.Graph[Hashable]":
    graph: nx.Graph[Hashable] = nx.Graph() if None in fits else nx.MultiGraph()
    for label, fit in fits.items():
        measures = fit.node_measures.drop(columns="node").add_suffix("" if label is None else f" in {label}")
        records: list[Any] = measures.to_dict("records")
        graph.add_nodes_from(zip(fit.nodes, records, strict=True))
        group = {} if label is None else {"group": label}
        edges: list[Any] = fit.edges.iloc[:, 2:].assign(strength=fit.edges["weight"].abs()).to_dict("records")
        ends = zip(*(each.tolist() for each in fit.edge_arrays[:2]), edges, strict=True)
        graph.add_edges_from((fit.nodes[head], fit.nodes[tail], values | group) for head, tail, values in ends)
    return graph


def write_graphml(fits: Mapping[Hashable, "Estimate"], path: Path) -> None:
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
