"""A node sentence cut into phrases, each with the things that it names, their places and at most one size."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from hilum.terminology.lexicon import Match
from hilum.terminology.stations import Term, between, covers, node_words, toward
from hilum.text.measurements import Measurement, find_measurements
from hilum.text.parse import Parse

_RELATION_REACH = 6
"""How many words may stand between a relation and its landmark: "along the wall of the thickened colon"."""
_SEPARATORS = ("clause", "join", "pause")
_HEADS = ("node", "pronoun", "vague", "other")
_NOT_LANDMARKS = ("node", *_SEPARATORS)


class Head(Struct, frozen=True, gc=False):
    """A noun that can be measured. `link` tells whether it renames an earlier one, or is contrasted with it."""

    first: int
    stop: int
    role: str
    link: str | None = None


class Place(Struct, frozen=True, gc=False):
    """Words that point to a station: by `name`, by `relation` to a landmark, as a bare `landmark`, or as a `level`.

    It is `governed` if a preposition leads it, as in "in the left groin".
    """

    first: int
    stop: int
    station: str
    by: Literal["name", "relation", "landmark", "level"]
    governed: bool

    @property
    def is_firm(self) -> bool:
        return self.by in ("name", "relation")


class Phrase(Struct):
    """Words `first` to `stop - 1`. `opener` is the role of the separator before them."""

    first: int
    stop: int
    opener: str
    heads: list[Head]
    places: list[Place]
    size: Measurement | None = None


class Reading(Struct, frozen=True):
    words: Sequence[str]
    heads: list[Head]
    places: list[Place]
    phrases: list[Phrase]
    respectively: bool

    @property
    def names_nodes(self) -> bool:
        return any(head.role == "node" for head in self.heads)


def read(parse: Parse) -> Reading:
    reading: Reading | None = parse.memo.get(Reading)
    if reading is None:
        measurements = find_measurements(parse)
        words = parse.words
        terms = [
            match
            for match in node_words().find(words)
            if not any(m.first <= match[0] < m.stop for m in measurements) and match[2].role != "ignore"
        ]
        heads, places = _heads(words, terms), list(_places(words, terms))
        sizes = [m for m in measurements if m.bookmark or (m.is_size and not m.prior)]
        respectively = any(term.role == "respectively" for _, _, term in terms)
        phrases = _phrases(words, terms, heads, places, sizes)
        reading = parse.memo[Reading] = Reading(words, heads, places, phrases, respectively)
    return reading


def most_specific(places: Sequence[Place]) -> list[Place]:
    """Those that no other refines, as "para-aortic" refines "retroperitoneal"."""
    return [place for place in places if not any(covers(place.station, other.station) for other in places)]


def _heads(words: Sequence[str], terms: list[Match[Term]]) -> list[Head]:
    heads: list[Head] = []
    link, place_stop = None, -1
    for first, stop, term in terms:
        role = "node" if term.role == "abbreviation" and first == place_stop else term.role
        if role in ("equals", "unlike"):
            link = "unlike" if link == "unlike" or "not" in words[max(first - 2, 0) : first] else role
        elif role == "name":
            place_stop = stop
        elif role in ("clause", "pause") or (role == "join" and words[first] != "or"):
            link = None
        elif role in _HEADS:
            if heads and words[heads[-1].stop : first] in ([], ["of"]):
                # One noun: "nodal mass", "mass of lymph nodes", "largest node".
                last = heads.pop()
                is_node = "node" in (last.role, role) and "other" not in (last.role, role)
                heads.append(Head(last.first, stop, "node" if is_node else max(last.role, role, key=_rank), last.link))
            else:
                heads.append(Head(first, stop, role, link))
    return heads


def _rank(role: str) -> int:
    return _HEADS.index(role)


def _places(words: Sequence[str], terms: list[Match[Term]]) -> Iterator[Place]:
    vocabulary = node_words()
    relation: tuple[int, int, str] | None = None
    resume = 0
    for index, (first, stop, term) in enumerate(terms):
        if term.role == "relation":
            # In "along the anterior wall of the aorta" the later word gives the direction; "level of" outranks both.
            if not relation or first - relation[1] > 2 or (term.value != "beside" and relation[2] != "level"):
                relation = (first, stop, term.value)
        elif term.role in _NOT_LANDMARKS and not (relation and relation[1] == first and term.role == "join"):
            relation = None
        if term.role not in ("name", "landmark") or first < resume:
            continue
        led = relation if relation and first - relation[1] <= _RELATION_REACH else None
        relation, station = None, term.value
        lead = next((word for word in reversed(words[:first]) if word not in vocabulary.filler), "")
        following = terms[index + 1] if index + 1 < len(terms) else None
        if following and following[2].role == "node" and vocabulary.filler.issuperset(words[stop : following[0]]):
            yield Place(first, stop, station, "name", False)
        elif led and led[2] == "between" and (pair := _other_end(terms, index)):
            resume = pair[1]
            yield Place(led[0], pair[1], between(station, pair[2].value) or station, "relation", True)
        elif led and led[2] == "level":
            yield Place(first, stop, station, "level", True)
        elif term.role == "name":
            yield Place(first, stop, station, "name", bool(led) or lead in vocabulary.prepositions)
        elif led:
            yield Place(led[0], stop, toward(station, led[2]), "relation", True)
        else:
            located = lead in ("at", "in", "within") or (lead == "of" and "at" in words[max(first - 5, 0) : first])
            yield Place(first, stop, station, "relation" if located else "landmark", lead in vocabulary.prepositions)


def _other_end(terms: list[Match[Term]], index: int) -> Match[Term] | None:
    """The second landmark of "between the aorta and the IVC", given the first."""
    roles = [term.role for _, _, term in terms[index + 1 : index + 4]]
    if "join" not in roles:
        return None
    joined = index + 1 + roles.index("join")
    ends = [match for match in terms[joined + 1 : joined + 3] if match[2].role in ("name", "landmark")]
    return next((end for end in ends if end[0] - terms[joined][1] <= _RELATION_REACH), None)


def _phrases(
    words: Sequence[str], terms: list[Match[Term]], heads: list[Head], places: list[Place], sizes: list[Measurement]
) -> list[Phrase]:
    cuts = [(0, 0, "clause")]
    for first, stop, term in terms:
        if term.role in _SEPARATORS and not any(place.first < first < place.stop for place in places):
            if first == cuts[-1][1]:
                cuts[-1] = (cuts[-1][0], stop, min(cuts[-1][2], term.role, key=_SEPARATORS.index))
            else:
                cuts.append((first, stop, term.role))
    cuts.append((len(words), len(words), "clause"))
    phrases = []
    for (_, first, opener), (stop, _, _) in pairwise(cuts):
        own = [size for size in sizes if first <= size.first < stop]
        edges = [first]
        for one, other in pairwise(own):
            # "A node [1] abuts the mass [2]" names each before its size; "a [1] node abuts a [2] mass" after.
            named_before = any(edges[-1] <= item.first < one.first for item in [*heads, *places])
            edges.append(one.stop if named_before and words[other.first - 1] not in ("a", "an") else other.first)
        for index, (low, high) in enumerate(pairwise([*edges, stop])):
            inside = [head for head in heads if low <= head.first < high], [p for p in places if low <= p.first < high]
            phrases.append(Phrase(low, high, "pause" if index else opener, *inside, own[index] if own else None))
    return phrases
