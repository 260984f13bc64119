"""One run of `hilum train`: the stages, the fast form and the model directory."""

import hashlib
import random
import shutil
import time
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
import torch

from hilum.catalog import TRAINED, load_model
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
from hilum.training.studies import labelled_studies

FAST_FORM_TOLERANCE = 0.005
CHECKPOINTS = "checkpoints"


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
    if (directory / CHECKPOINTS / "fingerprint").is_file():
        if not (resume or overwrite):
            raise HilumError(f"{directory} holds an unfinished run. Give --resume to go on, or --overwrite.")
    elif (directory / MANIFEST).is_file():
        if not overwrite:
            raise HilumError(f"{directory} holds a finished model. Give --overwrite to replace it.")
    elif directory.is_dir() and any(directory.iterdir()):
        raise HilumError(f"{directory} holds other files than a model. Choose a new or empty directory.")


class Run:
    def __init__(self, recipe: Recipe, directory: Path, vocabulary: Path | None = None) -> None:
        self.recipe, self.directory = recipe, directory
        self.task = TRAINED[recipe.architecture].task
        self.kind: type[LearnedModel[Any]] = TRAINED[recipe.architecture].load()
        self.options: Any = msgspec.convert(recipe.model, self.kind.Options)
        self.scorer = import_module(f"hilum.tasks.{self.task}.score")
        self.watched: Sequence[Key] = recipe.watch or [self.scorer.HEADLINE]
        self.sees_images = self.task == "xray"
        """An image has no rules. Its report's labels teach it, and the baseline is the labeler on the indication."""
        self.rules = Pipeline("labels" if self.sees_images else self.task, vocabulary=vocabulary)
        self.baseline = load_model("xray-indication") if self.sees_images else self.rules.annotators[self.task]
        self.accelerator = accelerator()
        self.display = Display(quiet=not self.accelerator.is_main_process)

    def read(
        self, train: Sequence[Path], dev: Sequence[Path], unlabelled: Sequence[Path], reading: ReadOptions | None
    ) -> Data:
        classes = self.rules.vocabulary.class_names
        taught, held_out = (read_records(paths, reading, classes) for paths in (train, dev))
        taught, held_out = follow_split(taught, held_out, self.display.warn)
        notes: list[str] = []
        if self.sees_images:
            if unlabelled:
                raise HilumError("An X-ray model needs no --unlabelled. Give all reports to --train.")
            taught = labelled_studies(taught, self.rules.vocabulary, "training", notes.append)
            held_out = labelled_studies(held_out, self.rules.vocabulary, "dev", notes.append)
        for note in notes:
            self.display.warn(note)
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
        dev = [self._document(record) for record in data.dev]
        by_rules = self._figures(self.baseline, dev, data.dev)
        if unknown := [key for key in self.recipe.watch if key[0] not in {table for table, _, _ in by_rules}]:
            self.display.warn(f"The dev data does not judge {unknown[0][0]!r}, which the recipe watches.")
        random.seed(self.recipe.seed)
        torch.manual_seed(self.recipe.seed)
        taught = data.gold or data.ruled
        model = self.kind(self.options, self.kind.find_labels(self.options, taught))
        if self.sees_images:
            self.display.say(f"Reading {len(taught):,} images")
        model.remember(map(self._document, taught), taught)
        plans = [("training", self.recipe.training, taught)]
        if data.gold and data.ruled:
            plans.insert(0, ("pretraining", self.recipe.pretraining or self.recipe.training, data.ruled))
        examples = {name: self._examples(model, records) for name, _, records in plans}
        for name in model.first_stages():
            plans.insert(0, (name, self.recipe.pretraining or self.recipe.training, taught))
            examples[name] = examples["training"]
        if not examples["training"]:
            raise HilumError(f"The training data holds nothing that a model for {self.task} can learn from.")
        self._prepare_checkpoints(data, resume)
        stages = [
            self._stage(name, schedule, model, examples[name], dev, data.dev)
            for name, schedule, _ in plans
            if examples[name] and any(weight.requires_grad for weight in model.parameters())
        ]
        figures = {"rules": by_rules}
        fast = False
        if self.accelerator.is_main_process:
            model.eval().settle(dev, data.dev)
            figures["model"] = self._figures(model, dev, data.dev)
            fast = self._save(model, figures, dev, data.dev)
        outcome = Outcome(self.task, stages, figures, fast, time.monotonic() - started, torch.get_num_threads())
        if self.accelerator.is_main_process:
            write_card(self.directory, self.recipe, data, outcome, self.watched)
            shutil.rmtree(self.directory / CHECKPOINTS)
            measure = f"{' and '.join(map(' '.join, self.watched))}, on {len(dev):,} report{'s' * (len(dev) != 1)}"
            scores = {name: self._score(found) for name, found in figures.items()}
            self.display.finish(self.directory, measure, scores, fast, data.dev_is_ruled)
        return outcome

    def _document(self, record: Analysis) -> Document:
        return Document(as_report(record), self.rules.vocabulary)

    def _examples(self, model: LearnedModel[Any], records: Sequence[Analysis]) -> list[Any]:
        examples: list[Any] = []
        warnings: Counter[str] = Counter()
        for record in records:
            document = self._document(record)
            examples += model.examples(document, record)
            warnings.update(set(document.warnings))
        for warning, count in warnings.items():
            self.display.warn(f"In {count} of {len(records)} training reports: {warning}")
        return examples

    def _prepare_checkpoints(self, data: Data, resume: bool) -> None:
        """Checkpoints serve only the recipe, data and number of processes that made them."""
        folder = self.directory / CHECKPOINTS
        marker = folder / "fingerprint"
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
        self,
        name: str,
        schedule: Schedule,
        model: LearnedModel[Any],
        examples: Sequence[Any],
        dev: Sequence[Document],
        gold: Sequence[Analysis],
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
                progress = trainer.fit(lambda: self._score(self._figures(model, dev, gold)), on_step)
        except DivergedError as error:
            if not trainer.best or not self.accelerator.is_main_process or (self.directory / MANIFEST).exists():
                raise
            save_network(model, self.directory, self.recipe.architecture, self.task, fast=False)
            raise HilumError(f"{error} The best model before that is saved in {self.directory}.") from None
        return Stage(name, len(examples), precision, progress.checks, progress.cpu_seconds)

    def _save(
        self, model: LearnedModel[Any], figures: dict[str, Figures], dev: Sequence[Document], gold: Sequence[Analysis]
    ) -> bool:
        """Save the model, and say whether its fast form scored well enough to be kept."""
        manifest = save_network(model, self.directory, self.recipe.architecture, self.task, self.recipe.fast)
        if not has_fast_form(manifest):
            return False
        figures["fast form"] = self._figures(load_network(self.kind, self.directory, manifest), dev, gold)
        tolerance = FAST_FORM_TOLERANCE * getattr(self.scorer, "SCALE", 1)
        if self._score(figures["fast form"]) >= self._score(figures["model"]) - tolerance:
            return True
        save_network(model, self.directory, self.recipe.architecture, self.task, fast=False)
        return False

    def _figures(self, annotator: Annotator, documents: Sequence[Document], gold: Sequence[Analysis]) -> Figures:
        """As `hilum evaluate` would give them: a report with nothing to judge has no answer."""
        judged = [document for document in documents if is_ready(self.task, document)]
        answers = dict(zip(judged, annotator.annotate(judged), strict=True))
        predicted = [Analysis(d.report.id, d.text, d.sections, **answers.get(d, {})) for d in documents]
        figures: Figures = self.scorer.score(gold, predicted).figures()
        return figures

    def _score(self, figures: Figures) -> float:
        return fmean(figures.get(key, 0.0) for key in self.watched)
