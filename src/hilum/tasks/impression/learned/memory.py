"""The training reports, as text, and the impressions of those whose findings read most like a new report's."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hilum.errors import require
from hilum.nn.network import Backbone, Saved

FILE = "reports.json"


class Memory(Backbone):
    """Pairs of findings and impression. The TF-IDF index over words and word pairs is built when first needed."""

    def __init__(self, saved: Saved | None = None) -> None:
        super().__init__()
        self.pairs: list[tuple[str, str]] = []
        if saved:
            self.pairs = msgspec.json.decode((saved.directory / FILE).read_bytes(), type=list[tuple[str, str]])

    @cached_property
    def _index(self) -> tuple[Any, Any]:
        text = require("sklearn.feature_extraction.text", "models")
        vectorizer = text.TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+")
        return vectorizer, vectorizer.fit_transform([findings for findings, _ in self.pairs]).T.tocsr()

    def recall(self, sources: Sequence[str], count: int, sharpness: float) -> list[dict[str, float]]:
        """For each, the `count` nearest reports' impressions, the weightiest first.

        A report weighs its cosine similarity to the power of `sharpness`, and the weights sum to one.
        """
        if not (self.pairs and sources):
            return [{} for _ in sources]
        vectorizer, index = self._index
        recalled = []
        for query in vectorizer.transform(sources):
            similar = query @ index
            nearest = np.lexsort((similar.indices, -similar.data))[:count]
            shares = similar.data[nearest] ** sharpness
            weights: dict[str, float] = defaultdict(float)
            for at, share in zip(similar.indices[nearest], shares / shares.sum(), strict=True):
                weights[self.pairs[at][1]] += float(share)
            recalled.append(dict(sorted(weights.items(), key=lambda item: -item[1])))
        return recalled

    def save(self, directory: Path) -> None:
        (directory / FILE).write_bytes(msgspec.json.encode(self.pairs))
