"""The array types that the interfaces use, and how pairs and blocks of rows are indexed."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewright.numerics import kernels

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Nodes = tuple[Hashable, ...]
#: The cells that stay in the cache, and the rows from which a matrix product runs at full speed.
_CACHED_CELLS, _BLAS_ROWS = 2**16, 1024


class PackedFlags:
    """A boolean table at one bit for each cell, since a fit keeps several."""

    def __init__(self, flags: Flags) -> None:
        self.shape, self.bits = flags.shape, np.packbits(flags)

    def unpacked(self) -> Flags:
        return np.unpackbits(self.bits, count=self.shape[0] * self.shape[1]).view(bool).reshape(self.shape)


def pair_count(n_nodes: int) -> int:
    return n_nodes * (n_nodes - 1) // 2


def pair_index(heads: Any, tails: Any, n_nodes: int) -> Indices:
    """Where pairs of distinct nodes stand in the order (0, 1), (0, 2), ..., (p − 2, p − 1)."""
    low, high = np.minimum(heads, tails), np.maximum(heads, tails)
    return np.asarray(low * (2 * n_nodes - low - 3) // 2 + high - 1)


def working_set(violations: Floats, support: Indices, n_nodes: int, per_node: int, floor: float) -> Indices:
    """The support, the nodes' own parameters, and each node's worst violators above a floor, which are overwritten."""
    chosen = np.zeros(len(violations), bool)
    violations[support] = 0.0
    kernels.pairs.best_per_node(violations, n_nodes, per_node, floor, chosen)
    chosen[support] = chosen[pair_count(n_nodes) :] = True
    return np.flatnonzero(chosen)


def padded(matrix: Floats, kept: Sequence[Any], size: int) -> Floats:
    """The matrix at the places that were kept, with zeros for the other columns."""
    if len(kept) == size:
        return matrix
    whole = np.zeros((size, size))
    whole[np.ix_(kept, kept)] = matrix
    return whole


def row_blocks(n_rows: int, n_columns: int) -> list[slice]:
    """Blocks of rows that stay in the cache, and that bound the extra memory of a pass over a table."""
    # A block's p × p product must be worth its sum, so a wide table's blocks are higher.
    height = max(_CACHED_CELLS // n_columns, min(2 * n_columns, max(n_columns // 2, _BLAS_ROWS)))
    if n_rows > height:
        # An even number of blocks, of one height, shares out evenly between threads.
        count = 2 * math.ceil(n_rows / (2 * height))
        height = math.ceil(n_rows / count)
    return [slice(top, top + height) for top in range(0, n_rows, height)]
