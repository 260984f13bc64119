"""All that a stage of training needs to go on after a kill, in one safetensors file that is replaced whole."""

from pathlib import Path

import msgspec
import torch
from msgspec import Struct
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from hilum.errors import HilumError

Weights = dict[str, torch.Tensor]


class Check(Struct, frozen=True):
    """A point on the learning curve: the mean training loss since the last one, and the dev score."""

    epoch: float
    loss: float
    score: float


class Progress(Struct):
    step: int = 0
    checks: list[Check] = []
    losses: list[float] = []
    """Of each step since the last check."""
    cpu_seconds: float = 0.0

    def waits(self) -> list[int]:
        """At each check, how many had passed since the best score. A tie counts as a new best."""
        waits, best = [], 0
        for index, check in enumerate(self.checks):
            if check.score >= self.checks[best].score:
                best = index
            waits.append(index - best)
        return waits


def save_checkpoint(
    path: Path, network: torch.nn.Module, optimizer: torch.optim.Optimizer, progress: Progress, best: Weights
) -> None:
    parts = {"weights": network.state_dict(), "best": best} | optimizer.state_dict()["state"]
    # Copies, because safetensors refuses tied weights.
    tensors = {
        f"{part}/{name}": value.to("cpu", copy=part == "weights").contiguous()
        for part, values in parts.items()
        for name, value in values.items()
    }
    partial = path.with_suffix(".partial")
    try:
        save_file(tensors, partial, {"progress": msgspec.json.encode(progress).decode()})
    except SafetensorError as error:
        raise HilumError(f"Cannot write the checkpoint {path}: {error}") from None
    partial.replace(path)


def restore_checkpoint(
    path: Path, network: torch.nn.Module, optimizer: torch.optim.Optimizer
) -> tuple[Progress, Weights]:
    """Put the network and the optimizer back as they were. Returns the progress and the best weights so far."""
    parts: dict[str, Weights] = {"weights": {}, "best": {}}
    try:
        with safe_open(path, "pt") as file:
            progress = msgspec.json.decode(file.metadata()["progress"], type=Progress)
            for key in file.keys():  # noqa: SIM118
                part, _, name = key.partition("/")
                parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
    except (SafetensorError, msgspec.DecodeError) as error:
        raise HilumError(f"The checkpoint {path} is damaged: {error}. Start again with --overwrite.") from None
    network.load_state_dict(parts.pop("weights"))
    best = parts.pop("best")
    optimizer.load_state_dict(optimizer.state_dict() | {"state": {int(index): parts[index] for index in parts}})
    return progress, best
