"""Single passes over a table that numpy would make in two or three."""

import numpy as np

from edgewright.numerics.kernels.jit import Array, kernel

_TILE = 16


@kernel
def scaled_residuals(values: Array, location: Array, factors: Array) -> Array:
    """factor_i·(x_i − μ)."""
    out = np.empty(values.shape)
    for i in range(len(values)):
        for j in range(len(location)):
            out[i, j] = factors[i] * (values[i, j] - location[j])
    return out


@kernel
def l1_distances(values: Array, location: Array) -> Array:
    """‖x_i − μ‖₁."""
    out = np.empty(len(values))
    for i in range(len(values)):
        total = 0.0
        for j in range(len(location)):
            total += abs(values[i, j] - location[j])
        out[i] = total
    return out


@kernel
def times_sparse(rows: Array, firsts: Array, neighbours: Array, entries: Array) -> Array:
    """rows @ M, where column j of M has entries[firsts[j]:firsts[j + 1]] at its neighbours."""
    p = rows.shape[1]
    out, tile, totals = np.empty(rows.shape), np.zeros((p, _TILE)), np.empty((p, _TILE))
    # A few rows at a time are turned on their side, so that one entry of M serves all of them at once.
    for top in range(0, len(rows), _TILE):
        height = min(_TILE, len(rows) - top)
        for r in range(height):
            for j in range(p):
                tile[j, r] = rows[top + r, j]
        for j in range(p):
            total = totals[j]
            for r in range(_TILE):
                total[r] = 0.0
            for e in range(firsts[j], firsts[j + 1]):
                entry, source = entries[e], tile[neighbours[e]]
                for r in range(_TILE):
                    total[r] += entry * source[r]
        for r in range(height):
            for j in range(p):
                out[top + r, j] = totals[j, r]
    return out
