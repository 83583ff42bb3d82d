"""Hot loops, compiled by numba. They take arrays and numbers only, and know nothing of parts.

Importing numba is slow, so a kernel file loads when it is first used: write `kernels.pairs.pack(...)`.
A cached kernel goes stale when a callee in another file changes, so kernels call only within their own file.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgewright.kernels import blocks, cells, fusion, graphs, newton, pairs, rows

__all__ = ["blocks", "cells", "fusion", "graphs", "newton", "pairs", "rows"]


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")
