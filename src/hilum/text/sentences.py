"""Sentences that survive hard wraps, lists, decimals, abbreviations and missing spaces."""

import re

from msgspec import Struct

from hilum.records import Section, Span
from hilum.terminology.words import fold
from hilum.text.boundaries import HEADING, MARKER, SPACES, WORDS, sentence_end
from hilum.text.parse import Parse, parse

MAX_SENTENCE = 1500
"""Characters. Longer runs are read in parts, which keeps every task's time linear in a report's length."""

_TOO_LONG = f"A sentence of over {MAX_SENTENCE} characters was read in parts; cues do not reach across them."
_PART = re.compile(rf"(?s)\S(?:.{{0,{MAX_SENTENCE - 1}}}(?<=\S)(?!\S)|\S{{0,{MAX_SENTENCE - 1}}})")
_LEAD = re.compile(rf"(?:[\s\ufeff]|[.!](?!\d))*+(?:{MARKER}\s*){{0,2}}")
_PLAIN = re.compile(
    r"""[ ]? ( [A-Z] (?: [a-z\ ,;/'()%-]{1,99}+ | (?<![a-z])[A-Z]{1,9}+(?![a-z])
    | \d{1,4}+(?:\.\d\d?)?+(?![.)/]) ){0,15}+ (?<=[a-z)])\. ) (?=[ ][A-Z]|\Z)""",
    re.VERBOSE,
)
"""Most sentences: words and numbers that open no list, then a full stop and a capital."""
_NEVER_LAST = tuple(f"{word}." for word in WORDS["never_last"])
_NEXT_FIELD = re.compile(r"(?<=[a-z]) +(?=(?![IVX]+:)[A-Z][A-Za-z]+(?:[ /][A-Za-z]+){0,2}:)")


class Sentence(Struct, frozen=True, gc=False):
    """A sentence in its report, without its list marker.

    `heading` is the subheading in force, in lower case ("lymph nodes"), or "". A sentence that follows its
    subheading directly includes it: "Heart: Enlarged." is one sentence.
    """

    start: int
    end: int
    section: str
    heading: str
    parse: Parse

    def span(self, first: int, stop: int) -> Span:
        """Words `first` to `stop - 1` as a span of the report."""
        return self.parse.span(first, stop, self.start)


def split_sentences(text: str, section: Section, warnings: list[str]) -> list[Sentence]:
    sentences: list[Sentence] = []
    name, position, stop = section.name, section.start, section.end
    heading, heads_one_paragraph = "", False
    while position < stop:
        if (plain := _PLAIN.match(text, position, stop)) and not plain[1].lower().endswith(_NEVER_LAST):
            start, position = plain.span(1)
            sentences.append(Sentence(start, position, name, heading, parse(plain[1])))
            continue
        start = _LEAD.match(text, position, stop).end()  # type: ignore[union-attr]
        if heads_one_paragraph and text.count("\n", position, start) > 1:
            heading = ""
        position = sentence_end(text, start, stop)
        for first, end in _fields(text, start, position):
            body = text[first:end].rstrip(SPACES)
            if ":" in body and (found := HEADING.match(body)) and found[1].count(" ") < 6:
                heading, heads_one_paragraph = fold(found[1]).strip(), "\n" not in body and found.end() < len(body)
            if len(body) <= MAX_SENTENCE:
                parts = [(first, body)]
            else:
                parts = [(first + part.start(), part[0]) for part in _PART.finditer(body)]
                if _TOO_LONG not in warnings:
                    warnings.append(_TOO_LONG)
            sentences += [Sentence(at, at + len(s), name, heading, p) for at, s in parts if (p := parse(s)).tokens]
    return sentences


def _fields(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Part "Effusion: None Pneumothorax: Small", a template that lost its line breaks."""
    colon = text.find(":", start, end)
    if colon < 0:
        return [(start, end)]
    cuts = [gap.end() for gap in _NEXT_FIELD.finditer(text, colon, end)]
    return list(zip([start, *cuts], [*cuts, end], strict=True))
