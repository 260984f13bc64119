"""What every X-ray network shares: reading studies, the loss, calibration, and explaining an answer."""

import math
import random
import re
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import torch
from msgspec import Meta, Struct
from torch.nn import functional

from hilum.errors import HilumError
from hilum.nn.devices import best_device, has_bf16
from hilum.nn.feature_store import FeatureStore
from hilum.nn.images import ImageError
from hilum.nn.network import Labels, Saved
from hilum.nn.recipe import Share
from hilum.nn.vision import ImageEncoder
from hilum.records import Analysis, Explanation, Failure, Influence
from hilum.tasks import Fields
from hilum.tasks.learned import LearnedModel
from hilum.tasks.xray.baseline import consistent, stated
from hilum.tasks.xray.calibration import Calibration
from hilum.tasks.xray.gold import labelled_studies
from hilum.tasks.xray.study import Study, indication_of, positive_classes, study_of, truth
from hilum.text.document import Document

Size = Annotated[int, Meta(ge=32, le=1024)]

MAX_WORDS_EXPLAINED = 100

_FEW_DEV_POSITIVES = 100
_WORD = re.compile(r"\w+")


class Options(Struct, frozen=True, forbid_unknown_fields=True):
    """The options of all X-ray architectures. docs/xray.md explains them."""

    indication_dropout: Share = 0.0
    indication_swap: Share = 0.0
    calibrate: bool = True


class NetworkOptions(Options, frozen=True):
    class_weights: Literal["complement", "inverse", "none"] = "complement"


class Example(NamedTuple):
    """`targets` has 1, 0 or NaN (not judged) for each class."""

    study: Study
    targets: list[float]


class XrayModel(LearnedModel[Example]):
    """A subclass sets `vision`, unless it reads text alone, and gives `scores`. It is handed nothing but a `Study`."""

    learns_from_rules = False
    prepare_gold = staticmethod(labelled_studies)
    vision: ImageEncoder | None
    positives: torch.Tensor

    def __init__(self, options: Any, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self.classes = labels["classes"]
        if not self.classes:
            raise HilumError("No training study with a frontal image has a class that is present.")
        self.calibration = Calibration(len(self.classes))
        self.register_buffer("positives", torch.zeros(len(self.classes)))
        self.vision = None
        self.store = None if saved else FeatureStore()
        """A frozen encoder's features by image. Training keeps them; inference does not."""
        self._indications = [""]
        self._held_out: list[tuple[torch.Tensor, list[float]]] = []
        """Training studies' scores by cross-validation, if the model gives those, and their targets."""

    @classmethod
    def find_labels(cls, options: Any, records: Sequence[Analysis]) -> Labels:
        return {"classes": positive_classes(records)}

    @abstractmethod
    def scores(self, features: Any, indications: Sequence[str]) -> torch.Tensor:
        """Log odds before calibration, as [study, class]. `features` are `summarize`'s, or None without `vision`."""

    def summarize(self, maps: torch.Tensor) -> torch.Tensor:
        """What is kept of the encoder's maps, which are [study, row, column, width]."""
        return maps

    def departure(self, maps: torch.Tensor) -> torch.Tensor:
        """How the maps differ from those that would be no evidence for anything."""
        return maps

    def keep_features(self) -> None:
        """Freeze all weights, and encode each image once from now on."""
        self.requires_grad_(False)
        self.store = self.store or FeatureStore()

    def is_cut(self, indication: str) -> bool:
        """Whether the indication is longer than the model reads."""
        return False

    def remember(self, documents: Iterable[Document], gold: Sequence[Analysis]) -> None:
        if self.vision:
            self.vision.to(best_device())
        pairs = zip(documents, gold, strict=True)
        taught = [(example, record) for document, record in pairs for example in self.examples(document, record)]
        if taught:
            targets = torch.tensor([example.targets for example, _ in taught])
            self.positives = targets.nansum(0)
            self.calibration.base = ((self.positives + 0.5) / ((~targets.isnan()).sum(0) + 1)).logit()
            self._indications = [example.study.indication for example, _ in taught]
            self._held_out = list(zip(self.solve(taught), targets.tolist(), strict=False))

    def solve(self, taught: Sequence[tuple[Example, Analysis]]) -> Iterable[torch.Tensor]:
        """The place to find whatever weights need no gradient descent. It may give each study's held-out scores."""
        return ()

    def examples(self, document: Document, gold: Analysis) -> Iterable[Example]:
        study = study_of(document)
        try:
            if isinstance(study, Study) and self.vision and study.image not in (self.store or ()):
                device = best_device()
                with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device)):
                    self._features(study.image) if self.vision.is_frozen else self._pixels(study.image)
        except ImageError as error:
            study = error.failure
        if isinstance(study, Failure):
            document.warnings.append(f"The image cannot be used ({study.code}), so the study is left out.")
            return []
        self._warn_if_cut(document, study)
        return [Example(study, self._targets(gold))]

    def length(self, example: Example) -> int:
        return len(example.study.indication)

    def forward(self, examples: Sequence[Example]) -> torch.Tensor:
        """Binary cross-entropy, weighted by class, summed over classes and averaged over studies."""
        paths = [example.study.image for example in examples]
        features = None
        if self.vision and self.vision.is_frozen:
            features = torch.cat([self._features(path) for path in paths])
        elif self.vision:
            features = self.summarize(self.vision(torch.cat([self._pixels(path) for path in paths])))
        scores = self.scores(features, [self._disturbed(example.study.indication) for example in examples]).float()
        targets = torch.tensor([example.targets for example in examples], device=scores.device)
        prevalence = self.calibration.base.sigmoid()
        inverse = (1 / prevalence) / (1 / prevalence).mean()
        weights = {"complement": 1 - prevalence, "inverse": inverse, "none": torch.ones_like(inverse)}[
            self.options.class_weights
        ]
        losses = functional.binary_cross_entropy_with_logits(scores, targets.nan_to_num(), reduction="none")
        loss: torch.Tensor = (losses * weights * ~targets.isnan()).sum(1).mean()
        return loss

    def settle(self, documents: Sequence[Document], gold: Sequence[Analysis]) -> None:
        """Calibrate. A small dev part gives no thresholds by itself, so it is joined by the held-out scores."""
        if not self.options.calibrate:
            return
        with torch.no_grad():
            scored = zip(map(self._score, documents), map(self._targets, gold), strict=True)
            usable = [(scores, targets) for scores, targets in scored if not isinstance(scores, Failure)]
        if sum(targets.count(1) for _, targets in usable) < _FEW_DEV_POSITIVES:
            usable += self._held_out
        if usable:
            rows, wanted = zip(*usable, strict=True)
            self.calibration.fit(torch.stack(rows), self.positives.new_tensor(wanted))

    def predict(self, documents: Sequence[Document]) -> list[Fields]:
        """One study at a time, so that no answer depends on its batch."""
        return [{"error": s} if isinstance(s, Failure) else self._fields(s) for s in map(self._score, documents)]

    def explain(self, document: Document, label: str | None = None) -> Explanation | None:
        """The heat is each cell's features times their gradient; a word's weight is what deleting it would lose."""
        study = study_of(document)
        if isinstance(study, Failure):
            return None
        try:
            with torch.no_grad():
                maps = self.vision(self._pixels(study.image)).float().clone() if self.vision else None
        except ImageError:
            return None
        with torch.enable_grad():
            features = None if maps is None else self.summarize(maps.requires_grad_())
            [scores] = self.scores(features, [study.indication])
            known = self._fields(scores.detach())["xray"]
            label = label or max(known, key=known.__getitem__)
            if label not in known:
                raise HilumError(f"The X-ray model has no such class. It has {', '.join(known)}.")
            index = self.classes.index(label)
            heat = []
            if maps is not None:
                heat = _heat((torch.autograd.grad(scores[index], maps)[0] * self.departure(maps.detach())).sum(-1))
        with torch.no_grad():
            return Explanation(label, heat, self._influences(document, features, index))

    def _influences(self, document: Document, features: torch.Tensor | None, index: int) -> list[Influence]:
        def probability(indication: str) -> float:
            return float(self.calibration(self.scores(features, [indication]))[0, index].sigmoid())

        indication = indication_of(document)
        sections = [section for section in document.sections if section.name == "indication"]
        placed = [word for section in sections for word in _WORD.finditer(document.text, section.start, section.end)]
        whole = probability(indication)
        influences = []
        for word, place in zip(_WORD.finditer(indication), placed[:MAX_WORDS_EXPLAINED], strict=False):
            if weight := round(whole - probability(indication[: word.start()] + indication[word.end() :]), 4):
                influences.append(Influence(place.start(), place.end(), weight))
        return influences

    def _score(self, document: Document) -> torch.Tensor | Failure:
        study = study_of(document)
        if isinstance(study, Failure):
            return study
        try:
            features = self._features(study.image) if self.vision else None
        except ImageError as error:
            return error.failure
        self._warn_if_cut(document, study)
        return self.scores(features, [study.indication])[0]

    def _fields(self, scores: torch.Tensor) -> Fields:
        log_odds = self.calibration(scores)
        probabilities, called = log_odds.sigmoid().tolist(), (log_odds >= self.calibration.threshold).tolist()
        known = self.positives.nonzero()[:, 0].tolist()
        return {
            "xray": {self.classes[index]: stated(probabilities[index]) for index in known},
            "xray_calls": consistent([self.classes[index] for index in known if called[index]]),
        }

    def _pixels(self, path: str) -> torch.Tensor:
        assert self.vision
        pixels = self.vision.read(path)
        if np.ptp(pixels.numpy()) < 1e-3:
            raise ImageError("image_blank", f"The image {path} is of one shade, and shows nothing.")
        return pixels[None]

    def _features(self, path: str) -> torch.Tensor:
        assert self.vision
        store = self.store if self.vision.is_frozen else None
        if store is not None and path in store:
            return store[path].to(self.positives.device, torch.float32)
        features = self.summarize(self.vision(self._pixels(path)))
        if store is not None:
            store[path] = features
        return features.to(self.positives.device, torch.float32)

    def _targets(self, gold: Analysis) -> list[float]:
        known = truth(gold)
        return [float(known.get(name, math.nan)) for name in self.classes]

    def _disturbed(self, indication: str) -> str:
        draw = random.random()
        if draw < self.options.indication_swap:
            return random.choice(self._indications)
        return "" if draw < self.options.indication_swap + self.options.indication_dropout else indication

    def _warn_if_cut(self, document: Document, study: Study) -> None:
        if self.is_cut(study.indication):
            document.warnings.append("The indication is longer than the X-ray model reads, so it saw only the start.")


def _heat(evidence: torch.Tensor) -> list[list[float]]:
    """From [1, row, column]: smoothed, without the evidence against, and with its peak at 1."""
    for _ in range(evidence.shape[-1] // 7):
        evidence = functional.avg_pool2d(evidence, 3, 1, 1, count_include_pad=False)
    [heat] = evidence.clamp(min=0) / evidence.max().clamp(min=1e-12)
    return [[round(cell, 3) for cell in row] for row in heat.tolist()]
