"""A sentence cut at its commas and conjunctions, which is as far as one finding's own words reach."""

from bisect import bisect_right
from itertools import pairwise

from hilum.terminology.words import word_set
from hilum.text.memo import once
from hilum.text.parse import Parse

_JOINTS = word_set(", ; and or with without but however although though whereas while except")


@once
def phrases(parse: Parse) -> list[tuple[int, int]]:
    """Each phrase's first word and one past its last. A phrase begins with the joints that lead to it."""
    words = parse.words
    if _JOINTS.isdisjoint(words):
        return [(0, len(words))]
    cuts = [at for at, word in enumerate(words) if word in _JOINTS and at and words[at - 1] not in _JOINTS]
    return list(pairwise([0, *cuts, len(words)]))


def phrase_at(parse: Parse, word: int) -> tuple[int, int]:
    found = phrases(parse)
    return found[bisect_right(found, (word, len(parse.words))) - 1]


def word_at(parse: Parse, character: int) -> int:
    return max(bisect_right(parse.offsets, character) - 1, 0)
