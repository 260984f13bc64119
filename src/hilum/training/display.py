"""What a run says while it trains: a bar on a terminal, and a line for each check everywhere."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import rich.progress
from rich.console import Console

from hilum.nn.checkpoint import Progress
from hilum.records import Analysis
from hilum.training.data import Data

FEW_DEV_REPORTS = 30


class Display:
    def __init__(self, quiet: bool = False) -> None:
        self.console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, soft_wrap=True)

    def say(self, message: str) -> None:
        self.console.print(message)

    def warn(self, message: str) -> None:
        self.console.print(f"Warning: {message}", style="yellow")

    def counted(self, records: Sequence[Analysis]) -> Iterator[Analysis]:
        with self._bar() as bar:
            yield from bar.track(records, description="reading")

    @contextmanager
    def stage(self, name: str, steps: int) -> Iterator[Callable[[Progress], None]]:
        """Gives the function to call after each step."""
        with self._bar() as bar:
            task = bar.add_task(name, total=steps)

            def on_step(progress: Progress) -> None:
                bar.update(task, completed=progress.step)
                if not progress.losses:
                    check = progress.checks[-1]
                    best = "  best so far" if progress.waits()[-1] == 0 else ""
                    self.say(f"  epoch {check.epoch:5.1f}  loss {check.loss:.4f}  dev {check.score:.4f}{best}")

            yield on_step

    def finish(self, directory: Path, measure: str, scores: dict[str, float], fast: bool, data: Data) -> None:
        reports = f"{len(data.dev):,} report{'s' * (len(data.dev) != 1)}"
        self.say(f"Dev score ({measure}, on {reports}): " + ", ".join(f"{k} {v:.4f}" for k, v in scores.items()))
        advice = f"Before you use it, run: hilum evaluate OTHER_GOLD --model {directory} --compare rules"
        if data.dev_is_ruled:
            self.say("The rules labelled the dev reports, so the score shows agreement with them, not accuracy.")
        elif scores["model"] < scores["rules"]:
            self.warn(f"The model scores below the rules. {advice}")
        elif len(data.dev) < FEW_DEV_REPORTS:
            self.warn(f"The dev reports are too few to tell whether the model is as good as the rules. {advice}")
        if "fast form" in scores and not fast:
            self.say("The fast form lost too much, and is not kept.")
        self.say(f"Saved in {directory}. Use it with: hilum analyze REPORTS --model {directory}")

    def _bar(self) -> rich.progress.Progress:
        return rich.progress.Progress(console=self.console, transient=True, disable=not self.console.is_terminal)
