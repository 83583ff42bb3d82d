"""The prox of total variation along the groups."""

import numpy as np

from edgewright.numerics.kernels.jit import Array, kernel


@kernel
def total_variation_prox(values: Array, bounds: Array) -> Array:
    """Minimise ‖x − v‖²/2 + bound·Σ|x_k − x_{k+1}| for each column v.

    The running sums of x are the taut string through a tube of that half-width around the running sums of v.
    """
    count, out = len(values), np.empty(values.shape)
    for e in range(values.shape[1]):
        first, offset = 0, 0.0
        while first < count:
            # From the string's last corner, narrow the slopes that stay in the tube until none is left.
            total, lowest, highest, low_end, high_end = offset, -np.inf, np.inf, first, first
            level, last = 0.0, count - 1
            for k in range(first, count):
                total += values[k, e]
                width = bounds[e] if k < count - 1 else 0.0
                low, high = (total - width) / (k + 1 - first), (total + width) / (k + 1 - first)
                if low > highest:
                    level, last, offset = highest, high_end, -bounds[e]
                    break
                if high < lowest:
                    level, last, offset = lowest, low_end, bounds[e]
                    break
                if low >= lowest:
                    lowest, low_end = low, k
                if high <= highest:
                    highest, high_end = high, k
                level = low
            for k in range(first, last + 1):
                out[k, e] = level
            first = last + 1
    return out
