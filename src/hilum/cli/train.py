"""`hilum train`: learn a model from a recipe and your own reports."""

import json
from pathlib import Path
from typing import Annotated

import typer

from hilum.cli import options
from hilum.errors import require
from hilum.io.read import ReadOptions


@options.reads_reports
def train(
    recipe: Annotated[str, typer.Argument(help="A packaged recipe, such as findings or nodes, or a TOML file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model directory to write.")],
    train: Annotated[
        list[Path] | None, typer.Option(help="Gold records, a BRAT folder, or reports in any format.")
    ] = None,
    dev: Annotated[list[Path] | None, typer.Option(help="Gold to check on. By default, a split by patient.")] = None,
    unlabelled: Annotated[
        list[Path] | None, typer.Option(help="Reports in any format. The rules label them, to pre-train on.")
    ] = None,
    checkpoint: Annotated[str | None, typer.Option(help="The pretrained model: a folder or Hugging Face name.")] = None,
    epochs: Annotated[int | None, typer.Option(help="Short for --set training.epochs=N.")] = None,
    seed: Annotated[int | None, typer.Option(help="Short for --set seed=N.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", help="Override the recipe, as in training.batch_size=8.")
    ] = None,
    vocabulary: options.Vocabulary = None,
    threads: Annotated[int | None, typer.Option(min=1, help="CPU threads. By default, one for each core.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the last checkpoint.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the model or run that is there.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Train a model on your own reports."""
    from hilum.training.recipes import load_recipe

    short = {"model.checkpoint": checkpoint, "training.epochs": epochs, "seed": seed}
    overrides = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in short.items() if value is not None]
    checked = load_recipe(recipe, [*overrides, *(settings or ())])
    if threads:
        require("torch", "models").set_num_threads(threads)
    run = require("hilum.training.run", "models")
    data = train or (), dev or (), unlabelled or ()
    run.train(checked, output, *data, reading=reading, vocabulary=vocabulary, resume=resume, overwrite=overwrite)
