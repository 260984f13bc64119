"""The one training loop. It knows no task: a model brings its examples and its loss, and the caller a dev score.

All randomness is seeded afresh from the step's number, so a resumed run takes the very steps of an unbroken one.
"""

import math
import random
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import broadcast_object_list

from hilum.errors import HilumError
from hilum.nn.batching import shuffled_batches
from hilum.nn.checkpoint import Check, Progress, Weights, restore_checkpoint, save_checkpoint
from hilum.nn.devices import has_bf16, limit_kernel_cache
from hilum.nn.network import Network
from hilum.nn.recipe import Schedule

SECONDS_BETWEEN_CHECKPOINTS = 300


class DivergedError(HilumError):
    """The loss or a gradient is not finite."""


def accelerator() -> Accelerator:
    """This process's share of the devices: all of one, unless it was started by `accelerate launch`."""
    limit_kernel_cache()
    return Accelerator(kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)])


class Trainer:
    """One stage of training. If the file `checkpoint` exists, the stage goes on from it."""

    def __init__(
        self, network: Network[Any], examples: Sequence[Any], schedule: Schedule, seed: int, checkpoint: Path
    ) -> None:
        self.network, self.examples, self.schedule = network, examples, schedule
        self.seed, self.checkpoint = seed, checkpoint
        self.accelerator = accelerator()
        self.parallel = self.accelerator.prepare(network)
        device = self.accelerator.device
        self.bf16 = schedule.precision == "bf16" or (schedule.precision == "auto" and has_bf16(device))
        self.optimizer = torch.optim.AdamW(_parameter_groups(network, schedule), fused=True)
        self.batches_in_step = schedule.accumulation * self.accelerator.num_processes
        self.steps_in_epoch = math.ceil(len(examples) / (schedule.batch_size * self.batches_in_step))
        self.steps = self.steps_in_epoch * schedule.epochs
        self.progress = Progress()
        self.best: Weights = {}
        if checkpoint.exists():
            self.progress, self.best = restore_checkpoint(checkpoint, network, self.optimizer)

    def fit(self, validate: Callable[[], float], on_step: Callable[[Progress], None] = lambda _: None) -> Progress:
        """Train to the end, and leave the network with the weights to keep. A higher `validate()` is better.

        If training diverges, the network is left with the best weights so far.
        """
        try:
            self._fit(validate, on_step)
        except DivergedError:
            self.network.load_state_dict(self.best, strict=False)
            raise
        finally:
            self.network.eval()
        if self.schedule.keep == "best":
            self.network.load_state_dict(self.best)
        return self.progress

    def _fit(self, validate: Callable[[], float], on_step: Callable[[Progress], None]) -> None:
        progress = self.progress
        lengths = [self.network.length(example) for example in self.examples]
        steps_between_checks = max(round(self.steps_in_epoch * self.schedule.check_every), 1)
        batches: list[list[int]] = []
        saved_at, clock = time.monotonic(), time.process_time()
        while not self._finished():
            epoch, step = divmod(progress.step, self.steps_in_epoch)
            if step == 0 or not batches:
                batches = shuffled_batches(lengths, self.schedule.batch_size, random.Random(f"{self.seed} {epoch}"))
            # The last step of an epoch is filled from its start, so that no process is left without a batch.
            first = step * self.batches_in_step
            turns = range(first, first + self.batches_in_step)[
                self.accelerator.process_index :: self.accelerator.num_processes
            ]
            progress.losses.append(self._step([batches[turn % len(batches)] for turn in turns]))
            progress.step += 1
            is_check = progress.step % steps_between_checks == 0 or progress.step == self.steps
            if is_check:
                self._check(validate)
            progress.cpu_seconds += time.process_time() - clock
            clock = time.process_time()
            if is_check or time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
                if self.accelerator.is_main_process:
                    save_checkpoint(self.checkpoint, self.network, self.optimizer, progress, self.best)
                saved_at = time.monotonic()
            on_step(progress)

    def _finished(self) -> bool:
        waited = self.progress.waits()
        return self.progress.step >= self.steps or bool(waited and waited[-1] == self.schedule.patience)

    def _step(self, batches: list[list[int]]) -> float:
        seed = f"{self.seed} {self.progress.step} {self.accelerator.process_index}"
        random.seed(seed)
        torch.manual_seed(random.getrandbits(63))
        self.parallel.train()
        self.optimizer.zero_grad()
        total = 0.0
        for number, batch in enumerate(batches, 1):
            with nullcontext() if number == len(batches) else self.accelerator.no_sync(self.parallel):
                with torch.autocast(self.accelerator.device.type, torch.bfloat16, enabled=self.bf16):
                    loss = self.parallel([self.examples[index] for index in batch]) / len(batches)
                loss.backward()
            total += loss.item()
        norm = torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.schedule.clip, foreach=True)
        if not math.isfinite(total + norm.item()):
            raise DivergedError(
                f"The loss or its gradient is not finite at step {self.progress.step + 1}. "
                "Lower the learning rate, or train with --set training.precision=fp32."
            )
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * rate_factor(self.schedule, self.progress, self.steps)
        self.optimizer.step()
        return total

    def _check(self, validate: Callable[[], float]) -> None:
        self.network.eval()
        [score] = broadcast_object_list([validate() if self.accelerator.is_main_process else None])
        progress = self.progress
        loss = sum(progress.losses) / len(progress.losses)
        progress.checks.append(Check(progress.step / self.steps_in_epoch, loss, score))
        progress.losses.clear()
        if progress.waits()[-1] == 0:
            self.best = {name: value.to("cpu", copy=True) for name, value in self.network.state_dict().items()}


def rate_factor(schedule: Schedule, progress: Progress, steps: int) -> float:
    """The share of the full learning rate for the next step."""
    warmup = round(schedule.warmup * steps)
    if progress.step < warmup:
        return (progress.step + 1) / warmup
    done = (progress.step - warmup) / (steps - warmup)
    return {
        "linear": 1 - done,
        "cosine": (1 + math.cos(math.pi * done)) / 2,
        "constant": 1.0,
        "plateau": 0.5 ** sum(wait > 0 and wait % 2 == 0 for wait in progress.waits()),
    }[schedule.decay]


def _parameter_groups(network: Network[Any], schedule: Schedule) -> list[dict[str, Any]]:
    """Pretrained and new weights have their own rates. Biases and norms do not decay."""
    pretrained = {id(weight) for backbone in network.backbones().values() for weight in backbone.parameters()}
    groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
    for weight in network.parameters():
        rate = None if id(weight) in pretrained else schedule.head_learning_rate
        decay = schedule.weight_decay if weight.ndim > 1 else 0.0
        groups.setdefault((rate or schedule.learning_rate, decay), []).append(weight)
    return [{"params": weights, "peak_lr": rate, "weight_decay": decay} for (rate, decay), weights in groups.items()]
