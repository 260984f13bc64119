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
        """A point for each word that the two share, or that makes both findings pressing, and the findings' kinship."""
        said = ([word for claim in each.claims for word in claim.words] for each in (self, other))
        pressing = terms().pressing.intersection(*said)
        kinship = max((_kinship(own, theirs) for own in self.claims for theirs in other.claims), default=0)
        return len(self.words & other.words | pressing) + kinship


def _kinship(claim: Claim, finding: Claim) -> int:
    """Three for the same finding and two for a related one, less one if only one is minor, as an old infarct is."""
    if not claim.is_akin(finding) and finding.concept not in terms().shows.get(claim.concept, ()):
        return 0
    return 2 + claim.is_same(finding, exactly=True) - ((claim.weight == "minor") != (finding.weight == "minor"))


def context_of(sentence: Sentence, first: int, stop: int, claims: Sequence[Claim], side: str = "") -> Context:
    words = sentence.parse.words
    low, high = phrase_at(sentence.parse, first)
    others = frozenset(words[low:first] + words[stop:high]).difference(terms().small, grammar().sides, _EMPTY)
    own = [c for c in claims if low <= c.word < high or (side and c.side in (side, None) and c.word >= high)]
    about = own or [c for c in claims if c.side == side] or [c for c in claims if {c.side, side} != {"left", "right"}]
    return Context(sentence.span(first, stop), others, about[:_MOST_CLAIMS], bool(own))
