"""Speed and memory of `hilum analyze` at scale, file to file, as separate processes.

    python benchmarks/scale.py DATA_FOLDER [--fraction 0.05] [--only size,workers] [--model DIR]...

The reports are composed from Open-i sentences by corpus.py. Times include start-up. Memory is the largest resident
size of any one process, sampled 20 times a second. Run it on a quiet machine with 5 GB of free temporary space.
"""

import argparse
import filecmp
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import psutil
from corpus import compose, write_corpus

from hilum.catalog import task_of
from hilum.execute.local import usable_cores

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from carriers import CARRIERS, carry  # noqa: E402

MIMIC_REPORTS = 227_835
LABELS = ("--tasks", "labels")
OUTPUTS = ("jsonl", "jsonl.gz", "csv", "tsv", "parquet", "fhir.ndjson", "fhir.json", "xlsx")
SLOW_INPUTS = ("dicom", "reports.xlsx")


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s {self.cpu_seconds:7.2f} CPU s {self.megabytes:5.0f} MB"


def analyze(source: Path, output: Path, *options: str) -> Run:
    command = [sys.executable, "-m", "hilum", "analyze", str(source), "-o", str(output), "--overwrite", "-q", *options]
    before, started, peak = os.times(), time.perf_counter(), 0
    with psutil.Popen(command) as process:
        while True:
            with suppress(psutil.Error):
                peak = max(peak, *(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.05)
                break
    seconds, after = time.perf_counter() - started, os.times()
    if status != 0:
        sys.exit(f"This ended with status {status}: {' '.join(command)}")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Run(seconds, cpu, peak / 1e6)


class Benchmark:
    def __init__(self, data: Path, folder: Path, fraction: float, trained: list[str]) -> None:
        self.data, self.folder, self.fraction, self.trained = data, folder, fraction, trained
        self.output = folder / "out.jsonl"
        self.corpus = cache(self._corpus)

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.fraction))

    def _corpus(self, count: int) -> Path:
        path = self.folder / f"corpus-{count}.jsonl"
        mean = write_corpus(self.data, count, path)
        print(f"  (composed {count:,} distinct reports, of {mean:.0f} characters on average)")
        return path

    def properties(self) -> None:
        """Seeded property tests that readers and writers round-trip text and offsets."""
        tests = ["tests/read/test_round_trip.py", "tests/write/test_round_trip.py"]
        done = subprocess.run([sys.executable, "-m", "pytest", "-q", *tests], cwd=ROOT, capture_output=True, text=True)
        print(f"  {done.stdout.splitlines()[-1]}")

    def start(self) -> None:
        """One report, from start to exit: the median of 11 runs."""
        command = [sys.executable, "-m", "hilum", "analyze", "-q", str(self.corpus(1))]
        for name, options in (("labels", LABELS), ("all tasks", ())):
            times = []
            for _ in range(11):
                started = time.perf_counter()
                subprocess.run([*command, *options], stdout=subprocess.DEVNULL, check=True)
                times.append(time.perf_counter() - started)
            print(f"  {name:10} {statistics.median(times):.3f} s")

    def size(self) -> None:
        """A corpus of MIMIC-CXR's size, with two workers."""
        count = self.scaled(MIMIC_REPORTS)
        for name, options in (("labels", LABELS), ("all tasks", ())):
            run = analyze(self.corpus(count), self.output, "--workers", "2", *options)
            print(f"  {name:10} {run} {count / run.seconds:8,.0f} reports a second")

    def workers(self) -> None:
        """Two workers against one, for labels."""
        source = self.corpus(self.scaled(MIMIC_REPORTS))
        one, two = (analyze(source, self.output, "--workers", workers, *LABELS) for workers in "12")
        print(f"  one worker  {one}\n  two workers {two}\n  speed-up {one.seconds / two.seconds:.2f}")

    def memory(self) -> None:
        """The largest process as the input grows tenfold, with default workers."""
        for count in map(self.scaled, (40_000, 400_000)):
            for name, options in (("labels", LABELS), ("all tasks", ())):
                print(f"  {count:9,} reports, {name:10} {analyze(self.corpus(count), self.output, *options)}")

    def inputs(self) -> None:
        """Each input format against JSON Lines, for labels, with default workers."""
        pairs = list(compose(self.data, self.scaled(20_000)))
        print(f"  ({len(pairs):,} reports)")
        base = None
        for name in CARRIERS:
            run = analyze(carry(name, self.folder, pairs), self.output, *LABELS)
            base = base or run
            print(f"  {name:18} {run} {run.seconds / base.seconds:5.2f} times{' (aside)' * (name in SLOW_INPUTS)}")

    def outputs(self) -> None:
        """Each output format against JSON Lines, with default workers."""
        source = self.corpus(self.scaled(20_000))
        for tasks, options in (("labels", LABELS), ("all tasks", ())):
            base = None
            for name in OUTPUTS:
                run = analyze(source, self.folder / f"format.{name}", *options)
                base = base or run
                print(f"  {tasks:10} {name:12} {run} {run.seconds / base.seconds:5.2f} times")

    def ray(self) -> None:
        """A local Ray against the local pool, for all tasks, on Parquet in four partitions."""
        pairs = list(compose(self.data, self.scaled(20_000)))
        for year in range(4):
            (part := self.folder / "partitioned" / f"year={2020 + year}").mkdir(parents=True)
            carry("reports.parquet", part, pairs[year::4])
        on_ray = self.folder / "ray.jsonl"
        print(f"  local {analyze(part.parent, self.output).seconds:.2f} s for {len(pairs):,} reports")
        print(f"  Ray   {analyze(part.parent, on_ray, '--ray', 'local').seconds:.2f} s")
        print(f"  equal byte for byte: {filecmp.cmp(self.output, on_ray, shallow=False)}")

    def models(self) -> None:
        """Each --model in one process, with two workers and on a local Ray, for its own task."""
        images = cycle(sorted((self.data / "openi" / "images").absolute().glob("*-1001.jpg")))
        source = self.folder / "studies.jsonl"
        with source.open("w") as file:
            for number, (id, text) in enumerate(compose(self.data, self.scaled(1024))):
                node = f"A left hilar lymph node measures {number % 30 + 5} mm. "  # Or a node model would skip it.
                text = text.replace("FINDINGS: ", f"FINDINGS: {node}")
                print(json.dumps({"id": id, "text": text, "image": str(next(images))}), file=file)
        for model in self.trained:
            outputs = set()
            for way in (("--workers", "1"), ("--workers", "2"), ("--ray", "local")):
                run = analyze(source, self.output, "--model", model, "--tasks", task_of(model), *way)
                outputs.add(self.output.read_bytes())
                print(
                    f"  {Path(model).name:12} {' '.join(way):12} {run.seconds:7.2f} s {run.megabytes:5.0f} MB",
                    flush=True,
                )
            print(f"  equal byte for byte: {len(outputs) == 1}")


PARTS = ("properties", "start", "size", "workers", "memory", "inputs", "outputs", "ray", "models")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fraction", type=float, default=1.0, help="shrink every corpus to this part of its size")
    parser.add_argument("--only", default=",".join(PARTS), help=f"some of {','.join(PARTS)}")
    parser.add_argument("--model", action="append", default=[], help="a model directory for the part models")
    arguments = parser.parse_args()
    if unknown := set(arguments.only.split(",")).difference(PARTS):
        parser.error(f"unknown part {min(unknown)}")
    print(f"{usable_cores()} usable cores. The reports are composed from Open-i train and dev sentences.")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(arguments.data, Path(scratch), arguments.fraction, arguments.model)
        for part in arguments.only.split(","):
            print(f"\n{getattr(benchmark, part).__doc__}", flush=True)
            getattr(benchmark, part)()
