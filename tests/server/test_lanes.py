import asyncio
import threading

import pytest

from hilum import Pipeline, Report
from hilum.server.lanes import Lane, SharedPipeline


class Gated:
    """Work that notes its batches, and does not begin until it is let go."""

    def __init__(self):
        self.batches, self.entered, self.go = [], threading.Event(), threading.Event()

    def __call__(self, reports):
        self.entered.set()
        assert self.go.wait(60)
        self.batches.append([report.id for report in reports])
        return self.batches[-1]


def reports(name, count, text="No edema."):
    return [Report(f"{name}{number}", text) for number in range(count)]


def test_waiting_requests_share_batches_of_a_bounded_size():
    lane, work = Lane(1000), Gated()
    lane.submit(work, reports("first", 1))
    assert work.entered.wait(60)
    futures = [lane.submit(work, reports(name, 1)) for name in "abcdefghijklmnop"]
    work.go.set()
    assert [future.result(60) for future in futures] == [[f"{name}0"] for name in "abcdefghijklmnop"]
    assert list(map(len, work.batches)) == [1, 10, 6]


@pytest.mark.parametrize("large", [reports("many", 256, "No edema. " * 70), reports("long", 1, "x" * 900_000)])
def test_a_large_request_holds_up_no_smaller_one(large):
    pipeline, work = SharedPipeline(Pipeline("labels")), Gated()
    running = pipeline.submit(work, large)
    assert work.entered.wait(60)
    for count in (1, 10, 50):
        assert len(pipeline.analyze_batch(reports("small", count, "Edema. " * 100))) == count
    assert not running.done()
    work.go.set()


def test_large_requests_take_turns_in_the_batches_that_python_uses():
    pipeline, work = SharedPipeline(Pipeline("labels")), Gated()

    async def both():
        asyncio.get_running_loop().call_later(0, work.go.set)
        return await asyncio.gather(*(pipeline.results(work, reports(name, 512)) for name in "ab"))

    assert asyncio.run(both()) == [[report.id for report in reports(name, 512)] for name in "ab"]
    assert [(batch[0], len(batch)) for batch in work.batches] == [(id, 256) for id in ("a0", "b0", "a256", "b256")]


def test_a_fault_fails_only_the_request_that_causes_it():
    lane, gate = Lane(10_000), Gated()

    def work(batch):
        return [1 / int(name[0]) for name in gate(batch)]

    futures = [lane.submit(work, reports(name, 2)) for name in "1124012"]
    gate.go.set()
    assert [future.exception(60) is None for future in futures] == [name != "0" for name in "1124012"]
    assert futures[3].result() == [0.25, 0.25]


def test_a_cancelled_request_is_not_done_and_other_work_is_not_mixed_in():
    lane, work = Lane(10_000), Gated()
    lane.submit(work, reports("first", 1))
    assert work.entered.wait(60)
    lane.submit(work, reports("gone", 50)).cancel()
    futures = [lane.submit(each, reports("b", 1)) for each in (work, lambda batch: ["other"], work)]
    work.go.set()
    assert [future.result(60) for future in futures] == [["b0"], ["other"], ["b0"]]
    assert work.batches == [["first0"], ["b0"], ["b0"]]
