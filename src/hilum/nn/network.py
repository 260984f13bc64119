"""What the trainer and model directories ask of a network."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import torch

Example = TypeVar("Example")

Labels = dict[str, list[str]]
"""The names of each head's classes, in order."""


class Saved(NamedTuple):
    """A model directory that is being loaded, and whether to use its fast form."""

    directory: Path
    fast: bool = False


class Backbone(torch.nn.Module, ABC):
    """A pretrained part of a network, which keeps itself in a folder of its own in the model directory."""

    @abstractmethod
    def save(self, directory: Path) -> None: ...

    def save_fast(self, directory: Path) -> None:
        """If it has a fast form, add that under FAST to a directory in which it has been saved."""


FAST = "fast"


class Network(torch.nn.Module, ABC, Generic[Example]):
    """A subclass builds its layers in `__init__`, and hands `saved` to its backbones.

    With `saved`, they load from the model directory; without, from the checkpoint that `options` names.
    """

    Options: ClassVar[type]
    """A msgspec Struct, against which the recipe's [model] table is checked."""

    def __init__(self, options: Any, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__()
        self.options = options
        self.labels = labels

    @abstractmethod
    def forward(self, examples: Sequence[Example]) -> torch.Tensor:
        """The mean loss of a batch. Draw random numbers from `random` or `torch`, which are seeded for each step."""

    @abstractmethod
    def length(self, example: Example) -> int:
        """Examples of like length are batched together."""

    def backbones(self) -> dict[str, Backbone]:
        return {name: child for name, child in self.named_children() if isinstance(child, Backbone)}

    def own_weights(self) -> dict[str, torch.Tensor]:
        """All weights but the backbones'."""
        backbones = self.backbones()
        return {name: value for name, value in self.state_dict().items() if name.partition(".")[0] not in backbones}
