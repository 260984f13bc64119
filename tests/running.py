"""Running the `hilum` command in tests, in this process or in one of its own."""

import io
import json
import os
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import pytest

from hilum.cli import main

FAULTS = """
import os, pathlib, signal, time
from hilum.pipeline import Pipeline

HERE = pathlib.Path(__file__).parent
load, analyze_batch = Pipeline.__init__, Pipeline.analyze_batch


def first_time(name):
    try:
        (HERE / name).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def counted(self, *arguments, **options):
    with (HERE / "loads").open("a") as loads:
        print(os.getpid(), file=loads)
    load(self, *arguments, **options)


def faulty(self, reports):
    ids = {report.id for report in reports}
    if "always-kills" in ids or ("kills-once" in ids and first_time("killed")):
        os.kill(os.getpid(), signal.SIGKILL)
    if "kills-parent" in ids and first_time("killed-parent"):
        os.kill(os.getppid(), signal.SIGKILL)
    if "stalls" in ids and first_time("stalled"):
        time.sleep(600)
    return analyze_batch(self, reports)


Pipeline.__init__, Pipeline.analyze_batch = counted, faulty
"""
"""Start-up code for a test's own processes, which makes reports with certain ids kill or stall them."""


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


def hilum(*arguments, terminal=False):
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    out.isatty = lambda: terminal
    with (
        patch("sys.argv", ["hilum", *map(str, arguments)]),
        patch.dict(os.environ),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as stop,
    ):
        main()
    out.flush()
    return Result(stop.value.code, out.buffer.getvalue().decode(), err.getvalue())


def start(*arguments, faults=None, **options):
    """The command as a process. With a folder as `faults`, FAULTS runs in it and in its children, and is their home."""
    environment = dict(os.environ)
    if faults:
        faults.mkdir(exist_ok=True)
        (faults / "sitecustomize.py").write_text(FAULTS)
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(faults), os.environ.get("PYTHONPATH")]))
        environment["HOME"] = str(faults)
    command = [sys.executable, "-m", "hilum", *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=environment, encoding="utf-8", **pipes, **options)


def finish(process, feed=None):
    try:
        out, err = process.communicate(feed, timeout=300)
    finally:
        process.kill()
    return Result(process.returncode, out, err)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def many_reports(count, **ids):
    """Distinct short reports. `ids` gives some of them, by position, the ids that FAULTS acts on."""
    special = {position: name.replace("_", "-") for name, position in ids.items()}
    return [{"id": special.get(n, f"r{n}"), "text": f"A {n + 1} mm lung nodule. No effusion."} for n in range(count)]


def contents(folder):
    """Every file and folder in `folder`, with each file's bytes."""
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}
