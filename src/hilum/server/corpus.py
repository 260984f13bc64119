"""The analysed reports and their reviews: what is stored, and the index that mirrors it."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from hashlib import blake2b
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from hilum.io.gold import faults
from hilum.records import Analysis, Report
from hilum.server.database import Database
from hilum.server.index import Criterion, Index, Mask
from hilum.server.reviews import UNREVIEWED, Review, completed, corrected, gold
from hilum.server.rows import Row, Stored, unpack

TEXT_DIGITS = 24
"""A key begins with this many digits of its text's digest."""

_BATCH = 500
_NEWEST = "SELECT review FROM reviews WHERE key = reports.key ORDER BY version DESC LIMIT 1"
_ENTRY = f"SELECT number, key, analysis, ({_NEWEST}) FROM reports JOIN analyses USING (number)"


class ConflictError(Exception):
    """The review was made from a version that is no longer the newest."""


class InvalidReviewError(Exception):
    """The review would not be valid gold."""


class Filter(Struct, frozen=True, forbid_unknown_fields=True):
    """A report must pass every criterion, and have `words` as its id or as a phrase of its text."""

    criteria: Annotated[tuple[Criterion, ...], Meta(max_length=50)] = ()
    words: Annotated[str, Meta(max_length=300, pattern="^[^\x00]*$")] = ""


class Entry(Struct, frozen=True):
    number: int
    key: str
    stored: Stored
    review: Review

    @property
    def record(self) -> Analysis:
        return corrected(self.stored.record, self.review)


class Corpus:
    """A review belongs to a key, which stands for a text, so it is never applied to other words."""

    def __init__(self, path: Path | None) -> None:
        self.open(path)

    def open(self, path: Path | None) -> None:
        database = Database(path)
        self.database, self.index, self._seed = database, Index(database), database.setting("seed")

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self.database.lock:
            try:
                with self.database.transaction():
                    yield
            except BaseException:
                self.index.reload()
                raise

    def insert(self, first: int, rows: Sequence[Row], stamps: Sequence[bytes]) -> None:
        """Add reports with the numbers from `first` on. Those that were reviewed before get their reviews back."""
        with self._changing():
            packed = [self._insert(number, *pair) for number, pair in enumerate(zip(rows, stamps, strict=True), first)]
            self.index.add(packed)

    def _insert(self, number: int, row: Row, stamp: bytes) -> bytes:
        run = self.database.rows
        stem = _digest(row.text, TEXT_DIGITS) + _digest(row.id, 12) + ("p" if number < 0 else "")
        twin = self.database.value("SELECT max(key) FROM reports WHERE key BETWEEN ? AND ?", f"{stem}-", f"{stem}.")
        key = f"{stem}-{int(twin[-8:]) + 1 if twin else 0:08}"
        review = self.database.value("SELECT review FROM reviews WHERE key = ? ORDER BY version DESC LIMIT 1", key)
        facts = self.index.pack(number, unpack(row.analysis).facts(_review(review)) if review else row.facts)
        draw = int.from_bytes(blake2b(key.encode(), digest_size=7, key=self._seed).digest())
        cells = number, key, row.id, stamp, draw if number > 0 else None, row.disagreements, facts
        run("INSERT INTO reports VALUES (?, ?, ?, ?, ?, ?, ?)", *cells)
        run("INSERT INTO analyses VALUES (?, ?)", number, row.analysis)
        run("INSERT INTO words (rowid, text) VALUES (?, ?)", number, row.text)
        return facts

    def keep(self, row: Row) -> str:
        """Add a pasted report, and give its key."""
        with self.database.lock:
            self.insert(self.index.first - 1, [row], [b""])
            return self.entries([self.index.first])[0].key

    def renew(self, entry: Entry, row: Row) -> None:
        """Replace a report's analysis."""
        with self._changing():
            self.database.rows("UPDATE analyses SET analysis = ? WHERE number = ?", row.analysis, entry.number)
            self.database.rows("UPDATE reports SET disagreements = ? WHERE number = ?", row.disagreements, entry.number)
            self._refresh(entry.number)

    def truncate(self, first: int) -> None:
        """Forget the analyses from number `first` on. No review is touched."""
        with self._changing():
            if first > self.index.last:
                return
            # The word index keeps no text, so taking a report out costs as much as putting one in.
            kept, dropped = [*range(self.index.first, 0), *range(1, first)], range(first, self.index.last + 1)
            if len(kept) < len(dropped):
                self.database.rows("INSERT INTO words (words) VALUES ('delete-all')")
                numbers, sql = kept, "INSERT INTO words (rowid, text) VALUES (?, ?)"
            else:
                numbers, sql = list(dropped), "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)"
            for entry in self.stream(numbers):
                self.database.rows(sql, entry.number, entry.stored.record.text)
            self.database.rows("DELETE FROM reports WHERE number >= ?", first)
            self.database.rows("DELETE FROM analyses WHERE number >= ?", first)
            self.index.reload()

    def adopt(self) -> None:
        """Give each review whose report has gone to an unreviewed report with the very same text, if there is one.

        Ids that are row numbers all change when a row is added.
        """
        heirs = "SELECT number, key, id FROM reports WHERE key BETWEEN ? AND ? AND number > 0"
        with self._changing():
            for (old,) in self.database.rows("SELECT DISTINCT key FROM reviews EXCEPT SELECT key FROM reports"):
                text = old[:TEXT_DIGITS]
                for number, key, id in self.database.rows(f"{heirs} AND ({_NEWEST}) IS NULL LIMIT 1", text, f"{text}g"):
                    self.database.rows("UPDATE reviews SET key = ?, id = ? WHERE key = ?", key, id, old)
                    self._refresh(number)

    def entry(self, key: str) -> Entry | None:
        return next(map(_entry, self.database.rows(f"{_ENTRY} WHERE key = ?", key)), None)

    def entries(self, numbers: Sequence[int]) -> list[Entry]:
        sql = f"{_ENTRY} WHERE number IN ({', '.join('?' * len(numbers))}) ORDER BY number"
        return list(map(_entry, self.database.rows(sql, *numbers)))

    def stream(self, numbers: Sequence[int]) -> Iterator[Entry]:
        for start in range(0, len(numbers), _BATCH):
            yield from self.entries(numbers[start : start + _BATCH])

    def cohort(self, asked: Filter) -> Mask:
        """The caller holds the database's lock for as long as it uses the mask."""
        cohort = self.index.passing(asked.criteria)
        if words := asked.words.strip():
            phrase = '"' + words.replace('"', '""') + '" *'
            found = self.database.value("SELECT group_concat(rowid) FROM words WHERE words MATCH ?", phrase)
            named = [number for (number,) in self.database.rows("SELECT number FROM reports WHERE id = ?", words)]
            cohort &= self.index.mask(np.fromstring(found or "", np.int64, sep=",")) | self.index.mask(named)
        return cohort

    def save(self, key: str, review: Review, classes: Collection[str]) -> Entry | None:
        """Store the next version of a report's review. `review.version` is the one that the reviewer started from."""
        with self.database.lock:
            if not (entry := self.entry(key)):
                return None
            if review.version != entry.review.version:
                raise ConflictError
            record = entry.stored.record
            if unanswered := review.accepted.difference(review.answers.tasks):
                raise InvalidReviewError(f"{min(unanswered)} is accepted, but has no answer")
            now = datetime.now(UTC).isoformat(timespec="seconds")
            review = replace(
                review, version=review.version + 1, answers=completed(review.answers, record.text), time=now
            )
            if fault := next(faults(gold(record, replace(review, accepted=review.answers.tasks)), classes), None):
                raise InvalidReviewError(fault)
            if any(node.start == node.end for node in review.answers.nodes or ()):
                raise InvalidReviewError("a node has no words")
            cells = key, review.version, record.id, msgspec.json.encode(review), msgspec.json.encode(report_of(record))
            with self._changing():
                self.database.rows("INSERT INTO reviews VALUES (?, ?, ?, ?, ?)", *cells)
                self._refresh(entry.number)
            return replace(entry, review=review)

    def detached(self, id: str | None = None) -> list[tuple[Report, Review]]:
        """The reviews of texts that are not in the corpus now; with `id`, those of the reports that had it."""
        sql = "SELECT report, review, max(version) FROM reviews WHERE key NOT IN (SELECT key FROM reports)"
        rows = self.database.rows(*((f"{sql} GROUP BY key",) if id is None else (f"{sql} AND id = ? GROUP BY key", id)))
        pairs = [(msgspec.json.decode(report, type=Report), _review(review)) for report, review, _ in rows]
        return [(report, review) for report, review in pairs if review.answers.tasks]

    def _refresh(self, number: int) -> None:
        (entry,) = self.entries([number])
        facts = self.index.pack(number, entry.stored.facts(entry.review))
        self.index.remove(self.database.value("SELECT facts FROM reports WHERE number = ?", number))
        self.database.rows("UPDATE reports SET facts = ? WHERE number = ?", facts, number)
        self.index.add([facts])


def report_of(record: Analysis) -> Report:
    return Report(
        record.id, record.text, record.image, record.patient_id, record.date, record.modality, record.metadata
    )


def _entry(cells: tuple[int, str, bytes, bytes | None]) -> Entry:
    number, key, analysis, review = cells
    return Entry(number, key, unpack(analysis), _review(review))


def _review(stored: bytes | None) -> Review:
    return msgspec.json.decode(stored, type=Review) if stored else UNREVIEWED


def _digest(text: str, digits: int) -> str:
    return blake2b(text.encode(), digest_size=digits // 2).hexdigest()
