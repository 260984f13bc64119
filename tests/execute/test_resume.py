import os
import resource
import shutil
import signal
from pathlib import Path

import pytest
from running import contents, finish, hilum, many_reports, start, wait_until, write_lines

from hilum.pipeline import Pipeline

LABELS = ("--tasks", "labels")


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("hilum.pipeline.BATCH_REPORTS", 2)
    monkeypatch.setattr("hilum.execute.journal.SAVE_SECONDS", 0)


@pytest.fixture
def source(tmp_path):
    """The first report fails and the last repeats an id, so a resumed run must remember both."""
    rows = [{"id": "blank", "text": ""}, *many_reports(3), {"id": "r0", "text": "No pneumothorax.", "late": 1}]
    return write_lines(tmp_path / "in.jsonl", rows)


@pytest.fixture
def interrupted(source, tmp_path, small_batches, monkeypatch):
    """An output whose run was stopped with Ctrl-C after its first batch."""
    analyze_batch = Pipeline.analyze_batch

    def stopping(self, reports):
        if reports[0].id == "r1":
            raise KeyboardInterrupt
        return analyze_batch(self, reports)

    with monkeypatch.context() as patch:
        patch.setattr(Pipeline, "analyze_batch", stopping)
        result = hilum("analyze", source, *LABELS, "-o", tmp_path / "out.jsonl")
    assert result.status == 130
    assert "--resume" in result.err
    assert not (tmp_path / "out.jsonl").exists()
    return tmp_path / "out.jsonl"


@pytest.mark.parametrize("name", ["jsonl", "jsonl.gz", "csv", "parquet", "xlsx", "fhir.ndjson", "fhir.json"])
def test_a_run_resumes_from_the_disk_as_it_is_at_every_step(source, tmp_path, small_batches, monkeypatch, name):
    whole, moments = tmp_path / "whole", []
    whole.mkdir()

    def copying_first(step):
        def copy_then_step(*arguments, **options):
            moments.append(shutil.copytree(whole, tmp_path / f"moment{len(moments)}"))
            return step(*arguments, **options)

        return copy_then_step

    with monkeypatch.context() as patch:
        for owner, step in ((os, "fsync"), (Path, "replace"), (Path, "unlink"), (Path, "rmdir")):
            patch.setattr(owner, step, copying_first(getattr(owner, step)))
        assert hilum("analyze", source, *LABELS, "-o", whole / f"out.{name}").status == 1
    expected = contents(whole)
    assert len(moments) > 15
    for moment in moments:
        if (moment / f"out.{name}").exists():
            assert contents(moment).items() >= expected.items()
        result = hilum("analyze", source, *LABELS, "-o", moment / f"out.{name}", "--resume")
        assert (result.status, contents(moment)) == (1, expected)
        assert "1 report repeated" in result.err


def test_finished_reports_are_not_analysed_again_and_a_torn_line_is_dropped(source, interrupted, monkeypatch):
    expected = hilum("analyze", source, *LABELS).out
    with (interrupted.parent / "out.jsonl.partial" / ".spool").open("a") as spool:
        spool.write('{"id": "r1", "te')
    seen, analyze_batch = [], Pipeline.analyze_batch
    monkeypatch.setattr(Pipeline, "analyze_batch", lambda self, batch: seen.extend(batch) or analyze_batch(self, batch))
    hilum("analyze", source, *LABELS, "-o", interrupted, "--resume")
    assert interrupted.read_text() == expected
    assert [report.id for report in seen] == ["r1", "r2", "r0"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--tasks", "nodes"], "other tasks"),
        (["--no-text"], "other output settings"),
        (["--model", "labels-rules"], "other models"),
        (["--encoding", "cp1252"], "other reading options"),
    ],
)
def test_other_settings_are_refused_and_the_work_is_kept(source, interrupted, options, cause):
    refused = hilum("analyze", source, *LABELS, "-o", interrupted, "--resume", *options)
    assert refused.status == 2
    assert cause in refused.err
    assert hilum("analyze", source, *LABELS, "-o", interrupted, "--resume").status == 1


def test_other_input_is_refused_even_if_it_differs_only_in_what_is_still_to_do(source, interrupted):
    source.write_text(source.read_text().replace("No pneumothorax", "An pneumothorax"))
    refused = hilum("analyze", source, *LABELS, "-o", interrupted, "--resume")
    assert (refused.status, interrupted.exists()) == (2, False)
    assert "other input" in refused.err


def test_an_unfinished_run_is_thrown_away_only_with_overwrite(source, interrupted):
    refused = hilum("analyze", source, "-o", interrupted)
    assert refused.status == 2
    assert "--resume" in refused.err
    assert hilum("analyze", source, "-o", interrupted, "--overwrite").status == 1
    assert interrupted.read_text() == hilum("analyze", source).out


def test_a_file_that_appears_during_the_run_is_kept_and_so_is_the_work(source, interrupted):
    interrupted.write_text("mine")
    assert hilum("analyze", source, *LABELS, "-o", interrupted, "--resume").status == 2
    assert interrupted.read_text() == "mine"
    assert hilum("analyze", source, *LABELS, "-o", interrupted, "--resume", "--overwrite").status == 1


def test_resuming_a_finished_output_with_other_settings_is_refused(source, tmp_path):
    hilum("analyze", source, *LABELS, "-o", tmp_path / "out.csv")
    before = contents(tmp_path)
    assert hilum("analyze", source, "-o", tmp_path / "out.csv", "--resume").status == 2
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_process_that_is_stopped_resumes_from_standard_input(tmp_path, stop, status):
    source = write_lines(tmp_path / "in.jsonl", many_reports(600, stalls=300))
    command = ("analyze", *LABELS, "-o", tmp_path / "out.jsonl")
    process = start(*command, "--workers", "2", faults=tmp_path / "faults")
    with process:
        try:
            process.stdin.write(source.read_text())
            process.stdin.close()
            wait_until((tmp_path / "out.jsonl.partial" / ".checkpoint").exists)
            assert "Another run" in hilum("analyze", source, *LABELS, "-o", tmp_path / "out.jsonl", "--resume").err
        finally:
            process.send_signal(stop)
        # The workers share this pipe, so it ends only when they have gone too, the stalled one included.
        assert "Traceback" not in process.stderr.read()
    assert (process.returncode, (tmp_path / "out.jsonl").exists()) == (status, False)
    assert "other input" in finish(start(*command, "--resume"), source.read_text().replace("r7", "x7")).err
    assert finish(start(*command, "--resume"), source.read_text()).status == 0
    assert (tmp_path / "out.jsonl").read_text() == hilum("analyze", source, *LABELS).out


@pytest.mark.parametrize("name", ["jsonl", "csv"])
def test_a_run_that_runs_out_of_space_resumes(tmp_path, name):
    source = write_lines(tmp_path / "in.jsonl", many_reports(700))
    hilum("analyze", source, *LABELS, "-o", tmp_path / "whole" / f"out.{name}")
    room = sum(map(len, contents(tmp_path / "whole").values())) * 2 // 3
    command = ("analyze", source, *LABELS, "-o", tmp_path / "full" / f"out.{name}")
    stopped = finish(start(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))))
    assert (stopped.status, list(contents(tmp_path / "full"))) == (2, [f"out.{name}.partial"])
    assert "--resume" in stopped.err
    assert finish(start(*command, "--resume")).status == 0
    assert contents(tmp_path / "full") == contents(tmp_path / "whole")
