"""Phrase lists and their matcher.

A phrase list is a string with phrases between commas or line breaks, or an array of such strings. In a phrase,
`(a|b)` gives alternatives and `(a|)` an optional part. A phrase of one word may begin or end with `*`.
`\\,` is a comma within a phrase. Case, hyphens, plurals and British spelling need no entries of their own.
"""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from hilum.terminology.words import Memo, stems

T = TypeVar("T")

Phrases = str | list[str]
Match = tuple[int, int, T]
"""First word, one past the last word, and the phrase's value."""

_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
_SEPARATOR = re.compile(r"\n|(?<!\\),")
_END = ""
_LONGEST_AFFIX = 40


def expand(phrases: Phrases) -> Iterator[str]:
    """Every phrase that a list stands for."""
    for entry in _SEPARATOR.split(_joined(phrases)):
        if "|" in entry:
            parts = [part.split("|") if index % 2 else [part] for index, part in enumerate(_CHOICE.split(entry))]
            yield from filter(None, ("".join(choice).strip() for choice in itertools.product(*parts)))
        elif entry := entry.strip():
            yield entry


def with_choices(phrases: Phrases, choices: dict[str, str]) -> str:
    """The list with each `{name}` written out."""
    text = _joined(phrases)
    for name, alternatives in choices.items():
        text = text.replace(f"{{{name}}}", alternatives)
    return text


def _joined(phrases: Phrases) -> str:
    return phrases if isinstance(phrases, str) else "\n".join(phrases)


class Lexicon(Generic[T]):
    """Finds the leftmost, longest phrases in a list of stems. A later entry replaces an earlier one.

    Words in `skip` may stand inside a phrase, so that "not excluded" also matches "not entirely excluded".
    A whole word wins over an affix, and a longer affix over a shorter one.
    """

    def __init__(self, entries: Iterable[tuple[Phrases, T]] = (), skip: frozenset[str] = frozenset()) -> None:
        self._skip = skip
        self._root: dict[str, Any] = {}
        self._affixes: dict[str, T] = {}
        self._first = Memo(self._node_for)
        self._prefixes: tuple[str, ...] = ()
        self._suffixes: tuple[str, ...] = ()
        for phrases, value in entries:
            for phrase in expand(phrases):
                self.add(phrase, value)

    def add(self, phrase: str, value: T) -> None:
        """Add one phrase, as `expand` gives it."""
        self._first.clear()
        if "*" in (phrase[0], phrase[-1]):
            self._affixes[phrase := phrase.lower()] = value
            if phrase[0] == "*":
                self._suffixes += (phrase[1:],)
            else:
                self._prefixes += (phrase[:-1],)
            return
        node = self._root
        for word in stems(phrase):
            if node is self._root or word not in self._skip:
                node = node.setdefault(word, {})
        node[_END] = value

    def _node_for(self, word: str) -> dict[str, Any] | None:
        node = self._root.get(word)
        if (word.endswith(self._suffixes) or word.startswith(self._prefixes)) and _END not in (node or ()):
            for length in range(min(len(word), _LONGEST_AFFIX), 2, -1):
                for affix in (word[:length] + "*", "*" + word[-length:]):
                    if affix in self._affixes:
                        return {**(node or {}), _END: self._affixes[affix]}
        return node

    def find(self, words: Sequence[str]) -> list[Match[T]]:
        nodes = list(map(self._first.__getitem__ if self._affixes else self._root.get, words))
        if not any(nodes):
            return []
        matches = []
        resume, count, skip = 0, len(words), self._skip
        for first in itertools.compress(range(count), nodes):
            if first < resume:
                continue
            node: Any = nodes[first]
            index, longest = first + 1, None
            while True:
                if _END in node:
                    longest = (first, index, node[_END])
                while index < count and words[index] in skip:
                    index += 1
                if index == count or (node := node.get(words[index])) is None:
                    break
                index += 1
            if longest:
                matches.append(longest)
                resume = longest[1]
        return matches
