"""Findings by rules."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hilum.records import Anatomy, Finding, FindingType
from hilum.tasks import Fields
from hilum.tasks.findings.describe import Reading, read, size_in, to_finding
from hilum.tasks.findings.triggers import Trigger, find_terms, find_triggers
from hilum.terminology.conditions import Condition
from hilum.terminology.grammar import grammar
from hilum.text.document import Document
from hilum.text.measurements import find_measurements, find_uptakes
from hilum.text.sections import OBSERVED
from hilum.text.sentences import Sentence
from hilum.text.trend import find_trend


class FindingRules:
    name = "findings-rules"

    def annotate(self, documents: Sequence[Document]) -> list[Fields]:
        return [{"findings": document_findings(document)} for document in documents]


class Event(NamedTuple):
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


def document_events(document: Document) -> list[Event]:
    """The report's findings by rules, each with its condition and sentence. The list is shared: do not change it."""
    events: list[Event] | None = document.memo.get(Event)
    if events is None:
        events = document.memo[Event] = []
        for sentence in document.sentences:
            if sentence.section in OBSERVED or sentence.section == "indication":
                for reading in _readings(document, sentence):
                    if kind := _type_of(reading, sentence):
                        events.append(Event(to_finding(document, sentence, reading, kind), reading.condition, sentence))
        _continue_lesions(document, events)
    return events


def describe_mentions(document: Document, mentions: Sequence[Mention]) -> list[Finding]:
    """A whole finding for each trigger, in the order of the text. A span that holds no word is left out."""
    grouped: dict[int, tuple[Sentence, list[tuple[Mention, Trigger]]]] = {}
    for mention in sorted(mentions, key=lambda mention: mention[:2]):
        if located := document.locate(mention.start, mention.end):
            trigger = _as_trigger(*located, mention.type)
            grouped.setdefault(located[0].start, (located[0], []))[1].append((mention, trigger))
    events = []
    for sentence, group in grouped.values():
        readings = read(document, sentence, [trigger for _, trigger in group])
        for (mention, _), reading in zip(group, readings, strict=True):
            finding = to_finding(document, sentence, reading, mention.type, mention.anatomy)
            events.append(Event(replace(finding, trigger=document.span(*mention[:2])), reading.condition, sentence))
    _continue_lesions(document, events)
    return [event.finding for event in events]


def _as_trigger(sentence: Sentence, first: int, stop: int, kind: FindingType) -> Trigger:
    """Those words, with the meaning of the last known term among them."""
    for terms in (find_triggers, find_terms):
        for term in reversed(terms(sentence.parse)):
            if term.first < stop and first < term.stop:
                return replace(term, first=first, stop=stop)
    concept = " ".join(sentence.parse.words[first:stop])
    return Trigger(first, stop, Condition(concept, kind, True, "non-neoplastic", "important", "noun", None, "any"))


def _readings(document: Document, sentence: Sentence) -> Sequence[Reading]:
    memo, key = sentence.parse.memo, (Reading, document.vocabulary, sentence.section == "indication")
    readings: Sequence[Reading] | None = memo.get(key)
    if readings is None:
        triggers = find_triggers(sentence.parse)
        readings = read(document, sentence, triggers) if triggers else ()
        kept = [t for t, reading in zip(triggers, readings, strict=True) if _is_finding(reading, key[2])]
        if len(kept) < len(triggers):
            readings = read(document, sentence, kept) if kept else ()
        memo[key] = readings
    return readings


def _is_finding(reading: Reading, in_indication: bool) -> bool:
    if reading.condition.type == "Indication":
        return in_indication or _is_history(reading)
    if reading.condition.role == "vague":
        return reading.has_own_site
    return bool(reading.sites) or reading.condition.role != "descriptor"


def _is_history(reading: Reading) -> bool:
    return reading.verdict.status == "history" or reading.is_diagnosis


def _type_of(reading: Reading, sentence: Sentence) -> FindingType | None:
    if sentence.section == "indication" or _is_history(reading):
        return "Indication"
    return None if reading.verdict.status == "hypothetical" else reading.condition.type


def _continue_lesions(document: Document, events: list[Event]) -> None:
    """Give a finding the size, trend and uptake of the sentences that go on about it: "It measures 12 mm."."""
    pronouns, articles = grammar().pronouns, grammar().articles
    leading: dict[int, int] = {}
    for index, event in enumerate(events):
        if event.finding.assertion != "absent":
            leading.setdefault(event.sentence.start, index)
    topic = None
    for sentence in document.observed if leading else ():
        words = sentence.parse.words
        if (
            topic is not None
            and sentence.section == events[topic].sentence.section
            and (words[0] in pronouns or (words[0] in articles and not pronouns.isdisjoint(words[1:2])))
            and sentence.start not in leading
        ):
            events[topic] = events[topic]._replace(finding=_continued(events[topic].finding, sentence))
        else:
            topic = leading.get(sentence.start)


def _continued(finding: Finding, sentence: Sentence) -> Finding:
    parse = sentence.parse
    sizes = [size for size in find_measurements(parse) if size.is_size and size.mm]
    return replace(
        finding,
        size=finding.size or size_in(sentence, next((size for size in sizes if not size.prior), None)),
        prior_size=finding.prior_size or size_in(sentence, next((size for size in sizes if size.prior), None)),
        trend=finding.trend or find_trend(parse, 0, 0),
        suv_max=finding.suv_max or next((uptake.value for uptake in find_uptakes(parse) if not uptake.prior), None),
    )
