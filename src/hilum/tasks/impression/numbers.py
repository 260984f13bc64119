"""Each number in an impression should be one that the findings give in similar words."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from hilum.records import Problem, Span
from hilum.tasks.impression.claims import Claim, Passage, by_sentence
from hilum.tasks.impression.context import Context, context_of
from hilum.tasks.impression.phrases import phrase_at
from hilum.tasks.impression.terms import Words, terms
from hilum.terminology.grammar import grammar
from hilum.text.measurements import Measurement, find_measurements
from hilum.text.parse import Parse
from hilum.text.sentences import Sentence

_UNITS = frozenset(("mm", "cm", "x"))
_DIGIT = re.compile(r"[\d½¼¾]")
_TIMES = frozenset(("hour", "day", "week", "month", "year", "am", "pm", "view", "follow", "interval"))
_DATE_OR_MARKER = re.compile(r"\d+[/:]\d+|\d+[.-]\d+[.-]\d+|(?:19|20)\d\d|: \d\.$")
_COUNTS = "one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_SPELLED = {word: str(number) for words in (_COUNTS, _ORDINALS) for number, word in enumerate(words.split(), 1)}


def changed_numbers(findings: Passage, impression: Passage, is_draft: bool) -> list[Problem]:
    if not any(_DIGIT.search(sentence.parse.text) for sentence in impression.sentences):
        return []
    return [*_changed_sizes(findings, impression), *_changed_others(findings, impression, is_draft)]


class _Dimensions(NamedTuple):
    """In millimetres and in order."""

    current: list[float]
    every: list[float]

    def has(self, mm: float, rounding: float, prior: bool) -> bool:
        """Whether one of them may be rounded to `mm`. A former size is not a current one."""
        values = self.every if prior else self.current
        at = bisect_left(values, mm)
        return any(abs(mm - value) <= min(rounding, value / 10) for value in values[max(at - 1, 0) : at + 1])


class _Sizes(NamedTuple):
    """The sizes that one sentence gives in the same words, with their dimensions and the whole sentence's."""

    context: Context
    sizes: list[tuple[Measurement, Span]]
    own: _Dimensions
    beside: _Dimensions


def _dimensions(sizes: Sequence[Measurement]) -> _Dimensions:
    current = sorted(mm for size in sizes if not size.prior for mm in size.mm)
    return _Dimensions(current, sorted(mm for size in sizes for mm in size.mm))


def _changed_sizes(findings: Passage, impression: Passage) -> Iterator[Problem]:
    """A size must be given by the findings that are most like its own, or by some that are nearly so."""
    stated = list(_sizes(findings))
    for written in _sizes(impression, terms().advice):
        fits = [(written.context.likeness(other.context), other) for other in stated]
        best, rival = max(fits, key=itemgetter(0), default=(0, None))
        alike = [other for fit, other in fits if fit + 1 >= best]
        if rival and not written.context.is_named:
            alike += [other for other in stated if other.beside is rival.beside]
        for size, span in written.sizes:
            if size.mm and not any(_agrees(size, span, other) for other in alike):
                where = rival and rival.context.span
                yield Problem("number", f"The findings give another size{written.context.subject}.", where, span)


def _sizes(passage: Passage, openings: Words = frozenset()) -> Iterator[_Sizes]:
    """Those of each sentence that does not open with one of `openings`."""
    affirmed = by_sentence(passage.claims)
    for sentence in passage.sentences:
        if (found := find_measurements(sentence.parse)) and sentence.parse.words[0] not in openings:
            beside, groups = _dimensions(found), _grouped(sentence, found, affirmed.get(sentence.start, []))
            for context, sizes in groups:
                spans = [sentence.span(size.first, size.stop) for size in sizes]
                yield _Sizes(context, list(zip(sizes, spans, strict=True)), _dimensions(sizes), beside)


def _grouped(
    sentence: Sentence, sizes: Sequence[Measurement], claims: Sequence[Claim]
) -> Iterable[tuple[Context, list[Measurement]]]:
    """Sizes in the same words are compared together, so that hundreds of them cost little more than one."""
    groups: dict[Words, tuple[Context, list[Measurement]]] = {}
    for _, run in groupby(sizes, key=lambda size: phrase_at(sentence.parse, size.first)):
        own = list(run)
        context = context_of(sentence, own[0].first, own[0].stop, claims)
        words = context.words.union(*(claim.words for claim in context.claims[:1])) - terms().small - _UNITS
        words = frozenset(word for word in words if not word[0].isdigit())
        groups.setdefault(words, (context._replace(words=words), []))[1].extend(own)
    return groups.values()


def _agrees(size: Measurement, written: Span, stated: _Sizes) -> bool:
    """Whether a size is a stated one, perhaps rounded or joined with others of its sentence."""
    text = (written.text or "").lower()
    rounding = 5 if "cm" in text and "." not in text else 0.5
    return any(stated.own.has(mm, rounding, size.prior) for mm in size.mm) and all(
        stated.beside.has(mm, rounding, size.prior) for mm in size.mm
    )


def _changed_others(findings: Passage, impression: Passage, is_draft: bool) -> Iterator[Problem]:
    """Counts, levels, grades and uptakes. A radiologist may add one, but not differ from one of the same kind."""
    given = [(sentence, at) for sentence in impression.sentences for at in _other_numbers(sentence.parse)]
    if not given:
        return
    report = [sentence for sentence in findings.document.sentences if sentence.section != "impression"]
    known = {_plain(token) for sentence in report for token in sentence.parse.tokens}
    kinds = {
        kind: (s, at) for s in findings.sentences for at in _other_numbers(s.parse) for kind in _kinds(s.parse, at)
    }
    for sentence, at in given:
        rival = next((kinds[kind] for kind in _kinds(sentence.parse, at) if kind in kinds), None)
        if _plain(sentence.parse.tokens[at]) not in known and (rival or is_draft):
            where = rival and rival[0].span(rival[1], rival[1] + 1)
            yield Problem("number", "This number is not in the findings.", where, sentence.span(at, at + 1))


def _other_numbers(sentence: Parse) -> Iterator[int]:
    """The words that hold a number but no size. Advice, times and dates are an impression's own."""
    words = sentence.words
    if not terms().advice.isdisjoint(words):
        return
    measured = {at for size in find_measurements(sentence) for at in range(size.first, size.stop)}
    dates = [date.span() for date in _DATE_OR_MARKER.finditer(sentence.text)]
    for at, word in enumerate(words):
        numeric = word[-1].isdigit() or (word in _SPELLED and word not in ("one", "first", "second", "third"))
        dated = numeric and any(start <= sentence.offsets[at] < end for start, end in dates)
        if numeric and at not in measured and not dated and _TIMES.isdisjoint(words[at : at + 4]):
            yield at


def _kinds(sentence: Parse, at: int) -> list[str]:
    """What a number counts: the letter of a level such as "L4", or else the words around it."""
    words = sentence.words
    if words[at][0].isalpha() and words[at][-1].isdigit():
        return [words[at].rstrip("0123456789")]
    near = words[max(at - 2, 0) : at] + words[at + 1 : at + 3]
    return [word for word in near if word.isalpha() and word not in terms().small and word not in grammar().sides]


def _plain(number: str) -> str:
    return _SPELLED.get(number) or number.removesuffix(".0")
