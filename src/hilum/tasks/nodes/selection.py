"""Which sentences of a report are about lymph nodes."""

from collections.abc import Iterator

from hilum.tasks.nodes.phrases import Reading, read
from hilum.tasks.nodes.places import Place, is_adjective
from hilum.tasks.nodes.sizes import tie_sizes
from hilum.terminology.node_words import may_mention_nodes, word_classes
from hilum.text.document import Document
from hilum.text.parse import parse
from hilum.text.sentences import Sentence


def node_sentences(document: Document) -> Iterator[Sentence]:
    """Every observation that names nodes, has a bookmark, stands under a subheading on nodes, or goes on about them."""
    if not may_mention_nodes(document.text):
        return
    part, is_node_part, follows = ("", ""), False, False
    for sentence in document.observed:
        if part != (sentence.section, sentence.heading):
            is_node_part = _is_about_nodes(sentence.heading, is_node_part and part[0] == sentence.section)
            part, follows = (sentence.section, sentence.heading), False
        if is_node_part or follows or may_mention_nodes(sentence.parse.text):
            reading = read(sentence.parse)
            follows = is_node_part or _names_nodes(reading) or _implies_nodes(reading, follows)
            has_bookmark = any(size.bookmark for size in reading.sizes)
            if follows or has_bookmark or any(noun.role == "procedure" for noun in reading.nouns):
                yield sentence


def heading_stations(heading: str) -> list[Place]:
    """The stations that a subheading names, as "Mediastinum and hila" does."""
    return [place for place in read(parse(heading)).places if place.is_named] if heading else []


def _is_about_nodes(heading: str, follows_one: bool) -> bool:
    """Whether a subheading is "Lymph nodes", or one of the stations listed under it, like "Pelvic"."""
    if not (follows_one or may_mention_nodes(heading)):
        return False
    reading = read(parse(heading))
    words, places = reading.parse.words, reading.places
    is_station = bool(places) and places[-1].by == "name" and places[-1].stop == len(words)
    return _names_nodes(reading) or "lymphatic" in words or (follows_one and is_station and is_adjective(words[-1]))


def _names_nodes(reading: Reading) -> bool:
    return any(noun.role == "node" for noun in reading.nouns)


def _implies_nodes(reading: Reading, follows_one: bool) -> bool:
    """Whether a sentence with no node word measures nodes: "The largest is 2 cm", "Left para-aortic: 2 cm"."""
    classes, words = word_classes(), reading.parse.words
    nodes = [item for item in tie_sizes(reading) if item.is_node]
    if not nodes:
        return False
    opening = next((at for at, word in enumerate(words) if word not in classes.filler), 0)
    refers_back = words[opening] in classes.sequels or any(noun.first <= opening + 1 for noun in reading.nouns)
    places = [item.place for item in nodes if item.place and item.place.by == "name"]
    return (refers_back and (follows_one or bool(places))) or any(place.is_attribute for place in places)
