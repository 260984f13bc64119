"""The retrieval baseline: of the nearest training reports' impressions, the one that agrees most with the rest."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import torch

from hilum.nn.network import Labels, Saved
from hilum.records import Analysis
from hilum.tasks.impression.learned.drafter import Drafter
from hilum.tasks.impression.learned.grounds import Grounds
from hilum.tasks.impression.learned.memory import Memory, Options
from hilum.tasks.impression.learned.risk import References
from hilum.text.document import Document


class NeighbourDrafter(Drafter[str]):
    """It has no weights, so it is never asked for a loss."""

    Options: ClassVar[type] = Options

    def __init__(self, options: Any, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self.memory = Memory(options, saved)

    def remember(self, documents: Iterable[Document], gold: Sequence[Analysis]) -> None:
        self.memory.pairs = self.lessons(documents, gold)

    def example(self, document: Document, source: str, target: str) -> str:
        return target

    def length(self, example: str) -> int:
        return len(example)

    def forward(self, examples: Sequence[str]) -> torch.Tensor:
        return torch.zeros(())

    def propose(self, reports: Sequence[Grounds]) -> list[list[str]]:
        sources = [self.source(grounds.document) for grounds in reports]
        recalled = self.memory.recall(sources)
        return [References(weights).ranked(weights) for weights in recalled]
