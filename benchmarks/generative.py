"""The event paper's Tables 2 to 7 with CT as the target domain, and the speed of `findings-t5` beside its set-up.

    python benchmarks/generative.py DATA MODELS --part test [--tables recipe speed 2 3 4 5 6 7]

Models that the folder MODELS lacks are trained into it first. Everything runs on one thread.
Cells are micro F1 in percent, with 95% bootstrap intervals over reports. No report text is printed.
"""

import argparse
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import torch

from hilum import Pipeline
from hilum.catalog import load_model
from hilum.evaluation import evaluate, predict
from hilum.io.gold import load_gold
from hilum.nn.directory import MANIFEST, read_manifest
from hilum.nn.network import Saved
from hilum.nn.storage import has_fast_form, save_network
from hilum.records import Analysis, Report
from hilum.tasks.findings.generative.answers import write_answer
from hilum.tasks.findings.generative.events import passages
from hilum.tasks.findings.generative.lessons import events_in
from hilum.tasks.findings.generative.model import ARCHITECTURE, GenerativeFindings, inference_options, to_findings
from hilum.tasks.findings.generative.pipelines import Reader
from hilum.tasks.findings.generative.prompts import Question, write_prompt
from hilum.tasks.findings.generative.retrieval import SentenceIndex
from hilum.text.document import Document

FIGURES = ("trigger", "anatomy span", "anatomy parent", "anatomy child")
DOMAINS = ("CT", "MRI")
PIPELINES = ("three-step", "two-step", "one-step", "blocks")
ALL_CONTEXTS = ("adjacent", "header", "retrieval")
TIMED_SENTENCES = 64

# The paper trains each model for 15 epochs on a GPU. These are cut down to minutes on one core.
# A domain's models see nothing of the rules' output, which would carry the other domain to them.
SMALL = "findings-t5 --train {train} --set fast=false --set training.learning_rate=1e-3 --set training.check_every=99"
TRAINING = {
    "findings-t5": "findings-t5 --train {data}/train.jsonl --unlabelled {data}/unlabelled.jsonl",
    "t5": f"{SMALL} --epochs 3 --set model.also_learn=['one-step','three-step']",
    "t5-vanilla": f"{SMALL} --epochs 6 --set model.multitask=false --set model.pipeline=one-step",
    "t5-no-multitask": f"{SMALL} --epochs 6 --set model.multitask=false",
    "t5-base": "findings-t5 --checkpoint google/flan-t5-base --train {train} --epochs 2 --set fast=false "
    "--set model.pipeline=normaliser --set model.multitask=false",
    "mspert": "mspert --checkpoint sentence-transformers/all-MiniLM-L6-v2 --train {train} --epochs 10 "
    "--set training.learning_rate=2e-4 --set training.check_every=10",
}
"""The arguments of `hilum train` for each kind of model."""


class Experiment:
    def __init__(self, data: Path, models: Path, part: str) -> None:
        self.data, self.models, self.part = data / "findings", models, part
        self.loaded = cache(self._load)
        self.index = cache(self._index)
        self.run = cache(self._run)

    def records(self, part: str, modality: str | None = None) -> list[Analysis]:
        return [record for record in load_gold(self.data / f"{part}.jsonl") if modality in (None, record.modality)]

    def file(self, name: str, records: Iterable[Analysis | Report]) -> Path:
        path = self.models / "t5-data" / f"{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.Encoder().encode_lines(list(records)))
        return path

    def model(self, kind: str, domain: str = "") -> Path:
        """A domain's model keeps its last weights, so its dev data only draws the learning curve, and is small."""
        directory = self.models / f"{kind}-{domain.lower()}".rstrip("-")
        if not (directory / MANIFEST).exists():
            paths = {"data": self.data, "train": domain and self.file(domain, self.records("train", domain))}
            dev = self.file("dev", self.records("dev", "CT")[-8:]) if domain else self.data / "dev.jsonl"
            command = ["train", *(word.format(**paths) for word in TRAINING[kind].split()), "--dev", dev]
            subprocess.run(
                [sys.executable, "-m", "hilum", *command, "-o", directory, "--resume", "--threads=1"], check=True
            )
        return directory

    def _load(self, kind: str, domain: str) -> Any:
        """In CTranslate2's int8, like every model of the tables."""
        directory = self.model(kind, domain)
        if not has_fast_form(read_manifest(directory)):
            save_network(load_model(str(directory)), directory, ARCHITECTURE, "findings", fast=True)
        return load_model(str(directory))

    def _index(self, anatomy_filter: bool) -> SentenceIndex:
        records = [*self.records("train", "CT"), *self.records("unlabelled")]
        return SentenceIndex(str(self.file("pool", (Report(r.id, r.text) for r in records))), anatomy_filter)

    def _run(self, kind: str, domain: str, target: str, pipeline: str, second: tuple[str, ...] | None = None) -> Any:
        """The target's records and extractions. `second` names the second pass's contexts, "unfiltered" or "base"."""
        model = self.loaded(kind, domain)
        contexts = [name for name in second or () if name in ALL_CONTEXTS]
        trained, reader = model.options, model._second
        settings = {"contexts": contexts, "pool": "pool" if "retrieval" in contexts else ""}
        model.options = inference_options(trained, pipeline=pipeline, second_pass=second is not None, **settings)
        model.index = self.index("unfiltered" not in second) if second and "retrieval" in second else None
        if second == ("base",):
            model._second = Reader(self.loaded("t5-base", domain).t5, trained.prompts)
        read = documents(self.records(self.part, target))
        rows = model.extract(read)
        model.options, model._second = trained, reader
        found = [Analysis(d.report.id, d.text, findings=to_findings(d, row)) for d, row in zip(read, rows, strict=True)]
        return found, [extraction for row in rows for _, extraction in row]

    def cells(self, target: str | None, predicted: list[Analysis], rival: list[Analysis] | None = None) -> list[str]:
        """With a `rival`, the last cell is the p-value of the difference in child F1, by paired randomization."""
        result = evaluate("findings", self.records(self.part, target), predicted, rival)
        keys = [(table, "micro", "f1") for table in FIGURES]
        cells = [
            "{:.1f} ({:.0f}-{:.0f})".format(*(100 * v for v in (result.figures[k], *result.intervals[k]))) for k in keys
        ]
        return [*cells, f"{result.p_values[keys[-1]]:.2f}" if rival else ""]

    def others(self, target: str | None, *models: Path) -> list[Analysis]:
        return predict(Pipeline("findings", models), self.records(self.part, target))


def documents(records: Sequence[Analysis]) -> list[Document]:
    return [Document(Report(record.id, record.text, modality=record.modality)) for record in records]


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print(f"\n{title}\n", *(f"| {' | '.join(map(str, line))} |" for line in lines), sep="\n", flush=True)


def table_2(e: Experiment) -> None:
    rows = []
    for target in ("CT", "PET"):
        rows.append([target, "", "rules", *e.cells(target, e.others(target))])
        for domain in DOMAINS:
            rival = e.run("t5", domain, target, "blocks")[0]
            rows.append(
                [target, domain, "mSpERT", *e.cells(target, e.others(target, e.model("mspert", domain)), rival)]
            )
            for pipeline in PIPELINES:
                found = e.run("t5", domain, target, pipeline)[0]
                rows.append([target, domain, pipeline, *e.cells(target, found, None if found is rival else rival)])
    show("Table 2: pipelines", ["target", "trained on", "system", *FIGURES, "p against blocks"], rows)


def second_passes(e: Experiment, title: str, passes: dict[str, tuple[str, ...] | None], domains: Sequence[str]) -> None:
    rows = []
    for domain in domains:
        plain = e.run("t5", domain, "CT", "blocks", ())[0]
        for name, second in passes.items():
            if second == ("base",) and domain != "MRI":
                continue  # The larger normaliser is trained for the shift between domains alone.
            found = e.run("t5", domain, "CT", "blocks", second)[0]
            rows.append([domain, name, *e.cells("CT", found, None if found is plain else plain)[2:]])
    show(title, ["trained on", "second pass", *FIGURES[2:], "p against no context"], rows)


def table_3(e: Experiment) -> None:
    passes = {"none": None, "Flan-T5-base": ("base",), "no context": ()}
    second_passes(e, "Table 3: contexts", passes | {c: (c,) for c in ALL_CONTEXTS} | {"all": ALL_CONTEXTS}, DOMAINS)


def table_4(e: Experiment) -> None:
    rows = []
    for pipeline, second in [*((pipeline, None) for pipeline in PIPELINES), ("blocks", ALL_CONTEXTS)]:
        found = e.run("t5", "CT", "CT", pipeline, second)[1]
        passes, tokens = (sum(getattr(each, name) for each in found) / len(found) for name in ("passes", "tokens"))
        faults = sum(bool(each.faults) for each in found)
        rows.append(
            [pipeline + " + context" * bool(second), f"{passes:.2f}", f"{tokens:.0f}", f"{faults} of {len(found)}"]
        )
    show("Table 4: cost a sentence, CT to CT", ["pipeline", "passes", "tokens", "sentences with bad output"], rows)


def table_5(e: Experiment) -> None:
    runs = {"vanilla": ("t5-vanilla", "one-step"), "blocks, no multitask": ("t5-no-multitask", "blocks")}
    multitask = e.run("t5", "MRI", "CT", "blocks")[0]
    rows = [[name, *e.cells("CT", e.run(kind, "MRI", "CT", way)[0], multitask)] for name, (kind, way) in runs.items()]
    rows.append(["blocks, multitask", *e.cells("CT", multitask)])
    show("Table 5: multitask training, MRI to CT", ["format", *FIGURES, "p against multitask"], rows)


def several_parents(records: Sequence[Analysis]) -> str:
    """Of the sentences with several anatomy spans, the share in which their parents differ."""
    counts = []
    for document, record in zip(documents(records), records, strict=True):
        for placed in passages(document):
            sites = {site for event in events_in(placed, record.findings or (), []) for site in event.sites}
            if len(sites) > 1:
                counts.append(len({site.category.parent for site in sites}) > 1)
    return f"{sum(counts) / max(len(counts), 1):.0%} of {len(counts)}"


def table_6(e: Experiment) -> None:
    rows = [
        [domain, several_parents(e.records("train", domain))]
        + [several_parents(e.run("t5", domain, "CT", pipeline)[0]) for pipeline in ("one-step", "blocks")]
        for domain in DOMAINS
    ]
    title = f"Table 6: sentences with several parents (CT gold: {several_parents(e.records(e.part, 'CT'))})"
    show(title, ["trained on", "training gold", "vanilla", "blocks"], rows)


def table_7(e: Experiment) -> None:
    passes = {"no context": (), "unfiltered": ("retrieval", "unfiltered"), "filtered": ("retrieval",)}
    kept, pool = (len(e.index(anatomy_filter).sentences) for anatomy_filter in (True, False))
    second_passes(e, f"Table 7: the anatomy filter, which keeps {kept} of {pool} sentences", passes, ["MRI"])


def recipe(e: Experiment) -> None:
    """The model as `hilum analyze` loads it, and its weights in transformers' fp32."""
    directory, rows = e.model("findings-t5"), [["rules", *e.cells(None, e.others(None))[:4], "", ""]]
    for fast in (True, False):
        model, read = load_model(str(directory), fast), documents(e.records(e.part))
        started = time.process_time()
        found = [Analysis(d.report.id, d.text, **fields) for d, fields in zip(read, model.annotate(read), strict=True)]
        speed = sum(len(document.sentences) for document in read) / (time.process_time() - started)
        warned = Counter(any(warning.startswith("Generated") for warning in d.warnings) for d in read)
        form = "fp32" if model.t5.fast is None else "int8"
        rows.append([f"findings-t5, {form}", *e.cells(None, found)[:4], f"{speed:.1f}", warned[True]])
    show("The recipe, on all modalities", ["system", *FIGURES, "sentences a CPU second", "reports warned"], rows)


def speed(e: Experiment) -> None:
    """The paper's set-up, on a sample, is made to write as many tokens as its format needs for the same events.

    It gets its batch size of 8, sorted by length, and is not charged for parsing or for the rules' attributes.
    """
    directory = e.model("findings-t5")
    model: Any = load_model(str(directory))
    found = [each for row in model.extract(documents(e.records(e.part))) for _, each in row]
    jobs = []
    for each in random.Random(0).sample(found, min(TIMED_SENTENCES, len(found))):
        question = Question("events", each.passage, blocks=True)
        texts = write_prompt(question, "paper"), write_answer(question, each.events, "paper")
        jobs.append([model.t5.encode(text) for text in texts])
    jobs.sort(key=lambda job: len(job[0]))
    network = GenerativeFindings(model.options, {}, Saved(directory)).t5.network.eval()
    started = time.process_time()
    for at in range(0, len(jobs), 8):
        sources, targets = zip(*jobs[at : at + 8], strict=True)
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(source) for source in sources], batch_first=True)
        length = max(map(len, targets))
        network.generate(input_ids=ids, attention_mask=ids != 0, min_new_tokens=length, max_new_tokens=length)
    slow = len(jobs) / (time.process_time() - started)
    model, read = load_model(str(directory)), documents(e.records(e.part))
    started = time.process_time()
    model.annotate(read)
    fast = len(found) / (time.process_time() - started)
    tokens = sum(len(source) + len(target) for source, target in jobs) / len(jobs)
    rows = [
        [f"the paper's prompt, transformers fp32, {len(jobs)} sentences", f"{tokens:.0f}", f"{slow:.2f}", 1],
        [f"findings-t5, {len(found)} sentences", f"{sum(f.tokens for f in found) / len(found):.0f}", f"{fast:.1f}"],
    ]
    rows[1].append(f"{fast / slow:.1f}")
    show("Speed, with Flan-T5-small", ["set-up", "tokens a sentence", "sentences a CPU second", "times"], rows)


TABLES = {"recipe": recipe, "speed": speed, "2": table_2, "3": table_3, "4": table_4}
TABLES |= {"5": table_5, "6": table_6, "7": table_7}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--part", choices=["dev", "test"], default="dev")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    experiment = Experiment(arguments.data, arguments.models, arguments.part)
    for name in arguments.tables:
        TABLES[name](experiment)
