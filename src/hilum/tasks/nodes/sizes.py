"""What each measurement in a node sentence measures, and where that lies."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from hilum.tasks.nodes.phrases import Noun, Phrase, Reading
from hilum.tasks.nodes.places import Place, is_adjective, most_specific
from hilum.terminology import anatomy
from hilum.terminology.modifiers import modifiers
from hilum.terminology.node_words import word_classes
from hilum.terminology.stations import covers
from hilum.text.measurements import Measurement

_ATTRIBUTE_REACH = 7
"""How many words may stand between a size and the noun that it describes: "a 12 mm enhancing left adrenal nodule"."""
_PHRASE_REACH = 24
"""How many phrases back a size's place is looked for."""


class Measured(Struct, frozen=True):
    """A size, the phrase that describes what it measures, and that thing's noun and place if they are given."""

    size: Measurement
    phrase: Phrase
    noun: Noun | None
    place: Place | None

    @property
    def is_node(self) -> bool:
        return _is_node(self.noun)


def tie_sizes(reading: Reading) -> list[Measured]:
    """One for each current size, in order."""
    tied: list[Measured] = []
    described = _respective_phrases(reading)
    for index, phrase in enumerate(reading.phrases):
        if phrase.size:
            own = described.get(index, index)
            noun = _noun(reading, own, tied)
            noun = noun and reading.as_renamed(noun)
            place = _place(reading, own, phrase.size, tied) if _is_node(noun) else None
            tied.append(Measured(phrase.size, reading.phrases[own], noun, place))
    return tied


def _is_node(noun: Noun | None) -> bool:
    return noun is None or noun.is_node


def _respective_phrases(reading: Reading) -> dict[int, int]:
    """For each size of a list such as "X and Y nodes measure 1 cm and 2 cm", the phrase that it goes with."""
    phrases = reading.phrases
    pairs: dict[int, int] = {}
    for run in _runs(phrases):
        earlier = _listed(phrases, range(run[0], -1, -1))[: len(run)][::-1]
        later = _listed(phrases, range(run[-1], len(phrases)))[: len(run)]
        for items in (later, earlier):
            if len(items) < len(run):
                continue
            # Without "respectively", only a list of places that runs straight into the sizes is paired with them.
            is_plain_list = items[-1] - items[0] < len(run) and items[-1] == run[0]
            is_of_places = all(noun.is_node for noun in phrases[items[0]].nouns) and not phrases[run[0]].nouns
            if "respectively" in reading.parse.words or (
                is_plain_list and (is_of_places or not phrases[items[0]].nouns)
            ):
                pairs.update(zip(run, items, strict=True))
                break
    return pairs


def _runs(phrases: Sequence[Phrase]) -> list[list[int]]:
    """Each list of two or more sizes with no noun or place between them."""
    runs: list[list[int]] = []
    is_open = False
    for index, phrase in enumerate(phrases):
        named = [noun.first for noun in phrase.nouns] + [place.first for place in phrase.places]
        if size := phrase.size:
            if is_open and phrase.opener != "clause" and all(at > size.first for at in named):
                runs[-1].append(index)
            else:
                runs.append([index])
            is_open = all(at < size.first for at in named)
        elif named:
            is_open = False
    return [run for run in runs if len(run) > 1]


def _listed(phrases: Sequence[Phrase], indices: range) -> list[int]:
    """The phrases that name a place or a thing, from the first of `indices` up to the next size."""
    items = []
    for index in indices:
        phrase = phrases[index]
        if phrase.size and index != indices[0]:
            break
        if phrase.places or any(noun.role in ("vague", "other") for noun in phrase.nouns):
            items.append(index)
    return items


def _noun(reading: Reading, index: int, tied: list[Measured]) -> Noun | None:
    """The phrase's own noun, the one that closes its list ("X [1] and Y [2] nodes"), or the last one before it."""
    phrases = reading.phrases
    if noun := _own_noun(reading, phrases[index]) or _measured_organ(reading, phrases[index]):
        return noun
    is_bare = all(noun.role == "pronoun" for noun in phrases[index].nouns)
    if is_bare and any(place.is_attribute for place in phrases[index].places):
        closing = next((later for later in phrases[index + 1 :] if later.nouns or later.opener == "clause"), None)
        if closing and closing.size and closing.nouns and closing.places:
            is_shared = closing.places[0].first < closing.size.first < closing.nouns[0].first
            return closing.nouns[0] if is_shared else None
        return None
    for earlier in reversed(phrases[:index]):
        if earlier.size and tied:
            return tied[-1].noun
        # In "a node with a cystic focus, 1 cm" the words after "with" only describe the node.
        is_aside = earlier.first > 1 and reading.parse.words[earlier.first - 1] == "with"
        noun = _own_noun(reading, earlier)
        if noun and (noun.role == "node" or not (is_aside or noun.link or noun.role == "procedure")):
            return noun
    later = next((noun for noun in reading.nouns if noun.role not in ("pronoun", "procedure")), None)
    # In "a 2 cm something and no adenopathy" the size is not that of the nodes.
    return replace(later, link="unlike") if later and _is_denied(reading, reading.phrase_at(later.first)) else later


def _own_noun(reading: Reading, phrase: Phrase) -> Noun | None:
    """The noun that the phrase's size leads ("a 2 cm cyst"), else the phrase's subject."""
    nouns = [noun for noun in phrase.nouns if noun.role != "pronoun"]
    if size := phrase.size:
        words = reading.parse.words
        led = next((noun for noun in nouns if noun.first >= size.stop), None)
        nouns = [noun for noun in nouns if noun.first < size.first]
        lead = words[max(size.first - 3, nouns[-1].stop) : size.first] if nouns else ["a"]
        if led and not word_classes().articles.isdisjoint(lead) and _is_attribute(reading, size, led.first):
            return led
        for earlier, noun in reversed(list(pairwise(nouns))):
            # "After resection of the tumor the node is…" and "the mass abuts a node measuring…" change the subject.
            gap, verb = words[earlier.stop : noun.first], reading.parse.tokens[noun.stop : size.first]
            if gap[:1] == ["the"] or ({"a", "an"}.intersection(gap) and not {"is", "measures"}.intersection(verb)):
                return noun if not noun.link else earlier
    return min(nouns, key=lambda noun: noun.role == "procedure", default=None)


def _is_attribute(reading: Reading, size: Measurement, noun: int) -> bool:
    """Whether only adjectives stand between a size and the word `noun`."""
    gap, classes = reading.parse.words[size.stop : noun], word_classes()
    breaks = (classes.prepositions, classes.verbs, classes.articles)
    return size.stop <= noun <= size.stop + _ATTRIBUTE_REACH and all(words.isdisjoint(gap) for words in breaks)


def _measured_organ(reading: Reading, phrase: Phrase) -> Noun | None:
    """The organ in "the spleen measures 14 cm", "a 14 cm spleen" or "spleen 14 cm"."""
    size, words = phrase.size, reading.parse.words
    if not size or phrase.nouns or any(place.is_firm for place in phrase.places):
        return None
    verb = next((at for at in range(phrase.first, size.first) if words[at] in word_classes().verbs), phrase.first)
    is_aside = phrase.first > 0 and words[phrase.first - 1] == "with" and words[phrase.first] != "the"
    is_led = words[size.first - 1] in word_classes().articles
    if not is_led and is_aside:
        return None
    for first, stop, senses in reading.parse.find(anatomy.places()):
        is_label = phrase.first <= first <= phrase.first + 2 and stop <= size.first <= stop + (
            words[stop : stop + 1] == ["("]
        )
        if is_label and senses[0].category.parent != "Cardiovascular" and not is_adjective(words[stop - 1]):
            return Noun(first, stop, "other")  # A vessel's name, or an adjective, would label a node.
        is_subject = phrase.first <= first < verb <= stop + 1 and word_classes().prepositions.isdisjoint(
            words[phrase.first : first]
        )
        if is_subject or (is_led and _is_attribute(reading, size, first)):
            return Noun(first, stop, "other")
    return None


def _place(reading: Reading, index: int, size: Measurement, tied: list[Measured]) -> Place | None:
    """The phrase's own place, unless a neighbouring phrase knows better; failing all, any in the sentence."""
    phrase = reading.phrases[index]
    own, after = _stated(reading, index, size), _trailing(reading, index)
    if own:
        return after if after and covers(own.station, after.station) else own
    before = _leading(reading, index, size, tied)
    is_taken = any(before is other.place for other in tied)
    if after and (not before or is_taken or phrase.nouns or covers(before.station, after.station)):
        return after
    hints = [place for place in phrase.places if place.by in ("topic", "landmark")]
    if before and not (is_taken and hints):
        return before
    later = [place for other in reading.phrases[index + 1 :] for place in other.places if place.is_firm]
    rest = [place for place in reversed(reading.places) if not _is_denied(reading, reading.phrase_at(place.first))]
    return next(iter([*hints, *later, *phrase.places, *rest]), None)


def _stated(reading: Reading, index: int, size: Measurement) -> Place | None:
    """The phrase's place, unless it is an aside that does not move a placed node: "a celiac node, by the liver,"."""
    phrase = reading.phrases[index]
    place = _best(phrase, size)
    if place and place.by == "relation" and not phrase.nouns and index and not reading.phrases[index - 1].size:
        is_one_node = any(reading.parse.tokens[noun.stop - 1] == "node" for noun in reading.nouns[:1])
        is_near = (
            phrase.opener != "clause"
            and "between" not in reading.parse.words[place.first : place.stop]
            and index < _PHRASE_REACH
        )
        first = _stated(reading, index - 1, size) if is_one_node and is_near else None
        first = first or _best(reading.phrases[index - 1], size)
        if first and (first.is_attribute or (is_one_node and is_near)) and not covers(first.station, place.station):
            return first
    return place


def _best(phrase: Phrase, size: Measurement) -> Place | None:
    """The phrase's most specific place. A name beats a relation; of several names, the one by the node word wins."""
    places = phrase.places
    nodes = [noun for noun in phrase.nouns if noun.role == "node"]
    if len(nodes) > 1:
        # "A periportal node [1] abuts the mesenteric nodes" speaks of two.
        stop = next((noun.stop for noun in reversed(nodes) if noun.first < size.first), nodes[0].stop)
        places = [place for place in places if not place.is_attribute or place.first < stop] or places
    anchor = nodes[0].first if len(nodes) == 1 else size.first

    def rank(place: Place) -> tuple[int, ...]:
        order = place.first if place.governed else abs(anchor - place.first)
        return place.by != "name", place.governed, place.direction == "level", order

    return min(most_specific(places), key=rank, default=None)


def _trailing(reading: Reading, index: int) -> Place | None:
    """The place that the words after a size add: "…, located behind the IVC"."""
    for phrase in reading.phrases[index + 1 :]:
        if phrase.size or phrase.opener == "clause" or any(n.role != "pronoun" and not n.link for n in phrase.nouns):
            break
        for place in most_specific(phrase.places):
            has_verb = not word_classes().verbs.isdisjoint(reading.parse.words[phrase.first : place.first])
            is_last = reading.parse.words[phrase.stop : phrase.stop + 1] in ([], [";"])
            if has_verb or phrase.nouns or (phrase.opener == "pause" and (place.governed or is_last)):
                return place
    return None


def _leading(reading: Reading, index: int, size: Measurement, tied: list[Measured]) -> Place | None:
    """The place of the nearest earlier phrase that speaks of nodes and does not deny them."""
    own = reading.phrases[index]
    wording = reading.parse.words[own.first : own.stop]
    near = range(max(index - _PHRASE_REACH, 0), index)
    for earlier in near if "former" in wording else reversed(near):
        phrase = reading.phrases[earlier]
        if phrase.size:
            place = next((other.place for other in reversed(tied) if other.size is phrase.size), None)
            if place and "latter" not in wording:
                return place
        elif not _is_denied(reading, phrase) and (place := _stated(reading, earlier, size)):
            noun = _own_noun(reading, phrase)
            if noun is None or noun.role == "node" or not _own_noun(reading, own):
                return place
    return None


def _is_denied(reading: Reading, phrase: Phrase) -> bool:
    """Whether a phrase opens with a denial, or goes on with one's list, and so cannot hold the measured node."""
    words, index = reading.parse.words, reading.phrases.index(phrase)
    while index and words[phrase.first - 1] == "or":
        index -= 1
        phrase = reading.phrases[index]
    opening = range(phrase.first, min(phrase.first + 3, phrase.stop))
    denies_change = any(at in opening and trend != "new" for at, _, trend in reading.parse.find(modifiers().trends))
    return not denies_change and any(words[at] in modifiers().denials for at in opening)
