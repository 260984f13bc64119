"""From gold and predicted records to figures with intervals, the same way for every task."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, Protocol, cast

from msgspec import Struct

from hilum.errors import HilumError, require
from hilum.metrics.scores import Figures, Key, Scores
from hilum.records import Analysis

_GOLD = {
    "impression": "the field 'impression' or both a findings and an impression section",
    "xray": "a frontal image, with classes or a report to label",
}


class Scorer(Protocol):
    """What each task's `score` module offers. Gold and predicted records are paired by position."""

    HEADLINE: Key

    def judges(self, gold: Analysis) -> bool: ...

    def score(self, gold: Sequence[Analysis], predicted: Sequence[Analysis]) -> Scores: ...


class Result(Struct, frozen=True):
    """One task's figures. `unjudged` counts the gold records that say nothing of the task.

    `rival` and `p_values` are empty unless a second system was compared.
    """

    task: str
    reports: int
    unjudged: int
    failed: Sequence[Analysis]
    scores: Scores
    figures: Figures
    intervals: dict[Key, tuple[float, float]]
    rival: Figures
    p_values: dict[Key, float]

    def to_json(self) -> dict[str, Any]:
        tables: dict[str, dict[str, dict[str, Any]]] = {}
        for key, value in self.figures.items():
            table, row, column = key
            tables.setdefault(table, {}).setdefault(row, {})[column] = (
                int(value) if column == "support" else self._cell(key)
            )
        headline = {"name": " ".join(self.scores.headline), **self._cell(self.scores.headline)}
        counts = {"reports": self.reports, "unjudged": self.unjudged, "failed": len(self.failed)}
        counts["mistakes"] = len(self.scores.mistakes)
        return {**counts, "headline": headline, "notes": self.scores.notes, "tables": tables}

    def _cell(self, key: Key) -> dict[str, Any]:
        cell = {"value": self.figures.get(key), "interval": self.intervals.get(key)}
        return cell | ({"compared": self.rival.get(key), "p": self.p_values.get(key)} if self.rival else {})


def scorer(task: str) -> Scorer:
    return cast(Scorer, import_module(f"hilum.tasks.{task}.score"))


def evaluate(
    task: str,
    gold: Sequence[Analysis],
    predicted: Sequence[Analysis],
    rival: Sequence[Analysis] | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> Result:
    """Score the records that judge `task`. A report that failed counts as one in which nothing was found."""
    judge = scorer(task)
    kept = [index for index, record in enumerate(gold) if judge.judges(record)]
    if not kept:
        raise HilumError(
            f"There is nothing to score for {task}: no gold record has {_GOLD.get(task, f'the field {task!r}')}."
        )

    def score(system: Sequence[Analysis]) -> Scores:
        if not any(getattr(system[index], task) is not None or system[index].error for index in kept):
            raise HilumError(f"The predictions have no {task}. Make them with that task, or narrow --tasks.")
        return judge.score([gold[index] for index in kept], [system[index] for index in kept])

    scores, second = score(predicted), None if rival is None else score(rival)
    intervals, p_values = {}, Figures()
    if resamples:
        significance = require("hilum.metrics.significance", "evaluate")
        intervals = significance.bootstrap(scores, resamples, seed)
        p_values = significance.randomization_test(scores, second, resamples, seed) if second else {}
    failed = [predicted[index] for index in kept if predicted[index].error]
    return Result(
        task,
        len(kept),
        len(gold) - len(kept),
        failed,
        scores,
        scores.figures(),
        intervals,
        second.figures() if second else {},
        p_values,
    )
