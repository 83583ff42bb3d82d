"""The largest input, which is refused before any work."""

from edgewright.core.errors import InputError

MAX_NODES = 20_000


def check_width(rows: int | None, columns: int) -> None:
    if columns > MAX_NODES:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {MAX_NODES:,} nodes. "
            "Rows are samples and columns are nodes: is it the wrong way round?"
        )
