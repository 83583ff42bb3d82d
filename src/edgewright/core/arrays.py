"""Names for the array types that the interfaces use."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Nodes = tuple[Hashable, ...]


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


def padded(matrix: Floats, kept: Sequence[Any], size: int) -> Floats:
    """The matrix at the places that were kept, with zeros for the other columns."""
    if len(kept) == size:
        return matrix
    whole = np.zeros((size, size))
    whole[np.ix_(kept, kept)] = matrix
    return whole


def row_blocks(n_rows: int, n_columns: int) -> list[slice]:
    """Blocks of rows that stay in the cache, and that bound the extra memory of a pass over a table."""
    height = max(2**16 // n_columns, min(2 * n_columns, max(n_columns // 2, 1024)))
    if n_rows > height:
        # An even number of blocks, of one height, shares out evenly between threads.
        count = 2 * math.ceil(n_rows / (2 * height))
        height = math.ceil(n_rows / count)
    return [slice(top, top + height) for top in range(0, n_rows, height)]
