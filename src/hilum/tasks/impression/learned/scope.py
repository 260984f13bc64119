"""What kind of reports a model was trained on, so that it is not asked about others."""

from pathlib import Path

import msgspec
from msgspec import Struct

from hilum.nn.network import Backbone, Saved
from hilum.tasks.impression.claims import findings_of
from hilum.tasks.impression.usual import exam_of, is_chest_study
from hilum.text.document import Document

_FILE = "scope.json"
_RARE = 0.02
"""A modality or region with a smaller share of the training reports was not learned."""
_MOST_NEW_WORDS = 0.25


class _Seen(Struct):
    reports: int = 0
    exams: dict[str, int] = {}
    words: set[str] = set()


class Scope(Backbone):
    """Until it has seen reports, it admits all."""

    def __init__(self, saved: Saved | None = None) -> None:
        super().__init__()
        self._seen = msgspec.json.decode((saved.directory / _FILE).read_bytes(), type=_Seen) if saved else _Seen()

    def learn(self, document: Document) -> None:
        seen = self._seen
        seen.reports += 1
        seen.exams.update({name: seen.exams.get(name, 0) + 1 for name in _exam(document)})
        seen.words |= _words(document)

    def admits(self, document: Document) -> bool:
        """Whether the modality and the region, as far as the report tells them, and most of its words are known."""
        seen, words = self._seen, _words(document)
        is_usual = all(seen.exams.get(name, 0) >= _RARE * seen.reports for name in _exam(document))
        return not seen.reports or (is_usual and len(words - seen.words) <= _MOST_NEW_WORDS * len(words))

    def save(self, directory: Path) -> None:
        (directory / _FILE).write_bytes(msgspec.json.encode(self._seen, order="deterministic"))


def _exam(document: Document) -> list[str]:
    """A chest study of no stated modality is taken for a radiograph."""
    exam = exam_of(document)
    if is_chest_study(document):
        return ["chest", exam.modality or "XR"]
    return [*exam.regions[:1], *filter(None, [exam.modality])]


def _words(document: Document) -> set[str]:
    return {word for sentence in findings_of(document).sentences for word in sentence.parse.words if word.isalpha()}
