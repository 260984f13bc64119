"""The retrieval baseline: of the nearest training reports' impressions, the one that agrees most with the rest."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import torch
from msgspec import Meta

from hilum.nn.network import Labels, Saved
from hilum.records import Analysis
from hilum.tasks.impression.learned.drafter import Drafter, DraftOptions
from hilum.tasks.impression.learned.grounds import Grounds
from hilum.tasks.impression.learned.memory import Memory
from hilum.tasks.impression.learned.risk import References
from hilum.text.document import Document

Neighbours = Annotated[int, Meta(ge=1, le=1000)]
Sharpness = Annotated[float, Meta(ge=0, le=20)]


class Options(DraftOptions, frozen=True):
    neighbours: Neighbours = 20
    sharpness: Sharpness = 1.0


class NeighbourDrafter(Drafter[str]):
    """It has no weights, so it is never asked for a loss."""

    Options = Options

    def __init__(self, options: Any, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self.memory = Memory(saved)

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
        recalled = self.memory.recall(sources, self.options.neighbours, self.options.sharpness)
        return [References(weights).ranked(weights) for weights in recalled]
