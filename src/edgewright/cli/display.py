"""Progress and tables on the terminal."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

#: Where progress goes to a file or a pipe, a line is written at most this often, in seconds.
_QUIET_TIME = 3.0


class _Forward(logging.Handler):
    def __init__(self, show: Callable[[str, bool], None]) -> None:
        super().__init__()
        self.show = show

    def emit(self, record: logging.LogRecord) -> None:
        self.show(record.getMessage(), getattr(record, "slow", False))


@contextmanager
def progress(task: str) -> Iterator[None]:
    """Show what the library logs while it works: as a spinner on a terminal, and as a line now and then elsewhere."""
    from rich.console import Console
    from rich.text import Text

    from edgewright.cli.compiling import announcing_compilation

    console, logger, last = Console(stderr=True), logging.getLogger("edgewright"), time.monotonic()

    def show(step: str, slow: bool) -> None:
        nonlocal last
        if console.is_terminal:
            status.update(Text(f"{task}. {step}"))
        elif slow or time.monotonic() > last + _QUIET_TIME:
            print(f"{task}. {step}", file=sys.stderr, flush=True)
            last = time.monotonic()

    handler, level = _Forward(show), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    try:
        with console.status(Text(task)) as status, announcing_compilation():
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Aligned plain text, which no name can turn into markup and no narrow window can cut short."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
