"""Several annotators of one task as one, by vote. A tie goes to the one that was named first.

Models that can work together more closely, as GRU summarizers can, offer `joined(members)`, which is used instead.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from hilum.metrics.spans import Located, align
from hilum.records import Finding
from hilum.tasks import Annotator, Fields
from hilum.tasks.xray.baseline import averaged
from hilum.text.document import Document

T = TypeVar("T")


class Ensemble:
    def __init__(self, task: str, members: Sequence[Annotator]) -> None:
        self.members = members
        self.name = " + ".join(member.name for member in members)
        self.task = task
        offers = (member.joined(members) for member in members if hasattr(member, "joined"))
        self._joint: Callable[[Sequence[Document]], list[Fields]] | None = next(filter(None, offers), None)

    def annotate(self, documents: Sequence[Document]) -> list[Fields]:
        if self._joint:
            return self._joint(documents)
        if self.task == "impression":
            return _drafts(self.members, documents)
        answers = [member.annotate(documents) for member in self.members]
        for document in documents:
            document.warnings[:] = dict.fromkeys(document.warnings)
        return [_VOTES[self.task](fields) for fields in zip(*answers, strict=True)]


def _commonest(items: Sequence[T], key: Callable[[T], Hashable]) -> T:
    counts = Counter(map(key, items))
    return max(items, key=lambda item: counts[key(item)])


def _agreed(answers: Sequence[Iterable[T]], span: Callable[[T], Located]) -> list[list[T]]:
    """Groups of overlapping items, at most one from each answer, that at least half of the answers have."""
    groups: list[list[T]] = []
    for answer in answers:
        for group, new in align(groups, [[item] for item in answer], lambda group: span(group[0])):
            if group and new:
                group += new
            elif new:
                groups = [*groups, new]
    return sorted((group for group in groups if 2 * len(group) >= len(answers)), key=lambda g: span(g[0]).start)


def _finding(versions: Sequence[Finding]) -> Finding:
    kind = _commonest(versions, lambda finding: finding.type).type
    chosen = _commonest([finding for finding in versions if finding.type == kind], lambda finding: finding.assertion)
    places = _agreed([finding.anatomy for finding in versions], lambda place: place)
    anatomy = [_commonest(group, lambda place: (place.parent, place.child)) for group in places]
    return replace(chosen, anatomy=anatomy, implied_anatomy=None if anatomy else chosen.implied_anatomy)


def _findings(answers: Sequence[Fields]) -> Fields:
    groups = _agreed([answer["findings"] for answer in answers], lambda finding: finding.trigger)
    return {"findings": [_finding(group) for group in groups]}


def _nodes(answers: Sequence[Fields]) -> Fields:
    groups = _agreed([answer["nodes"] for answer in answers], lambda node: node)
    return {"nodes": [_commonest(group, lambda node: (node.station, node.assertion)) for group in groups]}


def _labels(answers: Sequence[Fields]) -> Fields:
    """Each class, with its evidence, from the first answer that gives it the commonest assertion."""
    labels, evidence = {}, []
    for name in dict.fromkeys(name for answer in answers for name in answer["labels"]):
        assertion, winner = _commonest([(answer["labels"].get(name), answer) for answer in answers], lambda a: a[0])
        if assertion:
            labels[name] = assertion
            evidence += [item for item in winner.get("evidence") or () if item.label == name]
    return {"labels": labels, "evidence": evidence}


def _drafts(members: Sequence[Annotator], documents: Sequence[Document]) -> list[Fields]:
    """The draft that shares the most words with the others, and its author's warnings alone."""
    before = [list(document.warnings) for document in documents]
    versions: list[list[tuple[Fields, list[str]]]] = [[] for _ in documents]
    for member in members:
        for document, fields, warnings, own in zip(
            documents, member.annotate(documents), before, versions, strict=True
        ):
            own.append((fields, list(document.warnings)))
            document.warnings[:] = warnings
    chosen = []
    for document, own in zip(documents, versions, strict=True):
        drafts = [set(fields["impression"].text.lower().split()) for fields, _ in own]
        agreement = [sum(len(draft & other) / (len(draft | other) or 1) for other in drafts) for draft in drafts]
        fields, document.warnings[:] = own[agreement.index(max(agreement))]
        chosen.append(fields)
    return chosen


_VOTES = {"findings": _findings, "nodes": _nodes, "labels": _labels, "xray": averaged}
