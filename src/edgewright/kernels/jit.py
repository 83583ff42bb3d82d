"""The one place where compiler options are set."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


class _FirstCompile(event.Listener):  # type: ignore[misc]
    """Logs why the first run is slow. Loading a cached kernel is no such event."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.said = True
            message = "Compiling the numerical kernels, which takes some seconds and happens once"
            logging.getLogger("edgewright").info(message, extra={"slow": True})

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _FirstCompile())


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
