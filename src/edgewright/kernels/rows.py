"""Single passes over a table that numpy would make in two or three."""

import numpy as np

from edgewright.kernels.jit import Array, kernel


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
