"""Each side in an impression should be the one that the findings give in the most similar words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter

from hilum.records import Problem
from hilum.tasks.impression.claims import Claim, Passage, by_sentence
from hilum.tasks.impression.context import Context, context_of
from hilum.tasks.impression.terms import terms
from hilum.terminology.modifiers import modifiers
from hilum.text.parse import parse
from hilum.text.sentences import Sentence

_OPPOSITE = {"left": "right", "right": "left", "left > right": "right > left", "right > left": "left > right"}
_NONSENSE = ("left > left", "right > right")
_IMPOSSIBLE = (["left", "and", "left"], ["right", "and", "right"], ["left", "middle", "lobe"])


def swapped_sides(findings: Passage, impression: Passage) -> list[Problem]:
    lexicon = modifiers().sides
    said = {side for sentence in impression.sentences for _, _, side in sentence.parse.find(lexicon)}
    if not said:
        return []
    said.update(side for sentence in findings.document.sentences for _, _, side in sentence.parse.find(lexicon))
    if said in ({"left"}, {"right"}):
        return []
    stated = list(_sides(findings.sentences, findings.claims))
    for claim in findings.claims:
        if not claim.sentence.parse.find(lexicon) and not _headed_side(claim.sentence):
            stated.append(("", Context(claim.span, claim.words, [claim])))
    stated = list({(side, context.gist): (side, context) for side, context in reversed(stated)}.values())[::-1]
    examined = dict(_sides(findings.document.sentences_in(("exam",)), ()))
    named = {side for side, _ in stated}.union(examined)
    given = list(_sides(impression.sentences, impression.claims))
    tally = Counter(side for side, _ in given)
    problems = []
    for side, context in given:
        if problem := _swapped(side, context, stated, tally):
            problems.append(problem)
        elif side not in named and (opposite := _OPPOSITE.get(side, "")) in examined:
            message = f"The impression says {side} in an exam of the {opposite} side."
            problems.append(Problem("side", message, examined[opposite].span, context.span))
    return problems


def _swapped(side: str, context: Context, stated: Sequence[tuple[str, Context]], tally: Counter[str]) -> Problem | None:
    """The other side must fit better than this one does, and at least as well as both sides or no side do.

    A tie is enough if the impression names this side twice, and the other never.
    """
    if side in _NONSENSE and all(value != side for value, _ in stated):
        return Problem("side", "The impression names a side that cannot be.", None, context.span)
    if all(value != _OPPOSITE.get(side) for value, _ in stated):
        return None
    opposite, normal = _OPPOSITE[side], _is_normal(context)
    fits = [(context.likeness(other), value, other) for value, other in stated if _is_normal(other) == normal]
    fit, _, rival = max((item for item in fits if item[1] == opposite), key=itemgetter(0), default=(0, "", None))
    if rival is None or (normal and not fit):
        return None
    same = max((score for score, value, _ in fits if value == side), default=-1)
    either = max((score for score, value, _ in fits if value not in (side, opposite)), default=0)
    doubled = tally[side] > 1 and not tally[opposite] and fit > 1 and not _is_minor(rival)
    if fit + doubled > same and (fit >= either or (same < 0 and fit > 1)):
        message = f"The impression says {side}{context.subject} where the findings say {opposite}."
        return Problem("side", message, rival.span, context.span)
    return None


def _is_minor(context: Context) -> bool:
    return bool(context.claims) and all(claim.weight == "minor" for claim in context.claims)


def _is_normal(context: Context) -> bool:
    """Whether it calls a part of the body normal, which a tube that lies well is not."""
    known = terms()
    return not context.claims and not known.normal.isdisjoint(context.words) and known.devices.isdisjoint(context.words)


def _sides(sentences: Sequence[Sentence], claims: Sequence[Claim]) -> Iterator[tuple[str, Context]]:
    """Each side that is named, where "left greater than right" is "left > right", or that a subheading gives."""
    lexicon, affirmed = modifiers().sides, by_sentence(claims)
    for sentence in sentences:
        words, own = sentence.parse.words, affirmed.get(sentence.start, [])
        found = sentence.parse.find(lexicon)
        for first, stop, side in found:
            if value := _value(words, first, stop, side):
                yield value, context_of(sentence, first, stop, own, value)
        if own and not found and (headed := _headed_side(sentence)):
            yield from ((headed, Context(claim.span, claim.words, [claim])) for claim in own)


def _value(words: list[str], first: int, stop: int, side: str | None) -> str | None:
    """An order, as in "left to right", is "left > right". What cannot be, as a left middle lobe, is "left > left"."""
    word = words[first]
    if word not in _OPPOSITE:
        return None if first and words[first - 1] == "right" else side  # "right middle lobe" names one side
    if words[first - 3 : first] == ["compared", "to", "the"] or "decubitus" in words[stop : stop + 2]:
        return None
    if words[first : first + 3] in _IMPOSSIBLE:
        return f"{word} > {word}"
    ordered = stop - first > 2 and words[stop - 1] in _OPPOSITE and words[first + 1] not in ("and", "or", "/")
    return f"{word} > {words[stop - 1]}" if ordered else side


def _headed_side(sentence: Sentence) -> str | None:
    sides = parse(sentence.heading).find(modifiers().sides) if sentence.heading else ()
    return sides[0][2] if sides else None
