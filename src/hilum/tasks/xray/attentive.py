"""The paper's Attentive baseline: a GRU over word vectors, and attention each way between it and the image."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from hilum.nn.network import Labels, Saved
from hilum.nn.recipe import Count
from hilum.nn.vision_fast import FastImageEncoder
from hilum.nn.word_vectors import read_word_vectors
from hilum.records import Analysis, Report
from hilum.tasks.xray import model
from hilum.tasks.xray.study import indication_of
from hilum.text.document import Document

_WORD = re.compile(r"[^\W\d_]+")
_UNKNOWN = 0


class _Attention(nn.Module):
    """One modality's vector asks the other's parts, and adds their answer to itself."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.output = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, vector: torch.Tensor, parts: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        answer = nn.functional.scaled_dot_product_attention(self.query(vector)[:, None], parts, parts, mask)
        return torch.relu(vector + self.output(answer[:, 0]))


class Attentive(model.XrayModel):
    class Options(model.NetworkOptions, frozen=True):
        checkpoint: str = "timm/resnet50.a1_in1k"
        size: model.Size = 224
        freeze_images: bool = False
        word_vectors: str | None = None
        embedding: Count = 200
        width: Count = 1024
        max_words: Count = 48

    def __init__(self, options: Options, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self.vision = FastImageEncoder(options.checkpoint, saved, options.size).requires_grad_(
            not options.freeze_images
        )
        self.rows = {word: row for row, word in enumerate(labels["words"], 1)}
        self.embedding = nn.Embedding(len(self.rows) + 1, options.embedding)
        if options.word_vectors and not saved:
            for word, vector in read_word_vectors(options.word_vectors, self.rows, options.embedding).items():
                self.embedding.weight.data[self.rows[word]] = vector
        width = 2 * options.width
        self.gru = nn.GRU(options.embedding, options.width, num_layers=2, bidirectional=True, batch_first=True)
        self.projection = nn.Identity() if self.vision.width == width else nn.Linear(self.vision.width, width)
        self.image_to_text, self.text_to_image = _Attention(width), _Attention(width)
        self.head = nn.Sequential(nn.Linear(width, 512), nn.ReLU(), nn.Dropout(0.5), nn.Linear(512, len(self.classes)))

    @classmethod
    def find_labels(cls, options: Any, records: Sequence[Analysis]) -> Labels:
        """The words are those of two indications or more, so that no one patient's are kept."""
        indications = (indication_of(Document(Report(r.id, r.text, metadata=r.metadata))) for r in records)
        counts = Counter(word for indication in indications for word in set(_words(indication)))
        return super().find_labels(options, records) | {"words": sorted(word for word in counts if counts[word] > 1)}

    def is_cut(self, indication: str) -> bool:
        return bool(len(_words(indication)) > self.options.max_words)

    def scores(self, features: Any, indications: Sequence[str]) -> torch.Tensor:
        words = [_words(indication)[: self.options.max_words] or [""] for indication in indications]
        ids = pad_sequence([torch.tensor([self.rows.get(w, _UNKNOWN) for w in row]) for row in words], batch_first=True)
        lengths = torch.tensor([len(row) for row in words])
        vectors = self.embedding(ids.to(features.device))
        packed, last = self.gru(pack_padded_sequence(vectors, lengths, batch_first=True, enforce_sorted=False))
        states, _ = pad_packed_sequence(packed, batch_first=True)
        mask = (torch.arange(ids.shape[1]) < lengths[:, None, None]).to(features.device)
        regions = self.projection(features.flatten(1, 2))
        image = self.image_to_text(regions.mean(1), states, mask)
        text = self.text_to_image(torch.cat([last[-2], last[-1]], 1), regions)
        scores: torch.Tensor = self.head(torch.maximum(image, text)) + self.calibration.base
        return scores


def _words(indication: str) -> list[str]:
    return _WORD.findall(indication.lower())
