"""The best drafter: sound sentences from the neighbours, the rules and any other models, chosen by consensus."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice
from typing import Any

from hilum.nn.network import Labels, Saved
from hilum.nn.recipe import Share
from hilum.tasks import Annotator
from hilum.tasks.impression.draft import items
from hilum.tasks.impression.learned import memory
from hilum.tasks.impression.learned.compose import compose
from hilum.tasks.impression.learned.drafter import Drafter, Joint
from hilum.tasks.impression.learned.grounds import Grounds
from hilum.tasks.impression.learned.neighbours import NeighbourDrafter
from hilum.tasks.impression.learned.phrasebook import Phrasebook
from hilum.tasks.impression.learned.risk import References

_DONORS = 15
"""The weightiest impressions, whose sentences may be used."""
_ADVICE = 4
"""Drafts that are taken from each other model."""


class Options(memory.Options, frozen=True):
    rules_weight: Share = 0.2
    """Of the rules' list of findings, beside the neighbours' weight of one."""
    models_weight: Share = 0.2
    """Of all other models in an ensemble."""


class ConsensusDrafter(NeighbourDrafter):
    Options = Options

    def __init__(self, options: Any, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self._phrasebook: Phrasebook | None = None

    def joined(self, members: Sequence[Annotator]) -> Joint | None:
        """With the other models' drafts as further candidates, if all are learned drafters."""
        others = [member for member in members if isinstance(member, Drafter) and member is not self]
        return Joint(self, partial(self.propose, others=others)) if len(others) == len(members) - 1 else None

    def propose(self, reports: Sequence[Grounds], others: Sequence[Drafter[Any]] = ()) -> list[list[str]]:
        recalled = self.memory.recall([self.source(grounds.document) for grounds in reports])
        advice = [other.propose(reports) for other in others]
        return [self._compose(*each) for each in zip(reports, recalled, *advice, strict=True)]

    def _compose(self, grounds: Grounds, recalled: dict[str, float], *advice: Iterable[str]) -> list[str]:
        candidates, likely = list(recalled)[:_DONORS], defaultdict(float, recalled)
        for drafts in advice:
            for rank, text in enumerate(islice(drafts, _ADVICE), 1):
                candidates.append(text)
                likely[text] += self.options.models_weight / len(advice) / 2**rank
        if grounds.outline.listed:
            if self._phrasebook is None:
                self._phrasebook = Phrasebook((text for _, text in self.memory.pairs), grounds.document.vocabulary)
            candidates += self._phrasebook.offers(grounds)
            likely[" ".join(items(grounds.outline.listed))] += self.options.rules_weight
        return compose(grounds, candidates, References(likely))
