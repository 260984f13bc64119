"""The spans that need a station, and the records made of them. Whatever picks the stations stands between the two."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from hilum.records import Assertion, Node, Side
from hilum.tasks import Fields
from hilum.tasks.nodes import attributes
from hilum.tasks.nodes.mentions import Mention, find_mentions, is_list_item
from hilum.tasks.nodes.phrases import Reading, read
from hilum.tasks.nodes.selection import heading_stations, node_sentences
from hilum.tasks.nodes.sizes import Measured, tie_sizes
from hilum.terminology.stations import NOT_A_NODE, group_of
from hilum.text.document import Document
from hilum.text.sentences import Sentence
from hilum.text.trend import measured_trend


class Target(Struct, frozen=True):
    """A span to classify: a measurement, or the words for a station. `node` is its record but for station and group.

    `worded` is the label that the sentence's own words give it, if they give one.
    It `is_listed` if it is one of a list of places, which may well lie in one station.
    """

    document: Document
    sentence: Sentence
    node: Node
    is_measured: bool
    worded: str | None
    is_listed: bool = False


StationPicker = Callable[[Sequence[Target]], Sequence[str]]
SentenceChoice = Callable[[Document], Iterable[Sentence]]


def annotate_nodes(
    documents: Sequence[Document], pick: StationPicker, choose: SentenceChoice = node_sentences
) -> list[Fields]:
    """Each document's `nodes`. `pick` is called once, with the targets of all documents in order."""
    found = [find_targets(document, choose) for document in documents]
    stations = iter(pick([target for targets in found for target in targets]))
    return [{"nodes": _records(targets, [next(stations) for _ in targets]) if targets else []} for targets in found]


def find_targets(document: Document, choose: SentenceChoice = node_sentences) -> list[Target]:
    """The document's spans to classify, in order."""
    targets: list[Target] = []
    for sentence in choose(document):
        reading = read(sentence.parse)
        measured = tie_sizes(reading)
        found = [_measured_target(document, sentence, reading, item) for item in measured]
        mentions = find_mentions(reading)
        if not mentions and not any(item.is_node for item in measured):
            mentions = _under_heading(sentence, reading)
        # One measured node has one station, however many places describe it.
        single = [item.noun for item in measured if item.noun and sentence.parse.tokens[item.noun.stop - 1] == "node"]
        taken = [item.place for item in measured]
        mentions = [mention for mention in mentions if mention.place not in taken and mention.noun not in single]
        found += _mention_targets(document, sentence, reading, mentions)
        targets += sorted(found, key=lambda target: target.node.start)
    return targets


def _records(targets: Sequence[Target], stations: Sequence[str]) -> list[Node]:
    """A station that a sentence has a record for gets an unmeasured one only for another side or item of a list."""
    pairs = list(zip(targets, stations, strict=True))
    sides: dict[tuple[int, str, Assertion], set[Side | None]] = defaultdict(set)
    for target, station in pairs:
        if target.is_measured:
            sides[target.sentence.start, station, target.node.assertion].add(target.node.side)
    nodes = []
    for target, station in pairs:
        node = target.node
        if not target.is_measured:
            seen = sides[target.sentence.start, station, node.assertion]
            is_other_side = node.side is not None and seen <= {"left", "right"} - {node.side}
            if station == NOT_A_NODE or (seen and not is_other_side and not target.is_listed):
                continue
            seen.add(node.side)
        nodes.append(replace(node, station=station, group=group_of(station)))
    return nodes


def _measured_target(document: Document, sentence: Sentence, reading: Reading, item: Measured) -> Target:
    size = item.size
    prior = reading.priors.get(size.first)
    long_axis, short_axis = attributes.axes(size)
    assertion = attributes.measured_assertion(document, sentence, item)
    node = Node(
        sentence.start + size.start,
        sentence.start + size.end,
        station="",
        assertion=assertion,
        text=sentence.parse.text[size.start : size.end],
        long_axis_mm=long_axis,
        short_axis_mm=short_axis,
        series=size.series,
        image=size.image,
        side=attributes.measured_side(reading, item),
        trend=attributes.trend_of(reading, size.first, size.stop, assertion) or measured_trend(size, prior),
        section=sentence.section,
    )
    worded = NOT_A_NODE if not item.is_node else item.place.station if item.place else None
    return Target(document, sentence, node, True, worded)


def _under_heading(sentence: Sentence, reading: Reading) -> list[Mention]:
    """The subheading's stations for a node word with no place: "Mediastinum: No mass. No adenopathy."."""
    return [
        Mention(replace(place, first=noun.first, stop=noun.stop), noun)
        for noun in reading.nouns
        if noun.is_node
        for place in heading_stations(sentence.heading)
    ]


def _mention_targets(
    document: Document, sentence: Sentence, reading: Reading, mentions: list[Mention]
) -> Iterator[Target]:
    for mention in mentions:
        place, noun = mention.place, mention.noun
        if assertion := attributes.mention_assertion(document, sentence, reading, mention):
            span = sentence.span(place.first, noun.stop if noun.first == place.stop else place.stop)
            node = Node(
                span.start,
                span.end,
                station="",
                assertion=assertion,
                text=span.text,
                side=attributes.side_of(reading, place),
                trend=attributes.trend_of(reading, noun.first, noun.stop, assertion),
                section=sentence.section,
            )
            yield Target(document, sentence, node, False, place.station, is_list_item(reading, place))
