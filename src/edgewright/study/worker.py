"""The process in which a study's fits run. It reads pickled jobs, and answers each with a line of JSON."""

import faulthandler
import importlib
import json
import os
import pickle
import sys
import time
from collections.abc import Callable
from typing import Any, TextIO

from numba.core import event
from threadpoolctl import threadpool_limits

from edgewright.numerics import kernels


class Stopwatch(event.Listener):  # type: ignore[misc]
    """Times a fit without numba's compiling and loading, and ends the process if it passes its limit.

    faulthandler's watchdog needs no interpreter, so it also stops a fit that hangs in compiled code.
    """

    def __init__(self, limit: float, replies: TextIO) -> None:
        self._limit, self._replies, self._depth = limit, replies, 0

    def __call__(self, work: Callable[[], Any]) -> tuple[Any, float]:
        result = self._time(work)
        # A part that imports a package when it first runs is timed again.
        return self._time(work) if self._imports else result

    def on_start(self, _: object) -> None:
        if self._depth == 0:
            self._pause()
        self._depth += 1

    def on_end(self, _: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._resume()

    def _time(self, work: Callable[[], Any]) -> tuple[Any, float]:
        self._seconds, self._imports = 0.0, 0
        self._resume()
        try:
            with event.install_listener("numba:compiler_lock", self):
                result = work()
        finally:
            self._pause()
        return result, self._seconds

    def _resume(self) -> None:
        faulthandler.dump_traceback_later(max(self._limit - self._seconds, 1e-3), exit=True, file=self._replies)
        self._since, self._modules = time.perf_counter(), len(sys.modules)

    def _pause(self) -> None:
        self._seconds += time.perf_counter() - self._since
        self._imports += len(sys.modules) - self._modules
        faulthandler.cancel_dump_traceback_later()


def serve() -> None:
    replies = os.fdopen(os.dup(1), "w")
    # Whatever a part prints must stay out of the replies.
    os.dup2(2, 1)
    for name in kernels.__all__:
        importlib.import_module(f"edgewright.numerics.kernels.{name}")
    # One thread each, so that the scores do not depend on the number of workers.
    threadpool_limits(1)
    try:
        while True:
            job = pickle.load(sys.stdin.buffer)
            print(json.dumps(job.run(Stopwatch(job.time_limit, replies))), file=replies, flush=True)
    except (EOFError, BrokenPipeError):
        os._exit(0)


if __name__ == "__main__":
    serve()
