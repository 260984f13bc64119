"""Tables with a row for each line of a report, as Epic's Clarity keeps them: an id, a line number and the text."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice, pairwise

from msgspec import structs

from hilum.errors import HilumError
from hilum.io.read.columns import SAMPLE_ROWS
from hilum.io.read.layout import Layout
from hilum.io.read.limits import Unreadable, check_text, report_too_large
from hilum.io.read.values import as_text
from hilum.records import MAX_REPORT_BYTES, Report


def with_lines_joined(reports: Iterator[Report], layout: Layout) -> Iterator[Report]:
    """A report for each id, if the first rows show that the table counts lines within reports; else for each row."""
    if (name := layout.line_name) is None:
        return reports
    head = list(islice(reports, SAMPLE_ROWS))
    reports = chain(head, reports)
    if layout.id_column is None:
        numbers = [_number(report, name) for report in head]
        if numbers.count(1) > 1 and (1, 2) in pairwise(numbers):
            raise HilumError(
                f"{layout.source.name} has a row for each line of a report, counted in {name!r}. "
                "Name the column that tells the reports apart with --id-column."
            )
        return reports
    firsts, seconds = ({report.id for report in head if _number(report, name) == line} for line in (1, 2))
    if firsts.isdisjoint(seconds):
        return reports
    return _by_id(reports, name, layout)


def _by_id(reports: Iterator[Report], name: str, layout: Layout) -> Iterator[Report]:
    for id, rows in groupby(reports, lambda report: report.id):
        lines, size = [], 0
        try:
            for row in rows:
                if (size := size + len(row.text) + 1) > MAX_REPORT_BYTES:
                    raise report_too_large()
                lines.append(row)
            yield next((line for line in lines if line.error), None) or _joined(lines, name)
        except Unreadable as problem:
            yield layout.source.failed(problem, f"report {id}", id)


def _joined(rows: Sequence[Report], name: str) -> Report:
    lines = sorted(rows, key=lambda row: _number(row, name))
    numbers = [_number(line, name) for line in lines]
    if numbers[0] > 1 or len(set(numbers)) < len(numbers):
        raise Unreadable("malformed", f"its lines are scattered or repeated. Sort the table by id and {name!r}")
    text = "\n".join(line.text for line in lines)
    check_text(text)
    # Exports often leave out blank lines, so a gap is no failure.
    gaps = ["Some line numbers are missing."] if numbers[-1] - numbers[0] >= len(numbers) else []
    metadata = {key: value for key, value in lines[0].metadata.items() if key != name}
    return structs.replace(lines[0], text=text, metadata=metadata, warnings=[*lines[0].warnings, *gaps] or ())


def _number(row: Report, name: str) -> int:
    number = as_text(row.metadata.get(name)).strip()
    return int(number) if number.isdecimal() and len(number) < 10 else 0
