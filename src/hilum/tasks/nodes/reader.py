"""The station classifier for a laptop. It reads a sentence once, and answers at each measurement or station name."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from hilum.metrics.spans import align
from hilum.records import Analysis, Node
from hilum.tasks.nodes.learned import Passage, StationModel, StationOptions, pieces_at
from hilum.tasks.nodes.rules import pick_stations
from hilum.tasks.nodes.sentences import GENERATED
from hilum.tasks.nodes.targets import Target, find_targets
from hilum.text.document import Document
from hilum.text.measurements import find_measurements
from hilum.text.sentences import Sentence

_SIZE = "§"
"""Stands for a whole measurement, which would otherwise take up to 30 pieces."""
_SURE = math.log(0.5)


class ReaderOptions(StationOptions, frozen=True):
    rules_weight: Annotated[float, Meta(ge=0)] = 5.0
    """Added to the log probability of the station that the rules read in the sentence."""


class StationReader(StationModel):
    """The rules have a say only at inference. The network never sees their answer, so it cannot learn to copy it."""

    Options = ReaderOptions

    def examples(self, document: Document, gold: Analysis) -> Iterator[Passage]:
        """Notes the stations that are taught: the gold's, and those of the rules that the gold corrects."""
        stations = {node.station for node in gold.nodes or ()}
        if not gold.id.startswith(GENERATED):
            worded = [replace(t.node, station=t.worded) for t in find_targets(document) if t.worded]
            pairs = align(gold.nodes or (), worded, lambda node: node)
            stations |= {by_rules.station for marked, by_rules in pairs if marked and by_rules}
        self.labels["taught"] = sorted(stations.union(self.labels.get("taught", ())))
        return super().examples(document, gold)

    def passages(self, sentence: Sentence, nodes: Sequence[Node]) -> list[Passage]:
        text = sentence.parse.text
        for size in find_measurements(sentence.parse):
            text = text[: size.start] + _SIZE.ljust(size.end - size.start) + text[size.end :]
        [encoding] = self.encoder.tokenize([text])
        ranges = [pieces_at(encoding, node.start - sentence.start, node.end - sentence.start) for node in nodes]
        return [Passage(tuple(encoding.ids), tuple(ranges))]

    def pick(self, targets: Sequence[Target]) -> list[str]:
        """Where neither the rules nor the network find a place in the sentence, the report around it decides.

        A network that was never taught the rules' station would always overrule it, so it may not, if they have a say.
        """
        answered, weight = [], self.options.rules_weight
        taught = self.labels.get("taught", self.stations)
        for target, scores in zip(targets, self.log_probabilities(targets).numpy(), strict=True):
            if target.worded:
                scores[self.stations.index(target.worded)] += (
                    math.inf if weight and target.worded not in taught else weight
                )
            is_placed = target.worded or scores.max() > _SURE
            answered.append(replace(target, worded=self.stations[int(scores.argmax())]) if is_placed else target)
        return pick_stations(answered)
