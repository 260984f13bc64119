"""One running service's state, and the answers that the page asks of it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import numpy as np
from msgspec import Meta, Struct

from hilum.errors import HilumError
from hilum.io.page import terminology
from hilum.io.page.facts import summary_of
from hilum.io.read import ReadOptions, read_bytes
from hilum.pipeline import Pipeline
from hilum.records import Analysis, Report
from hilum.server.corpus import Corpus, Entry, Filter
from hilum.server.disagreement import Disagreement
from hilum.server.index import Assertions
from hilum.server.intake import Intake
from hilum.server.lanes import SharedPipeline
from hilum.server.queues import Order, Queues, samples
from hilum.server.reviews import Review, Task


class Search(Struct, frozen=True, forbid_unknown_fields=True):
    """The counts are of the facts with one of `assertions`."""

    filter: Filter = Filter()
    assertions: Assertions = ("present",)
    offset: Annotated[int, Meta(ge=0, le=2**31)] = 0
    limit: Annotated[int, Meta(ge=0, le=200)] = 50


class Step(Struct, frozen=True, forbid_unknown_fields=True):
    """From the report `key` to its neighbour in the cohort, or to the first in a queue that lacks one of `tasks`."""

    order: Order | Literal["next", "previous"]
    key: str | None = None
    filter: Filter = Filter()
    tasks: Annotated[list[Task], Meta(min_length=1, max_length=4)] | None = None
    client: Annotated[str, Meta(max_length=100)] = ""
    skipped: Annotated[frozenset[str], Meta(max_length=1000)] = frozenset()


class ReportView(Struct, frozen=True):
    """`record` has the review applied. `changed` says that another text with this id was reviewed."""

    key: str
    record: Analysis
    review: Review
    disagreements: Sequence[Disagreement]
    changed: bool


class Workspace:
    """With `lazily`, the database at `path` is not made until there is a report to keep."""

    def __init__(self, pipeline: Pipeline, path: Path, say: Callable[[str], None], lazily: bool = False) -> None:
        self.pipeline, self.path = SharedPipeline(pipeline), path
        self.corpus = Corpus(None if lazily and not path.exists() else path)
        self.intake = Intake(self.corpus, self.pipeline, say)
        self.terminology = terminology(label.name for label in pipeline.vocabulary.classes)
        self.classes: list[str] = self.terminology["classes"]
        self._queues = Queues(self.corpus)
        self._has_input = False

    def take_in(self, reports: Iterator[Report], workers: int | None) -> None:
        """Make the command line's input the corpus."""
        self._has_input = True
        self.intake.start(reports, workers)

    def upload(self, name: str, content: bytes, text_column: str | None) -> None:
        """Make a file's reports the corpus. Any image that it names is ignored, since that would be a file here."""
        reports = read_bytes(name, content, ReadOptions(text_column, follow_images=False))
        first = list(islice(reports, 2))
        if len(first) < 2 and not any(report.text for report in first):
            raise HilumError(first[0].error.message if first and first[0].error else f"{name} holds no reports.")
        with self._on_disk().database.lock:
            if self._has_input or self.intake.is_busy:
                raise HilumError("This service has its corpus. To open another, start Hilum again.")
            self.intake.start(chain(first, reports), None)

    def overview(self) -> dict[str, Any]:
        index = self.corpus.index
        with self.corpus.database.lock:
            states = ("reviewed", "unaccepted", "disputed", "failed")
            counts = {name: int(index.having(name).sum()) for name in states}
            return {
                "name": self.path.name,
                "state": self.intake.state,
                "error": self.intake.error,
                "takes_upload": not self._has_input,
                "reports": index.last - index.first,
                "models": {task: annotator.name for task, annotator in self.pipeline.annotators.items()},
                "accepted": {task: int(index.having(f"accepted {task}").sum()) for task in get_args(Task)},
                "sampled": max(map(len, samples(self.corpus).values())),
                "detached": len(self.corpus.detached()),
                "terminology": self.terminology,
                **counts,
            }

    def search(self, asked: Search) -> dict[str, Any]:
        corpus = self.corpus
        with corpus.database.lock:
            cohort = corpus.cohort(asked.filter)
            numbers = corpus.index.numbers(cohort)
            entries = corpus.entries(numbers[asked.offset : asked.offset + asked.limit].tolist())
            counts = corpus.index.counts(cohort, asked.assertions)
        reports = [{"key": e.key, "accepted": sorted(e.review.accepted), **summary_of(e.record)} for e in entries]
        return {"total": len(numbers), "of": len(cohort) - 1, "counts": counts, "reports": reports}

    def step(self, asked: Step) -> str | None:
        corpus = self.corpus
        if asked.order == "random" or asked.order == "disagreement":
            tasks = asked.tasks or ("labels", "findings", "nodes")
            return self._queues.next(asked.order, tasks, asked.client, asked.skipped)
        with corpus.database.lock:
            numbers = corpus.index.numbers(corpus.cohort(asked.filter))
            if (start := corpus.database.value("SELECT number FROM reports WHERE key = ?", asked.key)) is not None:
                numbers = numbers[numbers > start] if asked.order == "next" else np.flip(numbers[numbers < start])
            return corpus.entries([int(numbers[0])])[0].key if len(numbers) else None

    def keep(self, report: Report) -> str:
        return self._on_disk().keep(self.intake.row(report))

    def view(self, entry: Entry) -> ReportView:
        record = entry.record
        changed = not entry.review.version and any(
            old.text != record.text for old, _ in self.corpus.detached(record.id)
        )
        return ReportView(entry.key, record, entry.review, entry.stored.disagreements, changed)

    def close(self) -> None:
        self.intake.stop()
        self.corpus.database.close()

    def _on_disk(self) -> Corpus:
        with self.corpus.database.lock:
            if not self.corpus.database.path:
                self.corpus.open(self.path)
        return self.corpus
