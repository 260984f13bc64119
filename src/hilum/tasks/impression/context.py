"""What a side or a size is said of, so that it can be compared with the most similar one in the findings."""

from collections.abc import Sequence
from typing import NamedTuple

from hilum.records import Span
from hilum.tasks.impression.claims import Claim
from hilum.tasks.impression.phrases import phrase_at
from hilum.tasks.impression.terms import Words, terms
from hilum.terminology.grammar import grammar
from hilum.text.sentences import Sentence

_EMPTY = ("there", "mm", "cm", "x")
_MOST_CLAIMS = 4
"""Keeps each comparison short, however many findings a sentence lists."""


class Context(NamedTuple):
    """Where a side or a size stands: the other words of its phrase, and the findings that it is said of."""

    span: Span
    words: Words
    claims: Sequence[Claim]
    is_named: bool = True
    """Whether the phrase names them itself."""

    @property
    def subject(self) -> str:
        """For a message."""
        return f" for the {self.claims[0].name}" if self.claims else ""

    @property
    def gist(self) -> tuple[object, ...]:
        """Equal for two that would compare alike, so that one of them will do."""
        return self.words, *((claim.names, *claim.places) for claim in self.claims)

    def likeness(self, other: "Context") -> int:
        """A point for each shared word, two for a related finding and three for the same one.

        It is one less if only one of the two is minor, as an old infarct is beside an acute one.
        """
        alike = [
            2 + a.is_same(b, exactly=True) - ((a.weight == "minor") != (b.weight == "minor"))
            for a in self.claims
            for b in other.claims
            if a.is_akin(b)
        ]
        return len(self.words & other.words) + max(alike, default=0)


def context_of(sentence: Sentence, first: int, stop: int, claims: Sequence[Claim], side: str = "") -> Context:
    words = sentence.parse.words
    low, high = phrase_at(sentence.parse, first)
    others = frozenset(words[low:first] + words[stop:high]).difference(terms().small, grammar().sides, _EMPTY)
    own = [c for c in claims if low <= c.word < high or (side and c.side in (side, None) and c.word >= high)]
    about = own or [c for c in claims if c.side == side] or [c for c in claims if {c.side, side} != {"left", "right"}]
    return Context(sentence.span(first, stop), others, about[:_MOST_CLAIMS], bool(own))
