"""Bringing the database in line with the input, in the background.

The input is read on every start and compared with what is stored, report by report. Analysis begins at the first
difference, so an unchanged corpus is only read, and a stopped or extended one goes on where it ended.
"""

import os
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from hashlib import blake2b
from itertools import chain
from typing import Literal

import msgspec

from hilum.errors import HilumError
from hilum.execute.identity import identify_settings
from hilum.execute.ids import Ids
from hilum.execute.job import Batch
from hilum.execute.local import run_locally
from hilum.io.write import encode
from hilum.io.write.base import to_json, well_formed
from hilum.records import Report
from hilum.server.corpus import Corpus, report_of
from hilum.server.guard import describe_bug
from hilum.server.lanes import SharedPipeline
from hilum.server.rows import Row, Rows, decode_rows

State = Literal["checking", "analysing", "ready", "stopped"]

_UNFINISHED = "The analysis of this corpus was not finished. Name its input to hilum serve to go on."


class Intake:
    """`state` and `error` say how far it is. Until it is "ready", the stored corpus is not the whole input."""

    def __init__(self, corpus: Corpus, pipeline: SharedPipeline, say: Callable[[str], None]) -> None:
        self._corpus, self._pipeline, self._say = corpus, pipeline, say
        self._form = Rows(pipeline.settings)
        self._stopping = threading.Event()
        self.error = _UNFINISHED if corpus.database.setting("unfinished") else None
        self.state: State = "stopped" if self.error else "ready"

    @property
    def is_busy(self) -> bool:
        return self.state in ("checking", "analysing")

    def start(self, reports: Iterator[Report], workers: int | None) -> None:
        self.state, self.error = "checking", None
        threading.Thread(target=self._run, args=(reports, workers), daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def row(self, report: Report) -> Row:
        """The analysis of a pasted report."""
        records = self._pipeline.submit(self._pipeline.narrowed().analyze_batch, [report]).result()
        return decode_rows(encode(self._form, records, 1))[0]

    def _run(self, reports: Iterator[Report], workers: int | None) -> None:
        try:
            self._take_in(reports, workers)
        except Exception as error:
            if self._stopping.is_set():
                return
            if isinstance(error, HilumError | sqlite3.OperationalError):
                cause = str(error)
            else:
                cause = error.strerror if isinstance(error, OSError) and error.strerror else describe_bug(error)
            self.state, self.error = "stopped", f"The analysis stopped before the end of the input: {cause}"
            self._say(self.error)

    def _take_in(self, reports: Iterator[Report], workers: int | None) -> None:
        corpus, database = self._corpus, self._corpus.database
        identity = msgspec.json.encode(identify_settings(self._pipeline.settings))
        if database.setting("identity") != identity:
            self._begin()
            database.set("identity", b"")
            corpus.truncate(1)
            for entry in corpus.stream(range(corpus.index.first, 0)):
                corpus.renew(entry, self.row(report_of(entry.stored.record)))
            database.set("identity", identity)
        with closing(Ids().numbered(reports)) as batches:  # type: ignore[type-var]
            self._analyse(self._past_the_stored(batches), workers)
        corpus.adopt()
        database.set("unfinished", False)
        self.state = "ready"
        self._say(f"The corpus is ready: {corpus.index.last:,} report{'s' * (corpus.index.last != 1)}.")

    def _begin(self) -> None:
        self.state = "analysing"
        self._corpus.database.set("unfinished", True)

    def _past_the_stored(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """The batches from the first report that differs from the stored one. What is stored from there is dropped."""
        number = 1
        for batch in batches:
            sql = "SELECT stamp FROM reports WHERE number >= ? ORDER BY number LIMIT ?"
            stored = self._corpus.database.rows(sql, number, len(batch.reports))
            for report, (stamp,) in zip(batch.reports, stored, strict=False):
                if _stamp(report) != stamp:
                    break
                number += 1
            if rest := batch.reports[number - batch.first_row :]:
                self._begin()
                batches = chain([Batch(number, rest)], batches)
                break
        self._corpus.truncate(number)
        return batches

    def _analyse(self, batches: Iterator[Batch], workers: int | None) -> None:
        stamps: deque[list[bytes]] = deque()

        def stamped() -> Iterator[Batch]:
            for batch in batches:
                stamps.append(list(map(_stamp, batch.reports)))
                yield batch

        with closing(run_locally(self._pipeline, self._form, stamped(), workers)) as chunks:
            for chunk in chunks:
                self._corpus.insert(self._corpus.index.last + 1, decode_rows(chunk.data), stamps.popleft())


def _stamp(report: Report) -> bytes:
    digest = blake2b(digest_size=12)
    try:
        digest.update(to_json(report))
    except UnicodeEncodeError:
        digest.update(to_json(well_formed(report)))
    if report.image:
        with suppress(OSError, ValueError):
            image = os.stat(report.image)  # noqa: PTH116 - a Path costs more than the call
            digest.update(b"%d %d" % (image.st_size, image.st_mtime_ns))
    return digest.digest()
