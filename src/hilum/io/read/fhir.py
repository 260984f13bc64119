"""FHIR DiagnosticReport resources, alone, in Bundles or as NDJSON. A URL is never fetched."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from hilum.io.read.attachments import TEXT_TYPES, attachment_text
from hilum.io.read.fhir_links import ANY_FILE, Follow, Reportless, Resource, Target, Unfinished
from hilum.io.read.json_values import PlacedValue
from hilum.io.read.limits import Unreadable, check_size, check_text
from hilum.io.read.sections import header_for, join_parts
from hilum.io.read.source import Source
from hilum.io.read.values import plain
from hilum.records import Report

_CHARSET = re.compile(r'charset="?([\w-]+)')
_WITHDRAWN = ("entered-in-error", "cancelled")
_UNFINISHED = ("registered", "partial", "preliminary")
_TARGET_FIELDS = ("status", "code", "valueString", "contentType", "data", "language")


class _RefersOutsideError(Exception):
    pass


def is_resource(value: object) -> bool:
    """Whether a JSON value is a resource, or a Bundle's entry."""
    return isinstance(value, dict) and "resourceType" in _unwrapped(value)


def read_resources(values: Iterator[PlacedValue], source: Source, unit: str) -> Iterator[Report]:
    """The reports, and the resources that reports may refer to. `with_links_followed` puts them together."""
    number = 0
    for place, entry in _entries(values):
        position = f"{unit} {place}"
        scopes = [f"{source.name}, {position}", source.name, ANY_FILE]
        resource = entry if isinstance(entry, Unreadable) else _unwrapped(entry)
        if isinstance(resource, Unreadable) or (kind := resource["resourceType"]) == "DiagnosticReport":
            number += 1
            finish = partial(_report_or_failure, resource, source, position, source.numbered(number, among_ids=True))
            try:
                yield finish(partial(_put_off, resource))
            except _RefersOutsideError:
                yield Unfinished("", "", patient_id=_patient(resource), scopes=scopes, finish=finish)
        elif kind == "Observation" or (kind == "Binary" and _media_type(resource) in TEXT_TYPES):
            names = [f"{kind}/{resource.get('id')}", *([str(entry["fullUrl"])] if "fullUrl" in entry else [])]
            kept = {name: plain(resource[name]) for name in _TARGET_FIELDS if name in resource}
            # Bundles often number their resources from 1 again, so only a bare resource is known to other files.
            known_in = scopes[1:] if entry is resource else scopes[:2]
            yield Target("", "", names=names, scopes=known_in, resource=kept | {"patient": _patient(resource)})
    if not number:
        failure = source.failed(Unreadable("no_text", "there is no DiagnosticReport among the FHIR resources"))
        yield Reportless(failure.id, "", error=failure.error)


def _put_off(report: Any, link: str) -> None:
    plain(report)  # One that is nested too deeply could not be kept until then.
    raise _RefersOutsideError


def _report_or_failure(resource: Any, source: Source, position: str, id: str, follow: Follow) -> Report:
    if isinstance(resource, Unreadable):
        return source.failed(resource, position, id)
    try:
        id = str(resource.get("id") or _identifier(resource) or id)
        return _report(resource, id, follow)
    except Unreadable as problem:
        return source.failed(problem, position, id)
    except (AttributeError, LookupError, TypeError):
        return source.failed(Unreadable("malformed", "an element has the wrong type for FHIR"), position, id)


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


def _report(resource: Resource, id: str, follow: Follow) -> Report:
    status = resource.get("status", "").strip().lower()
    if status in _WITHDRAWN:
        raise Unreadable("withdrawn", f"the report's status is {status}")
    text, warnings = _text(resource, follow)
    check_text(text)
    if status in _UNFINISHED:
        warnings.append(f"The report is not final: its status is {status}.")
    date = (
        resource.get("effectiveDateTime") or resource.get("effectivePeriod", {}).get("start") or resource.get("issued")
    )
    metadata = {"status": status, "exam": _concept(resource.get("code", {})), "identifier": _identifier(resource)}
    return Report(
        id,
        text,
        patient_id=_patient(resource),
        date=date[:10] if date else None,
        metadata={name: value for name, value in metadata.items() if value and isinstance(value, str)},
        warnings=warnings or (),
    )


def _text(resource: Resource, follow_outside: Follow) -> tuple[str, list[str]]:
    """The fullest text that the resource holds, with a warning if there is more that it only points to."""
    contained = {f"#{inner.get('id')}": inner for inner in resource.get("contained", ())}

    def follow(link: str | None) -> Resource | None:
        if not link:
            return None
        return contained.get(link) if link.startswith("#") else follow_outside(link)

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
        raise Unreadable("no_text", "its Observations are not in the input, or several have the same id")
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


def _patient(resource: Any) -> str | None:
    subject = resource.get("subject")
    reference = subject.get("reference") if isinstance(subject, dict) else None
    return reference.rpartition("Patient/")[2] if reference and isinstance(reference, str) else None


def _identifier(resource: Resource) -> Any:
    return (resource.get("identifier") or [{}])[0].get("value")


def _concept(concept: Resource) -> Any:
    return concept.get("text") or (concept.get("coding") or [{}])[0].get("display")
