"""The `xray` recipe's model: a linear map from a frozen encoder's regions and the indication's letters."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Annotated, Any

import numpy as np
import torch
from msgspec import Meta
from torch.nn import functional

from hilum.nn.network import Labels, Saved
from hilum.nn.recipe import Rate, Share
from hilum.nn.vision_fast import FastImageEncoder
from hilum.records import Analysis, Report
from hilum.tasks.labels.rules import document_evidence
from hilum.tasks.xray import model
from hilum.tasks.xray.calibration import pooled_platt
from hilum.tasks.xray.ridge import FOLDS, fit_ridge, landmarks, sharing_matrix
from hilum.terminology.conditions import conditions
from hilum.text.document import Document

BUCKETS = 8192
"""An indication's runs of three and four letters are hashed into this many counts. A typo spoils few of them."""

_LEAST_MENTIONS = 15
_MOST_SIDE_TARGETS = 200
_TYPICAL_OF = 48
_REDACTED = "xxxx"
_WORD = re.compile(r"[^\W_]+")


class Regional(model.XrayModel):
    class Options(model.Options, frozen=True):
        checkpoint: str = "facebook/dinov2-small"
        size: model.Size = 224
        layers: tuple[Annotated[int, Meta(ge=1)], ...] = (6, 8, 12)
        regions: Annotated[int, Meta(ge=1, le=8)] = 4
        penalty: Rate = 5.0
        indication_weight: Annotated[float, Meta(ge=0)] = 0.1
        indication_dropout: Share = 0.1
        indication_swap: Share = 0.65
        sharing: Annotated[float, Meta(ge=0)] = 80.0
        side_targets: bool = True

    vision: FastImageEncoder
    weight: torch.Tensor
    bias: torch.Tensor
    usual_letters: torch.Tensor
    typical: torch.Tensor

    def __init__(self, options: Options, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self.vision = FastImageEncoder(options.checkpoint, saved, options.size, layers=options.layers)
        features = (options.regions**2 + 2) * self.vision.width + BUCKETS
        self.register_buffer("weight", torch.zeros(len(self.classes), features))
        self.register_buffer("bias", torch.zeros(len(self.classes)))
        self.register_buffer("usual_letters", torch.zeros(BUCKETS))
        self.register_buffer("typical", torch.zeros(self.vision.shape))

    def summarize(self, maps: torch.Tensor) -> torch.Tensor:
        """Each feature's mean in each region, then its mean and its deviation over the image."""
        maps = maps.float()
        regions = functional.adaptive_avg_pool2d(maps.permute(0, 3, 1, 2), self.options.regions)
        mean = maps.mean((1, 2))
        deviation = ((maps * maps).mean((1, 2)) - mean * mean).clamp(min=1e-8).sqrt()
        return torch.cat([regions.flatten(1), mean, deviation], 1)

    def departure(self, maps: torch.Tensor) -> torch.Tensor:
        return maps - self.typical

    def scores(self, features: Any, indications: Sequence[str]) -> torch.Tensor:
        return functional.linear(torch.cat([features, self._letters(indications)], 1), self.weight, self.bias)

    def solve(self, taught: Sequence[tuple[model.Example, Analysis]]) -> torch.Tensor:
        options, studies = self.options, [example.study for example, _ in taught]

        def images(indices: Sequence[int]) -> torch.Tensor:
            return torch.cat([self._features(studies[index].image) for index in indices])

        def letters(indices: Sequence[int]) -> torch.Tensor:
            return self._letters([studies[index].indication for index in indices])

        sample = landmarks(len(studies))
        mean, scale = self._standardization(images(sample))
        self.usual_letters = letters(
            [index for index in sample if _WORD.search(studies[index].indication)] or [0]
        ).mean(0)
        letter_scale = (options.indication_weight / letters(sample).square().sum(1).mean().clamp(min=1e-3)).sqrt()
        classes = torch.tensor([example.targets for example, _ in taught])
        targets = torch.cat([classes, *([_side_targets([r for _, r in taught])] if options.side_targets else [])], 1)
        targets = (targets - targets.nanmean(0)).nan_to_num()
        folds = [zlib.crc32((record.patient_id or record.id).encode(errors="replace")) % FOLDS for _, record in taught]
        fit = fit_ridge(
            lambda indices: ((images(indices) - mean) * scale, letters(indices) * letter_scale),
            *(targets, folds, options.penalty, options.indication_dropout, options.indication_swap),
        )
        mixing = sharing_matrix(fit.held_out, targets.square().mean(0).sqrt(), options.sharing)[:, : len(self.classes)]
        mixing /= (fit.held_out @ mixing).square().mean(0).sqrt().clamp(min=1e-6)
        slope, shift = pooled_platt(fit.held_out @ mixing, classes, self.calibration.base)
        self.weight[:] = (fit.weights @ mixing * slope).T * torch.cat([scale, letter_scale.expand(BUCKETS)])
        self.bias = self.calibration.base + shift - self.weight[:, : len(mean)] @ mean
        few = studies[:: -(-len(studies) // _TYPICAL_OF)]
        self.typical = torch.cat([self.vision(self._pixels(study.image)) for study in few]).mean(0).cpu()
        return self.calibration.base + shift + slope * (fit.held_out @ mixing)

    def _standardization(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The means, and scales that give the regions, the means and the deviations each a third of the variance."""
        variance = features.var(0, correction=0)
        scales = []
        for part in torch.split(
            variance, [len(variance) - 2 * self.vision.width, self.vision.width, self.vision.width]
        ):
            scale = 1 / (part.sqrt() + 0.1 * part.sqrt().mean() + 1e-6)
            scales.append(scale / (3 * (part * scale**2).sum() + 1e-6).sqrt())
        return features.mean(0), torch.cat(scales)

    def _letters(self, indications: Sequence[str]) -> torch.Tensor:
        """Log counts of unit length, less the usual ones. An empty indication is all zero, and so says nothing."""
        rows, usual = np.zeros((len(indications), BUCKETS), np.float32), self.usual_letters.cpu().numpy()
        for row, indication in zip(rows, indications, strict=True):
            if found := Counter(chain.from_iterable(map(_buckets, _WORD.findall(indication.lower())))):
                weights = 1 + np.log(list(found.values()))
                row[list(found)] = weights / math.hypot(*weights)
                row -= usual
        return torch.from_numpy(rows).to(self.usual_letters.device)


@lru_cache(50_000)
def _buckets(word: str) -> list[int]:
    spaced = f" {word} " if word != _REDACTED else ""
    runs = (spaced[at : at + size] for size in (3, 4) for at in range(len(spaced) - size + 1))
    return [zlib.crc32(run.encode()) % BUCKETS for run in runs]


def _side_targets(records: Sequence[Analysis]) -> torch.Tensor:
    """Whether each training report affirms each common condition. These are learned too, and are never an input."""
    stated = [_affirmed(Document(Report(record.id, record.text))) for record in records]
    counts = Counter(name for names in stated for name in sorted(names or ()))
    common = [name for name, count in counts.most_common(_MOST_SIDE_TARGETS) if count >= _LEAST_MENTIONS]
    return torch.tensor(
        [[torch.nan if names is None else name in names for name in common] for names in stated]
    ).float()


def _affirmed(document: Document) -> set[str] | None:
    if not document.has_observations:
        return None
    names = {item.label for item in document_evidence(document) if item.assertion != "absent"}
    for sentence in document.observed:
        found = [(first, stop, c.concept) for first, stop, c in sentence.parse.find(conditions()) if c]
        verdicts = document.assess(sentence, [match[:2] for match in found]) if found else []
        names |= {
            m[2] for m, verdict in zip(found, verdicts, strict=True) if verdict.assertion in ("present", "possible")
        }
    return names
