"""Records as the database takes them. This is an output format, so that the workers do the work."""

import zlib
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from hilum.io.page.facts import Fact, coverage_of, facts_of, status
from hilum.io.write import Format, Layout
from hilum.io.write.base import to_json
from hilum.pipeline import Settings
from hilum.records import Analysis
from hilum.server.disagreement import Disagreement, disagreements
from hilum.server.reviews import UNREVIEWED, Review, corrected, review_facts


class Stored(Struct, frozen=True):
    record: Analysis
    disagreements: Sequence[Disagreement]

    def facts(self, review: Review) -> list[Fact]:
        disputed = [status("disputed")] * bool(self.disagreements)
        return [*facts_of(corrected(self.record, review)), *disputed, *coverage_of(self.record), *review_facts(review)]


class Row(Struct, frozen=True, array_like=True):
    id: str
    text: str
    disagreements: int
    facts: list[Fact]
    analysis: bytes
    """A compressed `Stored`."""


class Rows(Format):
    def __init__(self, settings: Settings) -> None:
        super().__init__(Layout(settings.tasks))
        self.settings = settings

    def encode(self, records: Sequence[Analysis], first_row: int) -> bytes:
        return msgspec.json.Encoder().encode_lines(list(map(self._row, records)))

    def _row(self, record: Analysis) -> Row:
        stored = Stored(record, disagreements(record, self.settings) if self.settings.models else ())
        analysis = zlib.compress(to_json(stored), 1)
        return Row(record.id, record.text, len(stored.disagreements), stored.facts(UNREVIEWED), analysis)


decode_rows = msgspec.json.Decoder(Row).decode_lines
_decode = msgspec.json.Decoder(Stored).decode


def unpack(analysis: bytes) -> Stored:
    return _decode(zlib.decompress(analysis))
