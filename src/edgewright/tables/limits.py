"""The largest input. Anything larger, or too large for the memory, is refused before any work."""

import contextlib
from pathlib import Path

from edgewright.core.errors import TooLargeError

MAX_NODES = 20_000
#: The p × p arrays that a fit holds at its peak, as measured: one solve, a loop of solves, and a selector's search.
SOLVE, LOOP, SEARCH = 6, 12, 25
_NEVER_CHECKED = 2**27


def check_size(rows: int, columns: int, arrays: int = SOLVE, copies: float = 0.0) -> None:
    """`arrays` of the nodes by the nodes and `copies` of the table are still to be made. `rows` is 0 if unknown."""
    needed = 8 * columns * (arrays * columns + copies * rows)
    if columns <= MAX_NODES and (needed < _NEVER_CHECKED or needed <= (available := _available_memory())):
        return
    limit = f"the limit is {MAX_NODES:,} nodes" if columns > MAX_NODES else f"{_size(available)} is available"
    advice = " Rows are samples and columns are nodes: if it is the wrong way round, transpose it." * (rows < columns)
    if arrays >= SEARCH:
        advice += " A method with its strength given, such as glasso with lambda1, needs a quarter of that."
    raise TooLargeError(f"A graph of {columns:,} columns needs about {_size(needed)} of memory, and {limit}.{advice}")


def _available_memory() -> float:
    """The least of what the machine has free, and what the process's and its container's limits leave."""
    import psutil

    process, rooms = psutil.Process(), [psutil.virtual_memory().available]
    if hasattr(process, "rlimit"):
        used = process.memory_info()
        for kind, taken in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
            rooms += [limit - taken for limit in process.rlimit(kind)[:1] if limit >= 0]
        with contextlib.suppress(OSError, ValueError):
            rooms.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) - used.rss)
    return float(max(min(rooms), 0))


def _size(count: float) -> str:
    return f"{count / 1e9:,.{0 if count >= 1e10 else 1}f} GB"
