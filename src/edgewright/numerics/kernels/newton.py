"""Coordinate descent on Newton's quadratic model of the log-determinant, without forming its Hessian.

Parameter e on nodes (i, j) adds A_e = a(E_ii + E_jj) + b(E_ij + E_ji) to the matrix, or E_ii where i = j.
For a step D, the model's gradient along e moves by tr(A_e Q D Q). Keeping DQ and diag(QDQ) up to date makes that
one dot product, and a coordinate's update one pass over two rows.
"""

import numpy as np

from edgewright.numerics.kernels.jit import Array, kernel

# Taking an edge's own part out of a factorisation loses the square of this in precision.
_LEAST_RIDGE = 1e-5


@kernel
def _shuffle(items: Array, seed: int) -> int:
    for k in range(len(items) - 1, 0, -1):
        seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF
        other = (seed * (k + 1)) >> 31
        items[k], items[other] = items[other], items[k]
    return seed


@kernel
def sweep(
    inverse: Array,
    product: Array,
    diagonal: Array,
    heads: Array,
    tails: Array,
    ends: float,
    across: float,
    gradient: Array,
    curvature: Array,
    ridge: Array,
    slopes: Array,
    nonnegative: Array,
    scale: Array,
    values: Array,
    unrest: Array,
    floor: float,
    seed: int,
) -> None:
    """Update `values` once each, with `product` = DQ and `diagonal` = diag(QDQ).

    `unrest` is the worst scaled pull at each node, in and out. Edges with both ends below `floor` are passed over.

    Parameters with one head lie together, to share a column of DQ. Edges that share a node are strongly coupled,
    and a fixed cyclic order would then converge slowly, so both the nodes and their edges are shuffled.
    """
    p, width = inverse.shape
    real = inverse.dtype.type
    order, firsts = np.arange(len(heads)), np.empty(p + 1, np.int64)
    n_runs = 0
    for e in range(len(heads)):
        if e == 0 or heads[e] != heads[e - 1]:
            firsts[n_runs] = e
            n_runs += 1
    firsts[n_runs] = len(heads)
    runs = np.arange(n_runs)
    seed = _shuffle(runs, seed)
    column = np.zeros(width, inverse.dtype)
    restless = np.empty(p, np.bool_)
    for i in range(p):
        restless[i] = unrest[i] > floor
        unrest[i] = 0.0
    for run in runs:
        members = order[firsts[run] : firsts[run + 1]]
        seed = _shuffle(members, seed)
        i, fetched = heads[members[0]], False
        for e in members:
            j = tails[e]
            if not (restless[i] or restless[j]):
                continue
            if not fetched:
                for k in range(p):
                    column[k] = product[k, i]
                fetched = True
            a, b = (real(0.5), real(0.0)) if i == j else (real(ends), real(across))
            cross = real(0.0)
            for k in range(width):
                cross += inverse[j, k] * column[k]
            pull = gradient[e] + a * (diagonal[i] + diagonal[j]) + 2.0 * b * cross
            target = curvature[e] * values[e] - pull
            size = max((target if nonnegative[e] else abs(target)) - slopes[e], 0.0)
            new = (size if target > 0.0 else -size) / (curvature[e] + ridge[e])
            if new == values[e]:
                continue
            step = new - values[e]
            values[e] = new
            moved = abs(step) * (curvature[e] + ridge[e]) / scale[e]
            unrest[i], unrest[j] = max(unrest[i], moved), max(unrest[j], moved)
            a, b = real(a * step), real(b * step)
            if i == j:
                for k in range(width):
                    change = real(step) * inverse[i, k]
                    product[i, k] += change
                    diagonal[k] += change * inverse[i, k]
            else:
                head_row, tail_row, head_out, tail_out = inverse[i], inverse[j], product[i], product[j]
                for k in range(width):
                    u, v = head_row[k], tail_row[k]
                    to_head, to_tail = a * u + b * v, a * v + b * u
                    head_out[k] += to_head
                    tail_out[k] += to_tail
                    diagonal[k] += u * to_head + v * to_tail
            column[i], column[j] = product[i, i], product[j, i]


@kernel
def _trace(ik: float, im: float, jk: float, jm: float, a1: float, b1: float, a2: float, b2: float) -> float:
    """tr(A_ij Q A_km Q) from four entries of Q, in the basis 1_i ± 1_j, where little cancels."""
    return 0.25 * (
        (a1 + b1) * ((a2 + b2) * (ik + im + jk + jm) ** 2 + (a2 - b2) * (ik - im + jk - jm) ** 2)
        + (a1 - b1) * ((a2 + b2) * (ik + im - jk - jm) ** 2 + (a2 - b2) * (ik - im - jk + jm) ** 2)
    )


@kernel
def hessian(
    inverse: Array, units: Array, left: tuple[Array, Array], right: tuple[Array, Array], a: float, b: float
) -> Array:
    """tr(A_e Q A_f Q) for each e in `left` and the f at the same place in `right`, with Q_ij in units_i·units_j."""
    out = np.empty(len(left[0]))
    for e in range(len(out)):
        i, j, k, m = left[0][e], left[1][e], right[0][e], right[1][e]
        a1, b1 = (0.5, 0.0) if i == j else (a, b)
        a2, b2 = (0.5, 0.0) if k == m else (a, b)
        ik, im = inverse[i, k] / (units[i] * units[k]), inverse[i, m] / (units[i] * units[m])
        jk, jm = inverse[j, k] / (units[j] * units[k]), inverse[j, m] / (units[j] * units[m])
        out[e] = _trace(ik, im, jk, jm, a1, b1, a2, b2)
    return out


@kernel
def unexplained_shares(
    inverse: Array,
    a: float,
    b: float,
    own_parameter: bool,
    firsts: Array,
    neighbours: Array,
    ridge: Array,
    nodes: Array,
) -> Array:
    """For each of the nodes i and pair (i, j), the share of the pair's curvature left once i's other parameters adapt.

    Those are its edges to neighbours[firsts[i]:firsts[i + 1]], each held by its ridge, and perhaps its own parameter.
    The diagonal of `inverse` should be near 1.
    """
    p = len(inverse)
    shares, diagonal, curvature = np.empty((len(nodes), p)), np.empty(p), np.empty(p)
    for j in range(p):
        diagonal[j] = inverse[j, j]
    longest = 0
    for i in range(p):
        longest = max(longest, firsts[i + 1] - firsts[i])
    rows = np.empty((longest + 1, p))
    for number, i in enumerate(nodes):
        own, ii, left = inverse[i], diagonal[i], shares[number]
        for j in range(p):
            left[j] = curvature[j] = _trace(ii, own[j], own[j], diagonal[j], a, b, a, b)
        count = 0
        if own_parameter:
            for j in range(p):
                rows[0, j] = _trace(ii, own[j], ii, own[j], 0.5, 0.0, a, b) / ii
                left[j] -= rows[0, j] ** 2
            count = 1
        # A Cholesky factorisation of the node's block, carried along all of its pairs at once.
        for place in range(firsts[i], firsts[i + 1]):
            k, row = neighbours[place], rows[count]
            other = inverse[k]
            for j in range(p):
                row[j] = _trace(ii, own[j], own[k], other[j], a, b, a, b)
            for earlier in range(count):
                factor, previous = rows[earlier, k], rows[earlier]
                for j in range(p):
                    row[j] -= factor * previous[j]
            scale = 1.0 / np.sqrt(max(row[k], 0.0) + ridge[place] + _LEAST_RIDGE * curvature[k])
            for j in range(p):
                row[j] *= scale
                left[j] -= row[j] ** 2
            count += 1
        # An edge does not explain itself: undo what its own row took.
        for place in range(firsts[i], firsts[i + 1]):
            k = neighbours[place]
            held = ridge[place] + _LEAST_RIDGE * curvature[k]
            left[k] = left[k] * held / max(held - left[k], 1e-12 * held)
        for j in range(p):
            left[j] = min(max(left[j] / curvature[j], 1e-7), 1.0)
    return shares


@kernel
def hessian_product(inverse: Array, heads: Array, tails: Array, a: float, b: float, step: Array, work: Array) -> Array:
    """tr(A_e Q D Q) for each parameter, where D is the matrix of `step`. `work` has room for two copies of Q."""
    p, real = len(inverse), inverse.dtype.type
    product, turned, diagonal = work[0], work[1], np.zeros(p, inverse.dtype)
    for i in range(p):
        for k in range(p):
            product[i, k] = 0.0
    for e in range(len(step)):
        if step[e] != 0.0:
            i, j = heads[e], tails[e]
            own, other = (real(0.5 * step[e]), real(0.0)) if i == j else (real(a * step[e]), real(b * step[e]))
            for near, far in (i, j), (j, i):
                out, near_row, far_row = product[near], inverse[near], inverse[far]
                for k in range(p):
                    out[k] += own * near_row[k] + other * far_row[k]
    for i in range(p):
        for k in range(p):
            diagonal[k] += inverse[i, k] * product[i, k]
    for top in range(0, p, 16):
        for k in range(p):
            for i in range(top, min(top + 16, p)):
                turned[np.uint64(k), np.uint64(i)] = product[np.uint64(i), np.uint64(k)]
    result = np.empty(len(step))
    for e in range(len(step)):
        i, j, cross = heads[e], tails[e], real(0.0)
        for k in range(p):
            cross += inverse[j, k] * turned[i, k]
        result[e] = diagonal[i] if i == j else a * (diagonal[i] + diagonal[j]) + 2.0 * b * cross
    return result
