"""What a task's scorer gives: counts for each report, the way from their sum to figures, and the mistakes."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct

Key = tuple[str, str, str]
"""Table, row and column, as in ("trigger", "Lesion", "f1")."""

Figures = dict[Key, float]
Tally = Mapping[Key, float]
"""Counts or scores that add up over reports."""


class Mistake(Struct, frozen=True):
    """One disagreement. `gold` is None for a false alarm, and `predicted` for a miss. Offsets are into the report."""

    id: str
    table: str
    gold: str | None
    predicted: str | None
    start: int | None = None
    end: int | None = None


class Scores(Struct, frozen=True):
    """One system on one task. `notes` tell the reader what the gold does not judge."""

    tallies: Sequence[Tally]
    summarize: Callable[[Tally], Figures]
    headline: Key
    mistakes: Sequence[Mistake] = ()
    notes: Sequence[str] = ()

    def figures(self) -> Figures:
        return self.summarize(total(self.tallies))

    def headline_figure(self) -> float:
        return self.figures().get(self.headline, 0.0)


def total(tallies: Iterable[Tally]) -> Tally:
    summed: Counter[Key] = Counter()
    for tally in tallies:
        summed.update(tally)
    return summed
