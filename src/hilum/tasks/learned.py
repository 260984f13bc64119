"""A network that is also an annotator. A new model is one subclass, one row in the catalog and one recipe."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch

from hilum.nn.network import Example, Labels, Network
from hilum.records import Analysis
from hilum.tasks import Fields
from hilum.terminology.vocabulary import Vocabulary
from hilum.text.document import Document


class LearnedModel(Network[Example]):
    """A subclass also has `Options`, `__init__`, `forward` (the loss) and `length`: see `Network`."""

    name = "untrained"
    learns_from_rules = True
    """Whether the task has rules, which can label reports for it."""

    @classmethod
    def prepare_gold(
        cls, records: list[Analysis], vocabulary: Vocabulary, part: str, warn: Callable[[str], None]
    ) -> list[Analysis]:
        """The place to complete or sift the records of the `part` "training" or "dev", as they were read."""
        return records

    @classmethod
    @abstractmethod
    def find_labels(cls, options: Any, records: Sequence[Analysis]) -> Labels:
        """The classes of each head, given the gold or, if there is none, the rules' output."""

    @classmethod
    def supplied_records(cls, options: Any) -> list[Analysis]:
        """Training records that come with Hilum. They join the user's, and are enough to train on without them."""
        return []

    def remember(self, documents: Iterable[Document], gold: Sequence[Analysis]) -> None:
        """Called once before training, with the training data: the place to keep what is looked up, not learned."""

    def first_stages(self) -> list[str]:
        """The names of stages that come before the rest, on the training data and the [pretraining] schedule."""
        return []

    def begin_stage(self, name: str) -> None:
        """Called before each stage, the last of which is "training"."""

    @abstractmethod
    def examples(self, document: Document, gold: Analysis) -> Iterable[Example]:
        """What one report teaches. Put a warning on the document for any of its gold that cannot be used."""

    def settle(self, documents: Sequence[Document], gold: Sequence[Analysis]) -> None:
        """Called once after training, with the dev data: the place to calibrate, or to choose thresholds."""

    @abstractmethod
    def predict(self, documents: Sequence[Document]) -> list[Fields]:
        """As `Annotator.annotate`. It is called without gradients or dropout."""

    def annotate(self, documents: Sequence[Document]) -> list[Fields]:
        with torch.inference_mode():
            return self.predict(documents)
