"""Every task and model through every interface: one report, a corpus, and ten times its length and size.

    python benchmarks/interfaces.py DATA_FOLDER [MODEL...] [--no-rules] [--seconds 3] [--only python,http]

Half of the reports are composed from Open-i's sentences. The others are composed from CT, MRI and PET text, with one
sentence on lymph nodes. No two are the same. Each row's corpus is as large as Python analyses in about --seconds.
Rates are by the clock, with default settings and without start-up. Run it on a quiet machine.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

from corpus import MEAN_CHARACTERS, compose
from service import serving

import hilum
from hilum.catalog import TEXT_TASKS, task_of
from hilum.text.document import Document

ONE = {"python": "Python, ms", "http": "HTTP, ms", "command": "command, s", "ray": "Ray, s"}
MANY = {
    "python": "Python",
    "http": "HTTP",
    "command": "command",
    "long": "10 × length",
    "big": "10 × size",
    "ray": "Ray, 10 × size",
}
SINGLES = 15
REQUEST_REPORTS = 50


def reports(data: Path, with_images: bool) -> Iterator[hilum.Report]:
    sentences = [
        sentence.parse.text.rstrip(".") + "."
        for report in hilum.read(data / "findings" / "unlabelled.jsonl")
        for sentence in Document(report).observed
    ]
    on_nodes = [report.text for report in hilum.read(data / "nodes" / "written.jsonl")]
    frontal = (data / "openi" / "images").absolute().glob("*-1001.jpg")
    images, chance = cycle(map(str, sorted(frontal)) if with_images else [None]), random.Random(1)
    for name, text in compose(data, 10**9, seed=1):
        yield hilum.Report(name, text, next(images))
        # New sizes, or a model would have seen the sentence before.
        text = "FINDINGS: " + re.sub(r"\d(?=\d* ?[cm]m)", lambda _: str(chance.randint(1, 9)), chance.choice(on_nodes))
        while len(text) < MEAN_CHARACTERS - 60:
            text += " " + chance.choice(sentences)
        yield hilum.Report(f"{name}b", text, next(images))


def timed(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


class Row:
    """One task's rules or model. Each interface gives its time for one report, and its reports a second."""

    def __init__(self, data: Path, folder: Path, tasks: str, models: Sequence[str], seconds: float) -> None:
        self.folder, self.tasks = folder, tasks
        self.options = ["--tasks", tasks, *(f"--model={model}" for model in models)]
        self.fresh = reports(data, tasks == "xray")
        self.pipeline = hilum.Pipeline(tasks, models)
        self._stream(self._take(2))
        count = 10
        while (took := timed(self._stream, self._take(count))) < seconds / 4:
            count *= 2
        self.count = max(round(count * seconds / took / 10), 2) * 10

    @cached_property
    def start_up(self) -> float:
        return statistics.median(self._command(self._take(1)) for _ in range(3))

    def python(self) -> tuple[float, float]:
        one = statistics.median(timed(self.pipeline.analyze, report) for report in self._take(SINGLES))
        return one * 1e3, self.count / timed(self._stream, self._take(self.count))

    def command(self) -> tuple[float, float]:
        return self.start_up, self.count / (self._command(self._take(self.count)) - self.start_up)

    def big(self) -> tuple[None, float]:
        return None, 10 * self.count / (self._command(self._take(10 * self.count)) - self.start_up)

    def long(self) -> tuple[None, float]:
        """Counted in reports of the usual length, so that linear time shows as the command's own rate."""
        tens = [self._take(10) for _ in range(self.count // 4)]
        joined = [hilum.Report(ten[0].id, "\n\n".join(report.text for report in ten), ten[0].image) for ten in tens]
        return None, 10 * len(tens) / (self._command(joined) - self.start_up)

    def ray(self) -> tuple[float, float]:
        """On the large corpus alone, because starting Ray varies by a second."""
        one, many = (self._command(self._take(count), "--ray", "local") for count in (1, 10 * self.count))
        return one, 10 * self.count / (many - one)

    def http(self) -> tuple[float, float]:
        with serving("--db", self.folder / "empty.db", *self.options) as (_, client), ThreadPoolExecutor(4) as clients:

            def post(batch: Sequence[hilum.Report]) -> None:
                if image := batch[0].image:
                    form = {"data": {"text": batch[0].text}, "files": {"image": Path(image).read_bytes()}}
                    client.post("/v1/analyze/image", **form).raise_for_status()
                else:
                    client.post("/v1/analyze", json={"reports": [{"text": r.text} for r in batch]}).raise_for_status()

            one = statistics.median(timed(post, [report]) for report in self._take(SINGLES))
            size, corpus = 1 if self.tasks == "xray" else REQUEST_REPORTS, self._take(self.count)
            batches = [corpus[at : at + size] for at in range(0, len(corpus), size)]
            return one * 1e3, self.count / timed(lambda: list(clients.map(post, batches)))

    def _take(self, count: int) -> list[hilum.Report]:
        return list(islice(self.fresh, count))

    def _stream(self, corpus: Sequence[hilum.Report]) -> None:
        for _ in self.pipeline.stream(corpus):
            pass

    def _command(self, corpus: Sequence[hilum.Report], *options: str) -> float:
        source, output = self.folder / "in.jsonl", self.folder / "out.jsonl"
        source.write_text("".join(json.dumps({"id": r.id, "text": r.text, "image": r.image}) + "\n" for r in corpus))
        command = [sys.executable, "-m", "hilum", "analyze", source, "-o", output, "--overwrite", "-q"]
        return timed(subprocess.check_call, [*command, *self.options, *options])


def cell(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--no-rules", action="store_true")
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--only", default=",".join(MANY))
    arguments = parser.parse_args()
    systems = {} if arguments.no_rules else {f"{task}, rules": (task, ()) for task in TEXT_TASKS}
    systems |= {} if arguments.no_rules else {"all four, rules": (",".join(TEXT_TASKS), ())}
    systems |= {f"`{Path(model).name}`": (task_of(model), [model]) for model in arguments.models}
    header = ["", *ONE.values(), "corpus", *MANY.values()]
    print("The time for one report, then the corpus's size and the reports a second.\n")
    print(f"| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for name, (tasks, models) in systems.items():
        with tempfile.TemporaryDirectory() as folder:
            row = Row(arguments.data, Path(folder), tasks, models, arguments.seconds)
            found = dict.fromkeys(MANY, (None, None)) | {way: getattr(row, way)() for way in arguments.only.split(",")}
        cells = [*(found[way][0] for way in ONE), row.count, *(found[way][1] for way in MANY)]
        print(f"| {name} | {' | '.join(map(cell, cells))} |", flush=True)


if __name__ == "__main__":
    main()
