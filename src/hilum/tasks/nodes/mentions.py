"""The stations that a sentence affirms or denies, whether or not it measures a node in them."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from hilum.tasks.nodes.phrases import Noun, Reading
from hilum.tasks.nodes.places import Place, is_adjective, only_coordinate
from hilum.terminology.node_words import word_classes
from hilum.terminology.stations import covers

_ATTRIBUTE_REACH = 3
"""How many other words may stand between a list of places and its noun."""


class Mention(Struct, frozen=True):
    """A place and the node word that it goes with."""

    place: Place
    noun: Noun


def is_list_item(reading: Reading, place: Place) -> bool:
    """Whether a place is listed with the one before or after it, as each is in "hilar or axillary nodes"."""
    index = bisect_left(reading.places, place.first, key=lambda other: other.first)
    near = reading.places[max(index - 1, 0) : index + 2]
    gaps = [reading.parse.words[one.stop : other.first] for one, other in pairwise(near)]
    return place in near and any(only_coordinate(gap) and {"(", ")", "-"}.isdisjoint(gap) for gap in gaps)


def find_mentions(reading: Reading) -> list[Mention]:
    """Each place in which the sentence puts, or denies, lymph nodes."""
    nouns = [noun for noun in reading.nouns if noun.role != "pronoun"]
    if not nouns:
        # Under a subheading about nodes, "Pelvic: none" needs no node word.
        return [Mention(place, Noun(place.first, place.stop, "node")) for place in reading.places if place.by == "name"]
    mentions: list[Mention] = []
    for place in reading.places:
        noun = _owner(reading, nouns, place) if place.is_firm else None
        if noun and noun.is_node and reading.as_renamed(noun).is_node:
            last = mentions[-1].place if mentions and mentions[-1].noun is noun else None
            if not (last and _only_narrows(reading, last, noun, place)):
                mentions.append(Mention(place, noun))
    mentions = [m for m in mentions or _by_topic(reading, nouns) if not _is_other_site(reading, m)]
    return [mention for mention in mentions if not any(_refines(reading, other, mention) for other in mentions)]


def _is_other_site(reading: Reading, mention: Mention) -> bool:
    """Whether the place is listed beside the nodes, as in "HEPATIC and nodal metastases"."""
    noun = mention.noun.first
    return mention.place.first < noun and reading.parse.words[noun - 1 : noun + 1] in (
        ["and", "nodal"],
        ["or", "nodal"],
    )


def _owner(reading: Reading, nouns: Sequence[Noun], place: Place) -> Noun | None:
    """The noun that a place describes: the one that it leads, else the one that it follows, else the next."""
    words = reading.parse.words
    before = next((noun for noun in reversed(nouns) if noun.stop <= place.first), None)
    after = next((noun for noun in nouns if noun.first >= place.stop), None)
    if before and _clause_between(reading, before.stop, place.first):
        before = None
    before = before and _node_beside(reading, nouns, before)
    is_listed = _continues_list(reading, place)
    if after and place.by == "name" and (gap := _leading_gap(reading, place, after)) is not None:
        # In "a mass in the mediastinum and hilar nodes" the first place stays with what it follows.
        stays = before and (place.governed or is_listed) and not is_adjective(words[place.stop - 1])
        stays = stays or (before and before.role == "node" and after.role != "node" and (")" in gap or is_listed))
        if not stays or word_classes().list_marks.isdisjoint(gap):
            return after
    if before:
        is_subject = place.stop < len(words) and words[place.stop] in word_classes().verbs and not place.governed
        has_had_verb = not word_classes().verbs.isdisjoint(words[: place.first])
        return None if is_subject and (has_had_verb or not is_listed) else before
    is_fronted = (
        place.governed or is_list_item(reading, place) or is_listed or ":" in words[place.stop : place.stop + 4]
    )
    if not after or not is_fronted or _clause_between(reading, place.stop, after.first):
        return None
    # "Uptake in the lung and the lymph nodes" lists the nodes beside the place; it does not put them in it.
    last = max(other.stop for other in reading.places if other.first < after.first)
    return None if words[last : last + 1] == ["and"] else after


def _node_beside(reading: Reading, nouns: Sequence[Noun], noun: Noun) -> Noun:
    """The node word that a noun only renames or accompanies ("nodes or masses in the…"); else the noun itself."""
    index = nouns.index(noun)
    if index == 0 or noun.role == "node" or nouns[index - 1].role != "node":
        return noun
    gap = reading.parse.words[nouns[index - 1].stop : noun.first]
    return nouns[index - 1] if noun.link or (len(gap) <= 2 and gap[:1] in (["or"], ["nor"], ["and"])) else noun


def _leading_gap(reading: Reading, place: Place, noun: Noun) -> list[str] | None:
    """The words from a place to a noun, if they are only other places, sizes and adjectives."""
    classes = word_classes()
    gap = _plain_words(reading, place.stop, noun.first)
    start = next((at for at, w in enumerate(gap) if w not in classes.list_marks and w not in classes.filler), len(gap))
    breaks = (classes.list_marks, classes.prepositions, classes.verbs, classes.function_words)
    return (
        gap if len(gap) - start <= _ATTRIBUTE_REACH and all(words.isdisjoint(gap[start:]) for words in breaks) else None
    )


def _plain_words(reading: Reading, first: int, stop: int) -> list[str]:
    """Those words, less the places, the sizes and whatever stands in brackets."""
    skipped = {at for place in reading.places if first <= place.first < stop for at in range(place.first, place.stop)}
    skipped.update(at for size in reading.sizes if first <= size.first < stop for at in range(size.first, size.stop))
    kept: list[str] = []
    for at in range(first, stop):
        if at not in skipped:
            kept.append(reading.parse.words[at])
            if kept[-1] == ")" and "(" in kept:
                del kept[len(kept) - 1 - kept[::-1].index("(") :]
    return kept


def _are_listed(reading: Reading, one: Place, other: Place) -> bool:
    return only_coordinate(_plain_words(reading, one.stop, other.first))


def _continues_list(reading: Reading, place: Place) -> bool:
    index = reading.places.index(place)
    return index > 0 and _are_listed(reading, reading.places[index - 1], place)


def _only_narrows(reading: Reading, last: Place, noun: Noun, place: Place) -> bool:
    """Whether a relation only says where in a station a node lies: "a para-aortic node below the renal vein"."""
    if place.by == "name" or covers(last.station, place.station):
        return False
    gap = reading.parse.words[max(last.stop, noun.stop) : place.first]
    return last.is_attribute or (word_classes().coordinators.isdisjoint(gap) and "," not in gap)


def _clause_between(reading: Reading, first: int, stop: int) -> bool:
    """Whether a new clause opens there. "…but not in the hila" is none."""
    return any(
        phrase.opener == "clause"
        and first < phrase.first <= stop
        and reading.parse.words[phrase.first : phrase.first + 1] not in (["not"], ["none"])
        for phrase in reading.phrases
    )


def _by_topic(reading: Reading, nouns: Sequence[Noun]) -> list[Mention]:
    """For nodes with no place of their own, the region that the sentence is about: "no mediastinal mass or nodes"."""
    noun = next((noun for noun in nouns if noun.is_node and reading.as_renamed(noun).is_node), None)
    if noun is None:
        return []
    mentions: list[Mention] = []
    for place in reading.places:
        if place.is_named and place.stop <= noun.first and not _is_apart(reading, place, noun):
            mentions = [*(mentions if _continues_list(reading, place) else ()), Mention(place, noun)]
    return mentions


def _is_apart(reading: Reading, place: Place, noun: Noun) -> bool:
    """Whether the nodes are in another clause, or are denied after another finding: "inguinal hernia, no nodes"."""
    is_of_finding = any(other.first == place.stop and other.role == "other" for other in reading.nouns)
    is_denied = "no" in reading.parse.words[place.stop : noun.first]
    return (is_of_finding and is_denied) or _clause_between(reading, place.stop, noun.first)


def _refines(reading: Reading, specific: Mention, general: Mention) -> bool:
    """Whether one mention only says more exactly where the other's nodes are."""
    words, place = reading.parse.words, general.place
    if (
        general.noun is specific.noun
        and place.stop < specific.place.first < specific.noun.first
        and words[place.stop] == ":"
    ):
        return True  # a subheading: "Neck: enlarged cervical nodes"
    if not covers(general.place.station, specific.place.station):
        return False
    one, other = sorted((general.place, specific.place), key=lambda place: place.first)
    gap = words[one.stop : other.first]
    is_sibling = other.by == "name" and "(" not in gap and _are_listed(reading, one, other)
    return not is_sibling and word_classes().coordinators.isdisjoint(gap)
