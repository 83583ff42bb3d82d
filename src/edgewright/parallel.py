"""Work on several cores or on a cluster, and progress bars for it."""

import contextlib
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from edgewright.core.errors import SettingError
from edgewright.core.settings import check_number

Item = TypeVar("Item")
#: Where progress goes to a file or a pipe, a line is written at most this often, in seconds.
_QUIET_TIME = 30.0


@contextlib.contextmanager
def cluster(address: str) -> Iterator[Any]:
    """Within this block, bootstraps, cross-validation and StARS run on the Dask cluster at the address.

    It gives Dask's client.
    """
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise SettingError('A cluster needs Dask: pip install "dask[distributed]"') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(f"No Dask scheduler answers at {address!r}. {error}") from None
    with client, parallel_config("dask", n_jobs=-1, client=client, wait_for_workers_timeout=60):
        yield client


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
