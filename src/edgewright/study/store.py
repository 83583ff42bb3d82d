"""The finished fits of a study. Each is committed as it arrives, so that no interruption loses one."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from edgewright.errors import InputError

FORMAT = 1
Outcome = dict[str, Any]


class Store:
    def __init__(self, path: Path | None) -> None:
        """With no path, nothing is kept."""
        self._path = path
        with self._reporting():
            self._database = sqlite3.connect(path or ":memory:", isolation_level=None, timeout=60)
            if (found := self._database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                raise InputError(f"{path} has the format {found}, which needs a later edgewright.")
            if not found and self._database.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise InputError(f"{path} is a database that edgewright did not write. Move it away.")
            self._database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN;"
                "CREATE TABLE IF NOT EXISTS fits (key TEXT PRIMARY KEY, outcome TEXT);"
                f"PRAGMA user_version = {FORMAT}; COMMIT"
            )

    def get(self, key: str) -> Outcome | None:
        with self._reporting():
            row = self._database.execute("SELECT outcome FROM fits WHERE key = ?", [key]).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, key: str, outcome: Outcome) -> None:
        with self._reporting():
            self._database.execute("REPLACE INTO fits VALUES (?, ?)", [key, json.dumps(outcome)])

    def close(self) -> None:
        self._database.close()

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            advice = "If the disk is full, make room: the same command resumes."
            raise OSError(f"{self._path} cannot be written ({error}). {advice}") from None
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{self._path} cannot be used ({error}). Move it away to start the study afresh."
            ) from None
