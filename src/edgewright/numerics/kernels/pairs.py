"""Passes over all pairs of nodes. A pair vector lists (0, 1), (0, 2), ..., (p − 2, p − 1)."""

import numpy as np

from edgewright.numerics.kernels.jit import Array, exact_kernel, kernel

_TILE = 32


@kernel
def pack(matrix: Array, ends: float, across: float, out: Array) -> None:
    """out[i, j] = ends·(M_ii + M_jj) + across·M_ij."""
    p = len(matrix)
    diagonal = np.empty(p)
    for i in range(p):
        diagonal[i] = ends * matrix[i, i]
    first = 0
    for i in range(p):
        row, others, target = matrix[i, i + 1 :], diagonal[i + 1 :], out[first:]
        own = diagonal[i]
        for j in range(len(row)):
            target[j] = own + others[j] + across * row[j]
        first += len(row)


@kernel
def pack_products(values: Array, factor: float, out: Array) -> None:
    """out[i, j] = factor·v_i·v_j."""
    first = 0
    for i in range(len(values)):
        others, target = values[i + 1 :], out[first:]
        own = factor * values[i]
        for j in range(len(others)):
            target[j] = own * others[j]
        first += len(others)


@kernel
def mirror(matrix: Array) -> None:
    """Copy the upper triangle onto the lower one, in tiles that stay in the cache."""
    p = len(matrix)
    for top in range(0, p, _TILE):
        for j in range(top + 1, p):
            row = matrix[j, top : min(top + _TILE, j)]
            column = matrix[top:, j]
            for i in range(len(row)):
                row[i] = column[i]


@kernel
def unpack(pairs: Array, factor: float, out: Array) -> None:
    """Write factor·pairs to both triangles, and zeros to the diagonal."""
    first = 0
    for i in range(len(out)):
        out[i, i] = 0.0
        row, source = out[i, i + 1 :], pairs[first:]
        for j in range(len(row)):
            row[j] = factor * source[j] if source[j] != 0.0 else 0.0
        first += len(row)
    mirror(out)


@exact_kernel
def rescale(matrix: Array, factors: Array, out: Array) -> None:
    """out = diag(f) M diag(f), exactly symmetric if M is."""
    for i in range(len(matrix)):
        row, target, own = matrix[i], out[i], factors[i]
        for j in range(len(row)):
            target[j] = row[j] * (own * factors[j])


@kernel
def asymmetry(matrix: Array, factors: Array) -> float:
    """The largest f_i·f_j·|M_ij − M_ji|."""
    p = len(matrix)
    gaps = np.zeros(_TILE)
    for top in range(0, p, _TILE):
        for j in range(top + 1, p):
            row = matrix[j, top : min(top + _TILE, j)]
            column = matrix[top:, j]
            others = factors[top:]
            for i in range(len(row)):
                gaps[i] = max(gaps[i], abs(row[i] - column[i]) * others[i] * factors[j])
    worst = 0.0
    for gap in gaps:
        worst = max(worst, gap)
    return worst


@kernel
def violations_at_zero(gradient: Array, slopes: Array, nonnegative: Array, scale: Array) -> None:
    """Turn the gradient into how far it pulls each parameter off zero against its slope, in units of scale."""
    for e in range(len(gradient)):
        excess = (-gradient[e] if nonnegative[e] else abs(gradient[e])) - slopes[e]
        gradient[e] = excess / scale[e] if excess > 0.0 else 0.0


@kernel
def best_per_node(scores: Array, p: int, count: int, floor: float, chosen: Array) -> None:
    """Mark each node's `count` pairs of highest score above `floor`."""
    best = np.full((p, count), floor)
    where = np.full((p, count), -1)
    e = 0
    for i in range(p):
        for j in range(i + 1, p):
            score = scores[e]
            if score > floor:
                for node in (i, j):
                    place = count - 1
                    if score > best[node, place]:
                        while place > 0 and score > best[node, place - 1]:
                            best[node, place], where[node, place] = best[node, place - 1], where[node, place - 1]
                            place -= 1
                        best[node, place], where[node, place] = score, e
            e += 1
    for node in range(p):
        for place in range(count):
            if where[node, place] >= 0:
                chosen[where[node, place]] = True


@kernel
def ends_of(index: Array, p: int) -> tuple[Array, Array]:
    """The two nodes of each parameter, for a rising index. A node's own parameter follows the pairs, as (i, i)."""
    heads, tails = np.empty(len(index), np.int64), np.empty(len(index), np.int64)
    n_pairs = p * (p - 1) // 2
    node, first = 0, 0
    for k in range(len(index)):
        if index[k] >= n_pairs:
            heads[k] = tails[k] = index[k] - n_pairs
            continue
        while index[k] >= first + p - 1 - node:
            first += p - 1 - node
            node += 1
        heads[k], tails[k] = node, node + 1 + index[k] - first
    return heads, tails
