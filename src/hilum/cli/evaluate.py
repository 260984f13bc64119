"""`hilum evaluate`: score rules, models or saved predictions against gold data."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from hilum.cli import say
from hilum.errors import HilumError
from hilum.records import Analysis

if TYPE_CHECKING:
    from hilum.evaluation import Result


def evaluate(
    gold: Annotated[Path, typer.Argument(help="Gold in JSON Lines or BRAT, or reports with their impressions.")],
    tasks: Annotated[str | None, typer.Option(help="Tasks, with commas. By default, those the gold judges.")] = None,
    model: Annotated[list[str] | None, typer.Option(help="A model to score in place of its task's rules.")] = None,
    vocabulary: Annotated[Path | None, typer.Option(help="A TOML file of further classes, phrases and cues.")] = None,
    predictions: Annotated[Path | None, typer.Option(help="Score these saved records; run nothing.")] = None,
    compare: Annotated[
        list[str] | None, typer.Option(help="A second system to test against: a model, saved records, or 'rules'.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save every figure as JSON.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the tables.")] = False,
    per_class: Annotated[bool, typer.Option("--per-class", help="Print the classes of every table.")] = False,
    errors: Annotated[Path | None, typer.Option(help="Save the mistakes: as text to read, or as .jsonl.")] = None,
    brat: Annotated[Path | None, typer.Option(help="Save the predictions in this folder as BRAT standoff.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace outputs that exist.")] = False,
    resamples: Annotated[int, typer.Option(min=0, help="Draws for the intervals and the test; 0 skips both.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="The seed of those draws.")] = 0,
) -> None:
    """Score the rules, a model or saved predictions against gold data."""
    from hilum import evaluation
    from hilum.evaluation.display import tables
    from hilum.io.brat import write_brat

    if predictions and model:
        raise HilumError("Give --predictions or --model, not both. To test one against the other, use --compare.")
    _check_outputs([output, errors, brat], [gold, predictions, vocabulary, *map(Path, compare or ())], overwrite)
    trial = evaluation.Trial(gold, tasks, vocabulary)
    predicted = trial.read(predictions) if predictions else trial.run(model or ())
    rival = trial.system(compare) if compare else None
    results = [evaluation.evaluate(task, trial.gold, predicted, rival, resamples, seed) for task in trial.tasks]
    summary = msgspec.json.format(msgspec.json.encode({result.task: result.to_json() for result in results})).decode()
    typer.echo(summary if as_json else "\n\n".join("\n".join(tables(result, per_class)) for result in results))
    if output:
        _save(output, summary + "\n")
    if errors:
        _save(errors, _mistakes(results, trial.gold, errors.suffix.lower() == ".jsonl"))
    if brat:
        write_brat(predicted, brat, overwrite)
    if failed := list({id(record): record for result in results for record in result.failed}.values()):
        for record in failed[:10]:
            say(f"Record {record.id!r} failed: {record.error and record.error.message}")
        say(f"{len(failed)} of {len(predicted)} reports failed, and count as having nothing found.")
        raise typer.Exit(1)


def _check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path | None], overwrite: bool) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise HilumError(f"{path} is also an input or another output. Choose a different name.")
        taken.add(path.resolve())
        if not overwrite and (any(path.iterdir()) if path.is_dir() else path.is_file()):
            raise HilumError(f"{path} exists. Give --overwrite to replace it.")


def _mistakes(results: Sequence["Result"], gold: Sequence[Analysis], as_json: bool) -> str:
    from hilum.evaluation.display import mistakes

    if not as_json:
        return "\n".join(paragraph for result in results for paragraph in mistakes(result, gold))
    rows = [{"task": r.task, **msgspec.structs.asdict(mistake)} for r in results for mistake in r.scores.mistakes]
    return msgspec.json.Encoder().encode_lines(rows).decode()


def _save(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise HilumError(f"Cannot write {path}: {error.strerror}.") from None
