"""What the corpus view knows of a report: the facts that it counts and filters by, and one line for its list."""

from collections.abc import Iterator
from textwrap import shorten
from typing import Any, Literal, NamedTuple

from hilum.io.read.limits import SET_ASIDE
from hilum.io.write.base import places_of
from hilum.records import Analysis, Assertion, FindingType, Side, Trend
from hilum.terminology.anatomy import UNDETERMINED
from hilum.terminology.stations import NOT_A_NODE, lineage

EXCERPT_CHARACTERS = 200

Group = Literal["label", "anatomy", "station", "xray", "status"]


class Fact(NamedTuple):
    """A label, a finding in one place, a node, a class of the X-ray, or a state of the report.

    `names` holds every name that the fact answers to, such as an organ and its system. The empty name means "any".
    `mm` is a finding's largest dimension or a node's short axis, and 0 without a measurement.
    """

    group: Group
    names: tuple[str, ...]
    assertion: Assertion = "present"
    type: FindingType | None = None
    side: Side | None = None
    trend: Trend | None = None
    mm: float = 0


def status(name: str) -> Fact:
    return Fact("status", (name,))


def facts_of(record: Analysis) -> list[Fact]:
    return list(dict.fromkeys(_facts(record)))


def coverage_of(record: Analysis) -> list[Fact]:
    """Which tasks have no result, so that a share is never taken of reports that were not analysed."""
    lacking = [task for task in ("labels", "findings", "nodes", "impression") if getattr(record, task) is None]
    return [status(f"lacks {task}") for task in lacking] + [status("has xray")] * bool(record.xray)


def summary_of(record: Analysis) -> dict[str, Any]:
    """The start of the impression, or else of the findings, and what the report affirms or suspects."""
    starts = {section.name: section.start for section in reversed(record.sections) if section.end > section.start}
    start = starts.get("impression", starts.get("findings", 0))
    return {
        "id": record.id,
        "about": [part for part in (record.date, record.modality) if part],
        "excerpt": shorten(record.text[start : start + 4 * EXCERPT_CHARACTERS], EXCERPT_CHARACTERS, placeholder="…"),
        "tags": list(_tags(record, start).items()),
        "error": record.error and record.error.message,
        "set_aside": bool(record.error and record.error.code in SET_ASIDE),
    }


def _tags(record: Analysis, start: int) -> dict[str, Assertion]:
    """The labels or, since those know the chest alone, the findings: first the ones from `start` on.

    A study that has no labels shows what the X-ray model flags.
    """
    tags: dict[str, Assertion] = {name: said for name, said in (record.labels or {}).items() if said != "absent"}
    if not tags:
        for finding in sorted(record.findings or (), key=lambda finding: finding.trigger.start < start):
            words = record.text[finding.trigger.start : finding.trigger.end]
            if words and finding.type != "Indication" and finding.assertion != "absent":
                tags.setdefault(words.capitalize(), finding.assertion)
    if record.labels is None:
        tags |= {f"X-ray: {name}": "present" for name in record.called() if name != "No Finding"}
    return tags


def _facts(record: Analysis) -> Iterator[Fact]:
    for name, assertion in (record.labels or {}).items():
        yield Fact("label", (name,), assertion)
    for finding in record.findings or ():
        if finding.type != "Indication":
            names = {""}
            for place in places_of(finding):
                names.add(place.parent)
                names.add(place.parent if place.child == UNDETERMINED else f"{place.parent}/{place.child}")
            mm = max(finding.size.mm, default=0) if finding.size else 0
            yield Fact(
                "anatomy", tuple(sorted(names)), finding.assertion, finding.type, finding.side, finding.trend, mm
            )
    for node in record.nodes or ():
        stations = lineage(node.station) + ("",) * (node.station != NOT_A_NODE)
        mm = node.short_axis_mm or node.long_axis_mm or 0
        yield Fact("station", stations, node.assertion, None, node.side, node.trend, mm)
    for name in record.xray or ():
        yield Fact("xray", (name,), "present" if name in record.called() else "absent")
    if record.error:
        yield status("aside" if record.error.code in SET_ASIDE else "failed")
    if record.warnings:
        yield status("warned")
    if record.impression and (record.impression.problems or record.impression.report_problems):
        yield status("alarm")
