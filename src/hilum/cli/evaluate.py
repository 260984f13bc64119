"""`hilum evaluate`: score rules, models or saved predictions against gold data."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from hilum.cli import options, say
from hilum.errors import HilumError, require
from hilum.io.read import ReadOptions
from hilum.records import Analysis

if TYPE_CHECKING:
    from hilum.evaluation import Result


@options.reads_reports
def evaluate(
    gold: Annotated[Path, typer.Argument(help="Gold in JSON Lines or BRAT, or reports with their impressions.")],
    tasks: Annotated[str | None, typer.Option(help="Tasks, with commas. By default, those the gold judges.")] = None,
    model: options.Models = None,
    vocabulary: options.Vocabulary = None,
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
    split: Annotated[str | None, typer.Option(help="Score only this part, by the gold's column 'split'.")] = None,
    robustness: Annotated[
        bool, typer.Option("--robustness", help="Score an X-ray model again with spoilt indications.")
    ] = False,
    umls: Annotated[Path | None, typer.Option(help="UMLS's MRCONSO.RRF, for that test's terms and synonyms.")] = None,
    plots: Annotated[Path | None, typer.Option(help="Save X-ray ROC and calibration plots in this folder.")] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Score the rules, a model or saved predictions against gold data."""
    from hilum import evaluation
    from hilum.evaluation.display import robustness_table, tables
    from hilum.io.brat import write_brat

    if predictions and model:
        raise HilumError("Give --predictions or --model, not both. To test one against the other, use --compare.")
    if (robustness and not model) or (umls and not robustness):
        raise HilumError("--umls needs --robustness, and --robustness needs an X-ray model in --model.")
    inputs = [gold, predictions, vocabulary, umls, *map(Path, compare or ())]
    _check_outputs([output, errors, brat, plots], inputs, overwrite)
    trial = evaluation.Trial(gold, tasks, vocabulary, models=model or (), reading=reading, split=split)
    if (robustness or plots) and "xray" not in trial.tasks:
        raise HilumError("--robustness and --plots are for X-rays. Give an X-ray model, or --tasks xray.")
    if trial.by_labeler:
        say(f"{trial.by_labeler} studies bring no labels, and are judged by what the labeler finds in their reports.")
    tests: dict[str, Result] = {}
    if predictions:
        predicted = trial.read(predictions)
    else:
        pipeline = trial.pipeline(model or ())
        if robustness:
            tests = evaluation.robustness(pipeline, trial.gold, umls, resamples, seed)
        predicted = evaluation.predict(pipeline, trial.gold)
    rival = trial.system(compare) if compare else None
    results = [evaluation.evaluate(task, trial.gold, predicted, rival, resamples, seed) for task in trial.tasks]
    figures = {result.task: result.to_json() for result in results}
    shown = [tables(result, per_class) for result in results]
    if tests:
        figures["xray"]["robustness"] = {name: result.to_json() for name, result in tests.items()}
        shown.append(robustness_table(tests))
    summary = msgspec.json.format(msgspec.json.encode(figures)).decode()
    typer.echo(summary if as_json else "\n\n".join("\n".join(lines) for lines in shown))
    if plots:
        require("hilum.evaluation.plots", "xray").save_plots(trial.gold, predicted, plots)
    if output:
        _save(output, summary + "\n")
    if errors:
        _save(errors, _mistakes(results, trial.gold, errors.suffix.lower() == ".jsonl"))
    if brat:
        write_brat(predicted, brat, overwrite)
    if failed := list({id(record): record for result in results for record in result.failed}.values()):
        for record in failed[:10]:
            say(f"Record {record.id!r} failed: {record.error and record.error.message}")
        say(f"Reports that failed count as having nothing found. There are {len(failed)}.")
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
