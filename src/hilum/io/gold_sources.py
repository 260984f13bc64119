"""Gold in any input format: Hilum's own records, or reports that bring their impressions and columns of classes."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from hilum.errors import HilumError
from hilum.io.gold import load_gold
from hilum.io.read import ReadOptions, read_sources
from hilum.io.read.columns import find_column, named_column
from hilum.io.read.images import stated_indication, stated_view, with_images
from hilum.io.read.source import image_path
from hilum.io.read.values import as_text, squeeze_name
from hilum.io.write.delimited import CODES
from hilum.records import CHEXPERT_CLASSES, Analysis, Assertion, Impression, Report

_SPELLINGS: dict[str, Assertion] = {
    **{spelling: name for name, code in CODES.items() for spelling in (f"{code:g}", name)},
    **{"true": "present", "yes": "present", "false": "absent", "no": "absent"},
}
_BLANKS = ("", "na", "nan", "null")
_CLASS_PREFIXES = ("", "radiologist", "chexpert")
"""Of the columns that hold classes, best first. The last two are how MIMIC-CXR's tables are read."""


def read_gold(
    path: Path, classes: Sequence[str] = CHEXPERT_CLASSES, reading: ReadOptions | None = None, *, strict: bool = True
) -> list[Analysis]:
    """A record for each report. Without `strict`, one that cannot be read keeps its place, with its `error`."""
    reading = reading or ReadOptions()
    if not reading.text_columns and _holds_records(path):
        records = _with_images(_with_named_fields(load_gold(path, classes, reading.images), reading, path), reading)
    else:
        records = [_record(report) for report in read_sources([path], reading)]
        for record in records:
            if record.error and strict:
                raise HilumError(f"{path}, record {record.id!r}: {record.error.message}")
    return [_with_columns(record, tuple(classes), path) if record.labels is None else record for record in records]


def as_report(record: Analysis) -> Report:
    """A record without its answers. Its metadata may give them away, so only the view and the indication are kept."""
    kept = {"view": stated_view(record.metadata), "indication": stated_indication(record.metadata)}
    metadata = {name: value for name, value in kept.items() if value}
    return Report(record.id, record.text, record.image, record.patient_id, record.date, record.modality, metadata)


def split_of(record: Analysis) -> str | None:
    """The part that a column named split puts the record in, such as "train", "dev" or "test"."""
    name = as_text(record.metadata.get("split")).strip().lower()
    return "dev" if name in ("val", "valid", "validate", "validation") else name or None


def is_brat(path: Path) -> bool:
    return path.is_dir() and any(path.rglob("*.ann"))


def _holds_records(path: Path) -> bool:
    if path.is_dir():
        return is_brat(path)
    if path.suffix.lower() not in (".jsonl", ".ndjson", ".json", ""):
        return False
    if not path.is_file():
        return True
    with path.open("rb") as file:
        line = next(filter(bytes.strip, file), b"").removeprefix(b"\xef\xbb\xbf")
    try:
        return not {"text", "labels", "xray"}.isdisjoint(msgspec.json.decode(line, type=dict[str, Any]))
    except (msgspec.DecodeError, UnicodeDecodeError):
        return path.suffix.lower() in (".jsonl", ".ndjson")


def _with_named_fields(records: list[Analysis], reading: ReadOptions, path: Path) -> list[Analysis]:
    """Fill each field for which the user named another. A split by patient depends on it.

    Gold that has the field needs no such column, which may be meant for a table that is given beside it.
    """
    names = list(dict.fromkeys(name for record in records for name in record.metadata))
    for field, wanted in reading.field_columns.items():
        is_filled = any(getattr(record, field) for record in records)
        if wanted != field and (find_column(wanted, names) is not None or not is_filled):
            name = names[named_column(wanted, names, str(path))]
            values = [as_text(record.metadata.get(name)).strip() or None for record in records]
            if field == "image":
                values = [value and image_path(value, reading.images or path.parent) for value in values]
            records = [structs.replace(r, **{field: v}) if v else r for r, v in zip(records, values, strict=True)]
    return records


def _with_images(records: list[Analysis], reading: ReadOptions) -> list[Analysis]:
    reports = with_images((Report(record.id, "", record.image) for record in records), reading)
    return [structs.replace(record, image=report.image) for record, report in zip(records, reports, strict=True)]


def _record(report: Report) -> Analysis:
    own = next((value for name, value in report.metadata.items() if name.lower() == "impression"), None)
    return Analysis(**structs.asdict(report), impression=Impression(own) if own and isinstance(own, str) else None)


def _with_columns(record: Analysis, classes: tuple[str, ...], path: Path) -> Analysis:
    """The record as gold for the classes that have a column."""
    if not (columns := _class_columns(tuple(record.metadata), classes)):
        return record
    labels = {}
    for name, column in columns.items():
        cell = as_text(record.metadata[column]).strip().lower()
        with suppress(ValueError):
            cell = f"{float(cell.replace(',', '.')):g}"
        if cell not in _BLANKS:
            if cell not in _SPELLINGS:
                raise HilumError(
                    f"{path}, record {record.id!r}: {name} must be blank or one of {', '.join(_SPELLINGS)}."
                )
            labels[name] = _SPELLINGS[cell]
    return structs.replace(record, labels=labels, metadata=record.metadata | {"judged_classes": list(columns)})


@lru_cache(64)
def _class_columns(names: tuple[str, ...], classes: tuple[str, ...]) -> dict[str, str]:
    given = {squeeze_name(name): name for name in names}
    for prefix in _CLASS_PREFIXES:
        if found := {name: given[key] for name in classes if (key := prefix + squeeze_name(name)) in given}:
            return found
    return {}
