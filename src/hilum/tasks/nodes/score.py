"""Scoring lymph-node stations, fine and coarse: span by span, or as sets where the gold has no offsets."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from hilum.metrics.classification import count, precision_recall_f1
from hilum.metrics.scores import Key, Mistake, Scores
from hilum.metrics.spans import align
from hilum.records import Analysis, Node
from hilum.terminology.stations import NOT_A_NODE, group_of

HEADLINE: Key = ("fine", "weighted", "f1")

_MEASUREMENT = re.compile(r"\d[\s-]*(?:[cm]m|[cm][ei][nl][tl]imet|[x×]\s*\d)|^bookmark|^[\d.,]+$", re.IGNORECASE)


def judges(gold: Analysis) -> bool:
    return gold.nodes is not None


def score(gold: Sequence[Analysis], predicted: Sequence[Analysis]) -> Scores:
    """A gold node with no prediction is a miss, and a measured node that the gold lacks is a false alarm.

    Mentions without a measurement are judged only if the gold marks some or comes from review, and assertions only
    if it denies or hedges one.
    """
    marked = [(record, node) for record in gold for node in record.nodes or ()]
    located = [(record, node) for record, node in marked if node.end]
    reviewed = any("review" in record.metadata for record in gold)
    mentions = reviewed or any(not _is_measured(record, node) for record, node in located)
    assertions = any(node.assertion != "present" for _, node in located)
    tallies, mistakes = [], list[Mistake]()
    for record, prediction in zip(gold, predicted, strict=True):
        tally: Counter[Key] = Counter()
        wanted, given = record.nodes or (), prediction.nodes or ()
        if marked and not (wanted[0].end if wanted else located):
            mistakes += _count_sets(tally, record, wanted, given)
        else:
            judged = [node for node in given if mentions or _is_measured(record, node) or _touches(node, wanted)]
            mistakes += _count_spans(tally, record, wanted, judged, assertions)
        tallies.append(tally)
    notes = ["Stations without offsets are scored as sets, each as affirmed or denied."] * (len(located) < len(marked))
    notes += ["The gold marks measurements alone, so other mentions are not judged."] * bool(located and not mentions)
    return Scores(tallies, precision_recall_f1, HEADLINE, mistakes, notes)


def _is_measured(record: Analysis, node: Node) -> bool:
    return bool(node.long_axis_mm or node.short_axis_mm or _MEASUREMENT.search(record.text[node.start : node.end]))


def _touches(node: Node, others: Sequence[Node]) -> bool:
    return any(node.start < other.end and other.start < node.end for other in others)


def _count_spans(
    tally: Counter[Key], record: Analysis, wanted: Sequence[Node], given: Sequence[Node], assertions: bool
) -> Iterator[Mistake]:
    for truth, answer in align(wanted, given, lambda node: node):
        node = truth or answer
        assert node is not None
        stations = truth.station if truth else None, answer.station if answer else None
        if not count(tally, "fine", *stations):
            yield Mistake(record.id, "fine", *stations, node.start, node.end)
        count(tally, "coarse", *(station and group_of(station) for station in stations))
        if assertions and truth and answer and not count(tally, "assertion", truth.assertion, answer.assertion):
            yield Mistake(record.id, "assertion", truth.assertion, answer.assertion, node.start, node.end)


def _count_sets(
    tally: Counter[Key], record: Analysis, wanted: Sequence[Node], given: Sequence[Node]
) -> Iterator[Mistake]:
    """A hedged station counts as affirmed. What is not a node is no station, and is left out."""
    fine = [
        {(node.station, "denied" if node.assertion == "absent" else "affirmed") for node in nodes}
        - {(NOT_A_NODE, "denied"), (NOT_A_NODE, "affirmed")}
        for nodes in (wanted, given)
    ]
    coarse = [{(group_of(station), stance) for station, stance in side} for side in fine]
    for table, sides in (("fine", fine), ("coarse", coarse)):
        for item in sorted(sides[0] | sides[1]):
            if not count(tally, table, *(item[0] if item in side else None for side in sides)) and table == "fine":
                truth, answer = (": ".join(item) if item in side else None for side in sides)
                yield Mistake(record.id, table, truth, answer)
