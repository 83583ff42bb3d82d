"""Graph searches on dense pair vectors, where a sparse-matrix library would first have to convert them."""

import numpy as np

from edgewright.numerics.kernels.jit import Array, kernel


@kernel
def components(joined: Array, p: int) -> Array:
    """Label each node with the lowest node of its connected component."""
    labels = np.arange(p)
    first = 0
    for i in range(p):
        row, others = joined[first : first + p - 1 - i], labels[i + 1 :]
        first += len(row)
        own, crossings = labels[i], 0
        for j in range(len(row)):
            crossings += row[j] & (others[j] != own)
        if crossings == 0:
            continue
        for j in range(len(row)):
            if row[j] and others[j] != labels[i]:
                low, high = min(others[j], labels[i]), max(others[j], labels[i])
                for node in range(p):
                    labels[node] = low if labels[node] == high else labels[node]
    return labels


@kernel
def spanning_tree(lengths: Array, p: int, chosen: Array) -> None:
    """Mark the pairs of a minimum spanning tree (Prim). The finite lengths must connect the nodes."""
    nearest, link = np.full(p, np.inf), np.zeros(p, np.int64)
    outside = np.arange(p)
    newest = 0
    outside[0] = p - 1
    for remaining in range(p - 1, 0, -1):
        best = 0
        for k in range(remaining):
            node = outside[k]
            low, high = min(node, newest), max(node, newest)
            pair = low * (2 * p - low - 3) // 2 + high - 1
            if lengths[pair] < nearest[node]:
                nearest[node], link[node] = lengths[pair], pair
            if nearest[node] < nearest[outside[best]]:
                best = k
        newest = outside[best]
        chosen[link[newest]] = True
        outside[best] = outside[remaining - 1]
