"""What a run says while it trains: a bar on a terminal, and a line for each check everywhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import rich.progress
from rich.console import Console

from hilum.nn.checkpoint import Progress


class Display:
    def __init__(self, quiet: bool = False) -> None:
        self.console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, soft_wrap=True)

    def say(self, message: str) -> None:
        self.console.print(message)

    def warn(self, message: str) -> None:
        self.console.print(f"Warning: {message}", style="yellow")

    @contextmanager
    def stage(self, name: str, steps: int) -> Iterator[Callable[[Progress], None]]:
        """Gives the function to call after each step."""
        with rich.progress.Progress(console=self.console, transient=True, disable=not self.console.is_terminal) as bar:
            task = bar.add_task(name, total=steps)

            def on_step(progress: Progress) -> None:
                bar.update(task, completed=progress.step)
                if not progress.losses:
                    check = progress.checks[-1]
                    best = "  best so far" if progress.waits()[-1] == 0 else ""
                    self.say(f"  epoch {check.epoch:5.1f}  loss {check.loss:.4f}  dev {check.score:.4f}{best}")

            yield on_step

    def finish(self, directory: Path, measure: str, scores: dict[str, float], fast: bool, by_rules: bool) -> None:
        """`by_rules` says that the rules labelled the dev data, so that they cannot be beaten on it."""
        self.say(f"Dev score ({measure}): " + ", ".join(f"{name} {score:.4f}" for name, score in scores.items()))
        if by_rules:
            self.say("The rules labelled the dev reports, so the score shows agreement with them, not accuracy.")
        elif scores["model"] < scores["rules"]:
            self.warn("The model scores below the rules. Before you use it, run `hilum evaluate --compare rules`.")
        if "fast form" in scores and not fast:
            self.say("The fast form lost more than half a point, and is not kept.")
        self.say(f"Saved in {directory}. Use it with: hilum analyze REPORTS --model {directory}")
