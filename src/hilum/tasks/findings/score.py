"""Scoring events as the event paper does: triggers match by overlap and type, and the rest only under a match."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import get_args

from hilum.metrics.classification import count, count_bags, precision_recall_f1
from hilum.metrics.scores import Key, Mistake, Scores
from hilum.metrics.spans import Located, align
from hilum.records import Analysis, Finding, FindingType

HEADLINE: Key = ("trigger", "micro", "f1")

_SPANS: dict[str, Callable[[Finding], Sequence[Located]]] = {
    "anatomy span": lambda finding: finding.anatomy,
    "size": lambda finding: [finding.size] if finding.size and finding.type == "Lesion" else [],
}
"""Arguments that match by overlap."""

_VALUES: dict[str, Callable[[Finding], Sequence[str]]] = {
    "anatomy parent": lambda finding: [place.parent for place in finding.anatomy],
    "anatomy child": lambda finding: [f"{place.parent}/{place.child}" for place in finding.anatomy],
    "assertion": lambda finding: [finding.assertion],
    "trend": lambda finding: [finding.trend] if finding.trend and finding.type == "Lesion" else [],
}
"""Arguments that match by value, wherever their spans are."""


def judges(gold: Analysis) -> bool:
    return gold.findings is not None


def score(gold: Sequence[Analysis], predicted: Sequence[Analysis]) -> Scores:
    """An argument is judged only if the gold marks it somewhere. Size and trend are judged for lesions alone."""
    events = [finding for record in gold for finding in record.findings or ()]
    readers = _SPANS | _VALUES
    tables = [table for table, read in readers.items() if any(map(read, events))]
    tallies, mistakes = [], list[Mistake]()
    for record, prediction in zip(gold, predicted, strict=True):
        tally: Counter[Key] = Counter()
        for kind in get_args(FindingType):
            wanted, given = ([f for f in side.findings or () if f.type == kind] for side in (record, prediction))
            for truth, answer in align(wanted, given, lambda finding: finding.trigger):
                mistakes += _count_event(tally, record, tables, truth, answer)
        tallies.append(tally)
    unmarked = [table for table in readers if table not in tables]
    notes = [f"The gold marks none of these, so they are not judged: {', '.join(unmarked)}."] if unmarked else []
    return Scores(tallies, precision_recall_f1, HEADLINE, mistakes, notes)


def _count_event(
    tally: Counter[Key], record: Analysis, tables: Sequence[str], truth: Finding | None, answer: Finding | None
) -> Iterator[Mistake]:
    """Count a pair of events, or one with no partner. A wrong trigger is listed once, not for each argument."""
    event = truth or answer
    assert event is not None
    where = event.trigger.start, event.trigger.end
    kinds = truth.type if truth else None, answer.type if answer else None
    matched = count(tally, "trigger", *kinds)
    if not matched:
        yield Mistake(record.id, "trigger", *kinds, *where)
    for table in tables:
        if table in _SPANS:
            spans = [_SPANS[table](finding) if finding else () for finding in (truth, answer)]
            pairs = align(spans[0], spans[1], lambda span: span)
            right = all([count(tally, table, *(event.type if span else None for span in pair)) for pair in pairs])  # noqa: C419
            values: list[Sequence[str]] = [[record.text[span.start : span.end] for span in side] for side in spans]
        else:
            values = [_VALUES[table](finding) if finding else () for finding in (truth, answer)]
            right = count_bags(tally, table, *values)
        if matched and not right and table != "anatomy parent":
            yield Mistake(record.id, table, "; ".join(values[0]) or None, "; ".join(values[1]) or None, *where)
