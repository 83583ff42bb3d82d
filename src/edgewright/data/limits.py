"""The largest input. Anything larger, or too large for the memory, is refused before any work."""

import contextlib
from pathlib import Path

from edgewright.errors import TooLargeError

MAX_NODES = 20_000
#: The p × p arrays that a fit holds at its peak, as measured: one solve, a loop of solves, and a selector's search.
SOLVE, LOOP, SEARCH = 6, 12, 25
#: The copies of the table: flags for its cells, and with them a scaled one.
FLAGS, SCALED = 0.2, 1.4
#: Less memory than this is taken to be there.
_NEVER_CHECKED = 2**27


def check_size(rows: int, columns: int, arrays: int = SOLVE, copies: float = 0.0, most: float = MAX_NODES) -> None:
    """`arrays` of the nodes by the nodes and `copies` of the table are still to be made. `rows` is 0 if unknown."""
    needed = 8 * columns * (arrays * columns + copies * rows)
    if columns <= most and (needed < _NEVER_CHECKED or needed <= (available := _available_memory())):
        return
    limit = f"the limit is {MAX_NODES:,} nodes" if columns > most else f"{_size(available)} is available"
    advice = " Rows are samples and columns are nodes: if it is the wrong way round, transpose it." * (rows < columns)
    if arrays >= SEARCH:
        advice += " A method with its strength given, such as glasso with lambda1, needs a quarter of that."
    raise TooLargeError(f"A graph of {columns:,} columns needs about {_size(needed)} of memory, and {limit}.{advice}")


def most_bytes() -> float:
    """The most text to unpack. Its numbers, and a copy of them, must fit beside it."""
    return _available_memory() / 4


def _available_memory() -> float:
    """The least of what the machine has free, and what the process's and its container's limits leave."""
    import psutil

    process, rooms = psutil.Process(), [psutil.virtual_memory().available]
    if hasattr(process, "rlimit"):
        used = process.memory_info()
        for kind, taken in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
            rooms += [limit - taken for limit in process.rlimit(kind)[:1] if limit >= 0]
        rooms += [limit - used.rss for limit in control_group_limits(Path("/"))]
    return float(max(min(rooms), 0))


def control_group_limits(root: Path) -> list[int]:
    """The memory limits of the process's control group and of all those above it, in either version of cgroups."""
    limits, memberships = [], root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controllers, group = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            top, name = root / "sys/fs/cgroup" / controllers, "memory.limit_in_bytes" if controllers else "memory.max"
            # A container sees its own group at the top, whatever its path on the host.
            for folder in (own := Path(group.lstrip("/")), *own.parents):
                with contextlib.suppress(OSError, ValueError):
                    limits.append(int((top / folder / name).read_text()))
    return limits


def _size(count: float) -> str:
    return f"{count / 1e9:,.{0 if count >= 1e10 else 1}f} GB"
