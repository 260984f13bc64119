"""The words of a sentence about lymph nodes, found however they are joined, shortened or misspelt."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from msgspec import Struct

from hilum.terminology.files import DATA, load
from hilum.terminology.lexicon import Lexicon, Match, expand
from hilum.terminology.stations import Direction, ontology
from hilum.terminology.words import Memo, stems, word_set

Role = Literal[
    "node", "abbreviation", "pronoun", "vague", "other", "procedure", "equals", "unlike", "clause", "join", "pause",
    "ignore",
]  # fmt: skip

_SHORTEST_CORRECTED = 8
"""Letters. A shorter word is too often one letter away from another real word."""


class Term(NamedTuple):
    """What a phrase is. `value` is the station of a name, landmark or vicinity, and the direction of a relation."""

    role: Role | Literal["name", "landmark", "vicinity", "relation"]
    value: str = ""


class WordClasses(NamedTuple):
    """Sets of stems; nodes.toml says what each is for."""

    filler: frozenset[str]
    articles: frozenset[str]
    locatives: frozenset[str]
    prepositions: frozenset[str]
    verbs: frozenset[str]
    function_words: frozenset[str]
    list_marks: frozenset[str]
    coordinators: frozenset[str]
    corrections: frozenset[str]
    disease: frozenset[str]
    normal: frozenset[str]
    harmless: frozenset[str]
    sequels: frozenset[str]
    not_typos: frozenset[str]


class _File(Struct, forbid_unknown_fields=True):
    hints: tuple[str, ...]
    words: dict[str, str]
    term: dict[Role, str]
    relation: dict[Direction, str]


@cache
def _file() -> _File:
    return load(DATA / "nodes.toml", _File)


@cache
def word_classes() -> WordClasses:
    return WordClasses(**{name: word_set(words) for name, words in _file().words.items()})


def may_mention_nodes(text: str) -> bool:
    """A quick test that lets through every text that speaks of nodes, and few others."""
    return any(map(f" {text.lower()}".__contains__, _file().hints))


def find_terms(words: Sequence[str]) -> list[Match[Term]]:
    """The terms among a sentence's stems, each station's words in the sense that the sentence gives them."""
    return _finder().find(words)


class _Finder:
    def __init__(self) -> None:
        self._prefixes = word_set(ontology().prefixes)
        self._senses = [
            (sense, {" ".join(stems(p)) for p in expand(sense.phrases)}, word_set(sense.when), word_set(sense.unless))
            for sense in ontology().sense
        ]
        self._lexicon: Lexicon[Term] = Lexicon()
        self._known = set(word_classes().not_typos)
        self._near: dict[str, str] = {}
        self._spelling = Memo(self._correct)
        self._lexicon.add(",", Term("pause"))
        for direction, phrases in _file().relation.items():
            self._add(phrases, Term("relation", direction))
        for name, station in ontology().station.items():
            self._add(station.vicinity, Term("vicinity", name))
            self._add(station.landmarks, Term("landmark", name))
            self._add(station.names, Term("name", name))
        for role, phrases in _file().term.items():
            self._add(phrases, Term(role))

    def find(self, words: Sequence[str]) -> list[Match[Term]]:
        words = list(map(self._spelling.__getitem__, words))
        for at, word in enumerate(words[:-1]):
            if word in self._prefixes and words[at + 1] not in self._known:
                words[at + 1] = self._spelling[word + words[at + 1]].removeprefix(word)
        found = self._lexicon.find(words)
        if cut := [short for match in found if match[2].role == "name" for short in self._cut_short(words, match)]:
            taken = {at for first, stop, _ in found for at in range(first, stop)}
            found = sorted(found + [short for short in cut if short[0] not in taken])
        for sense, phrases, when, unless in self._senses:
            if not when.isdisjoint(words) and unless.isdisjoint(words):
                for index, (first, stop, term) in enumerate(found):
                    if term.value in sense.replaces or " ".join(words[first:stop]) in phrases:
                        found[index] = (first, stop, Term(term.role, sense.station))
        return found

    def _cut_short(self, words: list[str], name: Match[Term]) -> Iterator[Match[Term]]:
        """The names that borrow this one's ending, as in "pre- and paracaval" and "common or external iliac"."""
        first, stop, _ = name
        if words[first - 1] not in ("and", "or", "/", ","):
            return
        prefix = max((prefix for prefix in self._prefixes if words[first].startswith(prefix)), key=len, default="")
        ending = words[first + 1 : stop] or [words[first].removeprefix(prefix)]
        while first > 1 and words[first - 1] in ("and", "or", "/", ",") and words[first - 2] not in ("left", "right"):
            first -= 2
            whole = self._lexicon.find([words[first], *ending])
            if not whole or whole[0][:2] != (0, 1 + len(ending)) or whole[0][2].role != "name":
                return
            yield first, first + 1, whole[0][2]

    def _add(self, phrases: str, term: Term) -> None:
        for phrase in expand(phrases):
            for spelling in self._joinings(phrase.split()):
                self._lexicon.add(spelling, term)
                for word in sorted(set(stems(spelling)) - self._known):
                    self._known.add(word)
                    if term.role in ("name", "landmark") and len(word) >= _SHORTEST_CORRECTED:
                        self._near.update(dict.fromkeys(_shortenings(word), word))

    def _joinings(self, words: list[str]) -> Iterator[str]:
        """The phrase with each prefix apart from the next word, and joined to it."""
        if len(words) == 1:
            yield words[0]
            return
        for rest in self._joinings(words[1:]):
            yield f"{words[0]} {rest}"
            if words[0] in self._prefixes:
                yield words[0] + rest

    def _correct(self, word: str) -> str:
        """The station word of which `word` is the adverb, or from which it is one letter away; else `word`."""
        if word in self._known or not _SHORTEST_CORRECTED - 1 <= len(word) < 30:
            return word
        if word.endswith("ly"):
            return next((stem for stem in (word[:-2], word[:-4]) if self._near.get(stem) == stem), word)
        return next((near for key in _shortenings(word) if (near := self._near.get(key, " "))[0] == word[0]), word)


def _shortenings(word: str) -> list[str]:
    """The word, and the word without each letter. Two words that are one edit apart share one of these."""
    return [word, *(word[:at] + word[at + 1 :] for at in range(len(word)))]


_finder = cache(_Finder)
