"""FHIR DiagnosticReport resources, alone, in Bundles or as NDJSON. A URL is never fetched."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Any

from hilum.io.read.attachments import TEXT_TYPES, attachment_text
from hilum.io.read.json_values import PlacedValue
from hilum.io.read.limits import Unreadable, check_size, check_text
from hilum.io.read.sections import header_for, join_parts
from hilum.io.read.source import Source
from hilum.records import Report

Resource = dict[str, Any]

LINK_WINDOW = 1000
"""How many resources before or after a report are searched for those that it refers to."""

_CHARSET = re.compile(r'charset="?([\w-]+)')
_WITHDRAWN = ("entered-in-error", "cancelled")
_UNFINISHED = ("registered", "partial", "preliminary")


def is_resource(value: object) -> bool:
    """Whether a JSON value is a resource, or a Bundle's entry."""
    return isinstance(value, dict) and "resourceType" in _unwrapped(value)


def read_resources(values: Iterator[PlacedValue], source: Source, unit: str) -> Iterator[Report]:
    number = 0
    linked: dict[str, Resource] = {}
    for number, (place, resource) in enumerate(_when_linked(values, linked), 1):
        id = source.numbered(number, among_ids=True)
        try:
            if isinstance(resource, Unreadable):
                raise resource
            id = str(resource.get("id") or _identifier(resource) or id)
            yield _report(resource, id, linked)
        except Unreadable as problem:
            yield source.failed(problem, f"{unit} {place}", id)
        except (AttributeError, LookupError, TypeError):
            yield source.failed(
                Unreadable("malformed", "an element has the wrong type for FHIR"), f"{unit} {place}", id
            )
    if not number:
        raise Unreadable("no_text", "there is no DiagnosticReport among the FHIR resources")


def _when_linked(values: Iterator[PlacedValue], linked: dict[str, Resource]) -> Iterator[PlacedValue]:
    """The reports in order, each once `linked` holds what it refers to or the window has passed."""
    waiting: deque[tuple[int, int, Any, list[str]]] = deque()
    remembered: deque[str] = deque()
    for count, (place, entry) in enumerate(_entries(values)):
        resource = entry if isinstance(entry, Unreadable) else _unwrapped(entry)
        if isinstance(resource, Unreadable) or (kind := resource["resourceType"]) == "DiagnosticReport":
            waiting.append((count, place, resource, _references(resource)))
        elif kind == "Observation" or (kind == "Binary" and _media_type(resource) in TEXT_TYPES):
            for key in (f"{kind}/{resource.get('id')}", str(entry.get("fullUrl"))):
                linked[key] = resource
                remembered.append(key)
            while len(remembered) > 4 * LINK_WINDOW:
                linked.pop(remembered.popleft(), None)
        while waiting and (count - waiting[0][0] >= LINK_WINDOW or all(key in linked for key in waiting[0][3])):
            yield waiting.popleft()[1:3]
    for _, place, resource, _ in waiting:
        yield place, resource


def _entries(values: Iterator[PlacedValue]) -> Iterator[PlacedValue]:
    """Every resource or entry, with Bundles inside Bundles opened."""
    for place, value in values:
        stack = [value]
        while stack:
            entry = stack.pop()
            if is_resource(entry):
                resource = _unwrapped(entry)
                if resource["resourceType"] == "Bundle" and isinstance(resource.get("entry"), list):
                    stack.extend(reversed(resource["entry"]))
                else:
                    yield place, entry
            elif isinstance(entry, Unreadable):
                yield place, entry
            elif not isinstance(entry, dict) or entry.keys().isdisjoint(("request", "response")):
                yield place, Unreadable("malformed", "expected a FHIR resource")


def _unwrapped(entry: Resource) -> Resource:
    return inner if isinstance(inner := entry.get("resource"), dict) else entry


def _references(report: Any) -> list[str]:
    """What a report that does not hold its own text points to outside itself."""
    try:
        forms = report.get("presentedForm", ())
        if any(form.get("data") and _media_type(form) in TEXT_TYPES for form in forms):
            return []
        links = [form.get("url") for form in forms] + [result.get("reference") for result in report.get("result", ())]
        return [link for link in links if link and not link.startswith("#")]
    except (AttributeError, TypeError):
        return []


def _report(resource: Resource, id: str, linked: dict[str, Resource]) -> Report:
    status = resource.get("status", "").strip().lower()
    if status in _WITHDRAWN:
        raise Unreadable("withdrawn", f"the report's status is {status}")
    text, warnings = _text(resource, linked)
    check_text(text)
    if status in _UNFINISHED:
        warnings.append(f"The report is not final: its status is {status}.")
    patient = resource.get("subject", {}).get("reference")
    date = (
        resource.get("effectiveDateTime") or resource.get("effectivePeriod", {}).get("start") or resource.get("issued")
    )
    metadata = {"status": status, "exam": _concept(resource.get("code", {})), "identifier": _identifier(resource)}
    return Report(
        id,
        text,
        patient_id=patient.rpartition("Patient/")[2] if patient else None,
        date=date[:10] if date else None,
        metadata={name: value for name, value in metadata.items() if value and isinstance(value, str)},
        warnings=warnings or (),
    )


def _text(resource: Resource, linked: dict[str, Resource]) -> tuple[str, list[str]]:
    """The fullest text that the resource holds, with a warning if there is more that it only points to."""
    contained = {f"#{inner.get('id')}": inner for inner in resource.get("contained", ())}

    def follow(link: str | None) -> Resource | None:
        return contained.get(link) or linked.get(link) or linked.get("/".join(link.split("/")[-2:])) if link else None

    forms = [
        form if form.get("data") else follow(form.get("url")) or form for form in resource.get("presentedForm", ())
    ]
    if text := _presented(forms):
        return text, []
    results = [follow(result.get("reference")) for result in resource.get("result", ())]
    parts = [_observation(result) for result in results if result and result.get("status") not in _WITHDRAWN]
    conclusion = resource.get("conclusion") or ""
    missing = ["Part of the report is in an attachment or resource that is absent or is not text; it was not read."]
    warnings = missing if forms or None in results else []
    if any(text for _, text in parts):
        if all(conclusion not in text for _, text in parts):
            parts.append(("IMPRESSION", conclusion))
        return join_parts(parts), warnings
    if narrative := _narrative(resource, conclusion):
        return narrative, warnings
    if conclusion.strip():
        return conclusion, warnings
    if forms:
        raise Unreadable("no_text", "the report is only linked, or is attached in a form other than text or HTML")
    if None in results:
        raise Unreadable("no_text", "its Observations are not near it in this file. Export them with it, in a Bundle")
    raise Unreadable("no_text", "the resource has no presentedForm, result or conclusion with text")


def _presented(forms: list[Resource]) -> str | None:
    """One of the renderings. Different texts of one type and language are its parts, such as an addendum."""
    for media_type in TEXT_TYPES:
        alike = [form for form in forms if form.get("data") and _media_type(form) == media_type]
        parts: dict[str, tuple[str | None, str]] = {}
        for form in alike:
            if form.get("language") == alike[0].get("language"):
                charset = _CHARSET.search(form.get("contentType", ""))
                text = attachment_text(form["data"], media_type, charset and charset[1])
                parts.setdefault("".join(text.split()), (header_for(form.get("title", "")), text))
        if written := [part for key, part in parts.items() if key]:
            return join_parts(written)
    return None


def _narrative(resource: Resource, conclusion: str) -> str | None:
    """The resource's own page, if it is the report: it holds the conclusion, or was not made from coded fields."""
    narrative = resource.get("text", {})
    if not narrative.get("div") or not (conclusion or narrative.get("status") == "additional"):
        return None
    from hilum.io.read.markup import html_text

    check_size(narrative["div"])
    text = html_text(narrative["div"])
    return text if " ".join(conclusion.split()) in " ".join(text.split()) else None


def _observation(observation: Resource) -> tuple[str | None, str]:
    code = observation.get("code", {})
    names = [code.get("text"), *(coding.get(key) for coding in code.get("coding", ()) for key in ("code", "display"))]
    header = next(filter(None, (header_for(name) for name in names if name)), None)
    return header, observation.get("valueString") or ""


def _media_type(attachment: Resource) -> str:
    return str(attachment.get("contentType", "text/plain")).partition(";")[0].strip().lower()


def _identifier(resource: Resource) -> Any:
    return (resource.get("identifier") or [{}])[0].get("value")


def _concept(concept: Resource) -> Any:
    return concept.get("text") or (concept.get("coding") or [{}])[0].get("display")
