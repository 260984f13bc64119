"""What each measurement in a node sentence measures, and where that lies."""

from collections.abc import Sequence

from msgspec import Struct

from hilum.tasks.nodes.phrases import Head, Phrase, Place, Reading, most_specific
from hilum.terminology.modifiers import modifiers
from hilum.terminology.stations import covers, node_words
from hilum.text.measurements import Measurement

_ATTRIBUTE_REACH = 6
"""How many words may stand between a size and the noun that it describes: "a 12 mm enhancing left adrenal nodule"."""


class Measured(Struct, frozen=True):
    """A size, the phrase that describes what it measures, and that thing's noun and place if the sentence gives them."""

    size: Measurement
    phrase: Phrase
    is_node: bool
    head: Head | None
    place: Place | None


def tie_sizes(reading: Reading) -> list[Measured]:
    """One for each current size, in order."""
    tied: list[Measured] = []
    described = _respective_phrases(reading)
    for index, phrase in enumerate(reading.phrases):
        if phrase.size:
            own = described.get(index, index)
            head = _head(reading, own, tied)
            is_node = _is_node(reading, own, head)
            place = _place(reading, own, phrase.size, tied) if is_node else None
            tied.append(Measured(phrase.size, reading.phrases[own], is_node, head, place))
    return tied


def _respective_phrases(reading: Reading) -> dict[int, int]:
    """For each size of a list such as "X and Y nodes measure 1 cm and 2 cm", the phrase that it goes with."""
    phrases = reading.phrases
    pairs: dict[int, int] = {}
    for run in _runs(phrases):
        earlier = _listed(phrases, range(run[0], -1, -1))[: len(run)][::-1]
        later = _listed(phrases, range(run[-1], len(phrases)))[: len(run)]
        # The last of the sizes has a place of its own only if the places follow: "1 and 2 cm, in the X and Y".
        for items in (later, earlier):
            adjoining = len(items) == len(run) and items[-1] - items[0] < len(run)
            if len(items) == len(run) and (reading.respectively or (adjoining and run[-1] not in items)):
                pairs.update(zip(run, items, strict=True))
                break
    return pairs


def _runs(phrases: Sequence[Phrase]) -> list[list[int]]:
    """Each list of two or more sizes with no noun or place between them."""
    runs: list[list[int]] = []
    quiet_since = None
    for index, phrase in enumerate(phrases):
        named = [head.first for head in phrase.heads] + [place.first for place in phrase.places]
        if size := phrase.size:
            if quiet_since is not None and phrase.opener != "clause" and all(at > size.first for at in named):
                runs[-1].append(index)
            else:
                runs.append([index])
            quiet_since = index if all(at < size.first for at in named) else None
        elif named:
            quiet_since = None
    return [run for run in runs if len(run) > 1]


def _listed(phrases: Sequence[Phrase], indices: range) -> list[int]:
    """The phrases that name a place or a thing, from the first of `indices` up to the next size."""
    items = []
    for index in indices:
        phrase = phrases[index]
        if phrase.size and index != indices[0]:
            break
        if phrase.places or any(head.role in ("vague", "other") for head in phrase.heads):
            items.append(index)
    return items


def _own_head(reading: Reading, phrase: Phrase) -> Head | None:
    """The noun that a size leads, else the phrase's subject."""
    heads = [head for head in phrase.heads if head.role != "pronoun" and not head.link]
    if size := phrase.size:
        vocabulary = node_words()
        for head in phrase.heads:
            gap = reading.words[size.stop : head.first]
            if head.role != "pronoun" and head.first >= size.stop and len(gap) <= _ATTRIBUTE_REACH and not head.link:
                plain = vocabulary.prepositions.isdisjoint(gap) and vocabulary.verbs.isdisjoint(gap)
                if plain and "the" not in gap and not any(word.endswith("ing") for word in gap[:1] if heads[0] != head):
                    return head
            if head.link and head.first >= size.stop and reading.words[size.first - 1] in ("a", "an"):
                return head
        heads = heads or [head for head in phrase.heads if head.role != "pronoun" and head.first < size.first]
    return next(iter(heads), None)


def _head(reading: Reading, index: int, tied: list[Measured]) -> Head | None:
    """The measured noun: the phrase's own, the one that closes its list ("X [1] and Y [2] nodes"), or an earlier one."""
    phrases = reading.phrases
    phrase = phrases[index]
    if head := _own_head(reading, phrase):
        return head
    if organ := _measured_organ(reading, phrase):
        return Head(organ.first, organ.stop, "other")
    if any(place.by == "name" and not place.governed for place in phrase.places):
        for later in phrases[index + 1 :]:
            if later.heads or later.opener == "clause":
                shared = later.heads and later.size and later.heads[0].first >= later.size.stop
                return later.heads[0] if shared and later.places and later.places[0].first < later.size.first else None  # type: ignore[union-attr]
        return None
    for earlier in reversed(phrases[:index]):
        if earlier.size and tied:
            return tied[-1].head
        # In "a node with cystic change, 1 cm" the words after "with" only describe the node.
        describes = earlier.first > 1 and reading.words[earlier.first - 1] == "with"
        if (head := _own_head(reading, earlier)) and (head.role == "node" or not describes):
            return head
    return next((head for head in reading.heads if head.role != "pronoun"), None)


def _measured_organ(reading: Reading, phrase: Phrase) -> Place | None:
    """The subject of "the spleen measures 14 cm", or the noun of "a 14 cm spleen"."""
    if phrase.size and not phrase.heads:
        for place in phrase.places:
            is_subject = not node_words().verbs.isdisjoint(reading.words[place.stop : phrase.size.first])
            if place.by == "landmark" and not place.governed and (is_subject or place.first >= phrase.size.stop):
                return place
    return None


def _is_node(reading: Reading, index: int, head: Head | None) -> bool:
    """Whether the noun is a node, once what the sentence goes on to call it is taken into account."""
    if head is None:
        return True
    if head.link == "unlike" or head.role == "other":
        return False
    for later in reading.heads:
        if later.first <= head.first or later.role == "pronoun":
            continue
        if not later.link or any(
            p.size and p.first <= later.first and p.first > head.first for p in reading.phrases[index + 1 :]
        ):
            break
        if later.role == "node":
            return later.link == "equals" or head.role == "node"
        if later.link == "equals" and later.role == "other" and reading.words[later.first - 1] != "metastatic":
            return head.role == "node" and not _is_correction(reading.words)
    return head.role == "node"


def _is_correction(words: Sequence[str]) -> bool:
    return not node_words().corrections.isdisjoint(words)


def _place(reading: Reading, index: int, size: Measurement, tied: list[Measured]) -> Place | None:
    phrases = reading.phrases
    phrase = phrases[index]
    own = _best(reading, phrase, size)
    after = _trailing(reading, index)
    if own and after and covers(own.station, after.station):
        return after
    before = _leading(reading, index, size, tied)
    if own:
        # "A periportal node, anterior to the IVC, measures": the aside does not move the node.
        aside = own.by == "relation" and not phrase.heads and phrase.opener == "pause" and not phrases[index - 1].size
        if aside and before and before.by == "name" and not before.governed and not covers(before.station, own.station):
            return before
        return own
    landmarks = [place for place in phrase.places if place.by == "landmark"]
    if landmarks and (not before or any(before is other.place for other in tied)):
        return landmarks[0]
    if after or before:
        return after or before
    others = [place for later in phrases[index + 1 :] for place in later.places if place.is_firm]
    return next(iter([*phrase.places, *others, *reversed(reading.places)]), None)


def _best(reading: Reading, phrase: Phrase, size: Measurement) -> Place | None:
    """The phrase's most specific place. A name beats a relation; of several names, the one by the node word wins."""
    places = [place for place in phrase.places if place.is_firm]
    leading = [place for place in places if place.by == "name" and not place.governed]
    nodes = [head for head in phrase.heads if head.role == "node"]
    if len(nodes) > 1 and leading:
        # "A periportal node [1] abuts the mesenteric nodes" speaks of two.
        stop = next((head.stop for head in reversed(nodes) if head.first < size.first), nodes[0].stop)
        places = [place for place in places if place not in leading or place.first < stop] or places
    places = most_specific(places)
    anchor = nodes[0].first if len(nodes) == 1 else size.first
    return min(places, key=lambda p: (p.by != "name", p.governed, abs(anchor - p.first)), default=None)


def _trailing(reading: Reading, index: int) -> Place | None:
    """The place that the words after a size add: "…, located behind the IVC"."""
    for phrase in reading.phrases[index + 1 :]:
        if phrase.size or phrase.opener == "clause" or any(h.role != "pronoun" and not h.link for h in phrase.heads):
            break
        for place in most_specific([place for place in phrase.places if place.is_firm]):
            if (
                place.governed
                or phrase.heads
                or not node_words().verbs.isdisjoint(reading.words[phrase.first : place.first])
            ):
                return place
    return None


def _leading(reading: Reading, index: int, size: Measurement, tied: list[Measured]) -> Place | None:
    """The place of the nearest earlier phrase that speaks of nodes and does not deny them."""
    for phrase in reversed(reading.phrases[:index]):
        if measured := next((other for other in tied if other.size is phrase.size), None):
            if measured.place:
                return measured.place
            continue
        head = _own_head(reading, phrase)
        denied = not modifiers().denials.isdisjoint(reading.words[phrase.first : phrase.stop][:4])
        is_ours = head is None or head.role == "node" or not _own_head(reading, reading.phrases[index])
        if is_ours and not denied and (place := _best(reading, phrase, size)):
            return place
    return None
