"""A worker process, and the handle that starts it, feeds it and replaces it when it dies.

Each worker has pipes of its own. The standard library's pools share one, and hang if a worker is killed while writing.
"""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from hilum.errors import HilumError
from hilum.execute.job import Batch, Chunk, Job, Tally, chunk_of, process, relax_collector
from hilum.pipeline import failed
from hilum.records import Failure

ATTEMPTS = 3
"""How often a worker may die on one report, or on starting, before that is given up."""

_CRASH = Failure("crashed", "The process that analysed this report died each time, perhaps for lack of memory.")


class _DiedError(Exception):
    pass


class Worker:
    """Runs batches in a child process, one at a time. `threads` limits the threads of the child's models."""

    def __init__(self, job: Job, threads: int = 1) -> None:
        self.job = job
        asked = os.environ.get("OMP_NUM_THREADS", "")
        limit = str(min(threads, int(asked)) if asked.isdecimal() else threads)
        # Every engine follows PyTorch's number of threads, except the tokenizers.
        self._environment = {**os.environ, "OMP_NUM_THREADS": limit, "RAYON_NUM_THREADS": limit}
        self._child: subprocess.Popen[bytes] | None = None
        self._closed = False

    def run(self, batch: Batch) -> Chunk:
        """The batch's records. A report that kills every process that is given it becomes a failure record."""
        for _ in range(ATTEMPTS if len(batch.reports) == 1 else 2):
            self._start()
            with suppress(_DiedError):
                chunk: Chunk = self._ask(batch)
                return chunk
        if len(batch.reports) == 1:
            return chunk_of([failed(batch.reports[0], _CRASH)], self.job.form, batch.first_row)
        chunks = [self.run(Batch(row, [report])) for row, report in enumerate(batch.reports, batch.first_row)]
        tally = Tally()
        for chunk in chunks:
            tally.add(chunk.tally)
        return Chunk(b"".join(chunk.data for chunk in chunks), tally)

    def close(self) -> None:
        """Stop the child, even in the middle of a batch. Any thread may call this."""
        self._closed = True
        if child := self._child:
            child.kill()
            child.wait()

    def _start(self) -> None:
        for _ in range(ATTEMPTS):
            if self._closed:
                raise HilumError("The run was stopped.")
            if self._child:
                return
            # In a session of its own, the child does not get the terminal's Ctrl-C; the parent stops it instead.
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self._environment,
                start_new_session=True,
            )
            with suppress(_DiedError):
                self._ask(self.job)
                return
        raise HilumError("Workers die as they start, perhaps for lack of memory. Try fewer with --workers.")

    def _ask(self, message: Job | Batch) -> Any:
        child = self._child
        assert child and child.stdin and child.stdout
        try:
            _send(message, child.stdin)
            answer = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._child = None
            with suppress(OSError), child:
                child.kill()
            raise _DiedError from None
        if isinstance(answer, HilumError):
            raise answer
        return answer


def serve() -> None:
    """The child's side: load the pipeline, and then answer each batch with its chunk."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not land among the answers.
    relax_collector()
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()
    try:
        job: Job = inbox.get()
        pipeline = job.load()
        _send(None, answers)
        while True:
            _send(process(pipeline, job.form, inbox.get()), answers)
    except HilumError as error:
        _send(HilumError(str(error)), answers)
    finally:
        os._exit(1)  # Without a traceback, whose message might quote a report.


def _listen(inbox: SimpleQueue[Any]) -> None:
    """Pass messages on, and end the process as soon as the parent has gone."""
    try:
        while True:
            inbox.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


if __name__ == "__main__":
    serve()
