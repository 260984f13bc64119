"""Where a sentence's noun phrases begin and end, and the set phrases between them."""

from collections.abc import Sequence

from hilum.terminology.grammar import PhraseKind, grammar
from hilum.text.parse import Parse


def find_phrases(parse: Parse, kind: PhraseKind) -> Sequence[tuple[int, int]]:
    """The first word, and one past the last, of each phrase from that list of data/findings.toml."""
    found = parse.find(grammar().phrases)
    return [(first, stop) for first, stop, other in found if other == kind] if found else ()


def phrase_start(words: Sequence[str], first: int, floor: int = 0) -> int:
    """Where the noun phrase that holds word `first` begins, after its article."""
    edges = grammar().edges
    while first > floor and words[first - 1] not in edges:
        first -= 1
    return first


def word_before(words: Sequence[str], first: int) -> str:
    """The word that leads to the noun phrase of word `first`, such as a preposition, or "" at the sentence's start."""
    at = phrase_start(words, first)
    at -= 2 if at and words[at - 1] in grammar().articles else 1
    return words[at] if at >= 0 else ""


def phrase_around(words: Sequence[str], at: int) -> tuple[int, int]:
    """The first word of the noun phrase that holds word `at`, and one past its last."""
    edges, stop = grammar().edges, at + 1
    while stop < len(words) and words[stop] not in edges:
        stop += 1
    return phrase_start(words, at), stop
