"""Running on this machine: in this process for a small input, and in a pool of workers for a large one."""

import math
import os
from collections import deque
from collections.abc import Generator, Iterable
from itertools import chain, islice
from pathlib import Path

from hilum.execute.job import Batch, Chunk, Job, process, uses_trained_models
from hilum.io.write import Format
from hilum.pipeline import Pipeline

SMALL_BATCHES = 8
"""One task is done with this many batches before a pool would have paid for its start."""
QUEUED_PER_WORKER = 3


def run_locally(
    pipeline: Pipeline, form: Format, batches: Iterable[Batch], workers: int | None = None
) -> Generator[Chunk, None, None]:
    """One chunk for each batch, in order. By default rules use every core; a trained model spreads over them itself."""
    small = 1 if workers else SMALL_BATCHES // len(pipeline.annotators)
    if workers is None:
        workers = 1 if uses_trained_models(pipeline.settings) else usable_cores()
    batches = iter(batches)
    head = list(islice(batches, small + 1 if workers > 1 else 0))
    pooled = len(head) > small
    batches = chain(iter(head), batches)
    del head
    if pooled:
        yield from run_in_pool(Job(pipeline.settings, form), batches, workers)
    else:
        yield from (process(pipeline, form, batch) for batch in batches)


def usable_cores() -> int:
    """The cores that this process may use, within its affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return cores


def run_in_pool(job: Job, batches: Iterable[Batch], size: int) -> Generator[Chunk, None, None]:
    """One chunk for each batch, in order, from `size` workers that share the cores evenly."""
    from concurrent.futures import Future, ThreadPoolExecutor
    from queue import SimpleQueue

    from hilum.execute.worker import Worker

    workers = [Worker(job, threads=max(1, usable_cores() // size)) for _ in range(size)]
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(batch: Batch) -> Chunk:
        worker = idle.get()
        try:
            return worker.run(batch)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(size)
    pending: deque[Future[Chunk]] = deque()
    try:
        for batch in batches:
            pending.append(threads.submit(run, batch))
            while pending and (len(pending) > size * QUEUED_PER_WORKER or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for worker in workers:
            worker.close()
        threads.shutdown(cancel_futures=True)
