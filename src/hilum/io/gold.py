"""Gold data and saved predictions: records in JSON Lines, or a BRAT folder, checked before anything is scored."""

import re
from collections.abc import Collection, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import msgspec

from hilum.errors import HilumError
from hilum.io.brat import read_brat, read_text
from hilum.io.read.source import image_path
from hilum.records import CHEXPERT_CLASSES, Analysis, Anatomy, Assertion, Node, Section, Size, Span
from hilum.terminology.anatomy import CATEGORIES
from hilum.terminology.stations import group_of, station_names

_FIELDS = frozenset(Analysis.__struct_fields__)
_ENUM_VALUE = re.compile(r"(?<=enum value ).(.*).(?= - at `)")
_NAME = re.compile(r"[\w /-]{0,40}")


def load_gold(
    path: str | PathLike[str], classes: Collection[str] = CHEXPERT_CLASSES, images: str | PathLike[str] | None = None
) -> list[Analysis]:
    """Every record of a JSON Lines file or a BRAT folder. One faulty record refuses them all, by name.

    `classes` are the valid labels. An `impression` may be plain text. Lists of stations under `present`,
    `possible` and `absent` become nodes that start and end at 0. Other unknown fields go to `metadata`.
    A relative `image` is in the folder `images`, or else in the file's own.
    """
    path = Path(path)
    records = []
    try:
        for place, fields in read_brat(path) if path.is_dir() else _json_lines(path):
            where = f"{place}, record {fields['id']!r}"
            try:
                record = msgspec.convert(_standard_form(fields), Analysis)
            except msgspec.ValidationError as error:
                cause = _ENUM_VALUE.sub(lambda value: _name(value[1]), str(error))
                raise HilumError(f"{where}: {cause}.") from None
            if fault := next(faults(record, classes), None):
                raise HilumError(f"{where}: {fault}.")
            if record.image:
                record = msgspec.structs.replace(record, image=image_path(record.image, images or path.parent))
            records.append(record)
    except OSError as error:
        raise HilumError(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    if not records:
        raise HilumError(f"{path} holds no records.")
    return records


def _json_lines(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        try:
            fields = msgspec.json.decode(line, type=dict[str, Any])
        except msgspec.DecodeError as error:
            raise HilumError(f"{place} is not a JSON record: {error}. Give JSON Lines or a BRAT folder.") from None
        yield place, {"id": str(number)} | fields


def _standard_form(given: dict[str, Any]) -> dict[str, Any]:
    fields = dict(given)
    if fields.get("image") and fields.get("text") is None:
        fields["text"] = ""
    for name in ("id", "patient_id"):
        if isinstance(fields.get(name), int):
            fields[name] = str(fields[name])
    if isinstance(fields.get("impression"), str):
        fields["impression"] = {"text": fields["impression"]}
    listed = [name for name in get_args(Assertion) if isinstance(fields.get(name), list)]
    if listed and "nodes" not in fields:
        fields["nodes"] = [
            {"start": 0, "end": 0, "station": station, "assertion": name}
            for name in listed
            for station in fields.pop(name)
        ]
    others = {name: fields.pop(name) for name in list(fields) if name not in _FIELDS}
    if others and isinstance(metadata := fields.get("metadata", {}), dict):
        fields["metadata"] = metadata | others
    return fields


def faults(record: Analysis, classes: Collection[str]) -> Iterator[str]:
    judged = record.metadata.get("judged_classes", [])
    if not isinstance(judged, list):
        yield "judged_classes must be a list of labels"
    for name in map(str, [*(record.labels or ()), *(record.xray or ()), *judged]):
        if name not in classes:
            yield f"unknown label {_name(name)}. The labels are {', '.join(classes)}"
    for place in (place for finding in record.findings or () for place in finding.anatomy):
        if f"{place.parent}/{place.child}" not in CATEGORIES:
            yield f"unknown anatomy category {_name(place.parent)} with child {_name(place.child)}"
    for node in record.nodes or ():
        if node.station not in station_names():
            yield f"unknown station {_name(node.station)}. The stations are {', '.join(station_names())}"
        elif node.group not in (None, group_of(node.station)):
            yield f"the group of {node.station} is {group_of(node.station)}, not {_name(node.group or '')}"
    for section in record.sections:
        if not 0 <= section.start <= section.end <= len(record.text):
            yield _outside("section", section, record)
    for kind, span in _spans(record):
        if not 0 <= span.start < span.end <= len(record.text):
            yield _outside(kind, span, record)
        elif span.text is not None and span.text != record.text[span.start : span.end]:
            yield f"the {kind} at {span.start}-{span.end} quotes other words than the text has there"


def _name(value: str) -> str:
    """A wrong value, for a message. One that is no name may be report text in the wrong field."""
    return repr(value) if _NAME.fullmatch(value) else f"(a text of {len(value)} characters)"


def _outside(kind: str, span: Section | Span | Anatomy | Size | Node, record: Analysis) -> str:
    return f"the {kind} at {span.start}-{span.end} is empty or outside the text of {len(record.text)} characters"


def _spans(record: Analysis) -> Iterator[tuple[str, Span | Anatomy | Size | Node]]:
    for finding in record.findings or ():
        yield "trigger", finding.trigger
        yield from (("anatomy", place) for place in finding.anatomy)
        details = finding.size, finding.prior_size, finding.count, finding.cue, *finding.characteristics
        yield from (("size" if isinstance(span, Size) else "detail", span) for span in details if span)
    if any(node.start or node.end for node in record.nodes or ()):
        yield from (("node", node) for node in record.nodes or ())
    yield from (("evidence", item.mention) for item in record.evidence or ())
