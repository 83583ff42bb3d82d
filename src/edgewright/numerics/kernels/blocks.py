"""Descent on one node's edges at a time, and the small dense lasso that each such block comes down to.

These can run for minutes, so they are called through `stoppable`, and return early once `stop` is set.
"""

import numpy as np

from edgewright.numerics.kernels.jit import Array, kernel

_PRIMES = (100003, 130003, 170003, 190027, 230003, 290011, 310019, 370003, 410009, 430007, 470021, 530017, 590021)
#: Columns of W are written in batches of this many, a cache line's worth.
_BATCH = 16


@kernel
def _add_row(out: Array, factor: float, row: Array) -> None:
    for k in range(len(out)):
        out[k] += factor * row[k]


@kernel
def _solve_on_support(hessian: Array, pull: Array, slopes: Array, nonnegative: Array, values: Array) -> None:
    """Move to the exact minimum over the non-zero values, dropping each that reaches zero on the way."""
    support = np.empty(len(values), np.int64)
    k = 0
    for e in range(len(values)):
        if values[e] != 0.0:
            support[k] = e
            k += 1
    factor, step = np.empty((k, k)), np.empty(k)
    for r in range(k):
        for c in range(r, k):
            factor[r, c] = hessian[support[r], support[c]]
        for earlier in range(r):
            _add_row(factor[r, r:], -factor[earlier, r], factor[earlier, r:])
        # A floor on the pivot turns a singular block into a long step, which a sign change then cuts short.
        factor[r, r] = max(factor[r, r], 1e-14 * hessian[support[r], support[r]])
        root = np.sqrt(factor[r, r])
        for c in range(r, k):
            factor[r, c] /= root
    while True:
        for r in range(k):
            e = support[r]
            step[r] = 0.0 if values[e] == 0.0 else pull[e] - (slopes[e] if values[e] > 0.0 else -slopes[e])
        for r in range(k):
            step[r] /= factor[r, r]
            _add_row(step[r + 1 :], -step[r], factor[r, r + 1 :])
        for r in range(k - 1, -1, -1):
            known, row, total = step[r + 1 :], factor[r, r + 1 :], step[r]
            for c in range(len(row)):
                total -= row[c] * known[c]
            step[r] = total / factor[r, r]
        length, blocker = 1.0, -1
        for r in range(k):
            e = support[r]
            if (slopes[e] > 0.0 or nonnegative[e]) and values[e] * (values[e] + length * step[r]) < 0.0:
                length, blocker = -values[e] / step[r], r
        for r in range(k):
            change = -values[support[r]] if r == blocker else length * step[r]
            values[support[r]] += change
            _add_row(pull, -change, hessian[support[r]])
        if blocker < 0:
            return
        # Rotate the dropped row into those below it, which costs k² where a new factorisation costs k³.
        for r in range(blocker + 1, k):
            radius = np.sqrt(factor[r, r] ** 2 + factor[blocker, r] ** 2)
            cosine, sine = factor[r, r] / radius, factor[blocker, r] / radius
            row, spare = factor[r, r:], factor[blocker, r:]
            for c in range(len(row)):
                row[c], spare[c] = cosine * row[c] + sine * spare[c], cosine * spare[c] - sine * row[c]
        for r in range(k):
            factor[r, blocker] = factor[blocker, r] = 0.0
        factor[blocker, blocker] = 1.0


@kernel
def lasso(
    hessian: Array, pull: Array, slopes: Array, nonnegative: Array, values: Array, tol: float, stop: Array
) -> None:
    """Minimise a convex quadratic plus Σ slopes·|values| in place. `pull` is minus its gradient at `values`.

    Coordinate descent does most blocks in a few passes. Where it crawls, an exact solve on the support takes over.
    """
    k = len(values)
    patience = 6 + k // 8
    for round_ in range(1, 40 * patience):
        worst = 0.0
        # A fixed order crawls where the variables share a factor, so each pass takes another stride, coprime to k.
        e, stride = 0, _PRIMES[round_ % len(_PRIMES)] % max(k, 1)
        for _ in range(k):
            e += stride - (k if e + stride >= k else 0)
            curvature = hessian[e, e]
            target = curvature * values[e] + pull[e]
            size = max((target if nonnegative[e] else abs(target)) - slopes[e], 0.0)
            step = (size if target > 0.0 else -size) / curvature - values[e]
            if step != 0.0:
                values[e] += step
                worst = max(worst, abs(step) * curvature)
                for f in range(k):
                    pull[f] -= step * hessian[e, f]
        if worst <= tol or stop[0]:
            return
        if round_ % patience == 0:
            _solve_on_support(hessian, pull, slopes, nonnegative, values)


@kernel
def _catch_up(matrix: Array, row: int, first: int, last: int) -> None:
    """Fill in one row's entries in the columns that so far have been written only as rows."""
    for j in range(first, last):
        matrix[np.uint64(row), np.uint64(j)] = matrix[np.uint64(j), np.uint64(row)]


@kernel
def _find(flags: Array, found: Array, count: int) -> int:
    """Append the places of the set flags, of which there are few, by skipping eight at a time."""
    words = flags.view(np.uint64)
    for word in range(len(words)):
        if words[word]:
            for i in range(8 * word, 8 * word + 8):
                found[count] = i
                count += flags[i]
    return count


@kernel
def glasso_sweep(
    scatter: Array,
    slopes: Array,
    ridge: Array,
    positive: bool,
    covariance: Array,
    coefficients: Array,
    pivots: Array,
    tol: float,
    relaxation: float,
    stop: Array,
) -> float:
    """Update each column of W = `covariance` by a lasso regression on the others, on the correlation scale.

    Row j of `coefficients` is that regression and `pivots[j]` its residual variance. Return the largest change
    in W, or infinity if W has lost definiteness. `ridge` is empty if there is none. A ridge on Θ_ij = −β_i/pivot
    makes the regression an elastic net that depends on its own pivot, so the two are brought to agree in turns.
    """
    p = len(scatter)
    real = covariance.dtype.type
    active, flags = np.empty(p + 8, np.int64), np.zeros(8 * (p // 8 + 1), np.uint8)
    column, changes = np.empty(p, covariance.dtype), np.zeros(p, covariance.dtype)
    nonnegative = np.full(p, positive)
    sign_floor, overshoot = real(0.0 if positive else -1.0), real(relaxation - 1.0)
    pull, bounds, values, storage = np.empty(p), np.empty(p), np.empty(p), np.empty(1024)
    for j in range(p):
        first = j - j % _BATCH
        target, slope, beta, old = scatter[j], slopes[j], coefficients[j], covariance[j]
        for i in range(p):
            flags[i] = beta[i] != 0.0
        k = _find(flags, active, 0)
        last_step, last_miss = 0.0, 0.0
        for _ in range(p + 60):
            if k * k > len(storage):
                storage = np.empty(2 * k * k)
            block = storage[: k * k].reshape(k, k)
            for r in range(k):
                values[r], bounds[r] = beta[active[r]], slope[active[r]]
                _catch_up(covariance, active[r], first, j)
            for r in range(k):
                row, total = covariance[active[r]], 0.0
                for c in range(k):
                    block[r, c] = row[np.uint64(active[c])]
                if len(ridge):
                    block[r, r] += ridge[j, active[r]] / pivots[j]
                for c in range(k):
                    total += block[r, c] * values[c]
                pull[r] = target[active[r]] - total
            lasso(block, pull[:k], bounds[:k], nonnegative[:k], values[:k], tol, stop)
            if stop[0]:
                return np.inf
            kept = 0
            for r in range(k):
                beta[active[r]] = values[r]
                active[kept] = active[r]
                kept += values[r] != 0.0
            for i in range(p):
                column[i] = 0.0
            for r in range(0, kept - 3, 4):
                a, b, c, d = active[r], active[r + 1], active[r + 2], active[r + 3]
                wa, wb, wc, wd = beta[a], beta[b], beta[c], beta[d]
                ra, rb, rc, rd = covariance[a], covariance[b], covariance[c], covariance[d]
                for i in range(p):
                    column[i] += wa * ra[i] + wb * rb[i] + wc * rc[i] + wd * rd[i]
            for r in range(kept - kept % 4, kept):
                weight, row = beta[active[r]], covariance[active[r]]
                for i in range(p):
                    column[i] += weight * row[i]
            # Violators are let in, but only the worst if there are many, since a few of them may explain the rest.
            margin, k = real(tol), kept
            for _ in range(40):
                for i in range(p):
                    gap = target[i] - column[i]
                    flags[i] = (max(gap, sign_floor * gap) > slope[i] + margin) & (beta[i] == 0.0)
                flags[j] = 0
                k = _find(flags, active, kept)
                if k <= 2 * kept + 32:
                    break
                total, worst = 0.0, 0.0
                for r in range(kept, k):
                    excess = abs(target[active[r]] - column[active[r]]) - slope[active[r]]
                    total, worst = total + excess, max(worst, excess)
                if not total / (k - kept) < 0.99 * worst:
                    break
                margin = real(total / (k - kept))
            if k > kept:
                continue
            pivot, feedback = 1.0, 0.0
            for i in active[:k]:
                pivot -= beta[i] * column[i]
                if len(ridge):
                    feedback += 2.0 * ridge[j, i] * (beta[i] / pivots[j]) ** 2
            if feedback == 0.0:
                pivots[j] = pivot
                break
            # Newton's method on the logarithm of the assumed pivot, and after its first step the secant method.
            miss, rate = pivot - pivots[j], (1.0 + feedback) * pivots[j]
            if last_step != 0.0 and (last_miss - miss) / last_step > 0.0:
                rate = (last_miss - miss) / last_step
            last_step, last_miss = min(max(miss / rate, -1.0), 1.0), miss
            pivots[j] *= np.exp(last_step)
            error = abs(miss) * min(feedback, 1.0)
            if abs(miss) < 0.2 * pivots[j] and error < 100 * tol:
                changes[j] = max(changes[j], error)
                break
        if not pivots[j] > 0.0:
            return np.inf
        column[j] = 1.0
        _catch_up(covariance, j, first, j)
        for i in range(p):
            change = column[i] - old[i]
            changes[i] = max(changes[i], abs(change))
            old[i] = column[i] + overshoot * change
        for i in range(first, j):
            covariance[i, j] = old[i]
        if j + 1 == min(first + _BATCH, p):
            for i in range(p):
                _catch_up(covariance, i, first, j + 1)
    worst = 0.0
    for i in range(p):
        worst = max(worst, changes[i])
    return worst


@kernel
def _subtract_outer(matrix: Array, gains: Array, vectors: Array) -> None:
    """M −= Σ gain·v·vᵀ, by matrix products on bands of rows that stay in the cache."""
    p = len(matrix)
    left, band = np.empty((p, len(gains))), np.empty((32, p))
    for j in range(p):
        for r in range(len(gains)):
            left[j, r] = gains[r] * vectors[r, j]
    for top in range(0, p, 32):
        height = min(32, p - top)
        np.dot(left[top : top + height], vectors, band[:height])
        _add_row(matrix[top : top + height].reshape(-1), -1.0, band[:height].reshape(-1))


@kernel
def laplacian_sweep(
    inverse: Array, costs: Array, ridge: Array, weights: Array, order: Array, tol: float, stop: Array
) -> None:
    """Minimise over each node's edges in turn by non-negative QPs, keeping Q = `inverse` current by Woodbury."""
    p = len(inverse)
    active, excess = np.empty(p, np.int64), np.empty(p)
    nonnegative, no_slopes = np.full(p, True), np.zeros(p)
    for i in order:
        for _ in range(30):
            k = 0
            for j in range(p):
                resistance = inverse[i, i] + inverse[j, j] - 2.0 * inverse[i, j]
                excess[j] = 1.0 - costs[i, j] / resistance if j != i and weights[i, j] == 0.0 else 0.0
                if weights[i, j] > 0.0:
                    active[k] = j
                    k += 1
            for _ in range(3 + k // 2):
                worst = 0
                for j in range(p):
                    worst = j if excess[j] > excess[worst] else worst
                if excess[worst] > tol:
                    active[k], excess[worst] = worst, 0.0
                    k += 1
            # Each edge is measured in units of 1/R, which gives the block's Hessian a unit diagonal.
            potentials, block = np.empty((k, p)), np.empty((k, k))
            units, pull, before, after = np.empty(k), np.empty(k), np.empty(k), np.empty(k)
            for r in range(k):
                for j in range(p):
                    potentials[r, j] = inverse[i, j] - inverse[active[r], j]
                units[r] = potentials[r, i] - potentials[r, active[r]]
            for r in range(k):
                j = active[r]
                for c in range(k):
                    block[r, c] = (potentials[r, i] - potentials[r, active[c]]) ** 2 / (units[r] * units[c])
                block[r, r] += ridge[i, j] / units[r] ** 2
                pull[r] = 1.0 - (costs[i, j] + ridge[i, j] * weights[i, j]) / units[r]
                before[r] = after[r] = weights[i, j] * units[r]
            lasso(block, pull, no_slopes[:k], nonnegative[:k], after, tol, stop)
            if stop[0]:
                return
            decrement = 0.0
            for r in range(k):
                for c in range(k):
                    decrement += (after[r] - before[r]) * block[r, c] * (after[c] - before[c])
            # The log-determinant is self-concordant, so this step length always descends and stays definite.
            length = 1.0 if decrement < 0.25 else 1.0 / (1.0 + np.sqrt(decrement))
            gains = np.zeros(k)
            # Rising weights go first, so that the graph is never cut on the way.
            for rising in (True, False):
                for r in range(k):
                    if after[r] == before[r] or (after[r] > before[r]) != rising:
                        continue
                    j = active[r]
                    new = (length * after[r] + (1.0 - length) * before[r]) / units[r]
                    change = new - weights[i, j]
                    weights[i, j] = weights[j, i] = new
                    gains[r] = change / (1.0 + change * (potentials[r, i] - potentials[r, j]))
                    for c in range(k):
                        if gains[c] == 0.0:
                            _add_row(potentials[c], -gains[r] * (potentials[c, i] - potentials[c, j]), potentials[r])
            moved = 0
            for r in range(k):
                if gains[r] != 0.0:
                    gains[moved] = gains[r]
                    for j in range(p):
                        potentials[moved, j] = potentials[r, j]
                    moved += 1
            if moved:
                _subtract_outer(inverse, gains[:moved], potentials[:moved])
            if length == 1.0:
                break
