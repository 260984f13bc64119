"""From triggers to whole findings. The rules and the learned models both come through here."""

from collections.abc import Sequence

from msgspec import Struct

from hilum.records import Anatomy, Assertion, Finding, FindingType, Side, Size, Span, Trend
from hilum.tasks.findings.attach import Links, link_triggers
from hilum.tasks.findings.attributes import assign_sizes, assign_uptakes, find_characteristics, find_count, is_diagnosis
from hilum.tasks.findings.senses import category_in_report, implied_category, senses_in_sentence
from hilum.tasks.findings.share import give_sites
from hilum.tasks.findings.sites import Senses, find_sites
from hilum.tasks.findings.triggers import Trigger
from hilum.terminology.conditions import Condition
from hilum.text.assertion import Verdict
from hilum.text.document import Document
from hilum.text.measurements import Measurement
from hilum.text.parse import Parse
from hilum.text.sentences import Sentence
from hilum.text.side import find_side, side_within
from hilum.text.trend import find_trend


class Reading(Struct, frozen=True):
    """All that a sentence by itself says of one trigger. Spans are in characters of the sentence."""

    condition: Condition
    verdict: Verdict
    trigger: Span
    sites: Sequence[tuple[Span, Senses]]
    has_own_site: bool
    is_diagnosis: bool
    """Whether it is what the patient is known to have: "a woman with lymphoma"."""
    size: Measurement | None
    prior_size: Measurement | None
    trend: Trend | None
    side: Side | None
    suv_max: float | None
    count: Span | None
    characteristics: Sequence[Span]
    cue: Span | None


def read(document: Document, sentence: Sentence, triggers: Sequence[Trigger]) -> list[Reading]:
    """One reading for each trigger. They hold wherever the sentence stands."""
    parse = sentence.parse
    sites = find_sites(parse, triggers)
    links = link_triggers(parse, triggers, sites)
    if sites:
        give_sites(parse.words, links)
    mentions = [(trigger.first, trigger.stop) for trigger in triggers]
    verdicts = document.assess(sentence, [t.claim or mention for t, mention in zip(triggers, mentions, strict=True)])
    sizes, uptakes = assign_sizes(parse, links), assign_uptakes(parse, links)
    readings = []
    for index, (link, verdict) in enumerate(zip(links, verdicts, strict=True)):
        condition, count = link.trigger.condition, find_count(parse, link)
        floor = mentions[index - 1][1] if index else 0
        readings.append(
            Reading(
                condition,
                verdict,
                _span(parse, *mentions[index]),
                [(_span(parse, s.first, s.stop), senses_in_sentence(s, condition, sites)) for s in link.sites],
                bool(link.before or link.after),
                is_diagnosis(parse, link),
                sizes.get((index, False)),
                sizes.get((index, True)),
                find_trend(parse, *mentions[index], mentions),
                _side(parse, link, mentions),
                uptakes.get(index),
                count and _span(parse, *count),
                [_span(parse, *words) for words in find_characteristics(parse, link, floor)],
                verdict.cue and _span(parse, *verdict.cue),
            )
        )
    return readings


def to_finding(
    document: Document,
    sentence: Sentence,
    reading: Reading,
    kind: FindingType,
    anatomy: Sequence[Anatomy] | None = None,
) -> Finding:
    """Place a reading in its report, as a finding of that type."""
    at, status = sentence.start, reading.verdict.status
    if anatomy is None:
        anatomy = []
        for span, senses in reading.sites:
            category = category_in_report(senses, document, sentence)
            anatomy.append(Anatomy(at + span.start, at + span.end, category.parent, category.child, span.text))
    assertion: Assertion = reading.verdict.assertion or ("present" if status == "history" else "possible")
    if kind == "Indication" and status == "resolved":
        status, assertion = "history", "present"  # "adenoma, removed in 2019"
    absent = assertion == "absent"
    trend = None if absent or reading.trend == "disappear" else reading.trend
    return Finding(
        kind,
        assertion,
        _moved(reading.trigger, at),
        anatomy,
        None if absent else size_in(sentence, reading.size),
        "disappear" if status == "resolved" else trend,
        reading.side,
        size_in(sentence, reading.prior_size),
        reading.suv_max,
        reading.count and _moved(reading.count, at),
        [_moved(span, at) for span in reading.characteristics],
        reading.condition.kind if kind == "Indication" else None,
        None if anatomy else implied_category(reading.condition, document, sentence),
        reading.cue and _moved(reading.cue, at),
        sentence.section,
    )


def size_in(sentence: Sentence, size: Measurement | None) -> Size | None:
    if size is None:
        return None
    return Size(
        sentence.start + size.start, sentence.start + size.end, size.mm, sentence.parse.text[size.start : size.end]
    )


def _side(parse: Parse, link: Links, mentions: Sequence[tuple[int, int]]) -> Side | None:
    own = [(link.start, link.trigger.stop), *((site.first, site.stop) for site in link.sites)]
    return side_within(parse, own) or find_side(parse, link.trigger.first, link.trigger.stop, mentions)


def _span(parse: Parse, first: int, stop: int) -> Span:
    start, end = parse.bounds(first, stop)
    return Span(start, end, parse.text[start:end])


def _moved(span: Span, by: int) -> Span:
    return Span(span.start + by, span.end + by, span.text)
