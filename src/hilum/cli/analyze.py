"""`hilum analyze`: reports in, records out."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated, TextIO

import typer
from typer import Argument, Option

from hilum.cli import INTERRUPTED, options, print_bytes, say
from hilum.cli.progress import progress_bar, summarise
from hilum.errors import HilumError
from hilum.execute.identity import identify, refuse_overlap
from hilum.execute.ids import Ids
from hilum.execute.job import Batch, Engine, Job, Tally, relax_collector, uses_trained_models
from hilum.execute.journal import Journal
from hilum.execute.local import run_in_pool, run_locally
from hilum.io.read import ReadOptions, read_sources
from hilum.io.write import Format, Layout, format_name, load_format
from hilum.io.write.staging import Staging
from hilum.pipeline import choose_settings
from hilum.records import CHEXPERT_CLASSES
from hilum.terminology.vocabulary import load_vocabulary


@options.reads_reports
def analyze(
    inputs: Annotated[
        list[str] | None, Argument(metavar="INPUT", help="Files or folders of reports, or - for standard input.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Ends in .jsonl, .jsonl.gz, .csv, .tsv, .parquet, .xlsx, .html or .fhir.ndjson."),
    ] = None,
    form: Annotated[
        str | None, Option("--format", help="An output extension, fhir, or view. By default, the output's own.")
    ] = None,
    tasks: options.Tasks = None,
    model: options.Models = None,
    vocabulary: options.Vocabulary = None,
    no_text: Annotated[bool, Option("--no-text", help="Leave all report text out of the output.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing output.")] = False,
    resume: Annotated[bool, Option("--resume", help="Continue a run that was stopped.")] = False,
    workers: options.Workers = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster; 'local' starts one.")] = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Show no progress, and a summary only of faults.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Label reports, extract their findings and lymph nodes, and draft their impressions.

    Exit status: 0 all done; 1 some reports failed, and the rest were written; 2 wrong usage or unreadable input.
    """
    started = time.monotonic()
    relax_collector()
    if not inputs and sys.stdin.isatty():
        raise HilumError("Name a file or folder of reports, or pipe one in. See hilum analyze --help.")
    sources = inputs or ["-"]
    output = None if output == Path("-") else output
    if resume and not output:
        raise HilumError("--resume needs the output of the run that it continues. Name it with -o.")
    settings = choose_settings(tasks, model or (), vocabulary)
    writer = _choose_format(output, form, Layout(settings.tasks, _own_classes(vocabulary), not no_text))
    engine = _choose_engine(Job(settings, writer), workers, ray)
    ids = Ids()
    batches = ids.numbered(read_sources(sources, reading))
    written: list[Path] = []
    stdout = sys.stdout
    # Whatever a library prints, as Ray does when it loses a worker, must not land among the records.
    with (
        redirect_stdout(sys.stderr),
        progress_bar(sources, shown=not quiet and bool(output or not stdout.isatty())) as progress,
    ):
        if output:
            staging = Staging(output, writer)
            refuse_overlap(sources, staging)
            identity = identify(sources, reading, settings, staging)
            journal = Journal(staging, identity, resume=resume, overwrite=overwrite)
            if resume and not overwrite and not journal.can_resume and output.exists():
                say(f"{output} is finished. Checking that this input and these settings give the same.")
            tally = _to_files(batches, engine, progress, journal)
            written = staging.existing()
        else:
            tally = _to_stream(batches, engine, progress, stdout)
    summarise(tally, ids, written, time.monotonic() - started, quiet)
    if tally.failures:
        raise typer.Exit(1)


def _own_classes(vocabulary: Path | None) -> tuple[str, ...]:
    return tuple(sorted({label.name for label in load_vocabulary(vocabulary).classes} - {*CHEXPERT_CLASSES}))


def _choose_format(output: Path | None, asked: str | None, layout: Layout) -> Format:
    if asked == "view" or (not asked and not output and sys.stdout.isatty()):
        from hilum.cli.view import View

        return View(layout, terminal=not output and sys.stdout.isatty())
    name = format_name(output, asked or (None if output else "jsonl"))
    writer = load_format(name, layout)
    if not output and not writer.streams:
        raise HilumError(f"The {name} format is written to files. Name one with -o.")
    return writer


def _choose_engine(job: Job, workers: int | None, ray: str | None) -> Engine:
    """Trained models take seconds and gigabytes to load, so this process loads them only if it will use them."""
    if ray is not None:
        from hilum.execute.cluster import run_on_ray

        return partial(run_on_ray, job, address=ray, workers=workers)
    if workers and workers > 1 and uses_trained_models(job.settings):
        return partial(run_in_pool, job, size=workers)
    return partial(run_locally, job.load(), job.form, workers=workers)


def _to_files(batches: Iterator[Batch], engine: Engine, progress: Callable[[int], None], journal: Journal) -> Tally:
    try:
        return journal.run(batches, engine, progress)
    except (OSError, KeyboardInterrupt) as error:
        remedy = " Run the same command with --resume to continue." if journal.can_resume else ""
        if isinstance(error, OSError):
            cause = error.strerror or type(error).__name__
            raise HilumError(f"Stopped before {journal.staging.path} was finished: {cause}.{remedy}") from error
        say(f"Interrupted.{remedy}")
        raise typer.Exit(INTERRUPTED) from None


def _to_stream(batches: Iterator[Batch], engine: Engine, progress: Callable[[int], None], stdout: TextIO) -> Tally:
    tally = Tally()
    with closing(engine(batches)) as chunks:
        for chunk in chunks:
            print_bytes(chunk.data, stdout)
            tally.add(chunk.tally)
            progress(tally.reports)
    return tally
