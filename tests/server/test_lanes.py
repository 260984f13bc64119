import threading
import time

import pytest

from hilum import Pipeline, Report
from hilum.server.lanes import LONG_REPORT, Lane, SharedPipeline


class Gated:
    """Work that notes its batches, and does not begin until it is let go."""

    def __init__(self):
        self.batches, self.entered, self.go = [], threading.Event(), threading.Event()

    def __call__(self, reports):
        self.entered.set()
        assert self.go.wait(60)
        self.batches.append([report.id for report in reports])
        time.sleep(0.0001 * len(reports))
        return [report.id for report in reports]


def reports(name, count):
    return [Report(f"{name}{number}", "No edema.") for number in range(count)]


def test_waiting_requests_share_batches():
    lane, work = Lane(10), Gated()
    futures = [lane.submit(work, reports(name, 1)) for name in "abcdefghijklmnop"]
    work.go.set()
    assert [future.result(60) for future in futures] == [[f"{name}0"] for name in "abcdefghijklmnop"]
    assert len(work.batches) <= 6


def test_a_large_request_does_not_starve_a_small_one():
    lane, work = Lane(0.005), Gated()
    large, small = lane.submit(work, reports("large", 1000)), lane.submit(work, reports("small", 1))
    work.go.set()
    assert large.result(60) == [report.id for report in reports("large", 1000)]
    assert small.result(0) == ["small0"]
    assert any("small0" in batch for batch in work.batches[:3])
    assert max(map(len, work.batches)) <= 51


def test_a_long_report_does_not_hold_up_a_short_one():
    pipeline, work = SharedPipeline(Pipeline("labels")), Gated()
    long = pipeline.submit(work, [Report("long", "x" * (LONG_REPORT + 1))])
    assert work.entered.wait(60)
    assert pipeline.analyze("Edema.").labels == {"Edema": "present"}
    assert not long.done()
    work.go.set()


def test_a_fault_fails_only_the_request_that_causes_it():
    lane, gate = Lane(10), Gated()

    def work(batch):
        return [1 / int(name[0]) for name in gate(batch)]

    futures = [lane.submit(work, reports(name, 2)) for name in "1124012"]
    gate.go.set()
    assert [future.exception(60) is None for future in futures] == [name != "0" for name in "1124012"]
    assert futures[3].result() == [0.25, 0.25]


def test_the_lane_outlives_a_fault_and_a_cancelled_request():
    lane, work = Lane(0.01), Gated()
    cancelled = lane.submit(work, reports("gone", 50))
    faulty = lane.submit(lambda batch: 1 / 0, reports("a", 3))
    cancelled.cancel()
    work.go.set()
    with pytest.raises(ZeroDivisionError):
        faulty.result(60)
    assert lane.submit(work, reports("b", 2)).result(60) == ["b0", "b1"]
