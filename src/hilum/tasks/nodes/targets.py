"""The spans that need a station, and the records made of them. Whatever picks the stations stands between the two."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from hilum.records import Assertion, Node, Side, Trend
from hilum.tasks import Fields
from hilum.tasks.nodes.mentions import Mention, find_mentions
from hilum.tasks.nodes.phrases import Head, Place, Reading, read
from hilum.tasks.nodes.sizes import Measured, tie_sizes
from hilum.terminology.stations import NOT_A_NODE, group_of, may_mention_nodes, node_words
from hilum.text.document import Document
from hilum.text.measurements import Measurement
from hilum.text.sentences import Sentence
from hilum.text.side import side_within
from hilum.text.trend import find_trend


class Target(Struct, frozen=True):
    """A span to classify: a measurement, or a station's name. `node` is its record, but for station and group.

    `worded` is the label that the sentence's own words give it, if they give one.
    """

    document: Document
    sentence: Sentence
    node: Node
    is_measured: bool
    worded: str | None


StationPicker = Callable[[Sequence[Target]], Sequence[str]]
SentenceChoice = Callable[[Document], Iterable[Sentence]]


def node_sentences(document: Document) -> Iterator[Sentence]:
    """Every observation that names nodes, stands under their subheading, has a bookmark, or goes on about them."""
    if not may_mention_nodes(document.text):
        return
    follows = None
    for sentence in document.observed:
        continues = follows == (sentence.section, sentence.heading)
        follows = None
        if continues or may_mention_nodes(sentence.parse.text) or is_node_heading(sentence.heading):
            reading = read(sentence.parse)
            if reading.names_nodes or is_node_heading(sentence.heading) or _implies_nodes(reading, continues):
                follows = (sentence.section, sentence.heading)
                yield sentence
            elif any(phrase.size and phrase.size.bookmark for phrase in reading.phrases):
                yield sentence


def is_node_heading(heading: str) -> bool:
    return "lymph" in heading or "node" in heading or "nodal" in heading or "adenopath" in heading


def _implies_nodes(reading: Reading, continues: bool) -> bool:
    """Whether a sentence with no node word measures nodes: "The largest is 2 cm", "Left para-aortic: 2 cm"."""
    if not any(phrase.size for phrase in reading.phrases):
        return False
    if any(not head.link and head.role != "pronoun" for head in reading.heads[:1]):
        return False
    return any(
        (m.place and m.place.by == "name" and _stands_alone(reading, m.place)) or (continues and _refers_back(reading))
        for m in tie_sizes(reading)
        if m.is_node
    )


def _stands_alone(reading: Reading, place: Place) -> bool:
    following = reading.words[place.stop : place.stop + 1]
    return not place.governed and not any(
        w.isalpha() and w not in node_words().verbs for w in following if w != "bookmark"
    )


def _refers_back(reading: Reading) -> bool:
    opening = next((at for at, word in enumerate(reading.words) if word not in node_words().filler), 0)
    return any(head.first <= opening for head in reading.heads) or reading.words[opening] in (
        "for",
        "example",
        "now",
        "measure",
        "measuring",
    )


def find_targets(document: Document, choose: SentenceChoice = node_sentences) -> list[Target]:
    """The document's spans to classify, in order."""
    targets: list[Target] = []
    for sentence in choose(document):
        reading = read(sentence.parse)
        measured = tie_sizes(reading)
        found = [_measured_target(document, sentence, reading, item) for item in measured]
        for mention in find_mentions(reading):
            if not any(item.place is mention.place for item in measured):
                found += _mention_target(document, sentence, reading, mention)
        targets += sorted(found, key=lambda target: target.node.start)
    return targets


def annotate_nodes(
    documents: Sequence[Document], pick: StationPicker, choose: SentenceChoice = node_sentences
) -> list[Fields]:
    """Each document's `nodes`. `pick` is called once, with the targets of all documents."""
    found = [find_targets(document, choose) for document in documents]
    stations = iter(pick([target for targets in found for target in targets]))
    return [{"nodes": _records(targets, [next(stations) for _ in targets]) if targets else []} for targets in found]


def _records(targets: Sequence[Target], stations: Sequence[str]) -> list[Node]:
    """A sentence gives one unmeasured record a station and side, and none for a station that it also measures."""
    pairs = list(zip(targets, stations, strict=True))
    sides: dict[tuple[int, str, Assertion], set[Side | None]] = {}
    for target, station in pairs:
        if target.is_measured:
            sides.setdefault((target.sentence.start, station, target.node.assertion), set()).add(target.node.side)
    nodes = []
    for target, station in pairs:
        node = target.node
        if not target.is_measured:
            seen = sides.setdefault((target.sentence.start, station, node.assertion), set())
            if station == NOT_A_NODE or (seen and {node.side, *seen} != {"left", "right"}) or node.side in seen:
                continue
            seen.add(node.side)
        nodes.append(replace(node, station=station, group=group_of(station)))
    return nodes


def _measured_target(document: Document, sentence: Sentence, reading: Reading, item: Measured) -> Target:
    size, parse = item.size, sentence.parse
    long_axis, short_axis = _axes(size)
    # What has a size is there, even in "no adenopathy, the largest node measuring 8 mm".
    hedged = item.head is not None and _assertion(document, sentence, item.head.first, item.head.stop) == "possible"
    node = Node(
        sentence.start + size.start,
        sentence.start + size.end,
        "",
        assertion="possible" if hedged else "present",
        text=parse.text[size.start : size.end],
        long_axis_mm=long_axis,
        short_axis_mm=short_axis,
        series=size.series,
        image=size.image,
        side=_measured_side(sentence, reading, item),
        trend=_trend(sentence, reading, size.first, size.stop),
        section=sentence.section,
    )
    worded = NOT_A_NODE if not item.is_node else item.place.station if item.place else None
    return Target(document, sentence, node, True, worded)


def _mention_target(document: Document, sentence: Sentence, reading: Reading, mention: Mention) -> list[Target]:
    place, head = mention.place, mention.head
    low, high = sorted((place.first, head.first))
    # "Nodes in the mediastinum but not in the hila" denies the second place and not the noun.
    by_place = place.first > head.first and not {"not", "none", "no"}.isdisjoint(reading.words[low:high])
    said = place if by_place else head
    assertion = _assertion(document, sentence, said.first, said.stop)
    if assertion is None:
        return []
    span = sentence.span(place.first, head.stop if head.first == place.stop else place.stop)
    node = Node(
        span.start,
        span.end,
        "",
        assertion=assertion,
        text=span.text,
        side=_side(sentence, reading, place),
        trend=_trend(sentence, reading, head.first, head.stop, assertion),
        section=sentence.section,
    )
    return [Target(document, sentence, node, False, place.station)]


def _assertion(document: Document, sentence: Sentence, first: int, stop: int) -> Assertion | None:
    return document.assess(sentence, [(first, stop)])[0].assertion


def _axes(size: Measurement) -> tuple[float | None, float | None]:
    """Long and short. One number alone is the short axis, as nodes are measured, unless it is called the long."""
    if len(size.mm) > 1:
        return max(size.mm[:2]), min(size.mm[:2])
    value = size.mm[0] if size.mm else None
    return (value, None) if size.axis == "long" else (None, value)


def _measured_side(sentence: Sentence, reading: Reading, item: Measured) -> Side | None:
    """The side of the node's place, unless its own phrase picks one: "bilateral nodes, 9 mm on the right"."""
    words, phrase = reading.words, item.phrase
    on = [(at + 2, at + 3) for at in range(phrase.first, phrase.stop) if words[at : at + 2] == ["on", "the"]]
    named: Place | Head | None = item.place or item.head
    return side_within(sentence.parse, on) or (_side(sentence, reading, named) if named else None)


def _side(sentence: Sentence, reading: Reading, named: Place | Head) -> Side | None:
    """The side among the words that lead a place or noun, or that close its phrase: "in the groin bilaterally"."""
    words, filler = reading.words, node_words().filler
    if isinstance(named, Place) and (named.by != "name" or words[named.first : named.first + 2] == ["left", "gastric"]):
        spans = [(named.first, named.stop)] if named.station not in _MIDLINE else []
        return side_within(sentence.parse, spans)
    first = named.first
    while first and (
        words[first - 1] in filler
        or any(place.first < first <= place.stop and place.by == "name" for place in reading.places)
        or (words[first - 1] in ("and", "or", "/") and words[first - 2] in ("left", "right") and first > 1)
    ):
        first -= 1
    stop = next(phrase.stop for phrase in reversed(reading.phrases) if phrase.first <= named.first)
    closing = [
        (at, at + 1)
        for at in range(named.stop, stop)
        if words[at] == "bilaterally" or words[at - 2 : at] == ["on", "the"] or words[at - 1] == "on"
    ]
    return side_within(sentence.parse, [(first, named.stop)]) or side_within(sentence.parse, closing)


_MIDLINE = ("Gastrohepatic ligament", "Interaortocaval", "Perihepatic")


def _trend(
    sentence: Sentence, reading: Reading, first: int, stop: int, assertion: Assertion = "present"
) -> Trend | None:
    others = [(phrase.size.first, phrase.size.stop) for phrase in reading.phrases if phrase.size]
    trend = find_trend(sentence.parse, first, stop, others)
    return trend if (assertion == "absent") == (trend == "disappear") else None
