"""The review database: one SQLite file with the analysed corpus and every version of every review.

Only the reviews and the pasted reports are the user's own work. The rest is derived from the input, and made again
when the input or the settings change.
"""

import os
import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hilum.errors import HilumError

VERSION = 1
APPLICATION_ID = int.from_bytes(b"Hilm")

_SCHEMA = f"""
BEGIN;
CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL);
CREATE TABLE reports (
    number INTEGER PRIMARY KEY,  -- The place in the input, from 1. Pasted reports count down from -1.
    key TEXT NOT NULL UNIQUE,    -- Digests of the text and the id, and the count of earlier reports with both.
    id TEXT NOT NULL,
    stamp BLOB NOT NULL,         -- A digest of all that was read.
    draw INTEGER,                -- The place in the random order. Null for a pasted report.
    disagreements INTEGER NOT NULL,
    facts BLOB NOT NULL          -- Rows for the index, with the review applied.
);
CREATE INDEX reports_by_id ON reports (id);
CREATE INDEX reports_by_draw ON reports (draw) WHERE draw IS NOT NULL;
CREATE INDEX reports_by_disagreement ON reports (disagreements DESC, draw) WHERE disagreements > 0;
CREATE TABLE analyses (number INTEGER PRIMARY KEY, analysis BLOB NOT NULL);
CREATE TABLE terms (number INTEGER PRIMARY KEY, term BLOB NOT NULL);
CREATE VIRTUAL TABLE words USING fts5 (text, content = '', columnsize = 0);
CREATE TABLE reviews (
    key TEXT NOT NULL,
    version INTEGER NOT NULL,
    id TEXT NOT NULL,
    review BLOB NOT NULL,
    report BLOB NOT NULL,        -- What was reviewed, so that the review outlives its place in the corpus.
    PRIMARY KEY (key, version)
);
CREATE INDEX reviews_by_id ON reviews (id);
INSERT INTO settings VALUES ('seed', x'{{seed}}');
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Database:
    """One connection for all threads, and for no other process. Without a path, it is in memory."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.lock = threading.RLock()
        try:
            if path and not path.exists():
                # SQLite gives its journal the permissions of the file.
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            self._connection = sqlite3.connect(
                path.absolute() if path else ":memory:", timeout=1, isolation_level=None, check_same_thread=False
            )
            try:
                self._prepare()
            except BaseException:
                self._connection.close()
                raise
        except OSError as error:
            raise HilumError(f"Cannot write {path}: {error.strerror}. Name another file with --db.") from None
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise HilumError(f"{path} is in use by another program. Stop it, or name another --db.") from None
            raise HilumError(f"Cannot open {path} as a review database: {error}.") from None

    def _prepare(self) -> None:
        self.rows("PRAGMA locking_mode = EXCLUSIVE")
        is_new = not self.value("SELECT count(*) FROM sqlite_master")
        if not is_new and self.value("PRAGMA application_id") != APPLICATION_ID:
            raise HilumError(f"{self.path} is another program's database. Name another file with --db.")
        if (version := self.value("PRAGMA user_version")) > VERSION:
            raise HilumError(f"{self.path} has version {version}, and this Hilum reads up to {VERSION}. Upgrade Hilum.")
        # Without a write-ahead log, the one file holds every review, and copying it is a whole backup.
        self._connection.executescript("""
            PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
            PRAGMA cache_size = -64000; PRAGMA temp_store = MEMORY;
            BEGIN EXCLUSIVE; COMMIT;
        """)
        if is_new:
            self._connection.executescript(_SCHEMA.format(seed=secrets.token_hex(16)))

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        with self.lock:
            return self._connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first cell of the answer, or None if it has no rows."""
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def setting(self, name: str) -> Any:
        return self.value("SELECT value FROM settings WHERE name = ?", name)

    def set(self, name: str, value: Any) -> None:
        self.rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and on the disk when it ends."""
        with self.lock, self._connection:
            self._connection.execute("BEGIN")
            yield

    def close(self) -> None:
        with self.lock:
            self._connection.close()
