"""Room on disk for what a run must remember, so that memory does not grow with the input."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import TypeVar

from hilum.errors import HilumError

Item = TypeVar("Item")


@contextmanager
def temporary_database(purpose: str) -> Iterator[sqlite3.Connection]:
    """A private file with no name, of which SQLite keeps 2 MB in memory. `purpose` completes "Cannot ..."."""
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            database.execute("PRAGMA journal_mode = OFF")
            yield database
    except sqlite3.OperationalError as error:
        raise HilumError(f"Cannot {purpose} in the temporary folder: {error}.") from error


def held_back(items: Iterator[Item], kind: type, database: sqlite3.Connection) -> Iterator[Item]:
    """The same items. The first of this `kind`, and all after it, wait in `database` until the last has been read."""
    for item in items:
        if not isinstance(item, kind):
            yield item
            continue
        import pickle

        database.execute("CREATE TABLE held (item BLOB)")
        for held in chain([item], items):
            database.execute("INSERT INTO held VALUES (?)", (pickle.dumps(held),))
        yield from (pickle.loads(held) for (held,) in database.execute("SELECT item FROM held ORDER BY rowid"))
