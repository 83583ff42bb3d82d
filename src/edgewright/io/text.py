"""The text in a file, an archive or a pipe."""

import bz2
import codecs
import contextlib
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, TextIO

import attrs

from edgewright.data.limits import most_bytes
from edgewright.errors import InputError, listing

STANDARD_INPUT = Path("-")
NOT_TEXT = "This is not a text file in the expected encoding. Give --encoding, such as cp1252, or unpack it."
#: A table has too few words to tell the national code pages apart, so the others must be named.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
#: chardet looks this far, which takes about a hundredth of a second.
_DETECTED_BYTES = _PIECE = 12 * 2**20


@attrs.frozen
class Text:
    #: A plain file stays on the disk, where pandas can read it on several threads.
    content: Path | bytes
    encoding: str = "utf-8"

    @classmethod
    def of_file(cls, path: Path, encoding: str | None = None) -> "Text":
        content = path if path.is_file() and path.suffix.lower() not in UNPACKERS else _unpacked(path)
        if not (len(content) if isinstance(content, bytes) else content.stat().st_size):
            raise InputError("It is empty, so there is no table in it.")
        named = encoding and codecs.lookup(encoding).name.replace("utf-8-sig", "utf-8").replace("utf-8", "utf-8-sig")
        return cls(content, named or _encoding(content))

    def open(self) -> TextIO:
        return io.TextIOWrapper(_binary(self.content), self.encoding)


def _encoding(content: Path | bytes) -> str:
    from chardet import UniversalDetector

    detector = UniversalDetector(include_encodings=_ENCODINGS, max_bytes=_DETECTED_BYTES, compat_names=False)
    with _binary(content) as file:
        while not detector.done and (piece := file.read(_PIECE)):
            detector.feed(piece)
    # Without an end of line, a last letter such as é would pass for a character that was cut short.
    detector.feed(b"\n")
    return (detector.close()["encoding"] or "ascii").replace("ascii", "utf-8")


def _binary(content: Path | bytes) -> IO[bytes]:
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        # macOS adds a hidden twin of each file.
        names = [name for name in archive.namelist() if not name.endswith("/") and not Path(name).name.startswith(".")]
        if len(names) != 1:
            raise InputError(f"The archive holds {listing(names) or 'no file'}. Unpack it, and name the one to read.")
        return archive.open(names[0])


UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.GzipFile,
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
    ".zip": _only_member,
}


def _unpacked(path: Path) -> bytes:
    limit, content = most_bytes(), io.BytesIO()
    try:
        unpack = UNPACKERS.get(path.suffix.lower(), _binary)
        with contextlib.nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else unpack(path) as file:
            while content.write(file.read(_PIECE)):
                if content.tell() > limit:
                    raise InputError(f"It holds over {limit / 1e9:.1f} GB of text, too much for the memory.")
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, lzma.LZMAError, zlib.error) as error:
        if getattr(error, "filename", None):
            raise
        raise InputError(f"This is not a {path.suffix} file that can be unpacked ({error}).") from None
    return content.getvalue()
