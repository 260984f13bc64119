"""Reports from JSON objects and Python mappings, whose fields may differ from one to the next."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import msgspec

from hilum.errors import HilumError
from hilum.io.read.columns import (
    SAMPLE_ROWS,
    find_column,
    has_only_images,
    listed,
    named_column,
    text_columns,
    text_columns_by_name,
)
from hilum.io.read.json_values import PlacedValue
from hilum.io.read.layout import Layout
from hilum.io.read.limits import Unreadable
from hilum.io.read.source import Source
from hilum.records import Analysis, Report

_RESULT_FIELDS = frozenset(Analysis.__struct_fields__).difference(Report.__struct_fields__) | {"warnings", "error"}
_RECORD_FIELDS = _RESULT_FIELDS | {"metadata"}


def read_records(values: Iterator[PlacedValue], source: Source, unit: str) -> Iterator[Report]:
    """The reports among values whose positions are counted in `unit`s: lines, records or rows."""
    head = list(islice(values, SAMPLE_ROWS))
    sample = [_own_fields(value) for _, value in head if isinstance(value, Mapping)]
    layout_of = lru_cache(256)(_Layouts(sample, source).of)
    id_field = source.options.id_column or "id"
    has_ids = any(id_field in record for record in sample)
    for number, (place, value) in enumerate(chain(head, values), 1):
        if isinstance(value, str) and unit != "line":
            value = {"text": value}
        if type(value) is dict or isinstance(value, Mapping):
            fields = value if _RECORD_FIELDS.isdisjoint(value) else _own_fields(value)
            layout = layout_of(tuple(fields))
            if isinstance(layout, Layout):
                yield layout.report(tuple(fields.values()), number, unit, place)
            else:
                id = fields.get(id_field)
                id = str(id) if isinstance(id, str | int) else source.numbered(number, has_ids)
                yield source.failed(layout, f"{unit} {place}", id)
        else:
            problem = value if isinstance(value, Unreadable) else Unreadable("malformed", "expected an object")
            id = problem.first_cell if id_field == "id" else None
            yield source.failed(problem, f"{unit} {place}", id or source.numbered(number, has_ids))


class _Layouts:
    """The layout for each set of fields. The first records show where the text is when no name says so."""

    def __init__(self, sample: Sequence[Mapping[str, Any]], source: Source) -> None:
        self._source = source
        self._sample = sample
        self._usual: list[str] = []
        if names := list(dict.fromkeys(str(name) for record in sample for name in record)):
            for name in source.options.field_columns.values():
                named_column(name, names, source.name)
            if source.options.text_columns or "text" not in names:
                self._usual = [names[index] for index in self._usual_text(names)]

    def of(self, keys: tuple[Any, ...]) -> Layout | Unreadable:
        names = [str(key) for key in keys]
        text = [names.index(name) for name in self._usual if name in names]
        if not self._source.options.text_columns:
            text = [names.index("text")] if "text" in names else text_columns_by_name(names, self._rows(names)) or text
        if not text and not has_only_images(names, self._rows(names)):
            return Unreadable("no_text", f"no field holds the report. The fields are {listed(names) or 'none'}")
        chosen = {field: find_column(name, names) for field, name in self._source.options.field_columns.items()}
        return Layout(names, text, chosen, self._source)

    def _usual_text(self, names: Sequence[str]) -> list[int]:
        try:
            return text_columns(names, self._rows(names), self._source) if names != ["id"] else []
        except HilumError:
            # Records that each name their text in another way are not ambiguous.
            if self._source.options.text_columns or not any(
                text_columns_by_name(list(map(str, record)), [list(record.values())]) for record in self._sample
            ):
                raise
            return []

    def _rows(self, names: Sequence[str]) -> list[list[Any]]:
        return [[record.get(name) for name in names] for record in self._sample]


def _own_fields(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """The user's fields of a record that Hilum wrote or that is gold data: no results, and the metadata unpacked."""
    fields = {name: value for name, value in record.items() if not _is_result(name, value, record)}
    if isinstance(metadata := fields.get("metadata"), Mapping) and fields.keys().isdisjoint(metadata):
        del fields["metadata"]
        fields.update(metadata)
    return fields


def _is_result(name: str, value: object, record: Mapping[str, Any]) -> bool:
    if name not in _RESULT_FIELDS or "text" not in record:
        return False
    if "format_version" in record:
        return True
    try:
        msgspec.convert({"id": "", "text": "", name: value}, Analysis)
    except msgspec.ValidationError:
        return False
    return True
