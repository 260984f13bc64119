"""The generative finding model: a T5 finds triggers and anatomy, and the rules' engine fills in the rest."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import torch

from hilum.errors import HilumError
from hilum.nn import seq2seq
from hilum.nn.directory import find_model, read_manifest, verify
from hilum.nn.network import Labels, Saved
from hilum.nn.seq2seq import Pair, Seq2Seq
from hilum.nn.storage import has_fast_form, save_network
from hilum.records import Analysis, Anatomy, Finding
from hilum.tasks import Fields
from hilum.tasks.findings.generative.answers import NOTATIONS, write_answer
from hilum.tasks.findings.generative.contexts import find_context
from hilum.tasks.findings.generative.events import Placed, passages
from hilum.tasks.findings.generative.lessons import Lesson, events_in, pipeline_lessons, subtask_lessons
from hilum.tasks.findings.generative.options import Options
from hilum.tasks.findings.generative.pipelines import Extraction, Fault, Reader
from hilum.tasks.findings.generative.prompts import Context, write_prompt
from hilum.tasks.findings.generative.retrieval import SentenceIndex
from hilum.tasks.findings.learned.words import by_sentence
from hilum.tasks.findings.rules import Mention, describe_mentions, document_findings
from hilum.tasks.learned import LearnedModel
from hilum.text.document import Document

ARCHITECTURE = "findings-t5"

Example = Sequence[Pair]
"""Alternatives, of which each epoch draws one."""

Row = list[tuple[Placed, Extraction]]
"""A report's passages, each with what was found in it."""

_FAULTS: dict[Fault, str] = {
    "unfinished": "Generated answers that reached the length limit",
    "unparsed": "Generated answers that could not be parsed",
    "unaligned": "Generated phrases that are not in their sentence",
    "unlabelled": "Generated phrases without a valid label",
}


class GenerativeFindings(LearnedModel[Example]):
    Options = Options

    def __init__(self, options: Any, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self.t5 = Seq2Seq(options.checkpoint, saved, dropout=options.dropout)
        self.normaliser = _normaliser(options, saved) if options.normaliser else None
        self.index = SentenceIndex(options.pool, options.anatomy_filter, saved) if options.pool else None
        self._reader = Reader(self.t5, options.prompts, remember=saved is not None)
        self._second = Reader(self.normaliser or self.t5, options.prompts, remember=saved is not None)
        self._label_pieces = None
        if options.lean and not saved:
            self.t5.freeze_vocabulary()
            notation = NOTATIONS[options.prompts]
            names = [*notation.types.values(), *notation.categories.values(), *notation.blocks.values()]
            self._label_pieces = sorted(set(self.t5.encode(" ".join(names))))

    @classmethod
    def find_labels(cls, options: Any, records: Sequence[Analysis]) -> Labels:
        """None: the labels are words, and always the whole ontology."""
        return {}

    def examples(self, document: Document, gold: Analysis) -> Iterator[Example]:
        options = self.options
        findings = by_sentence(document, gold.findings or ())
        for placed in passages(document):
            events = events_in(placed, [finding for _, finding in findings[placed.sentence.start]], document.warnings)
            for lesson in pipeline_lessons(placed.passage, events, [options.pipeline, *options.also_learn]):
                yield [self._pair(lesson)]
            if options.multitask:
                subtasks = [self._pair(lesson) for lesson in subtask_lessons(placed.passage, events)]
                if options.subtask_share is None:
                    yield from ([pair] for pair in subtasks)
                elif events and random.Random(placed.passage.text).random() < options.subtask_share:
                    yield subtasks

    def _pair(self, lesson: Lesson) -> Pair:
        style = self.options.prompts
        return Pair(self.t5.encode(write_prompt(lesson[0], style)), self.t5.encode(write_answer(*lesson, style)))

    def length(self, example: Example) -> int:
        return len(example[0].source)

    def forward(self, examples: Sequence[Example]) -> torch.Tensor:
        loss: torch.Tensor = self.t5([random.choice(example) for example in examples], self._label_pieces)
        return loss

    def predict(self, documents: Sequence[Document]) -> list[Fields]:
        rows = self.extract(documents)
        return [{"findings": to_findings(document, row)} for document, row in zip(documents, rows, strict=True)]

    def extract(self, documents: Sequence[Document]) -> list[Row]:
        """Every pass of the pipeline over every passage."""
        options = self.options
        rows = [[(placed, Extraction(placed.passage)) for placed in passages(document)] for document in documents]
        found = [extraction for row in rows for _, extraction in row]
        if options.pipeline == "normaliser":
            for document, row in zip(documents, rows, strict=True):
                findings = by_sentence(document, document_findings(document))
                for placed, extraction in row:
                    extraction.events = events_in(placed, [f for _, f in findings[placed.sentence.start]], [])
        elif options.pipeline in ("two-step", "three-step"):
            self._reader.in_two_steps(found)
        else:
            self._reader.in_one_step(found, blocks=options.pipeline == "blocks")
        if options.normalises_again:
            contexts = [c for document, row in zip(documents, rows, strict=True) for c in self._contexts(document, row)]
            self._second.normalise(found, contexts, blocks=not (options.normaliser or options.has_third_step))
        return rows

    def _contexts(self, document: Document, row: Row) -> Iterator[Context]:
        placed = [each for each, _ in row]
        for at, (_, extraction) in enumerate(row):
            needed = any(event.sites for event in extraction.events)
            yield find_context(document, placed, at, self.options.contexts if needed else (), self.index)


def to_findings(document: Document, row: Row) -> list[Finding]:
    """Whole findings, with every text cut from the report itself. What could not be used becomes a warning."""
    mentions = []
    for placed, extraction in row:
        at = placed.start
        for (start, end), kind, sites in extraction.events:
            if at + start in placed.keeps:
                anatomy = [
                    Anatomy(at + low, at + high, pair.parent, pair.child, document.text[at + low : at + high])
                    for (low, high), pair in sorted(sites, key=lambda site: site.span)
                ]
                mentions.append(Mention(at + start, at + end, kind, anatomy))
    for fault, words in _FAULTS.items():
        if counts := {placed.start: found.faults[fault] for placed, found in row if found.faults[fault]}:
            document.warnings.append(
                f"{words}: {sum(counts.values())}. Findings or anatomy may be missing "
                f"from the sentences that start at character {', '.join(map(str, counts))}."
            )
    return describe_mentions(document, mentions)


def reconfigure(model: str | Path, output: str | Path, **settings: Any) -> None:
    """Save a trained model again with other inference settings, such as `contexts`, `pool` or `pipeline`."""
    directory, trained = _trained(str(model))
    if Path(output).exists() and (Path(output).is_file() or any(Path(output).iterdir())):
        raise HilumError(f"{output} exists. Choose a new or empty directory.")
    options = inference_options(trained, **settings)
    # The normaliser and the pool are read again from where the settings say.
    network = GenerativeFindings(msgspec.structs.replace(options, checkpoint=str(directory / seq2seq.FOLDER)), {})
    network.options = options
    save_network(network, Path(output), ARCHITECTURE, "findings", has_fast_form(read_manifest(directory)))


def inference_options(trained: Options, **settings: Any) -> Options:
    """A trained model's options, with changes that need no training."""
    allowed = ("pipeline", "second_pass", "contexts", "pool", "anatomy_filter", "normaliser")
    if others := [name for name in settings if name not in allowed]:
        raise HilumError(f"A trained model cannot change {others[0]!r}, only {', '.join(allowed)}.")
    learned = trained.learned | ({"two-step", "normaliser"} if "three-step" in trained.learned else set())
    if settings.get("pipeline", trained.pipeline) not in learned:
        raise HilumError(f"The model has not learned that pipeline, only {', '.join(sorted(learned))}.")
    changes = {name: str(value) if isinstance(value, Path) else value for name, value in settings.items()}
    try:
        return msgspec.convert(msgspec.to_builtins(trained) | changes | {"also_learn": sorted(learned)}, Options)
    except msgspec.ValidationError as error:
        raise HilumError(f"The settings are not valid: {error}.") from None


def _trained(model: str) -> tuple[Path, Options]:
    directory = find_model(model)
    manifest = read_manifest(directory)
    if manifest.architecture != ARCHITECTURE:
        raise HilumError(f"{model} holds a {manifest.architecture!r} model, not a generative one.")
    verify(directory, manifest)
    return directory, msgspec.convert(manifest.options, Options)


def _normaliser(options: Options, saved: Saved | None) -> Seq2Seq:
    if saved:
        return Seq2Seq("", saved, "normaliser")
    directory, trained = _trained(options.normaliser)
    if not trained.has_third_step or trained.prompts != options.prompts:
        raise HilumError(
            f"The normaliser {options.normaliser} must have learned the pipeline three-step or normaliser, "
            f"with {options.prompts} prompts."
        )
    return Seq2Seq(str(directory / seq2seq.FOLDER), folder="normaliser").requires_grad_(False)
