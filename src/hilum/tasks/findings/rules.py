"""Findings by rules, and the same description for triggers that a model found."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from hilum.records import Anatomy, Finding, FindingType
from hilum.tasks import Fields
from hilum.tasks.findings.describe import Reading, read, size_in, to_finding
from hilum.tasks.findings.sizes import largest
from hilum.tasks.findings.triggers import Trigger, find_terms, find_triggers
from hilum.terminology.anatomy import places
from hilum.terminology.conditions import Condition
from hilum.terminology.grammar import grammar
from hilum.text.carried import CarriedCue, carried_cues
from hilum.text.document import Document
from hilum.text.measurements import find_measurements, find_uptakes
from hilum.text.memo import once
from hilum.text.sections import OBSERVED
from hilum.text.sentences import Sentence
from hilum.text.trend import find_trend, measured_trend

_SECTIONS = OBSERVED | {"indication"}


class FindingRules:
    name = "findings-rules"

    def annotate(self, documents: Sequence[Document]) -> list[Fields]:
        return [{"findings": document_findings(document)} for document in documents]


class Event(Struct, frozen=True):
    """A finding, with what its trigger means and where it stands."""

    finding: Finding
    condition: Condition
    sentence: Sentence


class Mention(NamedTuple):
    """A trigger from any source, in characters of the report. `anatomy` is None if the rules are to find it."""

    start: int
    end: int
    type: FindingType
    anatomy: Sequence[Anatomy] | None = None


def document_findings(document: Document) -> list[Finding]:
    """The report's findings by rules, in order."""
    return [event.finding for event in document_events(document)]


@once
def document_events(document: Document) -> list[Event]:
    """The report's findings by rules, each with its condition and sentence."""
    found = _Events(document)
    for sentence in document.sentences_in(_SECTIONS):
        for reading, kind in _readings(document, sentence):
            found.add(to_finding(document, sentence, reading, kind), reading, sentence)
    return found.completed()


def describe_mentions(document: Document, mentions: Sequence[Mention]) -> list[Finding]:
    """A whole finding for each trigger, in the order of the text. A span that holds no word is left out."""
    ordered = sorted(mentions, key=lambda mention: (mention.start, mention.end))
    located = [(mention, *place) for mention in ordered if (place := document.locate(mention.start, mention.end))]
    found = _Events(document)
    for sentence, items in groupby(located, key=lambda item: item[1]):
        group = list(items)
        triggers = [_as_trigger(sentence, first, stop, mention.type) for mention, _, first, stop in group]
        for (mention, *_), reading in zip(group, read(document, sentence, triggers), strict=True):
            finding = to_finding(document, sentence, reading, mention.type, mention.anatomy)
            found.add(replace(finding, trigger=document.span(mention.start, mention.end)), reading, sentence)
    return [event.finding for event in found.completed()]


def _as_trigger(sentence: Sentence, first: int, stop: int, kind: FindingType) -> Trigger:
    """Those words, with the meaning of the last known term among them."""
    for terms in (find_triggers, find_terms):
        for term in reversed(terms(sentence.parse)):
            if term.first < stop and first < term.stop:
                return replace(term, first=first, stop=stop)
    concept = " ".join(sentence.parse.words[first:stop])
    return Trigger(first, stop, Condition(concept, kind, True, "non-neoplastic", "important", "noun", None, "any"))


def _readings(document: Document, sentence: Sentence) -> Sequence[tuple[Reading, FindingType]]:
    """The sentence's findings, each with its type."""
    in_indication = sentence.section == "indication"
    memo, key = sentence.parse.memo, (Reading, document.vocabulary, in_indication)
    typed: Sequence[tuple[Reading, FindingType]] | None = memo.get(key)
    if typed is None:
        triggers = find_triggers(sentence.parse)
        typed = memo[key] = _typed(document, sentence, triggers, in_indication) if triggers else ()
    return typed


def _typed(
    document: Document, sentence: Sentence, triggers: list[Trigger], in_indication: bool
) -> list[tuple[Reading, FindingType]]:
    readings = read(document, sentence, triggers)
    kept = [triggers[at] for at, reading in enumerate(readings) if _is_finding(reading, in_indication)]
    if len(kept) < len(triggers):
        readings = read(document, sentence, kept)  # the others no longer stand between a finding and its places
    return [
        (reading, "Indication" if in_indication or reading.is_history else reading.condition.type)
        for reading in readings
        if in_indication or reading.verdict.status != "hypothetical"
    ]


def _is_finding(reading: Reading, in_indication: bool) -> bool:
    condition = reading.condition
    if condition.type == "Indication":
        return in_indication or reading.is_history
    if condition.role == "vague":
        return reading.has_own_site or any(span.end < reading.trigger.end for span in reading.characteristics)
    return bool(reading.sites) or condition.role != "descriptor"


class _Events:
    """Gathers a report's findings, and gives each what later sentences add: "It measures 12 mm."."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._events: list[Event] = []
        self._topics: dict[int, int | None] = {}
        """By the start of each sentence that has findings, the index of the one that it is about."""

    def add(self, finding: Finding, reading: Reading, sentence: Sentence) -> None:
        if self._topics.get(sentence.start) is None:
            is_topic = finding.assertion != "absent" and (finding.type == "Lesion" or not reading.has_subject)
            self._topics[sentence.start] = len(self._events) if is_topic else None
        self._events.append(Event(finding, reading.condition, sentence))

    def completed(self) -> list[Event]:
        events, topic = self._events, None
        for sentence in self._document.observed:
            if topic is None or not _goes_on(events[topic].sentence, sentence):
                topic = self._topics.get(sentence.start)
            elif sentence.start not in self._topics:
                events[topic] = replace(events[topic], finding=_continued(events[topic].finding, sentence))
            elif sentence.parse.words[0] not in ("it", "its", "they"):
                topic = self._topics[sentence.start]
        return _with_carried_cues(events, carried_cues(self._document))


def _with_carried_cues(events: list[Event], cues: dict[int, CarriedCue]) -> list[Event]:
    """Deny or doubt what another sentence does: "This has resolved."."""
    if not cues:
        return events
    affirmed = Counter(event.sentence.start for event in events if event.finding.assertion != "absent")
    for at, event in enumerate(events):
        carried = cues.get(event.sentence.start)
        if carried and event.finding.assertion != "absent" and carried.applies(affirmed[event.sentence.start]):
            finding = replace(event.finding, assertion=carried.assertion, cue=carried.cue)
            finding = replace(finding, trend="disappear", size=None) if carried.has_gone else finding
            events[at] = replace(event, finding=finding)
    return events


def _goes_on(topic: Sentence, sentence: Sentence) -> bool:
    """Whether a sentence opens like "It is", "The largest" or "This measures", and not with a new subject.

    So does a bare item of a list that the topic opens: "Target lesions:", "Right upper lobe, 12 mm".
    """
    rules, words = grammar(), sentence.parse.words
    if topic.section != sentence.section:
        return False
    if words[0] in rules.pronouns and words[1:2] == [":"]:
        return True  # "Location: left lobe"
    if topic.parse.words[-1] == ":" and rules.verbs.isdisjoint(words) and rules.copulas.isdisjoint(words):
        return bool(find_measurements(sentence.parse))
    opening = words[1] if words[0] == "the" and len(words) > 1 else words[0]
    return opening in rules.pronouns and all(first > 2 for first, _, _ in sentence.parse.find(places()))


def _continued(finding: Finding, sentence: Sentence) -> Finding:
    parse = sentence.parse
    later, prior = largest([size for size in find_measurements(parse) if size.is_size and size.mm])
    size, prior_size = finding.size, finding.prior_size or size_in(sentence, prior)
    if later and not (size and max(size.mm) >= max(later.mm)):
        size, prior_size = size_in(sentence, later), size_in(sentence, prior) if size else prior_size
    trend = finding.trend or find_trend(parse, 0, 0) or measured_trend(size, prior_size)
    suv_max = finding.suv_max or next((uptake.value for uptake in find_uptakes(parse) if not uptake.prior), None)
    return replace(
        finding, size=size, prior_size=prior_size, trend=None if trend == "disappear" else trend, suv_max=suv_max
    )
