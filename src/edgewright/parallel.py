"""Work on several cores or on a cluster, and progress bars for it."""

import contextlib
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from typing import Any, TypeVar

from edgewright.errors import SettingError, WorkerError
from edgewright.settings import check_number

Item = TypeVar("Item")
#: Where progress goes to a file or a pipe, a line is written at most this often, in seconds.
_QUIET_TIME = 30.0
#: How long a cluster may be without workers, in seconds. An adaptive one needs a moment to start some.
_PATIENCE = 60.0


@contextlib.contextmanager
def cluster(address: str) -> Iterator[Any]:
    """Within this block, bootstraps, cross-validation and StARS run on the Dask cluster at the address.

    Args:
        address: The scheduler's, such as "tcp://127.0.0.1:8786".

    Yields:
        Dask's client.
    """
    from joblib import parallel_config

    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise SettingError('A cluster needs Dask: pip install "dask[distributed]"') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(f"No Dask scheduler answers at {address!r}. {error}") from None
    done, deserted = threading.Event(), threading.Event()
    threading.Thread(target=_watch, args=(client, done, deserted), daemon=True).start()
    with client, parallel_config("dask", n_jobs=-1, client=client, wait_for_workers_timeout=2 * _PATIENCE):
        try:
            yield client
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError | KilledWorker):
                raise
            cause = f"has had no worker for {_PATIENCE:g} s" if deserted.is_set() else "or one of its workers was lost"
            raise WorkerError(f"The cluster at {address!r} {cause}. Run again once it is up, or without it.") from error
        finally:
            done.set()


def _watch(client: Any, done: threading.Event, deserted: threading.Event) -> None:
    """Close the client of a cluster that has work and no workers, since Dask would wait for ever."""
    seen = time.monotonic()
    with contextlib.suppress(Exception):  # The work itself reports a lost scheduler.
        while not done.wait(_PATIENCE / 30):
            if client.nthreads() or not client.futures:
                seen = time.monotonic()
            elif time.monotonic() > seen + _PATIENCE:
                deserted.set()
                client.close()
                return


@contextlib.contextmanager
def local_workers() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise WorkerError("A worker process was killed, perhaps for want of memory. Use fewer: --jobs 1.") from None


def check_jobs(name: str, jobs: int | None) -> None:
    """joblib's convention: −1 is one worker for each core, and None leaves it to a surrounding block."""
    if jobs not in (None, -1):
        check_number(f"{name}, unless it is -1 for all cores,", jobs, low=1, whole=True)


def tracked(items: Iterable[Item], task: str, total: int, shown: bool) -> Iterator[Item]:
    """A bar on a terminal or in a notebook, and a line now and then elsewhere."""
    from rich.console import Console
    from rich.progress import track

    console, last = Console(stderr=True), time.monotonic()
    live = console.is_terminal or console.is_jupyter
    bar = track(items, task, total=total, console=console, transient=True, disable=not (shown and live))
    for count, item in enumerate(bar, 1):
        yield item
        if shown and not live and time.monotonic() > last + _QUIET_TIME:
            print(f"{task}: {count} of {total}", file=sys.stderr, flush=True)
            last = time.monotonic()
