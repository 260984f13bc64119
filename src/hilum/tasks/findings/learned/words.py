"""Sentences as the networks read them, and findings as spans of their words."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch

from hilum.metrics.spans import Located
from hilum.nn.encoder import Encoder
from hilum.records import Anatomy, Category, Finding
from hilum.text.document import Document
from hilum.text.parse import Parse
from hilum.text.sentences import Sentence

Words = tuple[int, int]
"""A span's first word, and one past its last."""

_UNPLACED = "A finding lies outside every sentence, as in a header, and is not learned."
_STRAY = "An argument lies outside its trigger's sentence, and is not learned."


class Pieces(NamedTuple):
    """A sentence's wordpiece ids. Word `w` has the pieces from `firsts[w]` to `stops[w] - 1`, and at least one."""

    ids: list[int]
    firsts: list[int]
    stops: list[int]


def to_pieces(encoder: Encoder, parse: Parse) -> Pieces:
    [encoding] = encoder.tokenize([parse.text])
    offsets = encoding.offsets[1:-1]
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    firsts = [bisect_right(ends, start) + 1 for start in parse.offsets]
    stops = [
        max(bisect_left(starts, start + len(token)), first) + 1
        for start, token, first in zip(parse.offsets, parse.tokens, firsts, strict=True)
    ]
    return Pieces(encoding.ids, firsts, stops)


def by_sentence(document: Document, findings: Iterable[Finding]) -> dict[int, list[tuple[Words, Finding]]]:
    """Findings with their triggers' words, under the start of their sentence."""
    placed: dict[int, list[tuple[Words, Finding]]] = {sentence.start: [] for sentence in document.sentences}
    for finding in findings:
        if found := document.locate(finding.trigger.start, finding.trigger.end):
            placed[found[0].start].append((found[1:], finding))
        else:
            document.warnings.append(_UNPLACED)
    return placed


def argument_words(document: Document, sentence: Sentence, span: Located) -> Words | None:
    found = document.locate(span.start, span.end)
    if found and found[0] is sentence:
        return found[1:]
    document.warnings.append(_STRAY)
    return None


def place(sentence: Sentence, words: Words, category: Category) -> Anatomy:
    span = sentence.span(*words)
    return Anatomy(span.start, span.end, category.parent, category.child, span.text)


def overlap(one: Words, other: Words) -> bool:
    return one[0] < other[1] and other[0] < one[1]


class RangeMaximum:
    """The maximum of `states`, [sentence, position, width], over any ranges, without a copy of them for each range.

    Level k of the table has the maximum of every 2^k positions, and any range is the union of two such runs.
    """

    def __init__(self, states: torch.Tensor) -> None:
        self.length = states.shape[1]
        levels = [states]
        while (reach := 2 ** (len(levels) - 1)) * 2 <= self.length:
            levels.append(torch.maximum(levels[-1], levels[-1].roll(-reach, 1)))
        self.rows = states.shape[0] * self.length
        self.table = torch.cat(levels).flatten(0, 1)

    def __call__(self, rows: torch.Tensor, firsts: torch.Tensor, stops: torch.Tensor) -> torch.Tensor:
        """One vector for each range, none of which is empty."""
        level = torch.frexp((stops - firsts).float()).exponent.long() - 1
        base = level * self.rows + rows * self.length
        left, right = self.table.index_select(0, base + firsts), self.table.index_select(0, base + stops - 2**level)
        return torch.maximum(left, right)


def columns(rows: Sequence[Sequence[int]], count: int, device: torch.device) -> Sequence[torch.Tensor]:
    """Rows of `count` whole numbers, as one tensor for each column."""
    return torch.tensor(rows, dtype=torch.long, device=device).reshape(-1, count).unbind(1)
