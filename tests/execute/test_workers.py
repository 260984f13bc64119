import psutil
import pytest
from running import finish, hilum, many_reports, start, write_lines

from hilum import HilumError
from hilum.execute import local
from hilum.execute.job import Batch, Job
from hilum.execute.worker import Worker
from hilum.io.write import Layout, load_format
from hilum.pipeline import Settings
from hilum.records import Report

LABELS = ("--tasks", "labels")


def test_workers_give_the_same_bytes_though_one_is_killed(tmp_path):
    source = write_lines(tmp_path / "in.jsonl", many_reports(1100, kills_once=300))
    pooled = finish(start("analyze", source, *LABELS, "--workers", "2", faults=tmp_path / "faults"))
    assert (tmp_path / "faults" / "killed").exists()
    assert (pooled.status, pooled.out) == (0, hilum("analyze", source, *LABELS, "--workers", "1").out)


def test_a_report_that_always_kills_its_worker_fails_alone(tmp_path):
    rows = many_reports(270, always_kills=260)
    source = write_lines(tmp_path / "in.jsonl", rows)
    result = finish(start("analyze", source, *LABELS, "--workers", "2", faults=tmp_path / "faults"))
    assert result.status == 1
    assert [record["id"] for record in result.records] == [row["id"] for row in rows]
    failures = {record["id"]: record["error"]["code"] for record in result.records if "labels" not in record}
    assert failures == {"always-kills": "crashed"}


@pytest.mark.parametrize(("reports", "pools"), [(8, []), (9, [3])])
def test_by_default_only_large_input_gets_a_worker_a_core(tmp_path, monkeypatch, reports, pools):
    started = []
    monkeypatch.setattr("hilum.pipeline.BATCH_REPORTS", 1)
    monkeypatch.setattr(local, "usable_cores", lambda: 3)
    monkeypatch.setattr(local, "run_in_pool", lambda job, batches, size: started.append(size) or [])
    hilum("analyze", write_lines(tmp_path / "in.jsonl", many_reports(reports)), *LABELS)
    assert started == pools


@pytest.mark.parametrize(("asked", "threads"), [("", "4"), ("8", "4"), ("1", "1")])
def test_workers_share_the_cores_whatever_the_environment_asks(monkeypatch, asked, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    worker = Worker(Job(Settings(("labels",)), load_format("jsonl", Layout(()))), threads=4)
    worker.run(Batch(1, [Report("1", "No effusion.")]))
    environment = psutil.Process(worker._child.pid).environ()
    worker.close()
    assert (environment["OMP_NUM_THREADS"], environment["RAYON_NUM_THREADS"]) == (threads, threads)


def test_a_worker_that_cannot_load_its_pipeline_says_why():
    worker = Worker(Job(Settings(vocabulary="missing.toml"), load_format("jsonl", Layout(()))))
    with pytest.raises(HilumError, match=r"missing\.toml"):
        worker.run(Batch(1, [Report("1", "No effusion.")]))
    worker.close()
