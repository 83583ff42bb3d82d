"""Row-by-row work on missing and suspect cells, under a precision matrix Θ."""

import numpy as np

from edgewright.numerics.kernels.jit import Array, kernel

#: Relative to a diagonal entry: the least pivot, and a precision that is rounding error, as in a Laplacian's last cell.
_LEAST_PIVOT, _NO_PRECISION = 1e-12, 1e-9
_NEGLIGIBLE_WEIGHT = 1e-50
#: A row with a larger share of bad cells is a bad row.
_MOST_FLAGGED = 0.3
#: After so many cells without a flag, the search ends unless a third of the rest are this many times smaller.
_LONG_SEARCH, _MUCH_SMALLER = 24, 5.0


@kernel
def _inverse_root(matrix: Array, missing: Array, index: Array, root: Array) -> int:
    """List a row's missing cells m, set the lower triangle T with TᵀT = Θ_mm⁻¹, and return their number."""
    k = 0
    for j in range(len(missing)):
        index[k] = j
        k += missing[j]
    for r in range(k):
        source, own = matrix[index[r]], root[r]
        for c in range(r):
            own[c] = 0.0
        pivot = source[index[r]]
        # Row r of the Cholesky factor is T·Θ[m, r], which is used up at once to form row r of T.
        for c in range(r):
            total, earlier = 0.0, root[c]
            for a in range(c + 1):
                total += earlier[a] * source[index[a]]
            if total != 0.0:
                pivot -= total * total
                for a in range(c + 1):
                    own[a] -= total * earlier[a]
        own[r] = 1.0
        scale = 1.0 / np.sqrt(max(pivot, _LEAST_PIVOT * source[index[r]]))
        for c in range(r + 1):
            own[c] *= scale
    return k


@kernel
def _workspace(missing: Array) -> tuple[Array, Array]:
    most = 0
    for row in missing:
        count = 0
        for flag in row:
            count += flag
        most = max(most, count)
    return np.empty(most + 1, np.uint64), np.empty((most, most))


@kernel
def fill(matrix: Array, missing: Array, residuals: Array) -> Array:
    """Set the missing residuals to −Θ_mm⁻¹ Θ_mo r_o. Return each row's logdet Θ_mm."""
    index, root = _workspace(missing)
    pulls, logdets = np.empty(len(index)), np.zeros(len(residuals))
    for i in range(len(residuals)):
        row, k = residuals[i], _inverse_root(matrix, missing[i], index, root)
        for r in range(k):
            row[index[r]] = 0.0
        for r in range(k):
            source, total = matrix[index[r]], 0.0
            for j in range(len(row)):
                total += source[j] * row[j]
            pulls[r] = total
        for r in range(k):
            total = 0.0
            for c in range(r + 1):
                total += root[r, c] * pulls[c]
            for c in range(r + 1):
                row[index[c]] -= total * root[r, c]
            logdets[i] -= 2.0 * np.log(root[r, r])
    return logdets


@kernel
def add_uncertainty(matrix: Array, missing: Array, weights: Array, scatter: Array) -> None:
    """Add each row's weight times Θ_mm⁻¹ to the upper triangle of the scatter's (m, m) block."""
    index, root = _workspace(missing)
    for i in range(len(missing)):
        k = _inverse_root(matrix, missing[i], index, root) if weights[i] > _NEGLIGIBLE_WEIGHT else 0
        for r in range(k):
            own = root[r]
            for a in range(r + 1):
                if own[a] != 0.0:
                    target, factor = scatter[index[a]], weights[i] * own[a]
                    for c in range(a, r + 1):
                        target[index[c]] += factor * own[c]


@kernel
def _forget(matrix: Array, j: int, k: int, factor: Array, pulls: Array, precisions: Array) -> float:
    """Take cell j out of a row as its k-th, updating Θr and diag(Θ) to the cells that remain. Return its z²."""
    row, source = factor[k], matrix[j]
    for i in range(len(row)):
        row[i] = source[i]
    for earlier in range(k):
        weight, other = factor[earlier, j], factor[earlier]
        if weight != 0.0:
            for i in range(len(row)):
                row[i] -= weight * other[i]
    scale = 1.0 / np.sqrt(max(precisions[j], _LEAST_PIVOT * source[j]))
    score = pulls[j] * scale
    for i in range(len(row)):
        row[i] *= scale
        pulls[i] -= score * row[i]
        precisions[i] -= row[i] * row[i]
    return float(score * score)


@kernel
def surprises(matrix: Array, missing: Array, products: Array) -> None:
    """Turn Θr into how far each observed cell lies from its expected value given the row's other observed cells."""
    p = len(matrix)
    factor, precisions = np.empty((len(_workspace(missing)[0]), p)), np.empty(p)
    for i in range(len(products)):
        k = 0
        for j in range(p):
            precisions[j] = matrix[j, j]
        for j in range(p):
            if missing[i, j]:
                _forget(matrix, j, k, factor, products[i], precisions)
                k += 1
        for j in range(p):
            known = precisions[j] > _NO_PRECISION * matrix[j, j] and not missing[i, j]
            products[i, j] = products[i, j] / precisions[j] if known else 0.0


@kernel
def precision_left(matrix: Array, missing: Array) -> Array:
    """Each cell's precision given its row's other observed cells, over that given all. A missing cell has 0."""
    p = len(matrix)
    factor, precisions, unused = np.empty((len(_workspace(missing)[0]), p)), np.empty(p), np.zeros(p)
    out, diagonal = np.empty(missing.shape, np.float32), np.empty(p)
    for j in range(p):
        diagonal[j] = matrix[j, j]
    for i in range(len(missing)):
        k = 0
        for j in range(p):
            precisions[j] = diagonal[j]
        for j in range(p):
            if missing[i, j]:
                _forget(matrix, j, k, factor, unused, precisions)
                k += 1
        for j in range(p):
            out[i, j] = 0.0 if missing[i, j] else max(precisions[j] / diagonal[j], 0.0)
    return out


@kernel
def flag(
    matrix: Array, gaps: Array, testable: Array, products: Array, distances: Array, rank: int, cutoff: float, out: Array
) -> None:
    """Flag each row's outlying cells, from Θr and rᵀΘr. `products` is overwritten.

    The worst cell is taken out and the rest are looked at again, since a bad cell also distorts its neighbours.
    As in Rosner's test, the flags run up to the last cell that stands out from what then remains of its row.
    So a row that is wide as a whole keeps its cells, and is left to the row weights.
    """
    p = len(matrix)
    factor, diagonal, taken = np.empty((p, p)), np.empty(p), np.empty(p, np.int64)
    precisions, open_ = np.empty(p), np.empty(p)
    for j in range(p):
        diagonal[j] = matrix[j, j]
    for i in range(len(products)):
        pulls, distance, k = products[i], distances[i], 0
        for j in range(p):
            precisions[j], open_[j] = diagonal[j], testable[j] and not gaps[i, j]
        for j in range(p):
            if gaps[i, j]:
                distance -= _forget(matrix, j, k, factor, pulls, precisions)
                k += 1
        first = last = k
        while k < first + int(_MOST_FLAGGED * (p - first)):
            suspects = quiet = 0
            for j in range(p):
                suspects += open_[j] * pulls[j] * pulls[j] > cutoff * cutoff * abs(precisions[j])
            if suspects == 0:
                break
            worst, highest = 0, -1.0
            for j in range(p):
                if open_[j] and pulls[j] * pulls[j] > highest * precisions[j]:
                    worst, highest = j, pulls[j] * pulls[j] / precisions[j]
            # Bad cells leave many others far smaller than the worst. A long search without them is in a wide row.
            if k - last >= _LONG_SEARCH:
                for j in range(p):
                    quiet += open_[j] * (_MUCH_SMALLER**2 * pulls[j] * pulls[j] < highest * precisions[j])
                if 3 * quiet < p - k:
                    break
            distance -= _forget(matrix, worst, k, factor, pulls, precisions)
            taken[k], open_[worst] = worst, 0.0
            k += 1
            dof = max(rank - k, 1)
            if highest > cutoff * cutoff * distance / (dof + np.sqrt(2.0 * dof)):
                last = k
        for j in taken[first:last]:
            out[i, j] = True
