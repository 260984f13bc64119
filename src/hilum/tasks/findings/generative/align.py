"""From a generated phrase back to the words of its sentence (Appendix C)."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Container
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

from hilum.tasks.findings.generative.events import Range
from hilum.text.parse import parse

_LEAST_SHARED = 3


@lru_cache(maxsize=4096)
def _normalised(text: str) -> str:
    """Only the letters and digits that survive T5's tokenizer, without case or accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text).casefold() if c.isascii() and c.isalnum())


class Aligner:
    def __init__(self, text: str) -> None:
        sentence = parse(text)
        bounds = (sentence.bounds(index, index + 1) for index in range(len(sentence.tokens)))
        words = [(span, letters) for span in bounds if (letters := _normalised(text[slice(*span)]))]
        self._spans = [span for span, _ in words]
        self._letters = "".join(letters for _, letters in words)
        self._edges = [0, *accumulate(len(letters) for _, letters in words)]

    def trigger(self, phrase: str, taken: Container[Range]) -> Range | None:
        """The first match from the left that is not taken, or else the first."""
        return min(self._matches(phrase), key=lambda span: span in taken, default=None)

    def anatomy(self, phrase: str, trigger: Range, taken: Container[Range] = ()) -> Range | None:
        """The match that is closest to the trigger."""

        def distance(span: Range) -> tuple[bool, int]:
            return span in taken, max(span[0] - trigger[1], trigger[0] - span[1])

        return min(self._matches(phrase), key=distance, default=None)

    def _matches(self, phrase: str) -> list[Range]:
        """The phrase as whole words or, failing that, the words that hold its longest common string.

        That string must be half of the phrase or more: less is chance.
        """
        wanted = _normalised(phrase)
        if not wanted:
            return []
        edges = set(self._edges)
        whole = [at for at in self._occurrences(wanted) if at in edges and at + len(wanted) in edges]
        if whole:
            return [self._words(at, at + len(wanted)) for at in whole]
        at, _, size = SequenceMatcher(None, self._letters, wanted, autojunk=False).find_longest_match()
        if size < max(_LEAST_SHARED, len(wanted) / 2):
            return []
        return [self._words(start, start + size) for start in self._occurrences(self._letters[at : at + size])]

    def _occurrences(self, letters: str) -> list[int]:
        found, at = [], -1
        while (at := self._letters.find(letters, at + 1)) >= 0:
            found.append(at)
        return found

    def _words(self, start: int, end: int) -> Range:
        """The words that those letters touch, less one at either end of which they cover under half."""
        edges = self._edges
        first, last = bisect_right(edges, start) - 1, bisect_left(edges, end) - 1
        if first < last and 2 * start > edges[first] + edges[first + 1]:
            first += 1
        if first < last and 2 * end < edges[last] + edges[last + 1]:
            last -= 1
        return self._spans[first][0], self._spans[last][1]
