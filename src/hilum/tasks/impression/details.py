"""Sides and numbers: each one in an impression should be the one that the findings give in the most similar words."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hilum.records import Problem, Span
from hilum.tasks.impression.claims import Claim
from hilum.tasks.impression.phrases import phrase_at
from hilum.tasks.impression.terms import Words, terms
from hilum.terminology.modifiers import modifiers
from hilum.text.document import Document
from hilum.text.measurements import find_measurements
from hilum.text.parse import Parse, parse
from hilum.text.sentences import Sentence

_OPPOSITE = {"left": "right", "right": "left", "left > right": "right > left", "right > left": "left > right"}
_SIDE_WORDS = frozenset(("left", "right", "bilateral", "sided", "side", "there"))
_DIGIT = re.compile(r"[\d½¼¾]")
_TIME_UNITS = frozenset(("hour", "day", "week", "month", "year", "am", "pm", "view"))
_DATE = re.compile(r"\d+[/:]\d+|\d+[.-]\d+[.-]\d+|(?:19|20)\d\d")
_SPELLED = dict(zip("two three four five six seven eight nine ten".split(), map(str, range(2, 11)), strict=True))
_SPELLED |= dict(
    zip(
        "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split(),
        map(str, range(1, 13)),
        strict=True,
    )
)


class Passage(NamedTuple):
    """The sentences of the findings or of an impression, with what they affirm."""

    document: Document
    sentences: Sequence[Sentence]
    claims: Sequence[Claim]


class _Detail(NamedTuple):
    """A side or a size, with the words and the findings that it belongs to."""

    value: object
    span: Span
    words: Words
    claims: Sequence[Claim]

    def likeness(self, other: "_Detail") -> int:
        alike = [3 if a.is_same(b) else 2 for a in self.claims for b in other.claims if a.is_akin(b)]
        return len(self.words & other.words) + max(alike, default=0)


def _detail(value: object, sentence: Sentence, first: int, stop: int, claims: Sequence[Claim]) -> _Detail:
    low, high = phrase_at(sentence.parse, first)
    words = frozenset(sentence.parse.words[low:high]).difference(
        terms().small, _SIDE_WORDS, sentence.parse.words[first:stop]
    )
    own = [c for c in claims if low <= c.word < high] or [c for c in claims if c.side == value] or claims
    return _Detail(value, sentence.span(first, stop), words, own)


def _by_sentence(passage: Passage) -> Iterator[tuple[Sentence, list[Claim]]]:
    claims: dict[int, list[Claim]] = {}
    for claim in passage.claims:
        claims.setdefault(claim.sentence.start, []).append(claim)
    return ((sentence, claims.get(sentence.start, [])) for sentence in passage.sentences)


def swapped_sides(findings: Passage, impression: Passage) -> Iterator[Problem]:
    if not any(sentence.parse.find(modifiers().sides) for sentence in impression.sentences):
        return
    stated = list(_sides(findings))
    stated += [
        _Detail(None, claim.span, frozenset(), [claim])
        for claim in findings.claims
        if not claim.side and not claim.sentence.heading
    ]
    exam = _side_examined(findings.document)
    for side in _sides(impression):
        if opposite := _OPPOSITE.get(str(side.value)):
            rivals = [other for other in stated if other.value == opposite]
            allies = [
                other
                for other in stated
                if other.value != opposite and (other.value == side.value or other.value not in ("left", "right"))
            ]
            rival = max(rivals, key=side.likeness, default=None)
            message = f"The impression says {side.value} where the findings say {opposite}."
            if rival and side.likeness(rival) > max(map(side.likeness, allies), default=0):
                yield Problem("side", message, rival.span, side.span)
            elif exam and exam.value == opposite and all(other.value != side.value for other in stated):
                yield Problem(
                    "side", f"The impression says {side.value} in an exam of the {opposite} side.", exam.span, side.span
                )


def _sides(passage: Passage) -> Iterator[_Detail]:
    lexicon = modifiers().sides
    for sentence, claims in _by_sentence(passage):
        words = sentence.parse.words
        found = [match for match in sentence.parse.find(lexicon) if match[2]]
        for first, stop, side in found:
            ordered = stop - first > 2 and words[first] in _OPPOSITE and words[first + 1] not in ("and", "or", "/")
            yield _detail(f"{words[first]} > {words[stop - 1]}" if ordered else side, sentence, first, stop, claims)
        if not found and sentence.heading and (headed := parse(sentence.heading).find(lexicon)):
            yield from (_detail(headed[0][2], sentence, claim.word, claim.word + 1, [claim]) for claim in claims)


def _side_examined(document: Document) -> _Detail | None:
    titles = [sentence for sentence in document.sentences if sentence.section == "exam"]
    sides = list(_sides(Passage(document, titles, ())))
    return sides[0] if len({side.value for side in sides}) == 1 else None


def changed_numbers(findings: Passage, impression: Passage) -> Iterator[Problem]:
    if not any(_DIGIT.search(sentence.parse.text) for sentence in impression.sentences):
        return
    stated = list(_sizes(findings))
    for size in _sizes(impression):
        allies = [other for other in stated if _agrees(size, other)]
        rival = max((other for other in stated if other not in allies), key=size.likeness, default=None)
        if not allies or (rival and size.likeness(rival) > 2 + max(map(size.likeness, allies))):
            yield Problem("number", "The findings do not give this size for it.", rival and rival.span, size.span)
    sentences = [s for s in findings.document.sentences if s.section != "impression"]
    known = {_SPELLED.get(token) or _plain(token) for sentence in sentences for token in sentence.parse.tokens}
    for sentence in impression.sentences:
        for at in _other_numbers(sentence.parse):
            if _plain(sentence.parse.tokens[at]) not in known:
                yield Problem("number", "This number is not in the findings.", None, sentence.span(at, at + 1))


def _sizes(passage: Passage) -> Iterator[_Detail]:
    for sentence, claims in _by_sentence(passage):
        for size in find_measurements(sentence.parse):
            yield _detail((size.mm, size.prior), sentence, size.first, size.stop, claims)


def _agrees(size: _Detail, stated: _Detail) -> bool:
    """Whether each dimension is a stated one, perhaps rounded. A former size may not be given as the current one."""
    (given, prior), (dimensions, was_prior) = size.value, stated.value  # type: ignore[misc]
    step = 1 if "." in (size.span.text or "") or "cm" not in (size.span.text or "").lower() else 10
    return (prior or not was_prior) and all(
        any(abs(mm - d) <= min(step / 2, d / 10) for d in dimensions) for mm in given
    )


def _other_numbers(sentence: Parse) -> Iterator[int]:
    """The words that hold a count, a level, a grade or an uptake. Advice, times and dates are the impression's own."""
    words = sentence.words
    if not terms().advice.isdisjoint(words) or not _TIME_UNITS.isdisjoint(words) or "follow" in words:
        return
    measured = {at for size in find_measurements(sentence) for at in range(size.first, size.stop)}
    dates = [date.span() for date in _DATE.finditer(sentence.text)]
    for at, word in enumerate(words):
        if word[-1].isdigit() and at not in measured and not any(a <= sentence.offsets[at] < b for a, b in dates):
            yield at


def _plain(number: str) -> str:
    return number.removesuffix(".0")
