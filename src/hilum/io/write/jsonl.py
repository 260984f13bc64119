"""JSON Lines: one whole record a line."""

import gzip
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from hilum.errors import HilumError
from hilum.io.write.base import Format, to_json
from hilum.records import Analysis

_LINE_BREAKS = {"\x85".encode(): rb"\u0085", "\u2028".encode(): rb"\u2028", "\u2029".encode(): rb"\u2029"}
"""Legal inside a JSON string, but `str.splitlines` and some editors end a line at them."""


class JsonLines(Format):
    def encode(self, records: Sequence[Analysis], first_row: int) -> bytes:
        return json_lines([_with_sections(record) for record in records])


class GzippedJsonLines(JsonLines):
    def encode(self, records: Sequence[Analysis], first_row: int) -> bytes:
        return gzip.compress(super().encode(records, first_row), compresslevel=3, mtime=0)


def json_lines(items: Sequence[object]) -> bytes:
    data = b"".join([to_json(item) + b"\n" for item in items])
    if not data.isascii():
        for raw, escaped in _LINE_BREAKS.items():
            data = data.replace(raw, escaped)
    return data


def load_records(path: Path) -> Iterator[Analysis]:
    """The records of a file that `JsonLines` or `GzippedJsonLines` wrote."""
    decode = msgspec.json.Decoder(Analysis).decode
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if not line.isspace():
                    yield decode(line)
            except (msgspec.DecodeError, UnicodeDecodeError):
                raise HilumError(f"Line {number} of {path} is not a record that `hilum analyze` wrote.") from None


def _with_sections(record: Analysis) -> Analysis:
    """An empty tuple is the default and would be left out, but `sections` is always written."""
    return msgspec.structs.replace(record, sections=[]) if record.sections == () else record
