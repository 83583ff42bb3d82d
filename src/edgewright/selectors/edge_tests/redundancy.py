"""Columns that say what others already do: twins, and parts with their total."""

import numpy as np

from edgewright.extend import Data, Floats, Graph, Nodes, Samples, factorise, listing

#: Only columns with a squared correlation above this are looked at.
_CANDIDATES = 0.8
#: What one twin does not share with the other is under this part of what it does not share with any third column.
#: It is also under so many rows' worth: an edge of 0.4 then belongs to either twin within two standard errors.
_TWIN_SHARE, _TWIN_ROWS = 0.01, 25
#: A column is determined by others if they leave this share of its variance, as rounding to four digits does, and the
#: next smallest eigenvalue is this many times larger.
_DETERMINED, _EIGENVALUE_GAP = 1e-5, 100
#: The rows beyond the number of columns that it takes to tell, and those that are used at least.
_SPARE_ROWS, _MOST_SPARE_ROWS = 10, 200
#: A column is involved if its part in the rule is this many times the rounding's.
_INVOLVED = 10


def twins(data: Data, graph: Graph) -> dict[int, int]:
    """For each column that repeats another, up to its units and rounding, that other column."""
    spreads = np.sqrt((scatter := graph.moments.scatter).diagonal())
    correlation, found = scatter / np.outer(spreads, spreads), dict[int, int]()
    np.fill_diagonal(correlation, 0.0)
    bound = min(_TWIN_SHARE, _TWIN_ROWS / float(np.max(graph.information)))
    for node in np.flatnonzero((correlation**2).max(axis=1) > _CANDIDATES).tolist():
        family, farthest = [node], 1.0
        for other in np.argsort(-np.abs(correlation[node]))[:-1].tolist():
            apart = _unshared(data, graph, [node, other], correlation[node, other])
            if len(family) > 1 and farthest < bound * apart:
                found |= {k: min(family) for k in family if k != min(family)}
                break
            if apart > bound or node in found:
                break
            family, farthest = [*family, other], apart
    return {copy: first for copy, first in found.items() if first not in found}


def _unshared(data: Data, graph: Graph, pair: list[int], correlation: float) -> float:
    """1 − r². Filled cells would blur it, so it comes from the rows that hold both."""
    if not isinstance(data, Samples) or graph.moments.weights is None or correlation**2 < _CANDIDATES:
        return 1 - correlation**2
    values, cells = data.with_gaps(pair), graph.moments.cells
    seen = (
        ~np.isnan(values).any(axis=1)
        & (graph.moments.weights > 0)
        & (True if cells is None else ~cells[:, pair].any(axis=1))
    )
    if seen.sum() < _SPARE_ROWS or not np.ptp(values[seen], axis=0).all():
        return 1 - correlation**2
    (first, both), (_, second) = np.cov(values[seen].T, aweights=graph.moments.weights[seen])
    return float(1 - both**2 / first / second)


def twins_note(found: dict[int, int], nodes: Nodes) -> str:
    pairs = ", ".join(f"{nodes[copy]!r} repeats {nodes[first]!r}" for copy, first in found.items())
    return f"Up to units and rounding, the column {pairs}. A copy gets no other edges, and is best dropped."


def dependence_note(scatter: Floats, rows: float, nodes: Nodes) -> str | None:
    """On three or more columns that determine each other, where the rows are enough to tell."""
    if rows < len(nodes) + _SPARE_ROWS or not (spreads := np.sqrt(scatter.diagonal())).all():
        return None
    correlation = scatter / np.outer(spreads, spreads)
    if factorise(correlation - _DETERMINED * np.eye(len(nodes))) is not None:
        return None
    values, vectors = np.linalg.eigh(correlation)
    values = values.clip(min=np.finfo(float).eps)
    count = int(np.argmax(np.r_[values[1:] > _EIGENVALUE_GAP * values[:-1], True])) + 1
    if values[count - 1] > _DETERMINED or count == len(nodes):
        return None
    involved = np.linalg.norm(vectors[:, :count], axis=1) > _INVOLVED * np.sqrt(
        values[count - 1] / values[count] / rows
    )
    if involved.sum() <= 2 * count:
        return None
    return (
        f"The columns {listing(node for node, flag in zip(nodes, involved, strict=True) if flag)} determine "
        "each other, as parts and their total do, so the edges among them reflect that rule. Drop one of them."
    )


def dependence_as_given(data: Data) -> str | None:
    """The same on complete rows in their own units, since normal scores and filled cells both hide the rule."""
    if not isinstance(data, Samples):
        return None
    rows = np.arange(data.n_samples) if data.gaps is None else np.flatnonzero(~data.gaps.any(axis=1))
    distinct = np.unique(data.values[rows[:: max(len(rows) // (len(data.nodes) + _MOST_SPARE_ROWS), 1)]], axis=0)
    enough = len(distinct) >= len(data.nodes) + _SPARE_ROWS
    return dependence_note(np.cov(distinct.T), len(distinct), data.nodes) if enough else None
