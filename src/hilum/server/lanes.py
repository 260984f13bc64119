"""Sharing one pipeline among concurrent requests: they are batched together, and take turns."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from copy import copy
from typing import Any

from hilum.catalog import TEXT_TASKS
from hilum.execute.job import uses_trained_models
from hilum.pipeline import Pipeline
from hilum.records import Analysis, Report

LONG_REPORT = 20_000
"""Characters. A report cannot be analysed in parts, so a longer one goes to a lane of its own."""
QUICK_REQUEST = 4000
"""Characters. The rules are done with a shorter request in a few milliseconds."""
RULES_TURN_SECONDS = 0.01
MODEL_TURN_SECONDS = 0.3
"""A model is faster on a larger batch, so its turns are longer."""

_OVERHEAD, _IMAGE = 100, 5000
"""What a report costs besides its text, in characters: without an image, and with one."""
_KINDS_OF_WORK = 64

Work = Callable[[Sequence[Report]], Sequence[Any]]
"""Gives one result for each report. Requests with the same work may share a batch."""


class _Job:
    def __init__(self, work: Work, reports: Sequence[Report]) -> None:
        self.work, self.size = work, len(reports)
        self.waiting = deque(reports)
        self.results: list[Any] = []
        self.future: Future[list[Any]] = Future()


def _cost(report: Report) -> int:
    return len(report.text) + (_IMAGE if report.image else _OVERHEAD)


def _do(jobs: Sequence[_Job], reports: Sequence[Report]) -> None:
    """One batch. A fault fails only the job that causes it."""
    try:
        results = jobs[0].work(reports)
    except Exception as error:
        if len(set(jobs)) > 1:
            for job in dict.fromkeys(jobs):
                own = [report for owner, report in zip(jobs, reports, strict=True) if owner is job]
                _do([job] * len(own), own)
        else:
            with suppress(InvalidStateError):  # It was cancelled.
                jobs[0].future.set_exception(error)
        return
    for job, result in zip(jobs, results, strict=True):
        job.results.append(result)
        if len(job.results) == job.size:
            with suppress(InvalidStateError):
                job.future.set_result(job.results)


class Lane:
    """A thread that works in turns of about `turn_seconds`. The waiting jobs fill a turn in rotation."""

    def __init__(self, turn_seconds: float) -> None:
        self._turn_seconds = turn_seconds
        self._budgets: dict[Work, float] = {}
        """How many characters the next turn of each recent work takes on, going by its last one's speed."""
        self._jobs: deque[_Job] = deque()
        self._arrived = threading.Condition()
        self._is_closed = False
        self._working = threading.Lock()
        threading.Thread(target=self._run, daemon=True).start()

    def close(self) -> None:
        """Let the present turn end, and begin no other. A process that exits in the middle of a model's turn aborts."""
        self._is_closed = True
        with self._working:
            pass

    def submit(self, work: Work, reports: Sequence[Report]) -> Future[list[Any]]:
        """`reports` is not empty."""
        job = _Job(work, reports)
        with self._arrived:
            self._jobs.append(job)
            self._arrived.notify()
        return job.future

    def _run(self) -> None:
        while True:
            jobs, reports, characters = self._take()
            started = time.perf_counter()
            with self._working:
                if self._is_closed:
                    return
                _do(jobs, reports)
            affordable = characters * self._turn_seconds / max(time.perf_counter() - started, 1e-6)
            self._budgets[jobs[0].work] = min(affordable, 2 * max(self._budgets.pop(jobs[0].work, 0), characters))
            if len(self._budgets) > _KINDS_OF_WORK:
                del self._budgets[next(iter(self._budgets))]

    def _take(self) -> tuple[list[_Job], list[Report], int]:
        """The next batch, with the job of each report."""
        jobs: list[_Job] = []
        reports, characters = [], 0
        with self._arrived:
            while not jobs or self._has_room(jobs[0].work, characters):
                self._arrived.wait_for(lambda: self._jobs)
                job = self._jobs.popleft()
                if not job.future.done():
                    jobs.append(job)
                    reports.append(job.waiting.popleft())
                    characters += _cost(reports[-1])
                    if job.waiting:
                        self._jobs.append(job)
        return jobs, reports, characters

    def _has_room(self, work: Work, characters: int) -> bool:
        return bool(self._jobs) and self._jobs[0].work == work and characters < self._budgets.get(work, 0)


class SharedPipeline(Pipeline):
    """A pipeline that any thread may use. Its models are those of `pipeline`, and are not loaded again."""

    def __init__(self, pipeline: Pipeline) -> None:
        vars(self).update(vars(pipeline))
        self.direct = pipeline
        """For work that is already in a lane."""
        self._is_trained = uses_trained_models(pipeline.settings)
        seconds = MODEL_TURN_SECONDS if self._is_trained else RULES_TURN_SECONDS
        self._short, self._long = Lane(seconds), Lane(seconds)
        self._narrowed = {tuple(pipeline.annotators): pipeline}

    def analyze_batch(self, reports: Sequence[Report]) -> list[Analysis]:
        return self.submit(self.direct.analyze_batch, reports).result() if reports else []

    async def results(self, work: Work, reports: Sequence[Report]) -> Sequence[Any]:
        """The rules gain nothing from a batch, so a quick request is spared the change of thread."""
        if not reports or (not self._is_trained and sum(map(_cost, reports)) < QUICK_REQUEST):
            return work(reports) if reports else []
        return await asyncio.wrap_future(self.submit(work, reports))

    def submit(self, work: Work, reports: Sequence[Report]) -> Future[list[Any]]:
        is_long = any(len(report.text) > LONG_REPORT and not report.image for report in reports)
        return (self._long if is_long else self._short).submit(work, reports)

    def close(self) -> None:
        self._short.close()
        self._long.close()

    def narrowed(self, tasks: Sequence[str] | None = None) -> Pipeline:
        """`direct`, with only those of its tasks. By default, with those that need no image, if it has any."""
        names = tuple(task for task in self.annotators if task in (tasks or TEXT_TASKS)) or tuple(self.annotators)
        if names not in self._narrowed:
            pipeline = self._narrowed[names] = copy(self.direct)
            pipeline.annotators = {task: self.annotators[task] for task in names}
        return self._narrowed[names]
