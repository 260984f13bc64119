"""From triggers to whole findings. The rules and the learned models both come through here."""

from collections.abc import Sequence

from msgspec import Struct

from hilum.records import Anatomy, Assertion, Finding, FindingType, Side, Size, Span, Trend
from hilum.tasks.findings import attributes
from hilum.tasks.findings.attach import link_triggers
from hilum.tasks.findings.senses import category_in_report, implied_category, site_in_sentence
from hilum.tasks.findings.share import give_sites
from hilum.tasks.findings.sites import Site, find_sites
from hilum.tasks.findings.sizes import assign_sizes, assign_uptakes
from hilum.tasks.findings.triggers import Trigger
from hilum.terminology.conditions import Condition
from hilum.text.assertion import Verdict
from hilum.text.document import Document
from hilum.text.measurements import Measurement, find_measurements
from hilum.text.sentences import Sentence
from hilum.text.side import heading_side
from hilum.text.trend import measured_trend


class Reading(Struct, frozen=True, gc=False):
    """All that a sentence by itself says of one trigger. Spans are in characters of the sentence.

    `is_history` holds for what the patient has or had: "a woman with lymphoma", "history of stroke".
    `has_subject` holds if the sentence is about a place, and not about the finding: "the kidney shows scarring".
    """

    condition: Condition
    verdict: Verdict
    trigger: Span
    sites: Sequence[tuple[Span, Site]]
    has_own_site: bool
    has_subject: bool
    is_history: bool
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
    if not triggers:
        return []
    parse = sentence.parse
    sites = find_sites(parse, triggers)
    links = link_triggers(parse, triggers, sites)
    verdicts = document.assess(sentence, [trigger.claim or (trigger.first, trigger.stop) for trigger in triggers])
    for index, verdict in enumerate(verdicts):
        links[index].is_denied = verdict.status == "absent"
    if sites:
        give_sites(parse.words, links)
    sizes = assign_sizes(parse, links, sites) if find_measurements(parse) else {}
    uptakes = assign_uptakes(parse, links)
    modifiers = attributes.Modifiers(parse, links, sites)
    readings = []
    for index, link in enumerate(links):
        trigger, verdict, count = link.trigger, verdicts[index], attributes.find_count(parse, link)
        size, prior_size = sizes.get(index, (None, None))
        trend = None if verdict.assertion == "absent" else modifiers.trend_of(link) or measured_trend(size, prior_size)
        reading = Reading(
            condition=trigger.condition,
            verdict=verdict,
            trigger=parse.span(trigger.first, trigger.stop),
            sites=[
                (parse.span(s.first, s.stop), site_in_sentence(parse.words, s, trigger, sites, triggers))
                for s in link.sites
            ],
            has_own_site=bool(link.before or link.after or link.nearby),
            has_subject=bool(link.subject),
            is_history=verdict.status == "history" or link.is_diagnosis,
            size=size,
            prior_size=prior_size,
            trend=None if trend == "disappear" else trend,
            side=modifiers.side_of(link),
            suv_max=uptakes.get(index),
            count=count and parse.span(*count),
            characteristics=[parse.span(*words) for words in attributes.find_characteristics(parse, link)],
            cue=verdict.cue and parse.span(*verdict.cue),
        )
        readings.append(reading)
    return readings


def to_finding(
    document: Document,
    sentence: Sentence,
    reading: Reading,
    kind: FindingType,
    anatomy: Sequence[Anatomy] | None = None,
) -> Finding:
    """Place a reading in its report, as a finding of that type. Its anatomy is the reading's unless one is given."""
    at, verdict = sentence.start, reading.verdict
    if anatomy is None:
        anatomy = []
        for span, site in reading.sites:
            category = category_in_report(site, document, sentence)
            anatomy.append(Anatomy(at + span.start, at + span.end, category.parent, category.child, span.text))
    past: Assertion = "absent" if verdict.never_had else "present"
    assertion = verdict.assertion or (past if verdict.status == "history" else "possible")
    trend = reading.trend
    if verdict.status == "resolved":
        assertion, trend = ("present", None) if kind == "Indication" else ("absent", "disappear")
    return Finding(
        kind,
        assertion,
        reading.trigger.moved(at),
        anatomy,
        size_in(sentence, reading.size) if reading.size and assertion != "absent" else None,
        trend,
        reading.side or (heading_side(sentence.heading) if sentence.heading else None),
        size_in(sentence, reading.prior_size),
        reading.suv_max,
        reading.count and reading.count.moved(at),
        [span.moved(at) for span in reading.characteristics] if reading.characteristics else [],
        reading.condition.kind if kind == "Indication" else None,
        None if anatomy else implied_category(reading.condition, document, sentence),
        reading.cue and reading.cue.moved(at),
        sentence.section,
    )


def size_in(sentence: Sentence, size: Measurement | None) -> Size | None:
    """A measurement of the sentence as a size in its report."""
    if size is None:
        return None
    text = sentence.parse.text[size.start : size.end]
    return Size(sentence.start + size.start, sentence.start + size.end, size.mm, text)
