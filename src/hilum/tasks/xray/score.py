"""Scoring X-ray probabilities and calls, class by class."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec

from hilum.errors import require
from hilum.io.read.images import is_lateral, stated_view
from hilum.metrics.scores import Figures, Key, Mistake, Scores, Tally
from hilum.records import Analysis
from hilum.tasks.xray.study import positive_classes, truth

if TYPE_CHECKING:
    from hilum.metrics.ranking import Cells

TABLE = "image"
HEADLINE: Key = (TABLE, "macro", "auroc")

Cell = tuple[bool, float, bool]
"""For one study and class: the truth, the probability and the call."""


def judges(gold: Analysis) -> bool:
    return bool(gold.image and truth(gold) and not is_lateral(gold.image, stated_view(gold.metadata)))


def cells(gold: Sequence[Analysis], predicted: Sequence[Analysis]) -> list[dict[str, Cell]]:
    """Each study's judged classes, of those that have a positive. A missing probability counts as 0."""
    classes = positive_classes(gold)
    rows = []
    for record, prediction in zip(gold, predicted, strict=True):
        wanted, given, calls = truth(record), prediction.xray or {}, prediction.called()
        rows.append({name: (wanted[name], given.get(name, 0.0), name in calls) for name in classes if name in wanted})
    return rows


def score(gold: Sequence[Analysis], predicted: Sequence[Analysis]) -> Scores:
    """AUROC is no sum over studies, so a study's tally is a count of one under a key that holds its cells."""
    rows = cells(gold, predicted)
    tallies = [{(TABLE, msgspec.json.encode(row).decode(), "studies"): 1} for row in rows]
    mistakes = [
        Mistake(record.id, TABLE, name if is_there else None, f"{name}: {probability:.2f}")
        for record, row in zip(gold, rows, strict=True)
        for name, (is_there, probability, called) in row.items()
        if is_there != called
    ]
    scored, answered = set(positive_classes(gold)), {name for record in predicted for name in record.xray or ()}
    notes = [
        f"{note}: {', '.join(sorted(names))}."
        for note, names in (
            ("Not scored, for lack of a positive in the gold", answered - scored),
            ("Scored as never found, for lack of a probability", scored - answered),
        )
        if names
    ]
    return Scores(tallies, _summarize, HEADLINE, mistakes, notes)


def _summarize(summed: Tally) -> Figures:
    return _parsed(tuple(summed)).figures(TABLE, list(summed.values()))


@lru_cache(2)
def _parsed(keys: tuple[Key, ...]) -> "Cells":
    """Every resample has the same studies with other counts, so they are sorted once."""
    rows = [msgspec.json.decode(row) for _, row, _ in keys]
    parsed: Cells = require("hilum.metrics.ranking", "evaluate").Cells(rows)
    return parsed
