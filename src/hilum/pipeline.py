"""Reports in, records out. The command line, the worker pool and Python callers all come through here."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from hilum.catalog import TASKS, TEXT_TASKS, choose_annotators, task_of
from hilum.errors import HilumError
from hilum.io.objects import as_report, as_reports
from hilum.records import FORMAT_VERSION, Analysis, Explanation, Failure, Report, is_too_large
from hilum.tasks import Fields
from hilum.terminology.vocabulary import load_vocabulary
from hilum.text.document import Document

BATCH_REPORTS = 256
BATCH_CHARACTERS = 500_000

_NOTHING_TO_JUDGE = Failure("nothing_to_judge", "The report has no findings, impression or other observation.")
_IMAGE_ALONE = Failure("empty", "This is an image with no report. Give an X-ray model, or tie it to one with --images.")
_NOT_REPORTED = "The study has no findings or impression yet, so some text tasks did not run."
_BINARY = re.compile("[\x00-\x08\x0e-\x19\ufffd]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Settings(Struct, frozen=True):
    """All that decides a pipeline's results, in a form that can be sent to a worker or saved."""

    tasks: tuple[str, ...] = TEXT_TASKS
    models: tuple[str, ...] = ()
    vocabulary: str | None = None


def choose_settings(
    tasks: str | Iterable[str] | None, models: Iterable[str | PathLike[str]], vocabulary: str | PathLike[str] | None
) -> Settings:
    """The settings of a `Pipeline` with these arguments, without loading it. An unknown task or model is refused."""
    names = tuple(map(str, models))
    served = [task_of(name) for name in names]
    chosen = task_names([*TEXT_TASKS, *served] if tasks is None else tasks)
    return Settings(chosen, names, None if vocabulary is None else str(vocabulary))


class Pipeline:
    """Analyses many reports with annotators that are loaded once.

    `tasks` defaults to the four text tasks, and "xray" if a model serves it. Each of `models` replaces the rules of
    its task. `vocabulary` is a TOML file of further classes, phrases, cues and section headers.
    """

    def __init__(
        self,
        tasks: str | Iterable[str] | None = None,
        models: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
        vocabulary: str | PathLike[str] | None = None,
    ) -> None:
        self.settings = choose_settings(tasks, [models] if isinstance(models, str | PathLike) else models, vocabulary)
        self.vocabulary = load_vocabulary(None if vocabulary is None else Path(vocabulary))
        self.annotators = choose_annotators(self.settings.tasks, self.settings.models)

    def analyze(self, report: str | Report) -> Analysis:
        return self.analyze_batch([as_report(report, "1")])[0]

    def explain(self, report: Report, label: str | None = None) -> Explanation | None:
        """Why the X-ray model gave a class its probability: by default, the most probable class.

        None without an X-ray model, or if the image has no result. Of an ensemble, the first model explains.
        """
        annotator = self.annotators.get("xray")
        models = [model for model in getattr(annotator, "members", [annotator]) if hasattr(model, "explain")]
        if not models or report.error or self._refusal(report):
            return None
        explanation: Explanation | None = models[0].explain(Document(report, self.vocabulary), label)
        return explanation

    def stream(self, reports: Iterable[str | Report] | Any, **columns: Any) -> Iterator[Analysis]:
        """One record for each report, lazily and in order.

        `reports` holds texts, `Report`s or mappings, or is a pandas, Polars or Arrow table. A bare text's id is its
        position, from 1. `columns` are options such as `text_column` and `id_column`, as `read` takes them.
        """
        return chain.from_iterable(map(self.analyze_batch, batches(as_reports(reports, **columns))))

    def frames(
        self, reports: Iterable[str | Report] | Any, library: Literal["pandas", "polars"] | None = None, **columns: Any
    ) -> dict[str, Any]:
        """The results as the flat tables "reports", "labels", "findings" and "nodes". Polars in gives Polars out."""
        from hilum.io.write.frames import to_frames

        is_polars = type(reports).__module__.startswith("polars")
        return to_frames(self.stream(reports, **columns), library or ("polars" if is_polars else "pandas"))

    def analyze_batch(self, reports: Sequence[Report]) -> list[Analysis]:
        """Analyse reports together. A fault in one of them fails that one alone."""
        try:
            return self._analyze(reports)
        except HilumError:
            raise
        except Exception as error:
            if len(reports) > 1:
                return [record for report in reports for record in self.analyze_batch([report])]
            # An exception's own message may quote the report, so only its type is kept.
            return [failed(reports[0], Failure("internal", f"Hilum failed with {type(error).__name__}."))]

    def _analyze(self, reports: Sequence[Report]) -> list[Analysis]:
        refusals = [report.error or self._refusal(report) for report in reports]
        readable = (report for report, refusal in zip(reports, refusals, strict=True) if not refusal)
        records = self._annotate([Document(report, self.vocabulary) for report in readable])
        return [
            failed(report, refusal) if refusal else next(records)
            for report, refusal in zip(reports, refusals, strict=True)
        ]

    def _refusal(self, report: Report) -> Failure | None:
        if report.image and not report.text.strip():
            return None if "xray" in self.annotators else _IMAGE_ALONE
        return _refusal(report.text)

    def _annotate(self, documents: Sequence[Document]) -> Iterator[Analysis]:
        """Each task runs where it has something to judge; a record that lacks one for that reason has an error.

        An X-ray needs no report. If it cannot be used, the record has that error beside the text tasks' results.
        """
        results: dict[Document, Fields] = {doc: {"sections": doc.sections, "models": {}} for doc in documents}
        for task, annotator in self.annotators.items():
            ready = [doc for doc in documents if is_ready(task, doc)]
            for document, fields in zip(ready, annotator.annotate(ready), strict=True):
                results[document].update(fields)
                if "error" not in fields:
                    results[document]["models"][task] = annotator.name
        for document, fields in results.items():
            if len(fields["models"]) < len(self.annotators):
                if "xray" in fields:
                    document.warnings.append(_NOT_REPORTED)
                else:
                    fields.setdefault("error", _NOTHING_TO_JUDGE)
            document.memo.clear()  # It refers back to the document, which would then wait for the garbage collector.
            yield _record(document.report, fields, document.warnings)


def analyze(text: str, tasks: str | Iterable[str] | None = None) -> Analysis:
    """Analyse one report by rules. If it cannot be analysed, the result's `error` says why."""
    return _by_rules(task_names(tasks)).analyze(text)


def batches(reports: Iterable[Report]) -> Iterator[list[Report]]:
    """Group reports into batches that are bounded in count and in characters."""
    batch: list[Report] = []
    characters = 0
    for report in reports:
        batch.append(report)
        characters += len(report.text)
        if len(batch) == BATCH_REPORTS or characters > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def failed(report: Report, failure: Failure) -> Analysis:
    """The record of a report that has no result. Text that is too large or is not text is left out of it."""
    keep = failure.code not in ("too_large", "binary")
    return _record(report, {"sections": [], "error": failure}, report.warnings, report.text if keep else "")


@cache
def _by_rules(tasks: tuple[str, ...]) -> Pipeline:
    return Pipeline(tasks)


def task_names(tasks: str | Iterable[str] | None) -> tuple[str, ...]:
    if tasks is None:
        return TEXT_TASKS
    asked = {name.strip().lower() for name in (tasks.split(",") if isinstance(tasks, str) else tasks)}
    if (unknown := asked.difference(TASKS)) or not asked:
        raise HilumError(f"Unknown task {min(unknown, default='')!r}. Choose from {', '.join(TASKS)}.")
    return tuple(task for task in TASKS if task in asked)


def is_ready(task: str, document: Document) -> bool:
    """Whether the task has something to judge."""
    if document.has_observations or task == "xray":
        return True
    return task == "findings" and bool(document.sentences_in(("indication",)))


def _refusal(text: str) -> Failure | None:
    if is_too_large(text):
        return Failure("too_large", "The report is over 1 MB. If it holds several reports, split it.")
    if not text or text.isspace():
        return Failure("empty", "The report has no text.")
    damaged = "\x00" in text or len(_BINARY.findall(text)) > 2 + len(text) // 20
    if damaged or (not text.isascii() and _SURROGATE.search(text)):
        return Failure("binary", "The report is binary data, or text read in the wrong encoding.")
    return None


def _record(report: Report, fields: Fields, warnings: Sequence[str], text: str | None = None) -> Analysis:
    return Analysis(
        id=report.id,
        text=report.text if text is None else text,
        image=report.image,
        patient_id=report.patient_id,
        date=report.date,
        modality=report.modality,
        metadata=report.metadata,
        warnings=warnings or (),
        format_version=FORMAT_VERSION,
        **fields,
    )
