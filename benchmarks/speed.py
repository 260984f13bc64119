"""Reports per CPU-second beside medspaCy, file to file in one process, and the time to start.

    python benchmarks/speed.py DATA_FOLDER PEER_PYTHON PEER_SCRIPT

Each system's start-up, its time for two reports, is taken off. Each figure is the median of several runs.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import hilum

RUNS = 3
EXAMPLES = Path(__file__).parent.parent / "examples"

Command = Callable[[Path], list[str | Path]]


def seconds(command: list[str | Path]) -> tuple[float, float]:
    """Wall and CPU seconds."""
    samples = []
    for _ in range(RUNS):
        started = time.perf_counter()
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            sys.exit(f"{command[0]} ended with status {process.returncode}.")
        samples.append((time.perf_counter() - started, usage.ru_utime + usage.ru_stime))
    wall, cpu = map(statistics.median, zip(*samples, strict=True))
    return wall, cpu


def save(texts: Iterable[str], path: Path) -> int:
    """Write each text once, and give their number."""
    distinct = dict.fromkeys(filter(str.strip, texts))
    path.write_text("".join(json.dumps({"id": str(n), "text": text}) + "\n" for n, text in enumerate(distinct)))
    return len(distinct)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("peer", nargs=2, metavar="PEER")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        output = folder / "out.jsonl"
        analyze = [sys.executable, "-m", "hilum", "analyze", "-o", output, "--overwrite", "-q", "--workers", "1"]
        systems: dict[str, Command] = {
            "medspaCy, labels": lambda source: [*arguments.peer, source, output],
            "Hilum, labels": lambda source: [*analyze, source, "--tasks", "labels"],
            "Hilum, four tasks": lambda source: [*analyze, source],
        }
        save((report.text for report in hilum.read(*sorted(EXAMPLES.iterdir())[:2])), folder / "two.jsonl")
        start_up = {system: seconds(command(folder / "two.jsonl")) for system, command in systems.items()}
        for system, (wall, _) in start_up.items():
            print(f"{system:18} starts and ends in {wall:.2f} s")
        findings = [arguments.data / "findings" / f"{part}.jsonl" for part in ("train", "dev", "unlabelled")]
        corpora = {
            "Open-i reports": hilum.read(arguments.data / "openi" / "NLMCXR_reports.tgz"),
            "CT, MRI and PET reports and captions, in which sentences rarely recur": hilum.read(*findings),
        }
        for title, reports in corpora.items():
            count = save((report.text for report in reports), folder / "in.jsonl")
            print(f"{count:,} distinct {title}")
            rates = {s: count / (seconds(run(folder / "in.jsonl"))[1] - start_up[s][1]) for s, run in systems.items()}
            for system, rate in rates.items():
                print(f"  {system:18} {rate:6,.0f} a CPU-second, {rate / rates['medspaCy, labels']:.1f} times")


if __name__ == "__main__":
    main()
