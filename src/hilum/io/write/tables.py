"""Records as flat tables: reports, labels, findings, nodes and xray.

Every row starts with its report's `row` number and `id`, and ends with its report's metadata. Which metadata columns
there are is known only after the last report, so they are added when the spool is finished.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from hilum.errors import HilumError
from hilum.io.write.base import Format, Layout, evidence_by_label, places_of, to_json
from hilum.records import CHEXPERT_CLASSES, Analysis, Anatomy, Size, Span

Columns = dict[str, type]
"""Each column's type, by name and in order: str, int, float or bool."""
Row = Sequence[Any]

TABLES = ("reports", "labels", "findings", "nodes", "xray")

_KEY: Columns = {"row": int, "id": str}
_SPAN: Columns = {"text": str, "span_start": int, "span_end": int}
_REPORT = ("error", "error_message", "warnings", "patient_id", "date", "modality", "image", "sections", "models")
_IMPRESSION = ("drafted_impression", "draft_problems", "report_problems")
DETAILS: dict[str, Columns] = {
    "labels": {**_KEY, "label": str, "assertion": str, **_SPAN, "cue": str, "section": str, "evidence": str},
    "findings": {
        **_KEY,
        **{"type": str, "assertion": str, **_SPAN},
        **dict.fromkeys(("anatomy", "parent", "child", "places", "side"), str),
        **dict.fromkeys(("size_mm", "prior_size_mm", "suv_max"), float),
        **dict.fromkeys(("trend", "count", "characteristics", "kind", "cue", "section", "details"), str),
    },
    "nodes": {
        **_KEY,
        **{"station": str, "station_group": str, "assertion": str, **_SPAN},
        **{"long_axis_mm": float, "short_axis_mm": float, "series_number": int, "image_number": int},
        **dict.fromkeys(("side", "trend", "section"), str),
    },
    "xray": {**_KEY, "label": str, "probability": float, "called": int, "report_label": str, "disagreement": str},
}
REPORT_COLUMNS = (*_KEY, "text", *_IMPRESSION, "xray", *_REPORT)
"""Those of the reports table that are neither a class nor metadata."""
_FINDING_SPANS = ("anatomy", "size", "prior_size", "count", "characteristics", "cue")
_LARGEST_EXACT = 10**15
"""Spreadsheets and floats keep 15 digits. A column with a longer whole number is written as text."""


class _Batch(Struct):
    """One line of the spool: each of some reports' metadata, and their rows by table, parsed only when needed."""

    first_row: int
    metadata: list[dict[str, Any]]
    rows: dict[str, msgspec.Raw]


class Metadata(Struct, frozen=True):
    """The metadata columns of a whole output."""

    keys: list[str]
    columns: Columns
    """By their names in the tables, which differ from `keys` where those are taken."""

    def cells(self, batch: _Batch) -> dict[int, list[Any]]:
        """Each report's metadata cells, by row number."""
        kinds = list(zip(self.keys, self.columns.values(), strict=True))
        return {
            row: [as_text(values.get(key)) if kind is str else values.get(key) for key, kind in kinds]
            for row, values in enumerate(batch.metadata, batch.first_row)
        }


class Tables(Format):
    """The base of the table formats. By default, each table but `reports` is a file beside the output."""

    streams = False

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self.classes = (*CHEXPERT_CLASSES, *layout.own_classes) if "labels" in layout.tasks else ()
        taken = {name.lower() for name in (*REPORT_COLUMNS, *CHEXPERT_CLASSES, "Reports")}
        if clashes := [name for name in layout.own_classes if name.lower() in taken]:
            raise HilumError(f"The tables already have a column {clashes[0]!r}. Give your class another name.")
        names = ["text", *self.classes, *_IMPRESSION * ("impression" in layout.tasks)]
        names += ["xray"] * ("xray" in layout.tasks)
        self.columns = {"reports": {**_KEY, **dict.fromkeys([*names, *_REPORT], str)}}
        self.columns.update({table: columns for table, columns in DETAILS.items() if table in layout.tasks})

    def encode(self, records: Sequence[Analysis], first_row: int) -> bytes:
        rows = {table: msgspec.Raw(to_json(rows)) for table, rows in self.rows(records, first_row).items()}
        return to_json(_Batch(first_row, [record.metadata for record in records], rows)) + b"\n"

    def rows(self, records: Sequence[Analysis], first_row: int) -> dict[str, list[Any]]:
        flatten = {"reports": self._report, "labels": _labels, "findings": _findings, "nodes": _nodes, "xray": _xray}
        return {
            table: [row for number, record in enumerate(records, first_row) for row in flatten[table](number, record)]
            for table in self.columns
        }

    def companions(self, path: Path) -> list[Path]:
        return [table_path(path, table) for table in DETAILS]

    def metadata(self, lines: Iterable[bytes]) -> Metadata:
        """The metadata columns that the spool's `lines` need."""
        seen: dict[str, set[type]] = {}
        for batch in map(decode_batch, lines):
            for values in batch.metadata:
                for key, value in values.items():
                    kind = type(value)
                    seen.setdefault(key, set()).add(str if kind is int and abs(value) >= _LARGEST_EXACT else kind)
        ours = ("Reports", "matches", *REPORT_COLUMNS, *self.classes, *chain(*DETAILS.values()))
        taken = {name.lower() for name in ours}
        columns = {}
        for name, kinds in seen.items():
            while not name or name.lower() in taken:
                name = f"metadata_{name}"
            taken.add(name.lower())
            columns[name] = _common_type(kinds - {type(None)})
        return Metadata(list(seen), columns)

    def _report(self, number: int, record: Analysis) -> Iterator[Row]:
        row: list[Any] = [number, record.id, record.text if self.layout.text else None]
        row += map((record.labels or {}).get, self.classes)
        if "impression" in self.layout.tasks:
            draft = record.impression
            row += (draft.text or None, _json(draft.problems), _json(draft.report_problems)) if draft else [None] * 3
        if "xray" in self.layout.tasks:
            row.append(_json(record.xray))
        row += (record.error.code, record.error.message) if record.error else (None, None)
        row += (" ".join(record.warnings) or None, record.patient_id, record.date, record.modality, record.image)
        yield (*row, _json(record.sections), _json(record.models))


decode_batch = msgspec.json.Decoder(_Batch).decode


def table_path(path: Path, table: str) -> Path:
    """Where `table` lies for the output `path`: results.csv is the reports, and results.nodes.csv the nodes."""
    return path if table == "reports" else path.with_suffix(f".{table}{path.suffix}")


def full_rows(lines: Iterable[bytes], table: str, metadata: Metadata) -> Iterator[list[Row]]:
    """The rows of `table` in each of the spool's `lines`, with their metadata cells."""
    for batch in map(decode_batch, lines):
        cells = metadata.cells(batch)
        yield [row + cells[row[0]] for row in msgspec.json.decode(batch.rows[table])]


def as_text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else to_json(value).decode()


def _labels(number: int, record: Analysis) -> Iterator[Row]:
    mentions = evidence_by_label(record)
    for label, assertion in (record.labels or {}).items():
        for first in mentions.get(label, ()):
            if first.assertion == assertion:
                mention = first.mention
                shown: Row = (mention.text, mention.start, mention.end, first.cue and first.cue.text, first.section)
                break
        else:
            shown = [None] * 5
        yield (number, record.id, label, assertion, *shown, _json(mentions.get(label)))


def _findings(number: int, record: Analysis) -> Iterator[Row]:
    for finding in record.findings or ():
        places = places_of(finding)
        yield (
            number,
            record.id,
            finding.type,
            finding.assertion,
            finding.trigger.text,
            finding.trigger.start,
            finding.trigger.end,
            _joined(finding.anatomy),
            places[0].parent if places else None,
            places[0].child if places else None,
            "; ".join([f"{place.parent}/{place.child}" for place in places]) or None,
            finding.side,
            _largest(finding.size),
            _largest(finding.prior_size),
            finding.suv_max,
            finding.trend,
            finding.count and finding.count.text,
            _joined(finding.characteristics),
            finding.kind,
            finding.cue and finding.cue.text,
            finding.section,
            _json({name: value for name in _FINDING_SPANS if (value := getattr(finding, name))}),
        )


def _nodes(number: int, record: Analysis) -> Iterator[Row]:
    for node in record.nodes or ():
        yield (
            *(number, record.id, node.station, node.group, node.assertion, node.text, node.start, node.end),
            *(node.long_axis_mm, node.short_axis_mm, node.series, node.image, node.side, node.trend, node.section),
        )


def _xray(number: int, record: Analysis) -> Iterator[Row]:
    called, labels, disagreements = record.called(), record.labels or {}, record.disagreements()
    for label, probability in (record.xray or {}).items():
        yield number, record.id, label, probability, int(label in called), labels.get(label), disagreements.get(label)


def _json(value: object) -> str | None:
    return to_json(value).decode() if value else None


def _joined(spans: Sequence[Span | Anatomy]) -> str | None:
    return "; ".join([span.text for span in spans if span.text]) or None


def _largest(size: Size | None) -> float | None:
    return max(size.mm, default=None) if size else None


def _common_type(kinds: set[type]) -> type:
    if kinds in ({int}, {bool}):
        return next(iter(kinds))
    return float if kinds and kinds <= {int, float} else str


def spool_lines(spool: Path) -> Iterator[bytes]:
    with spool.open("rb", buffering=1 << 20) as lines:
        yield from lines
