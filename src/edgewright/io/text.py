"""Text from a file or from memory."""

import io
from pathlib import Path
from typing import TextIO

import attrs

from edgewright.core.errors import InputError

NOT_TEXT = "This is not a text file in a known encoding. Save the table as CSV UTF-8, xlsx or Parquet."
_SAMPLED_BYTES = 2**18


@attrs.frozen
class Text:
    content: Path | bytes
    encoding: str = "utf-8"

    @classmethod
    def of_file(cls, path: Path) -> "Text":
        from charset_normalizer import from_bytes

        with path.open("rb") as file:
            # Decoding all of a large file would take as long as reading its table, and ASCII says nothing.
            while (start := file.read(_SAMPLED_BYTES)) and start.isascii():
                pass
            start += file.read(1000)
        # The sample must not end within a character.
        end = next((k for k in range(_SAMPLED_BYTES, len(start), 2) if start[k] < 128), len(start))
        readings = from_bytes(start[:end], cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
        # A table has too few words to judge by language. Bytes that form multi-byte characters hardly do so by chance.
        if (
            best := max(readings, key=lambda reading: (reading.multi_byte_usage, reading.encoding), default=None)
        ) is None:
            raise InputError(NOT_TEXT)
        return cls(path, best.encoding.replace("utf_8", "utf_8_sig"))

    @property
    def source(self) -> Path | io.BytesIO:
        """For pandas, which reads a path on several threads."""
        return self.content if isinstance(self.content, Path) else io.BytesIO(self.content)

    def open(self) -> TextIO:
        source = self.source
        return io.TextIOWrapper(source.open("rb") if isinstance(source, Path) else source, self.encoding)
