"""A BM25 index of the user's own unlabelled sentences (Appendix D). It is built once, and saved with the model."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from hilum.errors import HilumError, require
from hilum.nn.network import Backbone, Saved
from hilum.terminology.files import DATA, load
from hilum.text.document import Document

FOLDER = "index"

_SENTENCES = "sentences.json"
_WORD = re.compile(r"[^\W_]+")
_FEWEST_WORDS = 3


class _Terms(Struct, forbid_unknown_fields=True):
    anatomy: str


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


class SentenceIndex(Backbone):
    """`pool` is a file or folder of reports. With `anatomy_filter`, only sentences with an anatomy term are kept."""

    def __init__(self, pool: str, anatomy_filter: bool, saved: Saved | None = None) -> None:
        super().__init__()
        bm25s = require("bm25s", "models")
        self._bm25: Any
        if saved:
            self._bm25 = bm25s.BM25.load(saved.directory / FOLDER, show_progress=False)
            self.sentences = msgspec.json.decode((saved.directory / FOLDER / _SENTENCES).read_bytes(), type=list[str])
            return
        kept = _informative(_pool_sentences(Path(pool).expanduser()), anatomy_filter)
        if not kept:
            raise HilumError(f"The pool {pool} has no sentence that could serve as context.")
        self.sentences = list(kept.values())
        self._bm25 = bm25s.BM25()
        self._bm25.index([list(words) for words in kept], show_progress=False)

    def nearest(self, text: str) -> str:
        """The best match that is not the sentence itself, or "" if none shares a word with it."""
        if not (words := _words(text)):
            return ""
        scores = self._bm25.get_scores(words)
        if _words(self.sentences[scores.argmax()]) == words:
            scores[scores.argmax()] = 0
        return self.sentences[int(scores.argmax())] if scores.max() > 0 else ""

    def save(self, directory: Path) -> None:
        self._bm25.save(directory / FOLDER, show_progress=False)
        (directory / FOLDER / _SENTENCES).write_bytes(msgspec.json.encode(self.sentences))


def _pool_sentences(pool: Path) -> Iterable[str]:
    from hilum.io.read import read

    for report in read(pool):
        if report.error:
            raise HilumError(f"The pool {pool}, record {report.id!r}: {report.error.message}")
        yield from (sentence.parse.text for sentence in Document(report).sentences)


def _informative(sentences: Iterable[str], anatomy_filter: bool) -> dict[tuple[str, ...], str]:
    """One sentence for each wording."""
    terms = frozenset(load(DATA / "retrieval.toml", _Terms).anatomy.split())
    worded = ((tuple(_words(sentence)), sentence) for sentence in sentences)
    return {
        words: sentence
        for words, sentence in worded
        if len(words) >= _FEWEST_WORDS and not (anatomy_filter and terms.isdisjoint(words))
    }
