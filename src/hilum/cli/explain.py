"""`hilum explain`: heat maps over X-rays, and the words of their indications that counted."""

import re
from pathlib import Path
from typing import Annotated

import msgspec
import typer
from typer import Argument, Option

from hilum.cli import options, say
from hilum.errors import HilumError, require
from hilum.io.read import ReadOptions, read_sources
from hilum.io.write.base import to_json, well_formed
from hilum.pipeline import Pipeline

INDEX = "explanations.jsonl"


@options.reads_reports
def explain(
    inputs: Annotated[list[str], Argument(metavar="INPUT", help="Reports with their images, or images alone.")],
    model: Annotated[str, Option(metavar="DIR", help="An X-ray model.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="A new or empty folder.")],
    label: Annotated[
        list[str] | None,
        Option(metavar="CLASS", help="May be repeated. By default, each class that is called, or else the likeliest."),
    ] = None,
    ids: Annotated[list[str] | None, Option("--id", help="Explain only this study. May be repeated.")] = None,
    vocabulary: options.Vocabulary = None,
    *,
    reading: ReadOptions,
) -> None:
    """Draw what an X-ray model went by: a picture for each study and class, and the numbers in JSON Lines."""
    if output.is_file() or (output.is_dir() and any(output.iterdir())):
        raise HilumError(f"{output} exists. Choose a new or empty folder.")
    reports = read_sources(inputs, reading)
    pipeline = Pipeline("xray", model, vocabulary)
    save_picture = require("hilum.tasks.xray.picture", "xray").save_picture
    known = getattr(pipeline.annotators["xray"], "classes", None)
    if known is None or not {*(label or ())} <= {*known}:
        raise HilumError(f"The model explains only these classes: {', '.join(known or ['none'])}.")
    output.mkdir(parents=True, exist_ok=True)
    unseen, pictures, failures = set(ids or ()), 0, 0
    with (output / INDEX).open("wb") as index:
        for row, report in enumerate(reports, 1):
            if ids and report.id not in ids:
                continue
            unseen.discard(report.id)
            record = pipeline.analyze(report)
            if record.error:
                failures += 1
                say(f"Record {record.id[:80]!r} failed: {record.error.message}")
                index.write(to_json(well_formed({"id": record.id, "error": record.error})) + b"\n")
                continue
            for name in label or record.called() or [""]:
                explanation = pipeline.explain(report, name)
                assert explanation and record.xray
                picture = re.sub(r"[^A-Za-z0-9]+", "-", f"{row} {record.id[:60]} {explanation.label}") + ".png"
                save_picture(record, explanation, output / picture)
                pictures += 1
                line = {"id": record.id, "picture": picture, "probability": record.xray[explanation.label]}
                index.write(to_json(well_formed(line | msgspec.structs.asdict(explanation))) + b"\n")
    say(f"Wrote {pictures:,} pictures and {INDEX} in {output}.")
    if unseen:
        raise HilumError(f"The input has no study with the id {min(unseen)!r}.")
    if failures:
        raise typer.Exit(1)
