"""Sharing one pipeline among concurrent requests: they are batched together, and take turns."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from copy import copy
from typing import Any

from hilum.execute.job import uses_trained_models
from hilum.pipeline import Pipeline
from hilum.records import Analysis, Report

LONG_REPORT = 20_000
"""Characters. A report cannot be analysed in parts, so a longer one goes to a lane of its own."""
RULES_TURN_SECONDS = 0.01
MODEL_TURN_SECONDS = 0.3
"""A model is faster on a larger batch, so its turns are longer."""

_OVERHEAD = 100
"""What any report costs, in characters."""

Work = Callable[[Sequence[Report]], Sequence[Any]]
"""Gives one result for each report. Requests with the same work may share a batch."""


class _Job:
    def __init__(self, work: Work, reports: Sequence[Report]) -> None:
        self.work, self.size = work, len(reports)
        self.waiting = deque(reports)
        self.results: list[Any] = []
        self.future: Future[list[Any]] = Future()


class Lane:
    """A thread that works in turns of about `turn_seconds`. The waiting jobs fill a turn in rotation."""

    def __init__(self, turn_seconds: float) -> None:
        self._turn_seconds = turn_seconds
        self._characters = 1.0
        """What the next turn takes on, going by the last one's speed."""
        self._jobs: deque[_Job] = deque()
        self._arrived = threading.Condition()
        threading.Thread(target=self._run, daemon=True).start()

    def submit(self, work: Work, reports: Sequence[Report]) -> Future[list[Any]]:
        job = _Job(work, reports)
        with self._arrived:
            self._jobs.append(job)
            self._arrived.notify()
        return job.future

    def _run(self) -> None:
        while True:
            jobs, reports, characters = self._take()
            started = time.perf_counter()
            try:
                for job, result in zip(jobs, jobs[0].work(reports), strict=True):
                    job.results.append(result)
                    if len(job.results) == job.size:
                        with suppress(InvalidStateError):  # It was cancelled.
                            job.future.set_result(job.results)
            except Exception as error:
                for job in jobs:
                    job.waiting.clear()
                    with suppress(InvalidStateError):
                        job.future.set_exception(error)
            affordable = characters * self._turn_seconds / max(time.perf_counter() - started, 1e-6)
            self._characters = min(affordable, 2 * max(self._characters, characters))

    def _take(self) -> tuple[list[_Job], list[Report], int]:
        """The next batch, with the job of each report."""
        jobs: list[_Job] = []
        reports, characters = [], 0
        with self._arrived:
            while not jobs or (self._jobs and characters < self._characters and self._jobs[0].work == jobs[0].work):
                self._arrived.wait_for(lambda: self._jobs)
                job = self._jobs.popleft()
                if job.waiting and not job.future.done():
                    jobs.append(job)
                    reports.append(job.waiting.popleft())
                    characters += len(reports[-1].text) + _OVERHEAD
                    if job.waiting:
                        self._jobs.append(job)
        return jobs, reports, characters


class SharedPipeline(Pipeline):
    """A pipeline that any thread may use. Its models are those of `pipeline`, and are not loaded again."""

    def __init__(self, pipeline: Pipeline) -> None:
        vars(self).update(vars(pipeline))
        self.direct = pipeline
        """For work that is already in a lane."""
        seconds = MODEL_TURN_SECONDS if uses_trained_models(pipeline.settings) else RULES_TURN_SECONDS
        self._short, self._long = Lane(seconds), Lane(seconds)
        self._narrowed = {tuple(pipeline.annotators): pipeline}

    def analyze_batch(self, reports: Sequence[Report]) -> list[Analysis]:
        return self.submit(self.direct.analyze_batch, reports).result() if reports else []

    def submit(self, work: Work, reports: Sequence[Report]) -> Future[list[Any]]:
        is_long = any(len(report.text) > LONG_REPORT and not report.image for report in reports)
        return (self._long if is_long else self._short).submit(work, reports)

    def narrowed(self, tasks: Sequence[str] | None) -> Pipeline:
        """`direct`, with only those of its tasks."""
        names = tuple(task for task in self.annotators if tasks is None or task in tasks)
        if names not in self._narrowed:
            pipeline = self._narrowed[names] = copy(self.direct)
            pipeline.annotators = {task: self.annotators[task] for task in names}
        return self._narrowed[names]
