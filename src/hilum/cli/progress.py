"""The progress bar and the closing summary, both on standard error."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hilum.cli import say
from hilum.execute.ids import Ids
from hilum.execute.job import Tally

QUIET_SECONDS = 0.5
"""A shorter run shows no bar, and does not pay for importing one."""


@contextmanager
def progress_bar(sources: Sequence[str], shown: bool) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the number of reports done so far."""
    started = time.monotonic()
    update: Callable[[int], None] | None = None
    shown = shown and sys.stderr.isatty()

    def progress(done: int) -> None:
        nonlocal update
        if shown and time.monotonic() - started > QUIET_SECONDS:
            update = update or stack.enter_context(_bar(_expected(sources), done))
            update(done)

    with ExitStack() as stack:
        yield progress


def summarise(tally: Tally, ids: Ids, written: Sequence[Path], seconds: float, quiet: bool) -> None:
    if not quiet:
        where = f" Wrote {', '.join(map(str, written))}." if written else ""
        say(f"{_reports(tally.reports)} in {seconds:.1f} s.{where}")
        if tally.warned:
            say(f"{_reports(tally.warned)} had a warning, which is in the record's `warnings`.")
        if tally.set_aside:
            say(f"{_reports(tally.set_aside)} had been superseded or withdrawn. Each has a record with no result.")
    if tally.failures:
        causes = ", ".join(f"{count:,} {code}" for code, count in sorted(tally.failures.items()))
        failed = sum(tally.failures.values())
        first = " The first:" if failed > len(tally.examples) else ""
        say(f"{_reports(failed)} failed ({causes}). Each has a record with its error.{first}")
        for example in tally.examples:
            say(f"  {example}")
    if ids.repeats:
        say(f"{_reports(ids.repeats)} repeated an earlier id, such as {', '.join(ids.examples)}. None was merged.")


@contextmanager
def _bar(total: int | None, done: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn, TimeRemainingColumn

    with Progress(
        BarColumn(),
        TaskProgressColumn(),
        "{task.completed:,} reports",
        TimeRemainingColumn() if total else TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task("", total=total, completed=done)
        yield lambda done: bar.update(task, completed=done)


def _expected(sources: Sequence[str]) -> int | None:
    """The number of reports, if the input is JSON Lines. Other formats would have to be parsed twice."""
    paths = list(map(Path, sources))
    if not all(path.is_file() and path.suffix == ".jsonl" for path in paths):
        return None
    total = 0
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                total += block.count(b"\n")
    return total


def _reports(count: int) -> str:
    return f"{count:,} report{'s' * (count != 1)}"
