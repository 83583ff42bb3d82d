"""A folder that holds one whole run, beside any files of the user's own, which are never touched."""

import contextlib
import hashlib
import json
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

import attrs

from edgewright.errors import SettingError, listing

_DRAFT, _EARLIER = ".draft-", "earlier"


@attrs.frozen
class OutputFolder:
    """A hidden manifest lists the digest of each file that we wrote. A file with any other content is the user's."""

    path: Path
    #: "fit" or "study", which can share a folder.
    kind: str
    #: Every file that such a run can write, perhaps with wildcards.
    names: Collection[str]
    #: The files of ours in a folder from version 0.1, which has no manifest.
    unlisted: Callable[[Path], Iterable[str]]

    def check(self, written: Iterable[str], inputs: Iterable[Path] = ()) -> None:
        """Refuse, before any work, if these files would take the place of the user's."""
        if self.path.exists() and not self.path.is_dir():
            raise SettingError(f"{self.path} is a file. The output needs a folder.")
        ours, inputs = self._ours(), [path for path in inputs if path.is_file()]
        taken = [name for name in written if (self.path / name).exists() or (self.path / name).is_symlink()]
        for target in (self.path / name for name in (*taken, *ours)):
            if target.is_file() and any(map(target.samefile, inputs)):
                raise SettingError(f"{target} is the input file, and would be overwritten. Choose another folder.")
        if foreign := [name for name in taken if name not in ours]:
            raise SettingError(
                f"{self.path} holds {listing(sorted(foreign))}, which edgewright did not write, has no record of, "
                "or which has changed since. Move that away, or choose another folder."
            )

    @contextlib.contextmanager
    def replacing(self) -> Iterator[Path]:
        """A draft folder, whose files take the place of the earlier run's once all are written."""
        from filelock import FileLock

        self.check(())
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / ".edgewright.lock"):
            # Under the lock, any draft is that of a run that was killed.
            for stale in self.path.glob(f"{_DRAFT}*/"):
                patterns = *self.names, _EARLIER, self._manifest.name, ".*.draft"
                if all(any(map(each.match, patterns)) for each in stale.iterdir()):
                    shutil.rmtree(stale, ignore_errors=True)
            with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=self.path) as name:
                yield (draft := Path(name))
                written = {path.name: _digest(path) for path in draft.iterdir()}
                self.check(written)
                with _uninterrupted():
                    self._swap(draft, self._ours(), written)

    def _swap(self, draft: Path, earlier: dict[str, str], written: dict[str, str]) -> None:
        """All the old files leave before a new one comes, so that two runs never mix. A failure undoes the moves."""
        (draft / _EARLIER).mkdir()
        moves = [(self.path / name, draft / _EARLIER / name) for name in earlier]
        moves += [(draft / name, self.path / name) for name in written]
        self._record(draft, [*earlier.items(), *written.items()])
        with contextlib.ExitStack() as undo:
            undo.callback(self._record, draft, earlier.items())
            for source, target in moves:
                try:
                    source.replace(target)
                except OSError as error:
                    reason = f"{error.strerror}. If a program has it open, close it"
                    raise OSError(error.errno, reason, str(self.path / source.name)) from None
                undo.callback(target.replace, source)
            undo.pop_all()
        self._record(draft, written.items())

    @property
    def _manifest(self) -> Path:
        return self.path / f".edgewright-{self.kind}.json"

    def _record(self, draft: Path, files: Iterable[tuple[str, str]]) -> None:
        (new := draft / self._manifest.name).write_text(json.dumps(sorted(files)))
        new.replace(self._manifest)

    def _ours(self) -> dict[str, str]:
        """The digests of the files here that an earlier run wrote, and that are as it left them."""
        found = {path.name: _digest(path) for name in self.names for path in self.path.glob(name) if path.is_file()}
        try:
            listed = set(map(tuple, json.loads(self._manifest.read_bytes())))
        except (FileNotFoundError, ValueError, TypeError):
            return {name: found[name] for name in self.unlisted(self.path) if name in found}
        return {name: digest for name, digest in found.items() if (name, digest) in listed}


def starts_with(path: Path, start: str) -> bool:
    with contextlib.suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(len(start)) == start
    return False


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
