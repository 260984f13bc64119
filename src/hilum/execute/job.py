"""The unit of work, the same in this process, in a worker and on Ray: a batch of reports in, encoded records out."""

import atexit
import gc
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence

from msgspec import Struct, field

from hilum.catalog import BUILT_IN
from hilum.io.read.limits import SET_ASIDE
from hilum.io.write import Format, encode
from hilum.io.write.base import well_formed
from hilum.pipeline import Pipeline, Settings
from hilum.records import Analysis, Report

EXAMPLES = 5


class Job(Struct, frozen=True):
    """What a worker needs in order to start."""

    settings: Settings
    form: Format

    def load(self) -> Pipeline:
        return Pipeline(self.settings.tasks, self.settings.models, self.settings.vocabulary)


class Batch(Struct, frozen=True):
    first_row: int
    """The number of the first report in the whole input, from 1."""
    reports: Sequence[Report]


class Tally(Struct):
    """Counts for the closing summary and the exit status."""

    reports: int = 0
    failures: dict[str, int] = field(default_factory=dict)
    """By failure code."""
    examples: list[str] = field(default_factory=list)
    """The first few failures, each with its report's id."""
    warned: int = 0
    set_aside: int = 0
    """Reports that their sender replaced or withdrew. They are not among the failures."""

    def add(self, other: "Tally") -> None:
        self.reports += other.reports
        self.warned += other.warned
        self.set_aside += other.set_aside
        if other.failures:
            self.failures = dict(Counter(self.failures) + Counter(other.failures))
            self.examples = (self.examples + other.examples)[:EXAMPLES]


class Chunk(Struct, frozen=True):
    """A batch's records, as bytes of the output's spool."""

    data: bytes
    tally: Tally


Engine = Callable[[Iterator[Batch]], Generator[Chunk, None, None]]
"""Gives one chunk for each batch, in order."""


def uses_trained_models(settings: Settings) -> bool:
    return any(model not in BUILT_IN for model in settings.models)


def relax_collector() -> None:
    """Look for garbage less often, in a process that is Hilum's own. Python's default costs a fifth of a run."""
    gc.set_threshold(50_000, 10, 10)
    atexit.register(gc.freeze)  # Or the exit would take the caches apart, object by object.


def process(pipeline: Pipeline, form: Format, batch: Batch) -> Chunk:
    return chunk_of(pipeline.analyze_batch(batch.reports), form, batch.first_row)


def chunk_of(records: Sequence[Analysis], form: Format, first_row: int) -> Chunk:
    set_aside = sum(1 for record in records if record.error and record.error.code in SET_ASIDE)
    errors = [(record.id, record.error) for record in records if record.error and record.error.code not in SET_ASIDE]
    examples = well_formed([f"{name[:80]}: {error.message}" for name, error in errors[:EXAMPLES]])
    warned = sum(1 for record in records if record.warnings)
    tally = Tally(len(records), dict(Counter(error.code for _, error in errors)), examples, warned, set_aside)
    return Chunk(encode(form, records, first_row), tally)
