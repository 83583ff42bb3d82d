"""Passes along a series."""

import math

import numpy as np

from edgewright.numerics.kernels.jit import Array, kernel

#: The most that one cell's squared score adds to its row's, and to twice its log odds of being real.
_MOST_SQUARE, _MOST_GAIN = 9.0, 25.0
#: A suspect value counts as real only if the next row favours that by e to 1.
_LEAST_GAIN = 2.0
#: A regressor with under this share of its variance left repeats the others.
_REPEATED = 1e-9


@kernel
def follow(
    values: Array,
    age: Array,
    ends: Array,
    slopes: Array,
    first_slopes: Array,
    variances: Array,
    cutoffs: Array,
    row_cutoff: float,
    surprises: Array,
    means: Array,
    doubt: Array,
    suspect: Array,
) -> Array:
    """Add each row's past to `means`, and return the values with gaps and spikes replaced by what was expected.

    `ends` holds each slope's source, target and lag, and `variances` those of the innovations and of the values.
    `doubt` gains the variance that an unknown past adds to a cell. As in Martin and Thomson's filter-cleaner (1982),
    a cell or row beyond its cut-off is `suspect`. It is put back if the next row carries it on, as after a real shock.
    """
    (n, p), noise = values.shape, variances[0]
    past, unknown, gains, whole_row = np.empty((n, p)), np.zeros((n, p)), np.zeros(p), False
    any_suspect = False
    for t in range(n):
        for e in range(len(slopes)):
            source, target, lag = ends[e, 0], ends[e, 1], ends[e, 2]
            if lag <= age[t]:
                means[t, target] += slopes[e] * past[t - lag, source]
                doubt[t, target] += slopes[e] ** 2 * unknown[t - lag, source]
            else:
                doubt[t, target] += slopes[e] ** 2 * variances[1, source]

        total = 0.0
        for j in range(p if age[t] and any_suspect else 0):
            gains[j], miss = 0.0, values[t, j] - means[t, j]
            if suspect[t - 1, j] and not math.isnan(miss):
                carried, wide = first_slopes[j] * (values[t - 1, j] - past[t - 1, j]), noise[j] + doubt[t, j]
                narrow = max(wide - first_slopes[j] ** 2 * unknown[t - 1, j], noise[j])
                gain = miss**2 / wide - (miss - carried) ** 2 / narrow + math.log(wide / narrow)
                gains[j] = min(max(gain, -_MOST_GAIN), _MOST_GAIN)
                total += gains[j]
        for j in range(p if age[t] and any_suspect else 0):
            if suspect[t - 1, j] and (total if whole_row else gains[j]) > _LEAST_GAIN:
                means[t, j] += first_slopes[j] * (values[t - 1, j] - past[t - 1, j])
                doubt[t, j] = max(doubt[t, j] - first_slopes[j] ** 2 * unknown[t - 1, j], 0.0)
                past[t - 1, j], unknown[t - 1, j] = values[t - 1, j], 0.0

        squares, seen = 0.0, 0
        for j in range(p):
            square = (values[t, j] - means[t, j]) ** 2 / (noise[j] + doubt[t, j])
            suspect[t, j] = square > cutoffs[j] ** 2
            if cutoffs[j] < math.inf and not math.isnan(square):
                squares, seen = squares + min(square, _MOST_SQUARE), seen + 1
        whole_row, any_suspect = squares > row_cutoff * max(seen, 1), False
        for j in range(p):
            absent = math.isnan(values[t, j])
            suspect[t, j] |= whole_row and not absent
            past[t, j] = values[t, j]
            any_suspect |= suspect[t, j]
            if absent or suspect[t, j]:
                past[t, j] = means[t, j] + (surprises[t, j] if absent else 0.0)
                unknown[t, j] = min(noise[j] + doubt[t, j], max(variances[1, j], noise[j]))
    return past


@kernel
def own_products(own: Array, firsts: Array, responses: Array, weights: Array, most: int) -> tuple[Array, Array]:
    """Column j has the regressors own[:, firsts[j]:firsts[j + 1]]. Their weighted products, and those with it."""
    p = responses.shape[1]
    grams, products = np.zeros((p, most, most)), np.zeros((p, most))
    for t in range(len(own)):
        for j in range(p):
            first = firsts[j]
            for a in range(firsts[j + 1] - first):
                weighted = weights[t] * own[t, first + a]
                products[j, a] += weighted * responses[t, j]
                for b in range(firsts[j + 1] - first):
                    grams[j, a, b] += weighted * own[t, first + b]
    return grams, products


@kernel
def summed(own: Array, targets: Array, slopes: Array, n_columns: int) -> Array:
    """For each column, the sum of its own regressors times their slopes."""
    out = np.zeros((len(own), n_columns))
    for t in range(len(own)):
        for e in range(len(targets)):
            out[t, targets[e]] += slopes[e] * own[t, e]
    return out


@kernel
def filtered(past: Array, filters: Array, age: Array) -> Array:
    """Σ_k filters[k]·past[t − 1 − k], as far back as each row's stretch goes."""
    out = np.zeros(past.shape)
    for t in range(len(past)):
        for k in range(min(len(filters), age[t])):
            for j in range(past.shape[1]):
                out[t, j] += filters[k, j] * past[t - 1 - k, j]
    return out


@kernel
def link_scores(
    gram: Array,
    diagonal: Array,
    neighbours: Array,
    products: Array,
    total: float,
    dof: float,
    members: Array,
    divisors: Array,
) -> Array:
    """The signed root of the likelihood ratio for adding one more regressor to the members of a regression.

    The candidates are p columns at each lag, and then each one's changes from lag to lag. `neighbours` holds the
    products of those two lags. A column with no lag among the members has its lags' scores divided by its divisor.
    """
    p, count = len(divisors), len(neighbours) + len(divisors)
    rows, left, products, across = (
        np.zeros((len(members), len(gram))),
        diagonal.copy(),
        products.copy(),
        neighbours.copy(),
    )
    divisors = divisors.copy()
    # Gram and Schmidt take each member out of the rest in turn.
    for m, member in enumerate(members):
        divisors[member % p] = 1.0
        if left[member] > _REPEATED * diagonal[member]:
            row, root = rows[m], math.sqrt(left[member])
            for k in range(len(row)):
                row[k] = gram[member, k] / root
            for earlier in range(m):
                share = rows[earlier, member] / root
                for k in range(len(row)):
                    row[k] -= share * rows[earlier, k]
            response = products[member] / root
            total -= response**2
            for k in range(len(row)):
                left[k] -= row[k] ** 2
                products[k] -= response * row[k]
            for k in range(count - p):
                across[k] -= row[k] * row[k + p]

    scores, free = np.zeros(2 * count - p), max(dof - len(members), 0.0)
    for place in range(len(scores)):
        k = place % count
        size, product, divisor = left[k], products[k], divisors[k % p]
        if place >= count:
            size, product, divisor = size + left[k + p] - 2 * across[k], product - products[k + p], 1.0
        if size > _REPEATED * diagonal[k] and total > 0:
            ratio = -free * math.log1p(-min(product**2 / (size * total), 1 - _REPEATED))
            scores[place] = math.copysign(math.sqrt(ratio), product) / divisor
    return scores
