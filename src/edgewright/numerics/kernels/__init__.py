"""Hot loops, compiled by numba. They take arrays and numbers only, and know nothing of parts.

Importing numba is slow, so a kernel file loads when it is first used: write `kernels.pairs.pack(...)`.
A cached kernel goes stale when a callee in another file changes, so kernels call only within their own file.
"""

import importlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType
from typing import TYPE_CHECKING, TypeVar

import numpy as np

if TYPE_CHECKING:
    from edgewright.numerics.kernels import blocks, cells, fusion, graphs, newton, pairs, rows, series

__all__ = ["blocks", "cells", "fusion", "graphs", "newton", "pairs", "rows", "series"]
Result = TypeVar("Result")
_FEWEST_TO_STOP = 300


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")


def stoppable(kernel: Callable[..., Result], size: int, *arguments: object) -> Result:
    """Call a kernel whose last argument is a flag to stop. Python sees Ctrl-C only while it waits outside of one."""
    stop = np.zeros(1, bool)
    if size < _FEWEST_TO_STOP:
        return kernel(*arguments, stop)
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(kernel, *arguments, stop).result()
        finally:
            stop[0] = True
