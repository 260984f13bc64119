"""Sides and numbers: each one in an impression should be the one that the findings give in the most similar words."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hilum.records import Problem, Span
from hilum.tasks.impression.claims import Claim, Passage, by_sentence
from hilum.tasks.impression.phrases import phrase_at
from hilum.tasks.impression.terms import Words, terms
from hilum.terminology.grammar import grammar
from hilum.terminology.modifiers import modifiers
from hilum.text.measurements import Measurement, find_measurements
from hilum.text.parse import Parse, parse
from hilum.text.sentences import Sentence

_OPPOSITE = {"left": "right", "right": "left", "left > right": "right > left", "right > left": "left > right"}
_NONSENSE = ("left > left", "right > right")
_DIGIT = re.compile(r"[\d½¼¾]")
_TIMES = frozenset(("hour", "day", "week", "month", "year", "am", "pm", "view", "follow", "interval"))
_DATE_OR_MARKER = re.compile(r"\d+[/:]\d+|\d+[.-]\d+[.-]\d+|(?:19|20)\d\d|: \d\.$")
_COUNTS = "one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_SPELLED = {word: str(number) for words in (_COUNTS, _ORDINALS) for number, word in enumerate(words.split(), 1)}


class _Context(NamedTuple):
    """Where a side or a size stands: the other words of its phrase, and the findings that it is said of."""

    span: Span
    words: Words
    claims: Sequence[Claim]

    def likeness(self, other: "_Context") -> int:
        """A point for each shared word, two for a related finding and three for the same one."""
        alike = [2 + a.is_same(b, exactly=True) for a in self.claims for b in other.claims if a.is_akin(b)]
        return len(self.words & other.words) + max(alike, default=0)


def _context(sentence: Sentence, first: int, stop: int, claims: Sequence[Claim], side: str = "") -> _Context:
    words = sentence.parse.words
    low, high = phrase_at(sentence.parse, first)
    others = frozenset(words[low:first] + words[stop:high]).difference(terms().small, grammar().sides, ("there",))
    own = [c for c in claims if low <= c.word < high or (side and c.side in (side, None) and c.word >= high)]
    own = own or [c for c in claims if c.side == side] or list(claims)
    return _Context(sentence.span(first, stop), others, own)


def swapped_sides(findings: Passage, impression: Passage) -> list[Problem]:
    lexicon = modifiers().sides
    if not any(sentence.parse.find(lexicon) for sentence in impression.sentences):
        return []
    stated = list(_sides(findings.sentences, findings.claims))
    for claim in findings.claims:
        if not claim.sentence.parse.find(lexicon) and not _headed_side(claim.sentence):
            stated.append(("", _Context(claim.span, claim.words, [claim])))
    examined = dict(_sides([sentence for sentence in findings.document.sentences if sentence.section == "exam"], ()))
    named = {side for side, _ in stated}.union(examined)
    problems = []
    for side, context in _sides(impression.sentences, impression.claims):
        if problem := _swapped(side, context, stated):
            problems.append(problem)
        elif side not in named and (opposite := _OPPOSITE.get(side, "")) in examined:
            message = f"The impression says {side} in an exam of the {opposite} side."
            problems.append(Problem("side", message, examined[opposite].span, context.span))
    return problems


def _swapped(side: str, context: _Context, stated: Sequence[tuple[str, _Context]]) -> Problem | None:
    """The other side must fit better than this one does, and at least as well as both sides or no side do."""
    if side in _NONSENSE and all(value != side for value, _ in stated):
        return Problem("side", "The impression compares a side with itself.", None, context.span)
    opposite = _OPPOSITE.get(side)
    stated = [(value, other) for value, other in stated if _is_normal(other) == _is_normal(context)]
    rival = max((other for value, other in stated if value == opposite), key=context.likeness, default=None)
    if rival is None:
        return None
    fit = context.likeness(rival)
    same = max((context.likeness(other) for value, other in stated if value == side), default=-1)
    either = max((context.likeness(other) for value, other in stated if value not in (side, opposite)), default=0)
    if fit > same and (fit >= either or (same < 0 and fit > 1 and fit + 1 >= either)):
        return Problem(
            "side", f"The impression says {side} where the findings say {opposite}.", rival.span, context.span
        )
    return None


def _is_normal(context: _Context) -> bool:
    return not context.claims and not terms().normal.isdisjoint(context.words)


def _sides(sentences: Sequence[Sentence], claims: Sequence[Claim]) -> Iterator[tuple[str, _Context]]:
    """Each side that is named, where "left greater than right" is "left > right", or that a subheading gives."""
    lexicon, affirmed = modifiers().sides, by_sentence(claims)
    for sentence in sentences:
        words, own = sentence.parse.words, affirmed.get(sentence.start, [])
        found = [(first, stop, side) for first, stop, side in sentence.parse.find(lexicon) if side]
        found = [match for match in found if "decubitus" not in words[match[1] : match[1] + 2]]
        for first, stop, side in found:
            ordered = (
                stop - first > 2
                and words[first] in _OPPOSITE
                and (words[first + 1] not in ("and", "or", "/") or words[first] == words[stop - 1])
            )
            value = f"{words[first]} > {words[stop - 1]}" if ordered else side
            yield value, _context(sentence, first, stop, own, side)
        if own and not found and (headed := _headed_side(sentence)):
            yield from ((headed, _Context(claim.span, claim.words, [claim])) for claim in own)


def _headed_side(sentence: Sentence) -> str | None:
    sides = parse(sentence.heading).find(modifiers().sides) if sentence.heading else ()
    return sides[0][2] if sides else None


def changed_numbers(findings: Passage, impression: Passage, is_draft: bool) -> list[Problem]:
    if not any(_DIGIT.search(sentence.parse.text) for sentence in impression.sentences):
        return []
    return [*_changed_sizes(findings, impression), *_changed_others(findings, impression, is_draft)]


def _changed_sizes(findings: Passage, impression: Passage) -> Iterator[Problem]:
    stated = list(_sizes(findings))
    for size, _, context in _sizes(impression):
        fits = [(_agrees(size, context.span, given, beside), other) for given, beside, other in stated]
        allies = [context.likeness(other) for agrees, other in fits if agrees]
        rival = max((other for agrees, other in fits if not agrees), key=context.likeness, default=None)
        if not allies or (rival and context.likeness(rival) > 1 + max(allies)):
            yield Problem("number", "The findings do not give this size for it.", rival and rival.span, context.span)


def _sizes(passage: Passage) -> Iterator[tuple[Measurement, Sequence[Measurement], _Context]]:
    """Each measurement, with all those of its sentence."""
    affirmed = by_sentence(passage.claims)
    for sentence in passage.sentences:
        sizes = find_measurements(sentence.parse)
        for size in sizes:
            yield size, sizes, _context(sentence, size.first, size.stop, affirmed.get(sentence.start, []))


def _agrees(size: Measurement, written: Span, stated: Measurement, beside: Sequence[Measurement]) -> bool:
    """Whether a size is the stated one, perhaps rounded or joined with others. A former size is not a current one."""
    text = (written.text or "").lower()
    rounding = 5 if "cm" in text and "." not in text else 0.5

    def matches(mm: float, other: Measurement) -> bool:
        close = any(abs(mm - dimension) <= min(rounding, dimension / 10) for dimension in other.mm)
        return close and (size.prior or not other.prior)

    return not size.mm or (
        any(matches(mm, stated) for mm in size.mm) and all(any(matches(mm, m) for m in beside) for mm in size.mm)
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
