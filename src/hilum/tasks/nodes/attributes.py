"""What a sentence says of a node besides its station: its axes, assertion, side and trend."""

from hilum.records import Assertion, Side, Trend
from hilum.tasks.nodes.mentions import Mention
from hilum.tasks.nodes.phrases import Noun, Reading
from hilum.tasks.nodes.places import Place
from hilum.tasks.nodes.sizes import Measured
from hilum.terminology.modifiers import modifiers
from hilum.terminology.node_words import word_classes
from hilum.text.document import Document
from hilum.text.measurements import Measurement
from hilum.text.sentences import Sentence
from hilum.text.side import side_within
from hilum.text.trend import find_trend

_UNSIDED = ("Gastrohepatic ligament", "Interaortocaval", "Perihepatic", "Perigastric along lesser curvature")
"""Stations whose "left" or "right" belongs to a vessel's or a lobe's name, as in "left gastric"."""


def axes(size: Measurement) -> tuple[float | None, float | None]:
    """Long and short. One number alone is the short axis, as nodes are measured, unless it is called the long."""
    if len(size.mm) > 1:
        return max(size.mm[:2]), min(size.mm[:2])
    value = size.mm[0] if size.mm else None
    return (value, None) if size.axis == "long" else (None, value)


def measured_assertion(document: Document, sentence: Sentence, item: Measured) -> Assertion:
    """What has a size is there, even in "no adenopathy, the largest node being 8 mm", unless it has resolved."""
    if item.noun is None:
        return "present"
    (verdict,) = document.assess(sentence, [(item.noun.first, item.noun.stop)])
    if verdict.status == "possible" and verdict.cue:
        # "A likely metastatic node" and "possible cholangitis with nodes" leave no doubt of the node.
        between = sentence.parse.words[verdict.cue[1] : item.noun.first]
        return "present" if between[:1] in (["metastatic"], ["malignant"]) or "with" in between else "possible"
    return "absent" if verdict.status == "resolved" else "present"


def mention_assertion(document: Document, sentence: Sentence, reading: Reading, mention: Mention) -> Assertion | None:
    """None for history and advice. Nodes that are called normal, or not diseased, are absent, as adenopathy is."""
    words, classes = reading.parse.words, word_classes()
    place, noun = mention.place, mention.noun
    # "Nodes in the mediastinum but not in the hila" and "Lymph nodes: Pelvic: none" deny the place, not the noun.
    is_field = words[place.stop : place.stop + 1] == [":"]
    denials = [at for at in range(noun.stop, place.first) if words[at] in modifiers().denials]
    is_own = bool(denials) or (is_field and place.first > noun.first)
    said = (denials[-1] + 1 if denials else place.first, place.stop) if is_own else (noun.first, noun.stop)
    (verdict,) = document.assess(sentence, [said])
    first, stop = _statement(reading, mention)
    if not is_own and not classes.harmless.isdisjoint(words[first : noun.first]):
        # "Small nodes are not enlarged" says that there are nodes.
        is_size_denied = verdict.status == "absent" and verdict.cue is not None and verdict.cue[0] >= noun.stop
        return "present" if is_size_denied and not classes.disease.isdisjoint(words[noun.stop :]) else verdict.assertion
    if verdict.assertion != "present":
        return verdict.assertion
    disease = {
        at: document.assess(sentence, [(at, at + 1)])[0] for at in range(first, stop) if words[at] in classes.disease
    }
    # The "significant" of "no significant change" is part of the cue.
    denied = {of.assertion for at, of in disease.items() if at not in range(*of.cue or (0, 0))} == {"absent"}
    predicate = words[noun.stop : stop + 3 if words[stop : stop + 1] == [":"] else stop]
    is_normal = not classes.normal.isdisjoint([*words[max(place.first - 1, 0) : place.first], *predicate])
    return "absent" if denied or is_normal else "present"


def _statement(reading: Reading, mention: Mention) -> tuple[int, int]:
    """The words from the phrase that opens a mention's list of places to the one that closes the mention."""
    low, high = sorted((mention.place.first, mention.noun.first))
    opening = reading.phrase_at(low)
    for phrase in reversed(reading.phrases[: reading.phrases.index(opening)]):
        if opening.opener == "clause" or not phrase.places or phrase.places[-1].stop != phrase.stop:
            break
        opening = phrase
    return opening.first, reading.phrase_at(high).stop


def measured_side(reading: Reading, item: Measured) -> Side | None:
    """The side of the node's place, unless its own phrase picks one: "bilateral nodes, 9 mm on the right"."""
    named = item.place or item.noun
    own = _side_after(reading, item.phrase.first, item.phrase.stop)
    if not item.phrase.places and not item.phrase.nouns:
        own = side_within(reading.parse, [(item.phrase.first, item.phrase.stop)])
    return own or (side_of(reading, named) if named else None)


def side_of(reading: Reading, named: Place | Noun) -> Side | None:
    """The side among the words that lead a place or noun, or that close its phrase: "in the groin bilaterally"."""
    words, filler = reading.parse.words, word_classes().filler
    if isinstance(named, Place) and named.station in _UNSIDED:
        return None
    first = named.first
    names = {at for place in reading.places if place.by == "name" for at in range(place.first, place.stop)}
    while first and (
        words[first - 1] in filler
        or words[first - 1] == "/"
        or first - 1 in names
        or (first > 1 and words[first - 1] in ("and", "or") and words[first - 2] in ("left", "right"))
    ):
        first -= 1
    leading = side_within(reading.parse, [(first, named.stop)])
    return leading or _side_after(reading, named.stop, reading.phrase_at(named.first).stop)


def _side_after(reading: Reading, first: int, stop: int) -> Side | None:
    """A side given as "on the left" or "bilaterally"."""
    words = reading.parse.words
    adverbs = [at for at in range(first, stop) if words[at] in ("on", "bilaterally")]
    return side_within(reading.parse, [(at, min(at + 3, stop)) for at in adverbs])


def trend_of(reading: Reading, first: int, stop: int, assertion: Assertion) -> Trend | None:
    """What is absent can only have disappeared, and what is there has not."""
    trend = find_trend(reading.parse, first, stop, [(size.first, size.stop) for size in reading.sizes])
    return trend if (assertion == "absent") == (trend == "disappear") else None
