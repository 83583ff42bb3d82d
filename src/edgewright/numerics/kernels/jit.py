"""The one place where compiler options are set."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, with sums reordered so that they vectorise."""
    # The other fast-math flags would break the infinities that mark forbidden edges.
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def exact_kernel(function: Function) -> Function:
    """Compile on first call, with the arithmetic just as it is written."""
    return _compile(function, fastmath=False)


def _compile(function: Function, fastmath: set[str] | bool) -> Function:
    options = {"fastmath": fastmath, "error_model": "numpy", "nogil": True}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        # No cache folder is writable.
        return cast(Function, numba.njit(**options)(function))
