"""FHIR R4 Observations: one for each report, with one more for each of its labels, findings and nodes."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from hilum.io.write.base import Format, evidence_by_label, places_of, to_json
from hilum.io.write.jsonl import json_lines
from hilum.io.write.tables import as_text
from hilum.records import Analysis, Anatomy, Evidence, Finding, Node, Size, Span

Resource = dict[str, Any]
Value = str | int | float | None

SYSTEM = "urn:hilum:"

_IMAGING = [{"coding": [{"system": "http://terminology.hl7.org/CodeSystem/observation-category", "code": "imaging"}]}]
_FAILED = {"coding": [{"system": "http://terminology.hl7.org/CodeSystem/data-absent-reason", "code": "error"}]}
_INTERPRETATIONS = {"present": "POS", "absent": "NEG", "possible": "IND"}
_ASSERTED = {
    assertion: {
        "coding": [{"system": "http://terminology.hl7.org/CodeSystem/v3-ObservationInterpretation", "code": code}],
        "text": assertion,
    }
    for assertion, code in _INTERPRETATIONS.items()
}
_NOT_IN_STRINGS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
_ID_START = len(b'{"resourceType":"Observation","id":"')
_ID_LENGTH = 36


class FhirLines(Format):
    """One Observation a line, as FHIR's bulk import takes them."""

    def encode(self, records: Sequence[Analysis], first_row: int) -> bytes:
        return json_lines([item for row, record in enumerate(records, first_row) for item in observations(record, row)])


class FhirBundle(FhirLines):
    """The same Observations in one Bundle."""

    streams = False

    def finish(self, spool: Path, path: Path) -> None:
        with spool.open("rb") as lines, path.open("wb") as bundle:
            bundle.write(b'{"resourceType":"Bundle","type":"collection"')
            before = b',"entry":[\n'
            for line in lines:
                uuid = line[_ID_START : _ID_START + _ID_LENGTH]
                bundle.write(b'%b{"fullUrl":"urn:uuid:%b","resource":%b}' % (before, uuid, line.rstrip()))
                before = b",\n"
            bundle.write(b"]}\n" if before == b",\n" else b"}\n")


def observations(record: Analysis, row: int) -> Iterator[Resource]:
    """The record's Observations. Their ids are the same whenever the same report has the same row."""
    shared: Resource = {"status": "cancelled" if record.error else "preliminary", "category": _IMAGING}
    if patient := _string(record.patient_id):
        shared["subject"] = {"type": "Patient", "identifier": {"value": patient}}
    if when := _date_time(record.date):
        shared["effectiveDateTime"] = when
    shared["derivedFrom"] = [{"type": "DocumentReference", "identifier": {"value": _string(record.id) or str(row)}}]
    evidence = evidence_by_label(record)
    bodies = [
        _report(record, row),
        *(_label(name, assertion, evidence.get(name, ())) for name, assertion in (record.labels or {}).items()),
        *map(_finding, record.findings or ()),
        *map(_node, record.nodes or ()),
    ]
    seed = hashlib.sha256(to_json((row, record.id, record.patient_id, record.text))).hexdigest()
    prefix = f"{seed[:8]}-{seed[8:12]}-8{seed[12:15]}-8{seed[15:18]}-{seed[18:24]}"
    for number, body in enumerate(bodies):
        yield {"resourceType": "Observation", "id": f"{prefix}{number:06x}", **shared, **body}


def _report(record: Analysis, row: int) -> Resource:
    parts: list[tuple[str, Value]] = [("row", row), ("date", record.date), ("modality", record.modality)]
    if draft := record.impression:
        parts.append(("drafted-impression", draft.text))
        parts += [("draft-problem", as_text(problem)) for problem in draft.problems]
        parts += [("report-problem", as_text(problem)) for problem in draft.report_problems]
    parts += [("xray", as_text(record.xray)), ("xray-calls", as_text(record.xray_calls))]
    parts += [("image", record.image), ("models", as_text(record.models or None))]
    parts += [("metadata", as_text(record.metadata or None)), *(("warning", text) for text in record.warnings)]
    body = {"code": _concept("record", "report"), **_components(parts)}
    if record.error:
        body["dataAbsentReason"] = {**_FAILED, "text": _string(f"{record.error.code}: {record.error.message}")}
    return body


def _label(name: str, assertion: str, evidence: Sequence[Evidence]) -> Resource:
    parts = [(f"{item.assertion}-mention", _located(item.mention)) for item in evidence]
    parts += [("cue", _located(item.cue)) for item in evidence]
    return {"code": _concept("label", name), "valueCodeableConcept": _ASSERTED[assertion], **_components(parts)}


def _finding(finding: Finding) -> Resource:
    places = places_of(finding)
    parts: list[tuple[str, Value]] = [
        ("mention", _located(finding.trigger)),
        ("cue", _located(finding.cue)),
        *(("anatomy", _located(place)) for place in finding.anatomy),
        *(("place", f"{place.parent}/{place.child}") for place in places),
        *_sizes("size", finding.size),
        *_sizes("prior-size", finding.prior_size),
        ("suv-max", finding.suv_max),
        ("count", _located(finding.count)),
        *(("characteristic", _located(span)) for span in finding.characteristics),
        *(("side", finding.side), ("trend", finding.trend), ("kind", finding.kind), ("section", finding.section)),
    ]
    body = {"code": _concept("finding", finding.type), "valueCodeableConcept": _ASSERTED[finding.assertion]}
    if places:
        body["bodySite"] = _concept("anatomy", f"{places[0].parent}/{places[0].child}")
    return body | _components(parts)


def _node(node: Node) -> Resource:
    parts: list[tuple[str, Value]] = [
        *(("mention", _located(node)), ("station-group", node.group)),
        *(("long-axis-mm", node.long_axis_mm), ("short-axis-mm", node.short_axis_mm)),
        *(("series", node.series), ("image", node.image)),
        *(("side", node.side), ("trend", node.trend), ("section", node.section)),
    ]
    return {
        "code": _concept("record", "lymph-node"),
        "valueCodeableConcept": _ASSERTED[node.assertion],
        "bodySite": _concept("station", node.station),
        **_components(parts),
    }


def _sizes(name: str, size: Size | None) -> list[tuple[str, Value]]:
    return [(name, _located(size)), *((f"{name}-mm", mm) for mm in size.mm)] if size else []


def _located(span: Span | Anatomy | Size | Node | None) -> str | None:
    """As "12-20 effusion": the offsets, and the text unless it is left out."""
    return f"{span.start}-{span.end} {span.text or ''}" if span else None


def _components(parts: Sequence[tuple[str, Value]]) -> Resource:
    components: list[Resource] = []
    for name, value in parts:
        if value is None:
            continue
        if isinstance(value, str):
            if text := _string(value):
                components.append({"code": _concept("detail", name), "valueString": text})
        else:
            unit = {"unit": "mm", "system": "http://unitsofmeasure.org", "code": "mm"} if name.endswith("-mm") else {}
            components.append({"code": _concept("detail", name), "valueQuantity": {"value": value, **unit}})
    return {"component": components} if components else {}


@lru_cache(maxsize=1024)
def _concept(system: str, code: str) -> msgspec.Raw:
    return msgspec.Raw(to_json({"coding": [{"system": SYSTEM + system, "code": " ".join(code.split())}]}))


def _string(text: str | None) -> str | None:
    """FHIR's strings are never blank, and hold no control characters but tabs and line breaks."""
    return text and (text if text.isprintable() else _NOT_IN_STRINGS.sub(" ", text)).strip()


def _date_time(text: str | None) -> str | None:
    """An ISO date as FHIR's dateTime, which may have a time only with its zone. Other forms are ambiguous."""
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return moment.isoformat() if moment.tzinfo else date.isoformat(moment)
