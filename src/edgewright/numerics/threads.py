"""How a fit uses the cores. It takes as many threads as the BLAS may, so the usual limits on that hold for it too."""

import contextlib
import functools
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# numpy and scipy each bring a BLAS, and the idle threads of one spin against the other's. That can slow a small fit
# tenfold. So only scipy's, which does the factorising, gets threads, and only from the size at which they pay.
_FEWEST_NODES = 800
#: Passes over the rows pay for threads of their own from about this many cells.
_FEWEST_CELLS = 2_000_000
_MOST_WORKERS = 8
_workers = ContextVar("workers", default=1)
_lock = threading.Lock()


@contextlib.contextmanager
def threads_for(n_nodes: int, n_rows: float = 0) -> Iterator[None]:
    large = n_nodes >= _FEWEST_NODES or n_nodes * n_rows >= _FEWEST_CELLS
    allowed = min((each.num_threads for each in _blas()), default=1) if large else 1
    token = _workers.set(min(allowed, _MOST_WORKERS))
    try:
        with _one_thread(_numpy_blas() if n_nodes >= _FEWEST_NODES else _blas()):
            yield
    finally:
        _workers.reset(token)


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Like `map`, on the fit's threads. The results come in order, so no sum depends on the number of threads."""
    if (workers := _workers.get()) == 1 or len(items) < 2:
        yield from map(work, items)
        return
    with _one_thread(_blas()), ThreadPoolExecutor(workers) as pool:
        # Only a few results wait at a time, since each can be as large as the matrix.
        waiting: deque[Future[Result]] = deque()
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > workers:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)


@contextlib.contextmanager
def _one_thread(libraries: list[Any]) -> Iterator[None]:
    """The limit holds for the whole process, and threadpoolctl lets only the thread that set it lift it.

    So where fits overlap, the first one sets and lifts it, and the others find nothing to do.
    """
    with contextlib.ExitStack() as limit:
        with _lock:
            if threaded := [each for each in libraries if each.num_threads > 1]:
                limit.enter_context(_controller().select(filepath=[each.filepath for each in threaded]).limit(limits=1))
                if any(each.num_threads > 1 for each in threaded):
                    # Another thread has a limit of its own in force, and will restore what it found.
                    limit.close()
        try:
            yield
        finally:
            with _lock:
                limit.close()


@functools.cache
def _controller() -> Any:
    return ThreadpoolController().select(user_api="blas")


def _blas() -> list[Any]:
    return list(_controller().lib_controllers)


def _numpy_blas() -> list[Any]:
    """None, where numpy and scipy share one."""
    return [each for each in _blas() if Path(each.filepath).parent.name == "numpy.libs"]
