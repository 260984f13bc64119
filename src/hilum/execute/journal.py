"""Writing a run to disk so that it can be resumed after being stopped at any moment.

The checkpoint says how much of the spool is safely written, and is replaced in one step. Whatever follows that point
in the spool is cut off on resuming, and analysed again.
"""

import hashlib
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import IO, Literal

import msgspec
from msgspec import Struct, field

from hilum.errors import HilumError
from hilum.execute.job import Batch, Engine, Tally
from hilum.io.write.staging import Staging

SAVE_SECONDS = 1.0


class Checkpoint(Struct):
    identity: dict[str, str]
    """All that decides the output, each part under the name that a refusal gives it."""
    overwrite: bool
    checking: bool = False
    """Whether this is `--resume` on a finished output. That has no checkpoint, so it is made again and compared."""
    stage: Literal["analysing", "building", "built", "publishing"] = "analysing"
    tally: Tally = field(default_factory=Tally)
    spool_bytes: int = 0
    digest: str = ""
    """Of the reports so far. Standard input has no other identity."""


class Journal:
    """One run's way from batches to a published output."""

    def __init__(self, staging: Staging, identity: dict[str, str], *, resume: bool, overwrite: bool) -> None:
        self.staging = staging
        self.state = Checkpoint(identity, overwrite)
        self.resumed = 0
        """How many reports an earlier run had done."""
        self._resume = resume
        self._file = staging.folder / ".checkpoint"

    def run(self, batches: Iterator[Batch], engine: Engine, progress: Callable[[int], None]) -> Tally:
        staging = self.staging
        with staging.claimed():
            try:
                self._open()
                digest = self._skip_done(batches)
                if self.state.stage == "analysing":
                    self._analyse(batches, digest, engine, progress)
                self._finish()
            except BaseException:
                if not self.can_resume:
                    self._discard()
                    staging.remove()
                raise
            self._discard()
            staging.remove()
        return self.state.tally

    @property
    def can_resume(self) -> bool:
        return self._file.exists()

    def _open(self) -> None:
        """Take up the earlier run's checkpoint, or make sure that starting afresh destroys nothing unasked."""
        path, state = self.staging.path, self.state
        if self.can_resume and self._resume:
            try:
                saved = msgspec.json.decode(self._file.read_bytes(), type=Checkpoint)
            except msgspec.DecodeError:
                raise self._refusal("its checkpoint is damaged") from None
            if changed := [name for name, value in state.identity.items() if saved.identity.get(name) != value]:
                raise self._refusal(f"it was started with other {' and '.join(changed)}")
            saved.overwrite |= state.overwrite
            self.state, self.resumed = saved, saved.tally.reports
        elif self.can_resume and not state.overwrite:
            raise HilumError(
                f"{path} has an unfinished run. Continue it with --resume, or start again with --overwrite."
            )
        elif (existing := self.staging.existing()) and not state.overwrite:
            if not self._resume or existing[0] != path:
                raise HilumError(f"{existing[0]} exists. Replace it with --overwrite, or choose another name.")
            state.checking = True

    def _skip_done(self, batches: Iterator[Batch]) -> str:
        """Read past the reports that are done, and check that they are the same ones."""
        digest, count = "", 0
        while count < self.resumed and (batch := next(batches, None)):
            digest, count = _chained(digest, batch), count + len(batch.reports)
        if digest != self.state.digest or (self.state.stage != "analysing" and next(batches, None)):
            raise self._refusal("it was started with other input")
        return digest

    def _analyse(self, batches: Iterator[Batch], digest: str, engine: Engine, progress: Callable[[int], None]) -> None:
        state = self.state
        digests: deque[str] = deque()

        def noted(digest: str) -> Iterator[Batch]:
            for batch in batches:
                digests.append(digest := _chained(digest, batch))
                yield batch

        with closing(engine(noted(digest))) as chunks:
            # An older run's spool is left alone until this one has something to put in its place.
            chunk = next(chunks, None)
            with self._spool() as spool:
                saved_at = -SAVE_SECONDS
                while chunk:
                    spool.write(chunk.data)
                    state.tally.add(chunk.tally)
                    state.spool_bytes += len(chunk.data)
                    state.digest = digests.popleft()
                    if time.monotonic() - saved_at >= SAVE_SECONDS:
                        self._save(spool)
                        saved_at = time.monotonic()
                    progress(state.tally.reports)
                    chunk = next(chunks, None)
                state.stage = "building"
                self._save(spool)

    def _spool(self) -> IO[bytes]:
        """The spool, cut back to the checkpoint."""
        path = self.staging.spool
        if not self.resumed:
            self._discard()
        elif not path.exists() or path.stat().st_size < self.state.spool_bytes:
            raise self._refusal("part of its saved work is missing")
        spool = path.open("ab")
        spool.truncate(self.state.spool_bytes)
        return spool

    def _finish(self) -> None:
        staging, state = self.staging, self.state
        if state.stage == "building":
            staging.build()
            state.stage = "built"
            self._save()
        if state.stage == "built":
            if (existing := staging.existing()) and not state.overwrite:
                if staging.matches_existing():
                    return
                if not state.checking:
                    raise HilumError(f"{existing[0]} appeared during the run. Replace it with --resume --overwrite.")
                self._discard()
                raise HilumError(f"{existing[0]} was made from other input or settings. Replace it with --overwrite.")
            staging.clear_the_way()
            state.stage = "publishing"
            self._save()
        staging.publish()

    def _save(self, spool: IO[bytes] | None = None) -> None:
        if spool:
            spool.flush()
            os.fsync(spool.fileno())
        with self._file.with_suffix(".new").open("wb") as file:
            file.write(msgspec.json.encode(self.state))
            file.flush()
            os.fsync(file.fileno())
        self._file.with_suffix(".new").replace(self._file)

    def _discard(self) -> None:
        self._file.unlink(missing_ok=True)
        self._file.with_suffix(".new").unlink(missing_ok=True)

    def _refusal(self, reason: str) -> HilumError:
        return HilumError(f"Cannot resume {self.staging.path}: {reason}. To start again, use --overwrite alone.")


def _chained(digest: str, batch: Batch) -> str:
    return hashlib.sha256(f"{digest}{batch.reports!r}".encode(errors="surrogatepass")).hexdigest()
