"""What the model reads, a passage, and what it finds there."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hilum.nn.batching import windows
from hilum.records import Category, FindingType
from hilum.text.document import Document
from hilum.text.sentences import Sentence

Range = tuple[int, int]
"""Half-open, in characters of the passage."""

_MOST_WORDS = 96


class Passage(NamedTuple):
    """A sentence, or a stretch of a very long one. Equal passages get equal answers, so each is decoded once."""

    text: str
    in_indication: bool = False


class Site(NamedTuple):
    span: Range
    category: Category


class Event(NamedTuple):
    trigger: Range
    type: FindingType
    sites: Sequence[Site] = ()


class Placed(NamedTuple):
    """A passage in its report. It answers for the triggers that start at the report's offsets in `keeps`."""

    passage: Passage
    sentence: Sentence
    start: int
    keeps: range


def passages(document: Document) -> Iterator[Placed]:
    for sentence in document.sentences:
        if tokens := sentence.parse.tokens:
            for window in windows(len(tokens), _MOST_WORDS):
                read, kept = sentence.span(*window[:2]), sentence.span(*window[2:])
                passage = Passage(document.text[read.start : read.end], sentence.section == "indication")
                yield Placed(passage, sentence, read.start, range(kept.start, kept.end))
