"""Sentences that survive hard wraps, lists, decimals, abbreviations and missing spaces."""

import re
from collections.abc import Iterator

from msgspec import Struct

from hilum.records import Section, Span
from hilum.terminology.words import fold
from hilum.text.parse import Parse, parse

MAX_SENTENCE = 1500
"""Characters. Longer runs are read in parts, which keeps every task's time linear in a report's length."""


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
        start, end = self.parse.bounds(first, stop)
        return Span(self.start + start, self.start + end, self.parse.text[start:end])


_MARKER = (
    r"(?:[-–—•*·▪●○>#]+|\(?\d{1,2}[.)](?!\d)|\(?\d{1,2}\.(?=\d+(?:\.\d+)? ?[cm]m\b)(?=\d+\.)|\(?[a-h]\)|\d{1,2}-(?= ))"
)
_LEAD = re.compile(rf"[\s.\ufeff]*(?:{_MARKER}\s*){{0,2}}")
_BOUNDARY = re.compile(r"[.!?]+[)\"”’*]{0,2}|\r\n?|[\n\u2028\u2029\x85\x0b\x0c]| (?=\d{1,2}[.)] +[A-Z]|[•▪●])")
_LINE_MARKER = re.compile(rf"\s*{_MARKER}")
_HEADING = re.compile(r"\**([^\W\d_][\w/&,()'’ -]{1,60}?)\**\s?:(?!\d)")
_INLINE_HEADING = re.compile(r"(?<=[a-z]) +(?=[A-Z][A-Za-z]+(?:[ /][A-Za-z]+){0,2}:)")
_NEXT_LINE = re.compile(r"[ \t\xa0]*([^\r\n]{0,100})")
_LAST_WORD = re.compile(r"[A-Za-z.]+$")
_SPACES = " \t\r\n\xa0\u2028\u2029\x85\x0b\x0c"

_NEVER_LAST = frozenset(
    "dr drs mr mrs ms prof vs v e.g eg i.e ie cf approx appr st fig figs incl esp poss prob susp".split()
)
_ABBREVIATIONS = frozenset(
    """a.m p.m etc pt hx fx lt rt r l bilat b/l neg pos sig max min ca no ser se im img ant post sup
    inf lat med mod pulm cm mm al resp evid diam vol lig art m a n sec exam""".split()
)
_DANGLING = frozenset(
    """a an the no not without with of in on at to for from by and or nor but is are was were be been has have had may
    might could can cannot versus vs than that which as any either neither into within over under between along
    left right small large mild moderate severe focal acute definite significant pleural pulmonary possible probable
    likely lower upper middle represent represents suggest suggests suggesting measuring measures there""".split()
)
_CONTINUING = frozenset(
    """or and nor of with is are was were be been has have had may might could can cannot versus vs than which
    excluded seen identified to""".split()
)
_OPENING = frozenset("no the there normal heart lungs stable".split())
_WRAP_WIDTH = 55


def split_sentences(text: str, section: Section, warnings: list[str]) -> Iterator[Sentence]:
    heading, name = "", section.name
    heading_is_inline = False
    previous_end = section.start
    for start, end in _pieces(text, section.start, section.end):
        if not text[start].isalpha():
            start = _LEAD.match(text, start, end).end()  # type: ignore[union-attr]
        body = text[start:end].rstrip(_SPACES)
        if not body:
            continue
        if ":" in body and (found := _HEADING.match(body)) and found[1].count(" ") < 6:
            heading, heading_is_inline = fold(found[1]).strip(), "\n" not in body and found.end() < len(body)
        elif heading_is_inline and text.count("\n", previous_end, start) > 1:
            heading = ""
        previous_end = start + len(body)
        if len(body) <= MAX_SENTENCE:
            if (parsed := parse(body)).tokens:
                yield Sentence(start, previous_end, name, heading, parsed)
            continue
        if not warnings or warnings[-1] != _TOO_LONG:
            warnings.append(_TOO_LONG)
        for part in _PART.finditer(body):
            yield Sentence(start + part.start(), start + part.end(), name, heading, parse(part[0]))


_TOO_LONG = f"A sentence of over {MAX_SENTENCE} characters was read in parts; cues do not reach across them."
_PART = re.compile(rf"(?s)\S(?:.{{0,{MAX_SENTENCE - 1}}}(?<=\S)(?!\S)|\S{{0,{MAX_SENTENCE - 1}}})")


def _pieces(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Stretches of text between sentence ends, each starting with a character that is not a space."""
    for mark in _BOUNDARY.finditer(text, start, stop):
        at, after = mark.span()
        while start < at and text[start] in _SPACES:
            start += 1
        character = text[at]
        if start >= at:
            start = at if character == "?" or text[after : after + 1].isdigit() and character == "." else after
        elif character in ".!?":
            if after == stop or _ends_sentence(text, start, at, after, stop):
                yield from _template_fields(text, start, after)
                start = after
        elif _starts_item(text, at) if character == " " else _ends_line(text, start, at, after, stop):
            yield from _template_fields(text, start, at)
            start = after
    while start < stop and text[start] in _SPACES:
        start += 1
    if start < stop:
        yield from _template_fields(text, start, stop)


def _template_fields(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Part "Effusion: None Pneumothorax: Small", a template that lost its line breaks."""
    colon = text.find(":", start, end)
    if colon < 0:
        return [(start, end)]
    cuts = [gap.end() for gap in _INLINE_HEADING.finditer(text, colon, end)]
    return list(zip([start, *cuts], [*cuts, end], strict=True))


def _starts_item(text: str, at: int) -> bool:
    """Whether the number after the space at `at` is a list's, as in "effusion 2. No mass", and not an image's."""
    if text[at + 1] in "•▪●":
        return True
    before = text[max(at - 80, 0) : at].lower()
    numbered = ("image", "series", "grade", "type", "stage", "segment", "zone", "rads", "fig.", "figure", "of", "and")
    return before[-1:].isalpha() and not before.endswith(numbered) and before.rfind("(") <= before.rfind(")")


def _ends_sentence(text: str, start: int, at: int, after: int, stop: int) -> bool:
    following = text[after : min(after + 24, stop)]
    upcoming = following.lstrip(_SPACES)
    if text[at] == "?":
        # "Opacity ?pneumonia" and "opacity, ? pneumonia" ask about what follows.
        return text[at - 1] not in " ,(" and not following[0].isalpha() and not upcoming[:1].islower()
    if text[at - 1].isdigit():
        if following[0].isdigit():
            return False
        return at - start > 2 or not text[start].isdigit()  # a list's number stays with its item
    if following[0].isdigit() and text[at - 1] in " (<>~":
        return False
    last = _LAST_WORD.search(text, max(start, at - 8), at)
    word = last[0].lower() if last and not text[last.start() - 1 : last.start()].isalpha() else ""
    if word in _NEVER_LAST or following[0] in ",;":
        return False
    if len(word) == 1 and following[0].isalpha() and following[1:2] == ".":
        return False  # the first stop of "e.g." or "a.m."
    if word in _ABBREVIATIONS and following[0] not in "\r\n":
        if upcoming[:1].isdigit():
            return word in ("cm", "mm", "exam") and not upcoming.lstrip("0123456789. ").startswith(("x", "×"))
        return not upcoming[:1].islower() or upcoming.split(" ", 1)[0] in _OPENING
    return True


def _ends_line(text: str, start: int, at: int, after: int, stop: int) -> bool:
    """Whether a line break without a full stop ends the sentence, or is a hard wrap."""
    following = _NEXT_LINE.match(text, after, stop)[1].rstrip()  # type: ignore[index]
    line = text[max(start, at - 200) : at].rstrip(_SPACES)
    if not following or not line:
        return True
    last = line.rsplit(None, 1)[-1].lower() if line.strip() else ""
    first = following.split(None, 1)[0].lower().rstrip(".,")
    dangling = last in _DANGLING and not _is_answer(line)
    if _LINE_MARKER.match(following):
        return not (dangling and following[0].isdigit() and not following.partition(" ")[2].strip())
    if (label := _HEADING.match(following)) and label[1].count(" ") < 4 and not (dangling and following[0].islower()):
        return True
    if dangling or line[-1] in ",:(/-" or first in _CONTINUING:
        return (dangling and following[0].isupper() and first in _OPENING and not following.isupper()) or False
    width = at - max(text.rfind("\n", max(at - 200, 0), at), at - 200, -1)
    if line.islower() or (line.isupper() and following.isupper()):
        # Case says nothing here: a wrapped line is long, and a new statement tends to open in a few ways.
        return first in _OPENING or (width < _WRAP_WIDTH and not (following[0].islower() and "." in following))
    if following[0].islower():
        return line.isupper() or (first in _OPENING and width < _WRAP_WIDTH and first != "the")
    return width < _WRAP_WIDTH or (following[0].isupper() and not following[:2].isupper())


def _is_answer(line: str) -> bool:
    """Whether a line is a template's field with a short answer, like "Effusion: small, left"."""
    _, colon, answer = line.rpartition(":")
    return bool(colon) and len(answer.split()) <= 3 and answer.split()[-1].lower() in _ANSWERS


_ANSWERS = frozenset("no left right small large mild moderate severe possible probable likely acute".split())
