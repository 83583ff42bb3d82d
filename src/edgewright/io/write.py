"""Writing results, whole or not at all."""

import contextlib
import re
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from edgewright.core.errors import SettingError

# A spreadsheet runs a cell that starts like this as a formula, unless it is a plain number.
_FORMULA = re.compile(r"(?![-+]?\d+(\.\d+)?$)[=+\-@\t\r]")


def refuse_overwriting(folder: Path, outputs: Sequence[str], inputs: Iterable[Path]) -> None:
    """Check, before any work, that the outputs can go into the folder."""
    if folder.exists() and not folder.is_dir():
        raise SettingError(f"{folder} is a file. The output needs a folder.")
    inputs = list(inputs)
    for target in (folder / name for name in outputs):
        if target.is_dir() or (target.exists() and any(map(target.samefile, inputs))):
            what = "a folder" if target.is_dir() else "the input file"
            raise SettingError(f"{target} is {what}, and would be overwritten. Choose another folder for the output.")


@contextlib.contextmanager
def replacing(folder: Path, outputs: Sequence[str] = ()) -> Iterator[Path]:
    """A draft folder, whose files move into the real one only once all are written.

    The first of the `outputs` marks an earlier run. Its files that have no successor go, so that two runs never mix.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as name:
        yield (draft := Path(name))
        written = list(draft.iterdir())
        earlier = outputs if outputs and (folder / outputs[0]).exists() else ()
        outdated = [folder / name for name in earlier if not (draft / name).exists()]
        with _uninterrupted():
            for path in written:
                path.replace(folder / path.name)
            for path in outdated:
                path.unlink(missing_ok=True)


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    safe = table.rename(columns=as_text)
    for k, kind in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            safe.isetitem(k, safe.iloc[:, k].map(as_text).to_numpy())
    write_text(safe.to_csv(index=False, lineterminator="\n"), path)


def write_text(text: str, path: Path) -> None:
    """Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark."""
    path.write_text(text, "ascii" if text.isascii() else "utf-8-sig", newline="")


def as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
