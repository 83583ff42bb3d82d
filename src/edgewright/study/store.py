"""The finished fits of a study. Each is committed as it arrives, so that no interruption loses one."""

import json
import sqlite3
from pathlib import Path
from typing import Any

from edgewright.core.errors import InputError

FORMAT = 1
Outcome = dict[str, Any]


class Store:
    def __init__(self, path: Path | None) -> None:
        """With no path, nothing is kept."""
        self._database = sqlite3.connect(path or ":memory:", isolation_level=None, timeout=60)
        try:
            if (found := self._database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                raise InputError(f"{path} has the format {found}, which needs a later edgewright.")
            self._database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                f"CREATE TABLE IF NOT EXISTS fits (key TEXT PRIMARY KEY, outcome TEXT); PRAGMA user_version = {FORMAT}"
            )
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path} cannot be used ({error}). Move it away to start the study afresh.") from None

    def get(self, key: str) -> Outcome | None:
        row = self._database.execute("SELECT outcome FROM fits WHERE key = ?", [key]).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, key: str, outcome: Outcome) -> None:
        self._database.execute("REPLACE INTO fits VALUES (?, ?)", [key, json.dumps(outcome)])

    def close(self) -> None:
        self._database.close()
