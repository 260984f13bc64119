"""The training reports, as text, and the impressions of those whose findings read most like a new report's."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from hilum.nn.network import Backbone, Saved
from hilum.tasks.impression.learned.drafter import DraftOptions

FILE = "reports.json"

_WORDS: dict[str, Any] = {"ngram_range": (1, 2), "token_pattern": r"\w+"}
_STYLE: dict[str, Any] = {"ngram_range": (1, 3), "token_pattern": r"\w+|[^\w\s]", "lowercase": False}


class Options(DraftOptions, frozen=True):
    """A report weighs its cosine similarity to the power of `sharpness`, over its crowd to the power of `crowding`."""

    neighbours: Annotated[int, Meta(ge=1, le=1000)] = 20
    sharpness: Annotated[float, Meta(ge=0, le=20)] = 1.0
    crowding: Annotated[float, Meta(ge=0, le=1)] = 0.0
    """A report's crowd is the sum of its weights to all neighbours. Copies of one template then count for less."""
    style: bool = False
    """Compare case, punctuation and runs of three words too, which tell who wrote a report."""


class Memory(Backbone):
    """Pairs of findings and impression. The TF-IDF index is built when it is first needed."""

    def __init__(self, options: Options, saved: Saved | None = None) -> None:
        super().__init__()
        self._options = options
        self.pairs: list[tuple[str, str]] = []
        if saved:
            self.pairs = msgspec.json.decode((saved.directory / FILE).read_bytes(), type=list[tuple[str, str]])

    @cached_property
    def _index(self) -> tuple[list[TfidfVectorizer], Any, Any]:
        views = [TfidfVectorizer(sublinear_tf=True, **view) for view in (_WORDS, _STYLE)[: 1 + self._options.style]]
        vectors = _joined([view.fit_transform([findings for findings, _ in self.pairs]) for view in views])
        return views, vectors, vectors.T.tocsr()

    def recall(self, sources: Sequence[str]) -> list[dict[str, float]]:
        """For each, the nearest reports' impressions with weights that sum to one, the weightiest first."""
        if not (self.pairs and sources):
            return [{} for _ in sources]
        views, _, by_word = self._index
        distinct = list(dict.fromkeys(sources))
        queries = _joined([view.transform(distinct) for view in views])
        recalled = {source: self._weigh(query @ by_word) for source, query in zip(distinct, queries, strict=True)}
        return [recalled[source] for source in sources]

    def _weigh(self, similar: Any) -> dict[str, float]:
        options = self._options
        order = np.lexsort((similar.indices, -similar.data))[: options.neighbours]
        nearest, shares = similar.indices[order], similar.data[order] ** options.sharpness
        if options.crowding:
            vectors = self._index[1][nearest]
            shares /= ((vectors @ vectors.T).toarray() ** options.sharpness).sum(1) ** options.crowding
        weights: dict[str, float] = defaultdict(float)
        for at, share in zip(nearest, shares / shares.sum(), strict=True):
            weights[self.pairs[at][1]] += float(share)
        return dict(sorted(weights.items(), key=lambda item: -item[1]))

    def save(self, directory: Path) -> None:
        (directory / FILE).write_bytes(msgspec.json.encode(self.pairs))


def _joined(views: Sequence[Any]) -> Any:
    """Rows of unit length, from those of each view."""
    return sparse.csr_matrix(sparse.hstack(views) * len(views) ** -0.5)
