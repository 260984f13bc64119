"""The best drafter: sound sentences from T5's beams, the neighbours and the rules, chosen by consensus."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from hilum.nn.network import Labels, Saved
from hilum.records import Analysis
from hilum.tasks.impression.learned import t5
from hilum.tasks.impression.learned.compose import compose
from hilum.tasks.impression.learned.grounds import Grounds
from hilum.tasks.impression.learned.memory import Memory
from hilum.tasks.impression.learned.neighbours import Neighbours, Sharpness
from hilum.tasks.impression.learned.risk import References
from hilum.text.document import Document


class Options(t5.Options, frozen=True):
    neighbours: Neighbours = 40
    sharpness: Sharpness = 4.0


class ConsensusDrafter(t5.T5Drafter):
    Options = Options

    def __init__(self, options: Any, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self.memory = Memory(saved)

    def remember(self, documents: Iterable[Document], gold: Sequence[Analysis]) -> None:
        self.memory.pairs = self.lessons(documents, gold)

    def propose(self, reports: Sequence[Grounds]) -> list[list[str]]:
        sources = [self.source(grounds.document) for grounds in reports]
        recalled = self.memory.recall(sources, self.options.neighbours, self.options.sharpness)
        return [
            compose(g, [*w, *r], References(Counter(w) + Counter(r)))
            for g, w, r in zip(reports, self.write(sources), recalled, strict=True)
        ]
