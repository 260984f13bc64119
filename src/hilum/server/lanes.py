"""Sharing one pipeline among concurrent requests.

A model is up to three times as fast on a large batch, but no one should wait long for another's batch. So each size of
request has a thread of its own, its lane, and only requests of like size wait for each other or share a batch.
"""

import asyncio
from bisect import bisect
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy
from itertools import islice
from typing import Any, NamedTuple

from hilum.catalog import TEXT_TASKS
from hilum.execute.job import uses_trained_models
from hilum.pipeline import BATCH_CHARACTERS, Pipeline, batches
from hilum.records import Analysis, Report

LIMITS = (4000, 16_000, 64_000, 256_000)
"""In characters, the sizes at which the next lane begins."""

_OVERHEAD, _IMAGE = 100, 1000
"""What a report costs besides its text, in characters: without an image, and with one."""

Work = Callable[[Sequence[Report]], Sequence[Any]]
"""Gives one result for each report. Requests with the same work may share a batch."""


class _Job(NamedTuple):
    work: Work
    reports: Sequence[Report]
    future: Future[list[Any]]


class Lane:
    """A thread that does jobs in the order of their arrival, and together until a batch has `characters`."""

    def __init__(self, characters: int) -> None:
        self._characters = characters
        self._waiting: deque[_Job] = deque()
        self._thread = ThreadPoolExecutor(1)

    def submit(self, work: Work, reports: Sequence[Report]) -> Future[list[Any]]:
        self._waiting.append(job := _Job(work, reports, Future()))
        self._thread.submit(self._take_turn)
        return job.future

    def _take_turn(self) -> None:
        jobs: list[_Job] = []
        room = self._characters
        while self._waiting and room > 0 and (not jobs or self._waiting[0].work == jobs[0].work):
            job = self._waiting.popleft()
            if job.future.set_running_or_notify_cancel():
                jobs.append(job)
                room -= _size(job.reports)
        if jobs:
            _do(jobs)


def _do(jobs: Sequence[_Job]) -> None:
    """One batch. A fault fails only the job that causes it."""
    try:
        results = iter(jobs[0].work([report for job in jobs for report in job.reports]))
    except Exception as error:
        if len(jobs) == 1:
            jobs[0].future.set_exception(error)
        else:
            for job in jobs:
                _do([job])
    else:
        for job in jobs:
            job.future.set_result(list(islice(results, len(job.reports))))


def _size(reports: Sequence[Report]) -> int:
    return sum(len(report.text) + (_IMAGE if report.image else _OVERHEAD) for report in reports)


class SharedPipeline(Pipeline):
    """A pipeline that any thread may use. Its models are those of `pipeline`, and are not loaded again."""

    def __init__(self, pipeline: Pipeline) -> None:
        vars(self).update(vars(pipeline))
        self.direct = pipeline
        """For work that is already in a lane."""
        self._is_trained = uses_trained_models(pipeline.settings)
        sizes = (*LIMITS, BATCH_CHARACTERS)
        # The rules gain nothing from a larger batch, so each of their requests is answered as soon as it is done.
        self._lanes = [Lane(min(4 * size, BATCH_CHARACTERS) if self._is_trained else 1) for size in sizes]
        self._narrowed = {tuple(pipeline.annotators): pipeline}

    def analyze_batch(self, reports: Sequence[Report]) -> list[Analysis]:
        return self.submit(self.direct.analyze_batch, reports).result()

    async def results(self, work: Work, reports: Sequence[Report]) -> Sequence[Any]:
        """A large request queues again for each of its batches. A small one by rules is spared the change of thread."""
        if not self._is_trained and _size(reports) < LIMITS[0]:
            return work(reports)
        return [result for batch in batches(reports) for result in await asyncio.wrap_future(self.submit(work, batch))]

    def submit(self, work: Work, reports: Sequence[Report]) -> Future[list[Any]]:
        return self._lanes[bisect(LIMITS, _size(reports))].submit(work, reports)

    def narrowed(self, tasks: Sequence[str] | None = None) -> Pipeline:
        """`direct`, with only those of its tasks. By default, with those that need no image, if it has any."""
        names = tuple(task for task in self.annotators if task in (tasks or TEXT_TASKS)) or tuple(self.annotators)
        if names not in self._narrowed:
            pipeline = copy(self.direct)
            pipeline.annotators = {task: self.annotators[task] for task in names}
            self._narrowed[names] = pipeline
        return self._narrowed[names]
