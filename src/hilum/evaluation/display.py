"""Results as plain text: the tables of figures, and the list of mistakes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from hilum.evaluation.results import Result
from hilum.metrics.classification import AVERAGES
from hilum.metrics.scores import Key, Mistake
from hilum.records import Analysis

_CONTEXT = 80
_EXCERPT = 600
_BLANK = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def tables(result: Result, per_class: bool = False) -> Iterator[str]:
    """The lines that show one task. Classes are listed for the headline's table, or with `per_class` for all."""
    headline = result.scores.headline
    yield f"{result.task}: {result.reports} reports" + (
        f", of which {len(result.failed)} failed" if result.failed else ""
    )
    if result.unjudged:
        yield f"Another {result.unjudged} records have no gold for this task, and are left out."
    yield from result.scores.notes
    if headline in result.figures:
        yield f"Headline: {' '.join(headline)} {_number(result.figures[headline], headline)}"
    else:
        yield "Neither the gold nor the predictions mark anything."
    for table, keys in groupby(sorted(result.figures, key=lambda key: (key[0] != headline[0], key[0])), lambda k: k[0]):
        rows = {row: list(cells) for row, cells in groupby(keys, lambda key: key[1])}
        shown = [row for row in rows if per_class or table == headline[0] or row in AVERAGES]
        grid = [[table, *(key[2] for key in rows[shown[0]])]]
        grid += [[row, *(_number(result.figures[key], key) for key in rows[row])] for row in shown]
        main = [next(key for key in rows[row] if key[2] in ("auroc", "f1", "score")) for row in shown]
        for line, extra in zip(grid, _uncertainty(result, main), strict=True):
            line += extra
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        yield ""
        for name, *cells in grid:
            yield name.ljust(max(widths[0], 22)) + "".join(map(str.rjust, cells, (width + 2 for width in widths[1:])))


def _uncertainty(result: Result, keys: Sequence[Key]) -> Iterator[list[str]]:
    """Further columns about each row's main figure, with their header first."""
    columns = {}
    if result.intervals:
        columns["95% interval"] = ["-".join(_number(b, key) for b in result.intervals.get(key, ())) for key in keys]
    if result.rival:
        columns["compared"] = [_number(result.rival.get(key, 0.0), key) for key in keys]
    if result.p_values:
        columns["p"] = [f"{result.p_values[key]:.3g}" for key in keys]
    yield list(columns)
    yield from ([cells[index] for cells in columns.values()] for index in range(len(keys)))


def _number(value: float, key: Key) -> str:
    return format(value, {"support": ".0f", "score": ".1f"}.get(key[2], ".3f"))


def robustness_table(results: Mapping[str, Result]) -> Iterator[str]:
    """The paper's Table 2, with what each test costs in macro AUROC."""
    columns = [(row, figure) for figure in ("auroc", "f1") for row in ("macro", "micro")]
    yield (
        f"{'robustness':18}" + "".join(f"{f'{row} {figure}':>13}" for row, figure in columns) + "  change  95% interval"
    )
    unchanged = results["unchanged"].scores.headline_figure()
    for name, result in results.items():
        table = result.scores.headline[0]
        cells = "".join(f"{result.figures.get((table, *column), 0.0):13.3f}" for column in columns)
        interval = "-".join(f"{bound:.3f}" for bound in result.intervals.get(result.scores.headline, ()))
        yield f"{name:18}{cells}{result.scores.headline_figure() - unchanged:+8.3f}{interval:>14}"


def mistakes(result: Result, gold: Sequence[Analysis]) -> Iterator[str]:
    """A paragraph for each mistake, with its place in the report between « and »."""
    texts = {record.id: record.text for record in gold}
    for mistake in result.scores.mistakes:
        lines = (
            f"{mistake.id} ({result.task}, {mistake.table})",
            f"gold:      {_one_line(mistake.gold or '-')}",
            f"predicted: {_one_line(mistake.predicted or '-')}",
            f"text:      {_one_line(_excerpt(texts[mistake.id], mistake))}",
        )
        yield "\n  ".join(lines) + "\n"


def _excerpt(text: str, mistake: Mistake) -> str:
    start, end = mistake.start, mistake.end
    if start is None or end is None:
        return text[:_EXCERPT] + "…" * (len(text) > _EXCERPT)
    return f"{text[max(start - _CONTEXT, 0) : start]}«{text[start:end]}»{text[end : end + _CONTEXT]}"


def _one_line(text: str) -> str:
    return _BLANK.sub(" ", text).strip()
