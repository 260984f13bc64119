"""A recipe: which architecture to train, with which options, on which schedule."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=1, le=1_000_000)]
Share = Annotated[float, Meta(ge=0, lt=1)]
Rate = Annotated[float, Meta(gt=0, le=1_000_000)]


class Schedule(Struct, frozen=True, forbid_unknown_fields=True):
    """One stage of training by AdamW."""

    epochs: Count = 10
    batch_size: Count = 16
    accumulation: Count = 1
    """Batches in each step of each process."""
    learning_rate: Rate = 5e-5
    head_learning_rate: Rate | None = None
    """For the weights that are not pretrained. By default, the same."""
    decay: Literal["linear", "cosine", "constant", "plateau"] = "linear"
    """With "plateau", the rate halves after every second check that brings no new best score."""
    warmup: Share = 0.1
    weight_decay: Share = 0.01
    clip: Rate = 1.0
    check_every: Rate = 1.0
    """Epochs between checks of the dev score. The last step is always checked."""
    patience: Count | None = None
    """Stop after this many checks without a new best score."""
    keep: Literal["best", "last"] = "best"
    precision: Literal["auto", "bf16", "fp32"] = "auto"


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    architecture: str
    description: str = ""
    seed: Annotated[int, Meta(ge=0)] = 0
    dev_share: Annotated[float, Meta(gt=0, lt=1)] = 0.1
    """Of the patients, set aside when there is no dev data."""
    watch: tuple[tuple[str, str, str], ...] = ()
    """The scorer's figures, as table, row and column, whose mean is the dev score. By default, its headline."""
    fast: bool = True
    """Whether to try for a fast inference form."""
    model: dict[str, Any] = {}
    """The architecture's own options."""
    pretraining: Schedule | None = None
    """On the rules' output over unlabelled reports, if there are any. By default, as `training`."""
    training: Schedule = Schedule()
