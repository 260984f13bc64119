"""The 41 lymph-node stations of Peng et al. (2020) and their two extra labels, and the words of a node sentence."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from msgspec import Struct

from hilum.terminology.files import DATA, load
from hilum.terminology.lexicon import Lexicon, Match, expand
from hilum.terminology.words import Memo, stems, word_set

NOT_A_NODE = "Not a lymph node"

Direction = Literal["anterior", "posterior", "left", "right", "medial", "above", "below", "between", "beside", "level"]
Role = Literal[
    "node", "abbreviation", "pronoun", "vague", "other", "equals", "unlike", "clause", "join", "pause", "respectively",
    "ignore",
]  # fmt: skip

_SHORTEST_CORRECTED = 8
"""Letters. Shorter words are too often one letter from another real word."""


class _Station(Struct, forbid_unknown_fields=True):
    parent: str | None = None
    covers: list[str] = []
    names: str = ""
    landmarks: str = ""


class _Sense(Struct, forbid_unknown_fields=True):
    station: str
    when: str
    unless: str
    names: list[str] = []
    phrases: str = ""


class _StationFile(Struct, forbid_unknown_fields=True):
    prefixes: str
    station: dict[str, _Station]
    toward: dict[str, dict[Direction, str]]
    between: dict[str, list[tuple[str, str]]]
    sense: list[_Sense]

    def __post_init__(self) -> None:
        used = {name for entry in self.station.values() for name in (entry.parent, *entry.covers) if name}
        used.update(name for start, ends in self.toward.items() for name in (start, *ends.values()))
        used.update(name for middle, pairs in self.between.items() for pair in pairs for name in (middle, *pair))
        used.update(name for sense in self.sense for name in (sense.station, *sense.names))
        if unknown := used.difference(self.station):
            raise ValueError(f"Unknown station {min(unknown)!r}")


class _WordFile(Struct, forbid_unknown_fields=True):
    hints: tuple[str, ...]
    filler: str
    prepositions: str
    verbs: str
    function_words: str
    corrections: str
    term: dict[Role, str]
    relation: dict[Direction, str]


class Term(NamedTuple):
    """What a phrase is. `value` is the station of a name or a landmark, and the direction of a relation."""

    role: Role | Literal["name", "landmark", "relation"]
    value: str = ""


@cache
def _stations() -> _StationFile:
    return load(DATA / "stations.toml", _StationFile)


@cache
def _words() -> _WordFile:
    return load(DATA / "nodes.toml", _WordFile)


def station_names() -> list[str]:
    """The 43 labels, each after its parent."""
    return list(_stations().station)


@cache
def lineage(station: str) -> tuple[str, ...]:
    """The station and its ancestors, the coarse group last."""
    parent = _stations().station[station].parent
    return (station, *lineage(parent)) if parent else (station,)


def group_of(station: str) -> str:
    """The station's coarse label, one of seven."""
    return lineage(station)[-1]


@cache
def covers(general: str, specific: str) -> bool:
    """Whether a node in `specific` may also be called by the name of `general`, another station."""
    return general in lineage(specific)[1:] or specific in _stations().station[general].covers


def toward(station: str, direction: str) -> str:
    """The station that lies in that direction from a landmark of `station`."""
    return next((end for way, end in _stations().toward.get(station, {}).items() if way == direction), station)


def between(one: str, other: str) -> str | None:
    """The station that lies between landmarks of these two, if there is one."""
    pairs = _stations().between.items()
    return next((middle for middle, ends in pairs if (one, other) in ends or (other, one) in ends), None)


def may_mention_nodes(text: str) -> bool:
    """A quick test that lets through every text that speaks of nodes, and few others."""
    return any(map(f" {text.lower()}".__contains__, _words().hints))


class NodeWords:
    """Finds the terms of a node sentence, whether their prefixes are joined or not and despite one wrong letter."""

    def __init__(self) -> None:
        stations, words = _stations(), _words()
        self.filler, self.prepositions, self.verbs = map(word_set, (words.filler, words.prepositions, words.verbs))
        self.function_words, self.corrections = word_set(words.function_words), word_set(words.corrections)
        self._prefixes = word_set(stations.prefixes)
        self._senses = [
            (sense, {" ".join(stems(p)) for p in expand(sense.phrases)}, word_set(sense.when), word_set(sense.unless))
            for sense in stations.sense
        ]
        self._lexicon: Lexicon[Term] = Lexicon()
        self._known: set[str] = set()
        self._near: dict[str, str] = {}
        for direction, phrases in words.relation.items():
            self._add(phrases, Term("relation", direction))
        for name, station in stations.station.items():
            self._add(station.landmarks, Term("landmark", name))
            self._add(station.names, Term("name", name))
        for role, phrases in words.term.items():
            self._add(phrases, Term(role))
        self._lexicon.add(",", Term("pause"))
        self._spelling = Memo(self._correct)

    def find(self, words: Sequence[str]) -> list[Match[Term]]:
        """The terms among a sentence's stems, each name in the sense that the sentence gives it."""
        found = self._lexicon.find(list(map(self._spelling.__getitem__, words)))
        for sense, phrases, when, unless in self._senses:
            if not when.isdisjoint(words) and unless.isdisjoint(words):
                for index, (first, stop, term) in enumerate(found):
                    if term.value in sense.names or " ".join(words[first:stop]) in phrases:
                        found[index] = (first, stop, Term(term.role, sense.station))
        return found

    def _add(self, phrases: str, term: Term) -> None:
        for phrase in expand(phrases):
            for spelling in self._joinings(phrase.split()):
                self._lexicon.add(spelling, term)
                for word in set(stems(spelling)) - self._known:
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
        """The station word that `word` is an adverb of, or is one letter away from; else `word`."""
        if word in self._known or not _SHORTEST_CORRECTED - 1 <= len(word) < 30:
            return word
        if word.endswith("ly"):
            return next((stem for stem in (word[:-2], word[:-4]) if stem in self._near and stem in self._known), word)
        return next((near for key in _shortenings(word) if (near := self._near.get(key, " "))[0] == word[0]), word)


def _shortenings(word: str) -> Iterable[str]:
    """The word, and the word without each letter. Two words one edit apart share one of these."""
    return [word, *(word[:at] + word[at + 1 :] for at in range(len(word)))]


node_words = cache(NodeWords)
