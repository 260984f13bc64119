"""Minimum Bayes risk: a draft is worth its mean ROUGE-2 against the impressions that the report might have had."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from hilum.metrics.overlap import rouge_words

_Bigram = tuple[tuple[str, str], int]
"""Two stems, and which occurrence of them it is: a bigram matches as often as both texts have it."""


@lru_cache(maxsize=8192)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(rouge_words(text))


def _bigrams(words: Sequence[str]) -> list[_Bigram]:
    return [(pair, at) for pair, count in Counter(pairwise(words)).items() for at in range(count)]


class References:
    """Likely impressions, each with its weight."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        each = [_bigrams(words_of(text)) for text in weights]
        self._rows: dict[_Bigram, int] = {}
        rows = [self._rows.setdefault(bigram, len(self._rows)) for bigrams in each for bigram in bigrams]
        self._lengths = np.array([len(bigrams) for bigrams in each], dtype=int)
        self._holds = np.zeros((len(self._rows), len(each)))
        self._holds[rows, np.repeat(np.arange(len(each)), self._lengths)] = 1
        self._weights = np.array(list(weights.values()))

    def worth(self, words: Sequence[str]) -> float:
        """The weighted sum of ROUGE-2 F1, each from 0 to 1, of a draft given as `words_of` it."""
        bigrams = _bigrams(words)
        shared = self._holds[[self._rows[bigram] for bigram in bigrams if bigram in self._rows]].sum(0)
        return round(float(2 * shared / (max(len(bigrams), 1) + self._lengths) @ self._weights), 9)

    def ranked(self, drafts: Iterable[str]) -> list[str]:
        return sorted(drafts, key=lambda draft: -self.worth(words_of(draft)))
