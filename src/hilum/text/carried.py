"""The two ways in which a cue reaches into another sentence.

Back, by a pronoun: "An effusion was seen in May. THIS HAS RESOLVED." And forward, from "NO EVIDENCE OF:" to the bare
items that are listed below it.
"""

from itertools import pairwise
from typing import NamedTuple

from hilum.records import Assertion, Span
from hilum.terminology.vocabulary import Cue
from hilum.text.document import Document
from hilum.text.memo import once
from hilum.text.sentences import Sentence
from hilum.text.side import OPPOSITE

_IS_PLURAL = {"this": False, "it": False, "these": True}
_LONGEST_ITEM = 3
"""Words."""


class CarriedCue(NamedTuple):
    """What another sentence says of the things that one sentence seems to affirm."""

    cue: Span
    is_plural: bool
    assertion: Assertion = "absent"
    has_gone: bool = True

    def applies(self, affirmed: int) -> bool:
        """Whether it is clear what is meant, in a sentence that affirms that many things."""
        return affirmed == 1 or self.is_plural


@once
def carried_cues(document: Document) -> dict[int, CarriedCue]:
    """By the start of the observation that each is about."""
    found: dict[int, CarriedCue] = {}
    lexicon, answers, listing = document.vocabulary.cues.lexicon, document.vocabulary.cues.answers, None
    for sentence, following in pairwise(document.observed):
        words = following.parse.words
        if sentence.parse.words[-1] == ":":
            listing = _opened_by(sentence, document)
        if listing:
            is_bare = len(words) <= _LONGEST_ITEM and ":" not in words and not following.parse.find(lexicon)
            gap = document.text[sentence.end : following.start]
            if is_bare and gap.count("\n") == 1 and not gap.isspace():  # An item has a bullet or a number.
                found[following.start] = listing
            else:
                listing = None
        if words[0] in _IS_PLURAL and following.section == sentence.section:
            match following.parse.find(lexicon):
                case [(1, stop, Cue(effect="resolved", direction="backward"))]:
                    if answers.issuperset(words[stop:]) and OPPOSITE.keys().isdisjoint(words[stop:]):
                        found[sentence.start] = CarriedCue(following.span(1, stop), _IS_PLURAL[words[0]])
    return found


def _opened_by(sentence: Sentence, document: Document) -> CarriedCue | None:
    """What a sentence that ends with a cue and a colon says of the items to come."""
    match sentence.parse.find(document.vocabulary.cues.lexicon):
        case [*_, (first, stop, Cue(effect="absent" | "possible" as effect, direction="forward"))]:
            if stop == len(sentence.parse.words) - 1:
                return CarriedCue(sentence.span(first, stop), True, effect, has_gone=False)
    return None
