"""TorchXRayVision's DenseNet with its own classifier: an image-only model that needs no training."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch

from hilum.errors import HilumError
from hilum.nn.network import Labels, Saved
from hilum.nn.vision import ImageEncoder
from hilum.records import CHEXPERT_CLASSES, Analysis
from hilum.tasks.xray import model
from hilum.tasks.xray.study import Study
from hilum.text.document import Document

_OUR_NAMES = {"Effusion": "Pleural Effusion", "Pleural_Thickening": "Pleural Other"}


class Pretrained(model.XrayModel):
    """Only outputs that the weights were trained for, and that are CheXpert classes, get a probability.

    Until it is calibrated, a class is called at the operating point that was published with the weights.
    """

    class Options(model.Options, frozen=True):
        checkpoint: str = "torchxrayvision:densenet121-res224-all"

    vision: ImageEncoder

    def __init__(self, options: Options, labels: Labels, saved: Saved | None = None) -> None:
        vision = ImageEncoder(options.checkpoint, saved)
        outputs = {_OUR_NAMES.get(name, name): index for index, name in enumerate(vision.design.classes)}
        classes = [name for name in CHEXPERT_CLASSES if name in outputs]
        if not classes:
            raise HilumError(f"The checkpoint {options.checkpoint} has no classifier for chest X-rays.")
        super().__init__(options, {"classes": classes}, saved)
        self.vision = vision
        self.outputs = [outputs[name] for name in classes]
        points = torch.tensor([vision.design.thresholds[vision.design.classes[index]] for index in self.outputs])
        self.calibration.base, self.calibration.threshold = points.logit(), points.logit()
        self.positives += 1

    def remember(self, documents: Iterable[Document], gold: Sequence[Analysis]) -> None:
        """Nothing is learned from the training data. Only the dev data counts, for calibration."""

    def examples(self, document: Document, gold: Analysis) -> Iterable[model.Example]:
        return [model.Example(Study("", ""), [])]

    def scores(self, features: Any, indications: Sequence[str]) -> torch.Tensor:
        scores: torch.Tensor = self.vision.network.classifier(features.mean((1, 2)))[:, self.outputs]
        return scores


def load_released(checkpoint: str) -> Pretrained:
    released = Pretrained(Pretrained.Options(checkpoint=checkpoint), {}).eval()
    released.name, released.store = checkpoint, None
    return released
