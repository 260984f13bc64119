"""What the station classifiers share: an encoder, a softmax over the 43 labels, and their training data.

The rules find the spans and build the records. A classifier chooses only the station.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated, NamedTuple

import torch
from msgspec import Meta, Struct
from tokenizers import Encoding

from hilum.nn.batching import map_batches
from hilum.nn.encoder import Encoder
from hilum.nn.network import Labels, Saved
from hilum.nn.recipe import Count, Share
from hilum.records import Analysis, Node
from hilum.tasks import Fields
from hilum.tasks.learned import LearnedModel
from hilum.tasks.nodes.sentences import GENERATED, generated_records, written_records
from hilum.tasks.nodes.targets import Target, annotate_nodes
from hilum.terminology.stations import station_names
from hilum.text.document import Document
from hilum.text.sentences import Sentence

UNPLACED = "Some gold nodes have no offsets into a sentence, or no station of the 43, and teach nothing."

_PIECES_IN_BATCH = 384


class StationOptions(Struct, frozen=True, forbid_unknown_fields=True):
    checkpoint: str
    generated: Annotated[int, Meta(ge=0, le=1_000_000)] = 20_000
    """How many generated sentences join the training data. With 0, none of the packaged sentences do."""
    repeats: Count = 1
    """How often in an epoch every other sentence is seen, so that the generated ones do not drown it."""
    dropout: Share = 0.1
    label_smoothing: Share = 0.0


class Passage(NamedTuple):
    """Word pieces and, for each answer, the range of them whose mean state gives it. `labels` are for training."""

    ids: tuple[int, ...]
    ranges: tuple[tuple[int, int], ...]
    labels: tuple[int, ...] = ()


class StationModel(LearnedModel[Passage]):
    new_tokens: Sequence[str] = ()

    def __init__(self, options: StationOptions, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self.stations = labels["station"]
        self.encoder = Encoder(options.checkpoint, saved, self.new_tokens)
        self.dropout = torch.nn.Dropout(options.dropout)
        self.head = torch.nn.Linear(self.encoder.width, len(self.stations))

    @abstractmethod
    def passages(self, sentence: Sentence, nodes: Sequence[Node]) -> list[Passage]:
        """What the network reads of a sentence: one range for each node, in order."""

    @abstractmethod
    def pick(self, targets: Sequence[Target]) -> list[str]:
        """The station of each target."""

    @classmethod
    def find_labels(cls, options: StationOptions, records: Sequence[Analysis]) -> Labels:
        return {"station": station_names()}

    @classmethod
    def supplied_records(cls, options: StationOptions) -> list[Analysis]:
        return written_records() + generated_records(options.generated) if options.generated else []

    def examples(self, document: Document, gold: Analysis) -> Iterator[Passage]:
        placed = []
        for node in sorted(gold.nodes or (), key=lambda node: node.start):
            found = document.locate(node.start, node.end)
            if not found or node.station not in self.stations:
                document.warnings.append(UNPLACED)
            elif self.learns_from(found[0], node):
                placed.append((found[0], node))
        repeats = 1 if gold.id.startswith(GENERATED) else self.options.repeats
        labels = (self.stations.index(node.station) for _, node in placed)
        for passage in self._read(placed):
            yield from [passage._replace(labels=tuple(next(labels) for _ in passage.ranges))] * repeats

    def learns_from(self, sentence: Sentence, node: Node) -> bool:
        return True

    def length(self, example: Passage) -> int:
        return len(example.ids)

    def forward(self, examples: Sequence[Passage]) -> torch.Tensor:
        logits = self._logits(examples)
        labels = torch.tensor([label for example in examples for label in example.labels], device=logits.device)
        return torch.nn.functional.cross_entropy(logits, labels, label_smoothing=self.options.label_smoothing)

    def predict(self, documents: Sequence[Document]) -> list[Fields]:
        return annotate_nodes(documents, self.pick)

    def log_probabilities(self, targets: Sequence[Target]) -> torch.Tensor:
        """As [target, station]. A passage that is repeated is read once."""

        def answer(batch: Sequence[Passage]) -> Sequence[torch.Tensor]:
            return torch.split(self._logits(batch).log_softmax(-1).cpu(), [len(passage.ranges) for passage in batch])

        passages = self._read([(target.sentence, target.node) for target in targets])
        distinct = list(dict.fromkeys(passages))
        rows = dict(zip(distinct, map_batches(answer, distinct, self.length, _PIECES_IN_BATCH), strict=True))
        return torch.cat([rows[passage] for passage in passages]) if rows else torch.empty(0, len(self.stations))

    def _read(self, placed: Sequence[tuple[Sentence, Node]]) -> list[Passage]:
        groups = (list(group) for _, group in groupby(placed, key=lambda pair: id(pair[0])))
        return [passage for group in groups for passage in self.passages(group[0][0], [node for _, node in group])]

    def _logits(self, passages: Sequence[Passage]) -> torch.Tensor:
        states = self.encoder([passage.ids for passage in passages])
        weights = torch.zeros(len(passages), max(len(passage.ranges) for passage in passages), states.shape[1])
        for row, passage in enumerate(passages):
            for answer, (first, stop) in enumerate(passage.ranges):
                weights[row, answer, first:stop] = 1 / (stop - first)
        weights = weights.to(states.device)
        logits: torch.Tensor = self.head(self.dropout((weights @ states)[weights.any(-1)]))
        return logits


def pieces_at(encoding: Encoding, start: int, end: int) -> tuple[int, int]:
    """The first piece that touches those characters, and one past the last. If none does, the [CLS] piece."""
    touching = [at for at, (low, high) in enumerate(encoding.offsets) if low < end and start < high] or [0]
    return touching[0], touching[-1] + 1
