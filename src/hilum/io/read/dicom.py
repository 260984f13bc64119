"""DICOM structured reports."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

from hilum.io.read.attachments import document_text
from hilum.io.read.limits import MAX_DICOM_BYTES, MAX_NESTING, Unreadable, check_size, too_deep
from hilum.io.read.sections import header_for, join_sections
from hilum.io.read.source import Source
from hilum.io.read.streams import Stream, seekable
from hilum.io.read.values import iso_date
from hilum.records import Report

Part = tuple[str | None, str]

# Items that describe the document, such as its language and its author, and not the patient.
_CONTEXT = ("HAS OBS CONTEXT", "HAS ACQ CONTEXT", "HAS CONCEPT MOD")
_PRESENCE = re.compile("presence|finding context|negation", re.IGNORECASE)
_MERE_TEXT = re.compile("report|text|note|comment|description|summary", re.IGNORECASE)


def read_dicom(stream: Stream, source: Source) -> Iterator[Report]:
    import pydicom

    # pydicom's warnings quote the values that they are about.
    with seekable(stream) as file, warnings.catch_warnings(action="ignore"):
        if file.seek(0, io.SEEK_END) > MAX_DICOM_BYTES:
            raise Unreadable("too_large", f"the DICOM file is over {MAX_DICOM_BYTES // 10**6} MB")
        file.seek(0)
        try:
            report = _report(pydicom.dcmread(file, stop_before_pixels=True, force=True), source)
        except RecursionError:
            raise too_deep() from None
    yield report


def _report(dataset: Any, source: Source) -> Report:
    _check_complete(dataset)
    if "ContentSequence" in dataset:
        parts = list(_parts(dataset, None, 0))
        text = "\n".join(text for _, text in parts) if len({h for h, _ in parts}) == 1 else join_sections(parts)
    elif "EncapsulatedDocument" in dataset:
        if dataset.get("MIMETypeOfEncapsulatedDocument") != "text/plain":
            raise Unreadable("no_text", "the report is embedded as a PDF or another document, and not as text")
        text = document_text(dataset.EncapsulatedDocument.rstrip(b"\0"), None)
    else:
        raise Unreadable("no_text", "this DICOM file is not a structured report. Name a folder of images with --images")
    check_size(text)
    id, patient, date, study, instance, exam = (
        str(dataset.get(keyword) or "").strip()
        for keyword in (
            "AccessionNumber",
            "PatientID",
            "StudyDate",
            "StudyInstanceUID",
            "SOPInstanceUID",
            "StudyDescription",
        )
    )
    metadata = {"study_instance_uid": study, "sop_instance_uid": instance, "exam": exam}
    unfinished = dataset.get("CompletionFlag") == "PARTIAL" or dataset.get("PreliminaryFlag") == "PRELIMINARY"
    return Report(
        id or instance or source.id,
        text,
        patient_id=patient or None,
        date=iso_date(date or str(dataset.get("ContentDate") or "")),
        metadata={name: value for name, value in metadata.items() if value},
        warnings=["The report is not final: it is marked as partial or preliminary."] if unfinished else (),
    )


def _check_complete(dataset: Any) -> None:
    """pydicom gives what there is of an element that is cut short, which could be half a report."""
    for element in dataset.elements():
        if element.is_raw and element.length != 0xFFFFFFFF and len(element.value or b"") < element.length:
            raise Unreadable("malformed", "the DICOM file is cut short")


def _parts(parent: Any, header: str | None, depth: int) -> Iterator[Part]:
    """The lines under an item, each with the section that it is in."""
    if depth > MAX_NESTING:
        raise too_deep()
    for item in parent.get("ContentSequence", ()):
        if item.get("RelationshipType") in _CONTEXT and parent.get("ValueType", "CONTAINER") == "CONTAINER":
            continue
        name = _meaning(item, "ConceptNameCodeSequence")
        named = header_for(name)
        # DICOM calls most text a "Finding", even under the heading "Impressions".
        section = header if not named or (header and name.lower() == "finding") else named
        if _is_answer(item, parent):
            continue
        if value := _value(item, name):
            answers = (_value(inner, "") for inner in item.get("ContentSequence", ()) if _is_answer(inner, item))
            yield section, ": ".join([value, *answers])
        yield from _parts(item, section, depth + 1)


def _is_answer(item: Any, parent: Any) -> bool:
    """Whether an item says if the coded finding above it is there, and so belongs on that finding's line."""
    is_coded = parent.get("ValueType") == item.get("ValueType") == "CODE"
    return is_coded and _PRESENCE.search(_meaning(item, "ConceptNameCodeSequence")) is not None


def _value(item: Any, name: str) -> str:
    kind = item.get("ValueType")
    if kind == "TEXT":
        value = str(item.get("TextValue") or "")
    elif kind == "CODE":
        value = _meaning(item, "ConceptCodeSequence")
    elif kind == "NUM" and item.get("MeasuredValueSequence"):
        measured = item.MeasuredValueSequence[0]
        units = (measured.get("MeasurementUnitsCodeSequence") or [{}])[0].get("CodeValue", "")
        value = f"{measured.get('NumericValue', '')} {'' if units == '1' else units}".strip()
    else:
        return ""
    # A name such as "Pneumothorax" is what the value answers.
    return f"{name}: {value}" if name and value and not (header_for(name) or _MERE_TEXT.search(name)) else value


def _meaning(item: Any, keyword: str) -> str:
    return str((item.get(keyword) or [{}])[0].get("CodeMeaning") or "")
