"""One run of `hilum train`: the stages, the fast form and the model directory."""

import hashlib
import random
import shutil
import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
import torch

from hilum.catalog import TRAINED, baseline_of
from hilum.errors import HilumError
from hilum.io.gold_sources import as_report
from hilum.io.read import ReadOptions
from hilum.metrics.scores import Figures, Key
from hilum.nn.directory import MANIFEST
from hilum.nn.recipe import Recipe, Schedule
from hilum.nn.storage import has_fast_form, load_network, save_network
from hilum.nn.trainer import DivergedError, Trainer, accelerator
from hilum.pipeline import Pipeline, is_ready
from hilum.records import Analysis
from hilum.tasks import Annotator
from hilum.tasks.learned import LearnedModel
from hilum.text.document import Document
from hilum.training.card import Outcome, Stage, write_card
from hilum.training.data import Data, assemble, follow_split, read_records, read_unlabelled, split_labelled
from hilum.training.display import Display

FAST_FORM_TOLERANCE = 0.005
FAST_FORM_LIMIT = 0.02
"""What the fast form may lose, and at most on a dev part so small that one report is worth more than that."""
CHECKPOINTS = "checkpoints"
_FINGERPRINT = Path(CHECKPOINTS, "fingerprint")

Dev = Sequence[tuple[Document, Analysis]]


def train(
    recipe: Recipe,
    directory: Path,
    train: Sequence[Path] = (),
    dev: Sequence[Path] = (),
    unlabelled: Sequence[Path] = (),
    *,
    reading: ReadOptions | None = None,
    vocabulary: Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> Outcome:
    """Train by the recipe, and write the model to `directory`."""
    _check_directory(directory, resume, overwrite)
    run = Run(recipe, directory, vocabulary)
    data = run.read(train, dev, unlabelled, reading)
    try:
        return run.fit(data, resume)
    except OSError as error:
        raise HilumError(f"Cannot write {error.filename or directory}: {error.strerror}.") from None


def _check_directory(directory: Path, resume: bool, overwrite: bool) -> None:
    if resume and overwrite:
        raise HilumError("Give --resume or --overwrite, not both.")
    if directory.is_file():
        raise HilumError(f"{directory} is a file. -o takes a directory.")
    is_begun = (directory / _FINGERPRINT).is_file()
    if is_begun and any((directory / CHECKPOINTS).glob("*.safetensors")):
        if not (resume or overwrite):
            raise HilumError(f"{directory} holds an unfinished run. Give --resume to go on, or --overwrite.")
    elif (directory / MANIFEST).is_file():
        if not overwrite:
            raise HilumError(f"{directory} holds a finished model. Give --overwrite to replace it.")
    elif not is_begun and directory.is_dir() and any(directory.iterdir()):
        raise HilumError(f"{directory} holds other files than a model. Choose a new or empty directory.")


class Run:
    def __init__(self, recipe: Recipe, directory: Path, vocabulary: Path | None = None) -> None:
        self.recipe, self.directory = recipe, directory
        self.task = TRAINED[recipe.architecture].task
        self.kind: type[LearnedModel[Any]] = TRAINED[recipe.architecture].load()
        self.options: Any = msgspec.convert(recipe.model, self.kind.Options)
        self.scorer = import_module(f"hilum.tasks.{self.task}.score")
        self.watched: Sequence[Key] = recipe.watch or [self.scorer.HEADLINE]
        self.rules = Pipeline(self.task, baseline_of(self.task), vocabulary)
        self.accelerator = accelerator()
        self.display = Display(quiet=not self.accelerator.is_main_process)
        self.failures: dict[str, str] = {}
        """Why a dev report had no answer, by its id."""

    def read(
        self, train: Sequence[Path], dev: Sequence[Path], unlabelled: Sequence[Path], reading: ReadOptions | None
    ) -> Data:
        if unlabelled and not self.kind.learns_from_rules:
            raise HilumError(f"A model for {self.task} takes no --unlabelled. Give all reports to --train.")
        vocabulary, warn = self.rules.vocabulary, self.display.warn
        taught, held_out = (read_records(paths, reading, vocabulary.class_names) for paths in (train, dev))
        taught, held_out = follow_split(taught, held_out, warn)
        notes: list[str] = []
        taught = self.kind.prepare_gold(taught, vocabulary, "training", notes.append)
        held_out = self.kind.prepare_gold(held_out, vocabulary, "dev", notes.append)
        for note in notes:
            warn(note)
        gold, reports = split_labelled(taught, self.scorer.judges)
        dev_gold, unjudged = split_labelled(held_out, self.scorer.judges)
        if dev and not dev_gold:
            raise HilumError(f"The dev data has no gold for the task {self.task}.")
        if unjudged:
            self.display.warn(f"{len(unjudged)} dev reports have no gold for {self.task}, and are left out.")
        if reports:
            some = f"{len(reports):,} training reports, first {reports[0].id!r},"
            self.display.warn(f"{some} have no gold for {self.task}. The rules label them.")
        reports += read_unlabelled(unlabelled, reading)
        supplied = self.kind.supplied_records(self.options)
        if not (gold or reports or supplied):
            raise HilumError("There is nothing to train on. Give --train, --unlabelled or both.")
        data = assemble(gold, reports, supplied, dev_gold, self.rules, self.recipe.dev_share, self.recipe.seed)
        for warning in data.warnings:
            self.display.warn(warning)
        data.warnings.extend(notes)
        return data

    def fit(self, data: Data, resume: bool) -> Outcome:
        started = time.monotonic()
        dev = [(self._document(record), record) for record in data.dev]
        figures = {"rules": self._figures(self.rules.annotators[self.task], dev)}
        if unknown := [key for key in self.recipe.watch if key not in figures["rules"]]:
            self.display.warn(f"The dev data gives no figure {' '.join(unknown[0])!r}, which the recipe watches.")
        random.seed(self.recipe.seed)
        torch.manual_seed(self.recipe.seed)
        model = self.kind(self.options, self.kind.find_labels(self.options, data.taught))
        self._prepare_checkpoints(data, resume)
        stages = [
            self._stage(name, schedule, model, examples, dev)
            for name, schedule, examples in self._plans(model, data)
            if examples and any(weight.requires_grad for weight in model.parameters())
        ]
        fast = False
        if self.accelerator.is_main_process:
            model.eval().settle([document for document, _ in dev], data.dev)
            figures["model"] = self._figures(model, dev)
            fast = self._save(model, figures, dev)
        outcome = Outcome(self.task, stages, figures, fast, time.monotonic() - started, torch.get_num_threads())
        if self.accelerator.is_main_process:
            self._finish(data, outcome)
        return outcome

    def _plans(self, model: LearnedModel[Any], data: Data) -> list[tuple[str, Schedule, list[Any]]]:
        """Each stage's name, schedule and examples."""
        self.display.say(f"Reading {len(data.gold) + len(data.ruled):,} training reports")
        model.remember(map(self._document, self.display.counted(data.taught)), data.taught)
        first = self.recipe.pretraining or self.recipe.training
        plans = [("pretraining", first, self._examples(model, data.ruled))] if data.gold else []
        if not (examples := self._examples(model, data.taught)):
            raise HilumError(f"The training data holds nothing that a model for {self.task} can learn from.")
        own = [(name, first, examples) for name in model.first_stages()]
        return [*own, *plans, ("training", self.recipe.training, examples)]

    def _finish(self, data: Data, outcome: Outcome) -> None:
        if self.failures:
            name, cause = next(iter(self.failures.items()))
            count = f"{len(self.failures):,} of {len(data.dev):,}"
            self.display.warn(f"{count} dev reports have no answer, and are left out. The first is {name!r}: {cause}")
        write_card(self.directory, self.recipe, data, outcome, self.watched)
        shutil.rmtree(self.directory / CHECKPOINTS)
        scores = {name: self._score(found) for name, found in outcome.figures.items()}
        measure = " and ".join(map(" ".join, self.watched))
        self.display.finish(self.directory, measure, scores, outcome.fast, data)

    def _document(self, record: Analysis) -> Document:
        return Document(as_report(record), self.rules.vocabulary)

    def _examples(self, model: LearnedModel[Any], records: Sequence[Analysis]) -> list[Any]:
        examples: list[Any] = []
        warned: dict[str, list[str]] = {}
        for record in self.display.counted(records):
            document = self._document(record)
            examples += model.examples(document, record)
            for warning in dict.fromkeys(document.warnings):
                warned.setdefault(warning, []).append(record.id)
        for warning, ids in warned.items():
            self.display.warn(f"In {len(ids):,} of {len(records):,} training reports, first {ids[0]!r}: {warning}")
        return examples

    def _prepare_checkpoints(self, data: Data, resume: bool) -> None:
        """Checkpoints serve only the recipe, data and number of processes that made them."""
        folder, marker = self.directory / CHECKPOINTS, self.directory / _FINGERPRINT
        run = self.recipe, data.gold, data.ruled, data.dev, self.accelerator.num_processes
        fingerprint = hashlib.sha256(msgspec.json.encode(run)).hexdigest()
        resuming = resume and marker.is_file()
        if resuming and marker.read_text() != fingerprint:
            raise HilumError(
                f"The run in {self.directory} had another recipe, other data or another number of processes. "
                "Repeat its command, or start again with --overwrite."
            )
        self.accelerator.wait_for_everyone()
        if self.accelerator.is_main_process and not resuming:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            marker.write_text(fingerprint)
        self.accelerator.wait_for_everyone()

    def _stage(
        self, name: str, schedule: Schedule, model: LearnedModel[Any], examples: Sequence[Any], dev: Dev
    ) -> Stage:
        checkpoint = self.directory / CHECKPOINTS / f"{name}.safetensors"
        model.begin_stage(name)
        trainer = Trainer(model, examples, schedule, self.recipe.seed, checkpoint)
        precision = "bf16" if trainer.bf16 else "fp32"
        count = self.accelerator.num_processes
        where = self.accelerator.device.type + (f" in {count} processes" if count > 1 else "")
        self.display.say(f"{name.capitalize()} on {len(examples):,} examples ({where}, {precision})")
        try:
            with self.display.stage(name, trainer.steps) as on_step:
                progress = trainer.fit(lambda: self._score(self._figures(model, dev)), on_step)
        except DivergedError as error:
            if not trainer.best or not self.accelerator.is_main_process or (self.directory / MANIFEST).exists():
                raise
            save_network(model, self.directory, self.recipe.architecture, self.task, fast=False)
            raise HilumError(f"{error} The best model before that is saved in {self.directory}.") from None
        return Stage(name, len(examples), precision, progress.checks, progress.cpu_seconds)

    def _save(self, model: LearnedModel[Any], figures: dict[str, Figures], dev: Dev) -> bool:
        """Save the model, and say whether its fast form scored well enough to be kept."""
        manifest = save_network(model, self.directory, self.recipe.architecture, self.task, self.recipe.fast)
        if not has_fast_form(manifest):
            return False
        figures["fast form"] = self._figures(load_network(self.kind, self.directory, manifest), dev)
        tolerance = min(max(FAST_FORM_TOLERANCE, 1 / len(dev)), FAST_FORM_LIMIT) * getattr(self.scorer, "SCALE", 1)
        if self._score(figures["fast form"]) >= self._score(figures["model"]) - tolerance:
            return True
        save_network(model, self.directory, self.recipe.architecture, self.task, fast=False)
        return False

    def _figures(self, annotator: Annotator, dev: Dev) -> Figures:
        """A report with nothing to judge has nothing found. One that fails, as an image can, is left out."""
        judged = [document for document, _ in dev if is_ready(self.task, document)]
        answers = dict(zip(judged, annotator.annotate(judged), strict=True))
        pairs = [(gold, Analysis(d.report.id, d.text, d.sections, **answers.get(d, {}))) for d, gold in dev]
        self.failures |= {answer.id: answer.error.message for _, answer in pairs if answer.error}
        if not (pairs := [(gold, answer) for gold, answer in pairs if not answer.error]):
            raise HilumError(f"None of the dev reports can be used. {next(iter(self.failures.values()))}")
        figures: Figures = self.scorer.score(*zip(*pairs, strict=True)).figures()
        return figures

    def _score(self, figures: Figures) -> float:
        return fmean(figures.get(key, 0.0) for key in self.watched)
