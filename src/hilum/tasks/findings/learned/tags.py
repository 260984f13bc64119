"""Spans as a tag on each word: 0 outside, and for a span of kind k, 2k + 1 on its first word and 2k + 2 after."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hilum.tasks.findings.learned.words import Words


def to_tags(spans: Iterable[tuple[Words, int]], length: int) -> list[int]:
    tags = [0] * length
    for (first, stop), kind in spans:
        tags[first:stop] = [2 * kind + 1] + [2 * kind + 2] * (stop - first - 1)
    return tags


def to_spans(chances: NDArray[np.float32]) -> list[tuple[Words, int]]:
    """Spans and their kinds, from each word's chance of each tag.

    Whether a word is in a span is decided before its kind, so that doubt between two kinds does not lose it.
    """
    bounds: list[list[int]] = []
    for word in np.flatnonzero(chances[:, 0] < 0.5).tolist():
        if bounds and bounds[-1][1] == word and chances[word, 2::2].sum() > chances[word, 1::2].sum():
            bounds[-1][1] += 1
        else:
            bounds.append([word, word + 1])
    return [((a, b), int(chances[a:b, 1:].sum(0).reshape(-1, 2).sum(1).argmax())) for a, b in bounds]
