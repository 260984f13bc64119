"""The stations that a sentence affirms or denies without measuring a node in them."""

from collections.abc import Sequence

from msgspec import Struct

from hilum.tasks.nodes.phrases import Head, Place, Reading
from hilum.terminology.stations import covers, node_words

_LIST_MARKS = frozenset([",", "and", "or", "nor", "/", "-", "(", ")"])
_COORDINATORS = frozenset(["and", "or", "nor", "well", "addition", "but", "no", ";", "plus"])
_ADJECTIVE_ENDINGS = ("al", "ic", "ar", "ary", "ac", "ly", "o")
_ATTRIBUTE_REACH = 3
"""How many other words may stand between a place and its noun: "mesenteric centrally necrotic nodes"."""


class Mention(Struct, frozen=True):
    """A place and the node word that it goes with."""

    place: Place
    head: Head


def find_mentions(reading: Reading) -> list[Mention]:
    """Each place in which the sentence puts, or denies, lymph nodes."""
    heads = [head for head in reading.heads if head.role != "pronoun"]
    mentions: list[Mention] = []
    for place in reading.places:
        head = _owner(reading, heads, place)
        if head is None or head.role != "node" or head.link == "unlike":
            continue
        last = mentions[-1] if mentions and mentions[-1].head is head else None
        listed = last is not None and _is_list(reading, last.place.stop, place.first)
        if place.by == "level" or (place.by == "landmark" and not (listed or (place.governed and not last))):
            continue
        # In "a para-aortic node below the renal vein" the relation only says where in the station it lies.
        if last and place.by != "name" and not listed and not covers(last.place.station, place.station):
            if _COORDINATORS.isdisjoint(gap := reading.words[max(last.place.stop, head.stop) : place.first]) and not (
                "," in gap and last.place.governed
            ):
                continue
        mentions.append(Mention(place, head))
    if not mentions:
        mentions = _by_topic(reading)
    return [mention for mention in mentions if not any(_refines(reading, other, mention) for other in mentions)]


def _owner(reading: Reading, heads: Sequence[Head], place: Place) -> Head | None:
    """The noun that a place describes: the one that it leads, else the one that it follows, else the next."""
    words, vocabulary = reading.words, node_words()
    before = next((head for head in reversed(heads) if head.stop <= place.first), None)
    after = next((head for head in heads if head.first >= place.stop), None)
    is_adjective = reading.words[place.stop - 1].endswith(_ADJECTIVE_ENDINGS)
    taken = (
        before is not None and place.governed and (not is_adjective or words[place.stop : place.stop + 1] == ["region"])
    )
    if after and not taken and place.by != "relation" and _leads(reading, place, after):
        return after
    following = words[place.stop] if place.stop < len(words) else ","
    if is_adjective and _is_noun(reading, place.stop) and not following.endswith(("ly", "ing", "ed")):
        return None
    if before and not _clause_between(reading, before.stop, place.first):
        is_subject = following in vocabulary.verbs and not place.governed and _opens_phrase(reading, place)
        if is_subject and not _continues_list(reading, place):
            return None
        return (
            next((head for head in reversed(heads) if head.stop <= place.first and head.role == "node"), before)
            if _is_aside(reading, before)
            else before
        )
    fronted = place.governed or following == ":" or _continues_list(reading, place)
    return after if after and fronted and not _clause_between(reading, place.stop, after.first) else None


def _is_aside(reading: Reading, head: Head) -> bool:
    """Whether a noun only renames or accompanies another: "nodes or masses", "nodes, likely metastases"."""
    return (
        bool(head.link)
        or (reading.words[head.first - 1] in ("or", "nor", "and")
        and any(other.role == "node" and other.stop == head.first - 1 for other in reading.heads))
    )


def _leads(reading: Reading, place: Place, head: Head) -> bool:
    """Whether only other places, sizes and adjectives stand between a place and a noun."""
    vocabulary = node_words()
    others = _plain_words(reading, place.stop, head.first)
    while others and (others[0] in _LIST_MARKS or others[0] in vocabulary.filler):
        others.pop(0)
    return len(others) <= _ATTRIBUTE_REACH and not any(
        word in _LIST_MARKS
        or word in vocabulary.prepositions
        or word in vocabulary.verbs
        or word in (":", ";", "with", "no")
        for word in others
    )


def _plain_words(reading: Reading, first: int, stop: int) -> list[str]:
    """Those words, less the places, the sizes and whatever stands in brackets."""
    spans = [(place.first, place.stop) for place in reading.places]
    spans += [(phrase.size.first, phrase.size.stop) for phrase in reading.phrases if phrase.size]
    kept: list[str] = []
    for at in range(first, stop):
        if not any(low <= at < high for low, high in spans):
            kept.append(reading.words[at])
            if kept[-1] == ")" and "(" in kept:
                del kept[len(kept) - 1 - kept[::-1].index("(") :]
    return kept


def _is_list(reading: Reading, first: int, stop: int) -> bool:
    """Whether the words between two places only coordinate them."""
    words, vocabulary = _plain_words(reading, first, stop), node_words()
    return not _LIST_MARKS.isdisjoint(words) and all(
        word in _LIST_MARKS or word in vocabulary.filler or word in vocabulary.prepositions for word in words
    )


def _continues_list(reading: Reading, place: Place) -> bool:
    earlier = [other for other in reading.places if other.stop <= place.first]
    return bool(earlier) and _is_list(reading, earlier[-1].stop, place.first)


def _opens_phrase(reading: Reading, place: Place) -> bool:
    phrase = next(phrase for phrase in reversed(reading.phrases) if phrase.first <= place.first)
    return node_words().filler.issuperset(reading.words[phrase.first : place.first])


def _is_noun(reading: Reading, at: int) -> bool:
    """Whether word `at` is some other noun for the adjective before it, as in "mesenteric edema"."""
    vocabulary = node_words()
    if at == len(reading.words) or not (word := reading.words[at]).isalpha() or word.startswith("bookmark"):
        return False
    known = (vocabulary.filler, vocabulary.prepositions, vocabulary.verbs, vocabulary.function_words)
    return not any(word in words for words in known) and not any(place.first == at for place in reading.places)


def _clause_between(reading: Reading, first: int, stop: int) -> bool:
    return any(
        phrase.opener == "clause"
        and first < phrase.first <= stop
        and reading.words[phrase.first] not in ("not", "none")
        for phrase in reading.phrases
    )


def _by_topic(reading: Reading) -> list[Mention]:
    """For nodes with no place of their own, the region that the sentence is about: "no mediastinal mass or nodes"."""
    head = next((head for head in reading.heads if head.role == "node" and head.link != "unlike"), None)
    if head is None:
        return []
    places = [place for place in reading.places if place.by == "name" and place.stop <= head.first]
    places = [place for place in places if not _clause_between(reading, place.stop, head.first)]
    while len(places) > 1 and not all(_continues_list(reading, place) for place in places[1:]):
        places.pop(0)
    return [Mention(place, head) for place in places]


def _refines(reading: Reading, specific: Mention, general: Mention) -> bool:
    """Whether one mention only says more exactly where the other's nodes are."""
    if not covers(general.place.station, specific.place.station):
        return False
    one, other = sorted((general.place, specific.place), key=lambda place: place.first)
    if _is_list(reading, one.stop, other.first):
        return False
    nearer = [p.first for p in reading.places if one.stop <= p.first <= other.first and covers(one.station, p.station)]
    return _COORDINATORS.isdisjoint(reading.words[one.stop : min(nearer, default=other.first)])
