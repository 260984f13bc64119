"""Precision and recall of the present analysis, judged by the random sample of reviews."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import sqrt
from typing import Any

from msgspec.structs import replace

from hilum.evaluation.results import scorer
from hilum.metrics.classification import precision_recall_f1
from hilum.metrics.scores import Key, Scores, Tally, total
from hilum.metrics.significance import bootstrap
from hilum.server.corpus import Corpus, Entry
from hilum.server.queues import samples
from hilum.server.reviews import gold

MEASURES = {
    "labels": {"label": "All labels"},
    "findings": {"trigger": "Findings", "assertion": "Findings with assertion", "anatomy child": "Anatomy of findings"},
    "nodes": {"fine": "Node stations"},
}
"""By task, the tables of its scorer that are shown."""

_ERRORS = {"precision": "fp", "recall": "fn"}
_Z = 1.959964


def estimate(corpus: Corpus, classes: Sequence[str]) -> list[dict[str, Any]]:
    """A row for each measure that has a sample. Labels also have a row for each class."""
    judged = {task: list(corpus.stream(numbers)) for task, numbers in samples(corpus).items() if task in MEASURES}
    return [row for task, entries in judged.items() if entries for row in _rows(entries, task, classes)]


def wilson(right: float, count: float) -> tuple[float, float]:
    """The 95% score interval of a proportion."""
    centre, spread = right + _Z**2 / 2, _Z * sqrt(right * (count - right) / count + _Z**2 / 4)
    return max((centre - spread) / (count + _Z**2), 0), min((centre + spread) / (count + _Z**2), 1)


def _rows(entries: Sequence[Entry], task: str, classes: Sequence[str]) -> Iterator[dict[str, Any]]:
    truths = [gold(entry.stored.record, entry.review) for entry in entries]
    truths = [replace(truth, metadata=truth.metadata | {"judged_classes": classes}) for truth in truths]
    tallies = scorer(task).score(truths, [entry.stored.record for entry in entries]).tallies
    summed = total(tallies)
    for table, title in MEASURES[task].items():
        pooled = [_pooled(tally, table) for tally in tallies]
        resampled = bootstrap(Scores(pooled, precision_recall_f1, ("", "", "")))
        row = {"task": task, "title": title, "reports": len(entries), **_figures(total(pooled), "", "", resampled)}
        if task == "labels":
            seen = {name for kind, name, _ in summed if kind == table}
            row["classes"] = [{"title": name, **_figures(summed, table, name, {})} for name in classes if name in seen]
        yield row


def _pooled(tally: Tally, table: str) -> Tally:
    """One table's counts, with all its classes as one."""
    pooled: Counter[Key] = Counter()
    for (kind, _, outcome), number in tally.items():
        if kind == table:
            pooled["", "", outcome] += int(number)
    return pooled


def _figures(summed: Tally, table: str, name: str, resampled: dict[Key, tuple[float, float]]) -> dict[str, Any]:
    """Each interval spans both Wilson's and the bootstrap's.

    The bootstrap allows for errors that cluster in a report, but has no width until the first error is seen.
    """
    figures: dict[str, Any] = {}
    for figure, error in _ERRORS.items():
        right = summed.get((table, name, "tp"), 0)
        count = right + summed.get((table, name, error), 0)
        bounds = [*wilson(right, count), *resampled.get((table, name, figure), ())] if count else None
        figures[figure] = bounds and {
            "value": right / count,
            "interval": [min(bounds), max(bounds)],
            "right": right,
            "of": count,
        }
    return figures
