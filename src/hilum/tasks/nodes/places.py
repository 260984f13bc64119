"""The words of a sentence that point to a station: its name, or a relation to an organ or vessel."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from hilum.terminology.lexicon import Match
from hilum.terminology.node_words import Term, word_classes
from hilum.terminology.stations import between, covers, toward
from hilum.text.parse import Parse

NOUNS = ("pronoun", "node", "vague", "other", "procedure")
SEPARATORS = ("clause", "join", "pause")

_RELATION_REACH = 6
"""How many words may stand between a relation and its landmark: "along the wall of the thickened colon"."""
_NOUN_REACH = 3
"""How many words may stand between a name and its noun: "mesenteric centrally necrotic nodes"."""
_ADJECTIVE_ENDINGS = ("al", "ic", "ar", "ary", "ac", "ly", "o")


class Place(Struct, frozen=True, gc=False):
    """Words `first` to `stop - 1`, which point to `station`. From the surest to the least sure, they do so `by`

    - `name`: "precaval";
    - `relation`: "anterior to the IVC";
    - `topic`, a name that describes something else: "mesenteric edema";
    - `landmark` alone: "displaces the IVC";
    - `level`, a height or a wide region: "at the level of the SMA", "upper abdominal".

    It is `governed` if a preposition leads it, as in "in the left groin".
    """

    first: int
    stop: int
    station: str
    by: Literal["name", "relation", "topic", "landmark", "level"]
    governed: bool
    direction: str = "beside"

    @property
    def is_firm(self) -> bool:
        return self.by in ("name", "relation")

    @property
    def is_named(self) -> bool:
        return self.by in ("name", "topic")

    @property
    def is_attribute(self) -> bool:
        """Whether it is a name used as in "a precaval node"."""
        return self.by == "name" and not self.governed


def most_specific(places: Sequence[Place]) -> list[Place]:
    """The firm places that no other refines, as "para-aortic" refines "retroperitoneal"."""
    firm = [place for place in places if place.is_firm]
    return [place for place in firm if not any(covers(place.station, other.station) for other in firm)]


def is_adjective(word: str) -> bool:
    return word.endswith(_ADJECTIVE_ENDINGS)


def only_coordinate(words: Sequence[str]) -> bool:
    """Whether the words between two places do no more than list them."""
    classes = word_classes()
    return not classes.list_marks.isdisjoint(words) and all(
        word in classes.list_marks or word in classes.filler or word in classes.prepositions for word in words
    )


def find_places(parse: Parse, terms: Sequence[Match[Term]]) -> list[Place]:
    places: list[Place] = []
    relation: Match[Term] | None = None
    for index, (first, stop, term) in enumerate(terms):
        if term.role == "relation":
            # In "along the anterior wall of the aorta" the later word gives the direction; "level of" outranks both.
            if not relation or first - relation[1] > 2 or (term.value != "beside" and relation[2].value != "level"):
                relation = terms[index]
        elif term.role == "node" or term.role in SEPARATORS:
            relation = relation if relation and relation[1] == first and term.role == "join" else None
        elif term.role == "vicinity":
            places.append(Place(first, stop, term.value, "level", False))
        elif term.role in ("name", "landmark"):
            led = relation if relation and first - relation[1] <= _RELATION_REACH else None
            place = _place(parse, terms, index, led, places[-1] if places else None)
            if places and (both := _joined(parse.words, places[-1], place, term.value)):
                places[-1] = both
            else:
                places.append(place)
            relation = None
    return places


def _place(
    parse: Parse, terms: Sequence[Match[Term]], index: int, relation: Match[Term] | None, last: Place | None
) -> Place:
    words, classes = parse.words, word_classes()
    first, stop, (role, station) = terms[index]
    noun, _, (noun_role, _) = terms[index + 1] if index + 1 < len(terms) else (stop, stop, Term("clause"))
    if noun_role == "node" and classes.filler.issuperset(words[stop:noun]):
        return Place(first, stop, station, "name", False)
    if relation:
        direction = relation[2].value
        if direction == "level" and _is_placed_otherwise(words, terms, last, relation[0]):
            return Place(first, stop, station, "level", True)
        if role == "name" and direction != "level":
            return Place(first, stop, station, "name", True, direction)
        return Place(relation[0], stop, toward(station, direction), "relation", True, direction)
    lead = [word for word in words[max(first - 6, 0) : first] if word not in classes.filler]
    governed = bool(lead) and lead[-1] in classes.prepositions
    if role == "name":
        describes_noun = noun_role in NOUNS and noun - stop <= _NOUN_REACH
        is_foreign = not governed and not describes_noun and noun != stop and _describes_next_word(words, stop)
        return Place(first, stop, station, "topic" if is_foreign else "name", governed)
    # "At the origin of the SMA" places a node, and so does the second item of "along the aorta and the IVC".
    is_located = governed and (lead[-1] in classes.locatives or "at" in lead)
    is_subject = parse.tokens[stop : stop + 1] in (["measures"], ["is"]) or noun_role in NOUNS
    if last and last.is_firm and last.governed and not is_subject and only_coordinate(words[last.stop : first]):
        return Place(first, stop, toward(station, last.direction), "relation", True, last.direction)
    return Place(first, stop, station, "relation" if is_located else "landmark", governed)


def _is_placed_otherwise(words: Sequence[str], terms: Sequence[Match[Term]], last: Place | None, level: int) -> bool:
    """Whether "at the level of" gives only a height. With nothing else to go by it gives the place."""
    if last and last.is_firm and word_classes().list_marks.isdisjoint(words[last.stop : level]):
        return True
    return any(
        one[2].role == "name" and other[2].role == "node" and one[1] == other[0] for one, other in pairwise(terms)
    )


def _describes_next_word(words: Sequence[str], stop: int) -> bool:
    """Whether the name that ends at `stop` is the adjective of some unknown noun, as in "mesenteric edema"."""
    classes = word_classes()
    if stop == len(words) or not is_adjective(words[stop - 1]) or not (word := words[stop]).isalpha():
        return False
    known = (classes.filler, classes.prepositions, classes.verbs, classes.function_words)
    return not word.endswith(("ly", "ing", "ed")) and not any(word in group for group in known)


def _joined(words: Sequence[str], one: Place, other: Place, landmark: str) -> Place | None:
    """One place for two that pin down a node together: "between X and Y", "behind X and in front of Y"."""
    gap = words[one.stop : other.first]
    if ("and" not in gap and gap != [","]) or len(gap) > _RELATION_REACH:
        return None
    are_relations = len(gap) == 1 and one.by == other.by == "relation"
    if one.direction == "between" and gap != [","]:
        station = between(one.station, landmark) or (landmark if covers(one.station, landmark) else one.station)
    elif are_relations and len({"beside", one.direction, other.direction}) == 3:
        station = between(one.station, landmark) or ""
    elif are_relations and covers(other.station, one.station):
        station = one.station
    else:
        return None
    return Place(one.first, other.stop, station, "relation", True) if station else None
