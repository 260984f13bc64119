"""What a model directory says of itself: the card, the recipe and the learning curve. None holds report text."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from matplotlib.figure import Figure
from msgspec import Struct

from hilum.metrics.scores import Figures, Key
from hilum.nn.checkpoint import Check
from hilum.nn.recipe import Recipe
from hilum.training.data import Data

_SUMMARY_ROWS = ("micro", "macro", "weighted")


class Stage(Struct, frozen=True):
    name: str
    examples: int
    precision: str
    checks: Sequence[Check]
    cpu_seconds: float


class Outcome(Struct, frozen=True):
    """`figures` are the dev figures of the rules, the model and its fast form. `seconds` count from the last resume."""

    task: str
    stages: Sequence[Stage]
    figures: dict[str, Figures]
    fast: bool
    seconds: float
    threads: int


def write_card(directory: Path, recipe: Recipe, data: Data, outcome: Outcome, watched: Sequence[Key]) -> None:
    (directory / "README.md").write_text("\n".join(_card(recipe, data, outcome, watched)) + "\n", encoding="utf-8")
    for name, content in (("recipe.json", recipe), ("history.json", outcome.stages)):
        (directory / name).write_bytes(msgspec.json.format(msgspec.json.encode(content)) + b"\n")
    if outcome.stages:
        _plot(outcome.stages).savefig(directory / "learning-curve.png", dpi=120)


def _card(recipe: Recipe, data: Data, outcome: Outcome, watched: Sequence[Key]) -> Iterator[str]:
    yield f"# A Hilum model for {outcome.task}: {recipe.architecture}\n"
    yield f"{recipe.description} Use it with `hilum analyze REPORTS --model DIRECTORY`.\n".lstrip()
    yield "The directory can hold text of the reports that it was trained on. Share it as you would the reports.\n"
    yield "## Data\n"
    yield f"- {len(data.gold):,} labelled training reports, and {len(data.ruled):,} labelled by the rules."
    yield f"- {len(data.dev):,} dev reports. They watched the training, so score other reports for an unseen figure."
    if data.dev_is_ruled:
        yield "- The dev reports are labelled by the rules: the scores show agreement with them, not accuracy."
    yield from (f"- {warning}" for warning in data.warnings)
    yield "\n## Dev scores\n"
    yield f"| figure | {' | '.join(outcome.figures)} |"
    yield "| --- |" + " --- |" * len(outcome.figures)
    summary = [key for key in outcome.figures["model"] if key[1] in _SUMMARY_ROWS and key[2] in ("auroc", "f1")]
    for key in dict.fromkeys([*watched, *summary]):
        cells = (f"{figures.get(key, 0.0):.3f}" for figures in outcome.figures.values())
        yield f"| {' '.join(key)} | {' | '.join(cells)} |"
    yield f"\nThe directory has {'a' if outcome.fast else 'no'} fast form.\n"
    yield "## Training\n"
    for stage in outcome.stages:
        yield (
            f"- {stage.name.capitalize()}: {stage.examples:,} examples, {stage.checks[-1].epoch:.3g} epochs "
            f"in {stage.precision}, {stage.cpu_seconds:,.0f} CPU seconds."
        )
    yield f"- Threads: {outcome.threads}. All settings are in recipe.json.\n"
    if outcome.stages:
        yield "![Training loss and dev score by epoch](learning-curve.png)"


def _plot(stages: Sequence[Stage]) -> Figure:
    figure = Figure(figsize=(8, 3), layout="constrained")
    loss, score = figure.subplots(1, 2)
    done = 0.0
    for stage in stages:
        epochs = [done + check.epoch for check in stage.checks]
        loss.plot(epochs, [check.loss for check in stage.checks], marker=".", label=stage.name)
        score.plot(epochs, [check.score for check in stage.checks], marker=".")
        done = epochs[-1]
    loss.set(xlabel="epoch", ylabel="training loss")
    score.set(xlabel="epoch", ylabel="dev score")
    loss.legend()
    return figure
