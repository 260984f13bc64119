"""Room on disk for what a run must remember, so that memory does not grow with the input."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from hilum.errors import HilumError


@contextmanager
def temporary_database(purpose: str) -> Iterator[sqlite3.Connection]:
    """A private file with no name, of which SQLite keeps 2 MB in memory. `purpose` completes "Cannot ..."."""
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            database.execute("PRAGMA journal_mode = OFF")
            yield database
    except sqlite3.OperationalError as error:
        raise HilumError(f"Cannot {purpose} in the temporary folder: {error}.") from error
