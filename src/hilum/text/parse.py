"""One sentence as words, apart from where it stands, so that a repeated sentence is worked out once."""

from functools import lru_cache
from typing import Any, TypeVar

from hilum.records import Span
from hilum.terminology.lexicon import Lexicon, Match
from hilum.terminology.words import STEMS, TOKEN, fold

T = TypeVar("T")

_LONGEST_SHARED = 160


class Parse:
    """`folded` is the text in lower case, `tokens` its words and marks, and `words` their stems.

    `memo` holds whatever a task derives from the sentence alone, under a key of the task's choice.
    """

    __slots__ = ("_offsets", "folded", "memo", "text", "tokens", "words")

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = fold(text)
        self.tokens: list[str] = TOKEN.findall(self.folded)
        self.words = list(map(STEMS.__getitem__, self.tokens))
        self.memo: dict[Any, Any] = {}
        self._offsets: list[int] | None = None

    @property
    def offsets(self) -> list[int]:
        """Where each token starts in `text`."""
        if self._offsets is None:
            offsets = []
            find, position = self.folded.find, 0
            for token in self.tokens:
                position = find(token, position)
                offsets.append(position)
                position += len(token)
            self._offsets = offsets  # Only when it is whole, because threads share parses.
        return self._offsets

    def bounds(self, first: int, stop: int) -> tuple[int, int]:
        """The characters of `text` that words `first` to `stop - 1` cover."""
        offsets = self._offsets or self.offsets
        return offsets[first], offsets[stop - 1] + len(self.tokens[stop - 1])

    def span(self, first: int, stop: int, shift: int = 0) -> Span:
        """The same characters with their text, in a sentence that starts at `shift`."""
        start, end = self.bounds(first, stop)
        return Span(shift + start, shift + end, self.text[start:end])

    def find(self, lexicon: Lexicon[T]) -> list[Match[T]]:
        """The lexicon's matches. The list is shared: do not change it."""
        matches: list[Match[T]] | None = self.memo.get(lexicon)
        if matches is None:
            matches = self.memo[lexicon] = lexicon.find(self.words)
        return matches


_shared = lru_cache(maxsize=8192)(Parse)


def parse(text: str) -> Parse:
    return _shared(text) if len(text) <= _LONGEST_SHARED else Parse(text)
