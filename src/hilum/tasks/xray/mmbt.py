"""The paper's MMBT, and its halves alone: BERT on the indication, and a ResNet on the image."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import torch
from msgspec import Meta
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from hilum.errors import HilumError
from hilum.nn.encoder import Encoder
from hilum.nn.network import Labels, Saved
from hilum.nn.vision_fast import FastImageEncoder
from hilum.tasks.xray import model

GRID = 7
"""An image is GRID × GRID tokens."""

IMAGE_STAGE = "image training"

_RESNET = "timm/resnet50.a1_in1k"
_BERT = "google-bert/bert-base-uncased"
_SPECIAL = re.compile(r"[_\\]+")


class ImageOnly(model.XrayModel):
    """The encoder's features, averaged over the image, into one linear layer."""

    class Options(model.NetworkOptions, frozen=True):
        checkpoint: str = _RESNET
        size: model.Size = 224
        freeze_images: bool = False

    def __init__(self, options: Options, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self.vision = FastImageEncoder(options.checkpoint, saved, options.size).requires_grad_(
            not options.freeze_images
        )
        self.head = nn.Linear(self.vision.width, len(self.classes))

    def length(self, example: model.Example) -> int:
        return 0

    def scores(self, features: Any, indications: Sequence[str]) -> torch.Tensor:
        scores: torch.Tensor = self.head(features.mean((1, 2))) + self.calibration.base
        return scores


class _Bert(Encoder):
    """It is given embeddings and not pieces, which CTranslate2's form cannot take."""

    def __init__(self, checkpoint: str, saved: Saved | None) -> None:
        super().__init__(checkpoint, saved and Saved(saved.directory))
        if getattr(self.network, "pooler", None) is None or getattr(self.network.config, "type_vocab_size", 0) < 2:
            raise HilumError(f"The checkpoint {checkpoint} lacks BERT's pooler or its two segments. Name another.")

    def save_fast(self, directory: Path) -> None:
        """It has none."""


class TextOnly(model.XrayModel):
    """BERT's pooled [CLS] into the paper's head: 768, GELU, layer norm, classes."""

    class Options(model.NetworkOptions, frozen=True):
        checkpoint: str = _BERT
        max_pieces: Annotated[int, Meta(ge=4)] = 128

    def __init__(self, options: Options, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self.encoder = _Bert(options.checkpoint, saved)
        self.limit = min(options.max_pieces, self.encoder.window)
        width = self.encoder.width
        layers = nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width), nn.Linear(width, len(self.classes))
        self.head = nn.Sequential(nn.Dropout(0.1), *layers)

    def is_cut(self, indication: str) -> bool:
        return len(self._pieces(indication)) > self.limit

    def scores(self, features: Any, indications: Sequence[str]) -> torch.Tensor:
        """With an image: [CLS], its tokens and [SEP] as segment 1; then the text and [SEP], with positions from 0."""
        bert, device = self.encoder.network, self.positives.device
        embed = bert.get_input_embeddings()
        pieces = [torch.tensor(ids[:-1][: self.limit - 1] + ids[-1:]) for ids in map(self._pieces, indications)]
        text = [ids if features is None else ids[1:] for ids in pieces]
        words = embed(pad_sequence(text, batch_first=True).to(device))
        mask = pad_sequence([torch.ones_like(ids) for ids in text], batch_first=True)
        blocks = [words]
        if features is not None:
            start, end = embed(pieces[0][[0, -1]].to(device)).expand(len(text), 2, -1).split(1, 1)
            blocks.insert(0, torch.cat([start, self.image_tokens(features), end], 1))
            mask = functional.pad(mask, (blocks[0].shape[1], 0), value=1)
        positions = torch.cat([torch.arange(block.shape[1]) for block in blocks])
        segments = (torch.arange(len(positions)) < len(positions) - words.shape[1]).long()
        pooled = bert(
            inputs_embeds=torch.cat(blocks, 1),
            attention_mask=mask.to(device),
            position_ids=positions.expand_as(mask).to(device),
            token_type_ids=segments.expand_as(mask).to(device),
        ).pooler_output
        scores: torch.Tensor = self.head(pooled) + self.calibration.base
        return scores

    def image_tokens(self, features: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def _pieces(self, indication: str) -> list[int]:
        ids: list[int] = self.encoder.tokenize([_SPECIAL.sub(" ", indication).lower()])[0].ids
        return ids


class Mmbt(TextOnly):
    """The image's 49 regions and the indication in one BERT. With `image_first`, the image encoder is fine-tuned alone
    before that, through a linear head of its own."""

    class Options(TextOnly.Options, frozen=True):
        image_checkpoint: str = _RESNET
        size: model.Size = 224
        image_first: bool = True
        freeze_images: bool = False

    vision: FastImageEncoder

    def __init__(self, options: Options, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self.vision = FastImageEncoder(options.image_checkpoint, saved, options.size)
        self.projection = nn.Linear(self.vision.width, self.encoder.width)
        self.image_head = nn.Linear(self.vision.width, len(self.classes))
        self.begin_stage(IMAGE_STAGE if options.image_first and not saved else "training")
        self._image_alone = False

    def first_stages(self) -> list[str]:
        return [IMAGE_STAGE] * self.options.image_first

    def begin_stage(self, name: str) -> None:
        self._image_alone = name == IMAGE_STAGE
        self.vision.requires_grad_(self._image_alone or not self.options.freeze_images)

    def summarize(self, maps: torch.Tensor) -> torch.Tensor:
        return functional.adaptive_avg_pool2d(maps.permute(0, 3, 1, 2), GRID).permute(0, 2, 3, 1)

    def image_tokens(self, features: torch.Tensor) -> torch.Tensor:
        tokens: torch.Tensor = self.projection(features.flatten(1, 2))
        return tokens

    def scores(self, features: Any, indications: Sequence[str]) -> torch.Tensor:
        if not self._image_alone:
            return super().scores(features, indications)
        scores: torch.Tensor = self.image_head(features.mean((1, 2))) + self.calibration.base
        return scores
