"""Which side a sentence puts a finding on."""

from collections.abc import Sequence
from functools import lru_cache

from hilum.records import Side
from hilum.terminology.modifiers import modifiers
from hilum.terminology.words import word_set
from hilum.text.parse import Parse

OPPOSITE: dict[str, Side] = {"left": "right", "right": "left"}
AMOUNTS = word_set("trace tiny minimal small mild moderate large severe")
"""What may be said of one side's finding, in place of its name."""
_BREAKS = frozenset([",", "and", "or", "with", "without", "no"])


def side_within(parse: Parse, spans: Sequence[tuple[int, int]]) -> Side | None:
    """The side that those stretches of words name. Left and right together are bilateral."""
    named: Side | None = None
    for start, end, side in parse.find(modifiers().sides):
        for first, stop in spans:
            if side and first < end and start < stop:
                named = side if named in (None, side) else "bilateral"
    return named


def other_side(words: Sequence[str], start: int) -> Side | None:
    """The side on which a sentence ends by affirming a thing unnamed: "no effusion on the right, small on the LEFT"."""
    other = OPPOSITE.get(words[-1])
    if not other or words[-3:-1] != ["on", "the"] or len(words) - start < 5:
        return None
    amount = words[-5] if words[-4] == "one" else words[-4]
    return OPPOSITE[other] if amount in AMOUNTS and other in words else None


@lru_cache(maxsize=1024)
def heading_side(heading: str) -> Side | None:
    """The one side that a subheading such as "Left kidney" names."""
    side = side_within(Parse(heading), [(0, len(heading))])
    return side if side != "bilateral" else None


def find_side(parse: Parse, first: int, stop: int, others: Sequence[tuple[int, int]] = ()) -> Side | None:
    """The side of the mention in words `first` to `stop - 1`: the one that leads it, else the one that follows it.

    `others` are the sentence's mentions, which may include this one. A side that belongs to one of them, as in
    "cardiomegaly and a left effusion", is not given to this one.
    """
    if not parse.find(modifiers().sides):
        return None
    words, clause_ends = parse.words, modifiers().clause_ends
    low = max((end for _, end in others if end <= first), default=0)
    high = min((start for start, _ in others if start >= stop), default=len(words))
    if low:
        low = next((at for at in range(first - 1, low - 1, -1) if words[at] in _BREAKS), low)
    if high < len(words):
        high = next((at for at in range(high - 1, stop - 1, -1) if words[at] in _BREAKS), stop)
    low = next((at for at in range(first - 1, low - 1, -1) if words[at] in clause_ends), low)
    high = next((at for at in range(stop, high) if words[at] in clause_ends), high)
    return side_within(parse, [(low, stop)]) or side_within(parse, [(stop, high)])
