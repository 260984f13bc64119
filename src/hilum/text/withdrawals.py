"""The one way in which a cue reaches into another sentence: "An effusion was seen in May. THIS HAS RESOLVED."."""

from itertools import pairwise
from typing import NamedTuple

from hilum.records import Span
from hilum.terminology.vocabulary import Cue
from hilum.text.document import Document
from hilum.text.memo import once

_IS_PLURAL = {"this": False, "it": False, "these": True, "they": True}


class Withdrawal(NamedTuple):
    cue: Span
    is_plural: bool

    def applies(self, affirmed: int) -> bool:
        """Whether it is clear what is meant, after a sentence that affirms that many things."""
        return affirmed == 1 or self.is_plural


@once
def withdrawals(document: Document) -> dict[int, Withdrawal]:
    """By its start, each observation whose subject the next sentence calls gone."""
    found = {}
    for sentence, following in pairwise(document.observed):
        pronoun = following.parse.words[0]
        if pronoun in _IS_PLURAL and following.section == sentence.section:
            match following.parse.find(document.vocabulary.cues.lexicon):
                case [(1, stop, Cue(effect="resolved", direction="backward"))]:
                    found[sentence.start] = Withdrawal(following.span(1, stop), _IS_PLURAL[pronoun])
    return found
