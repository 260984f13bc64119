"""Rows as people lay them out in CSV files and sheets: titles above, blank rows between, or no header at all."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from msgspec import structs

from hilum.io.read.columns import SAMPLE_ROWS, PlacedRow, Row, find_column, is_known, is_prose, prose_columns
from hilum.io.read.footers import without_footers
from hilum.io.read.layout import Layout
from hilum.io.read.limits import Unreadable
from hilum.io.read.line_rows import with_lines_joined
from hilum.io.read.options import ReadOptions
from hilum.io.read.source import Source
from hilum.io.read.values import as_text
from hilum.records import Report

_TITLE_ROWS = 20
_NAME = re.compile(r"(?=.*[^\W\d])(?![^\W\d]{0,3}[-_]?\d+$)[^\r\n]{0,80}[^.\r\n]|col\d+|.{0,20}N[or]\.")
_LONE_NAME = re.compile(r"\w+_\w+|(?:\w+ ){0,2}(?:report(?: impression)?|text|note|dictation)s?", re.IGNORECASE)


def read_grid(rows: Iterator[PlacedRow], source: Source, unit: str) -> Iterator[Report]:
    """The reports of a table whose positions are counted in `unit`s: lines or rows."""
    rows = (placed for placed in rows if isinstance(placed[1], Unreadable) or not is_blank(placed[1]))
    head = list(islice(rows, SAMPLE_ROWS))
    sample = [(place, row) for place, row in head if not isinstance(row, Unreadable)]
    if not head:
        raise Unreadable("empty", "the table is empty")
    cells = [row for _, row in sample]
    if (found := find_header(cells, source.options)) is None:
        header, names = None, _missing_names(cells)
    else:
        header, cells = cells[found], cells[found + 1 :]
        names = [as_text(cell).strip().lstrip("\ufeff") for cell in header]
        head = [(place, row) for place, row in head if place > sample[found][0] or isinstance(row, Unreadable)]
    unnamed = {index: f"column {index + 1}" for index, name in enumerate(names) if not name}
    layout = Layout.of_table([unnamed.get(index, name) for index, name in enumerate(names)], cells, source)

    # Files that were joined end to end repeat their header.
    body = without_footers(((place, row) for place, row in chain(head, rows) if row != header), layout, unit)
    yield from with_lines_joined(_reports(body, layout, len(names), list(unnamed.values()), unit), layout)


def _reports(body: Iterator[PlacedRow], layout: Layout, width: int, unnamed: list[str], unit: str) -> Iterator[Report]:
    for number, (place, row) in enumerate(body, 1):
        if not isinstance(row, Unreadable) and len(row) != width:
            row = _fitted(row, width, layout)
        if isinstance(row, Unreadable):
            yield layout.failed(row, number, unit, place)
            continue
        report = layout.report(row, number, unit, place)
        yield _without_blanks(report, unnamed) if unnamed else report


def is_blank(row: Row) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in row)


def find_header(rows: Sequence[Row], options: ReadOptions) -> int | None:
    """Which of a table's first rows, none of them blank, names its columns."""
    filled = [[as_text(cell).strip() for cell in row if not is_blank([cell])] for row in rows]
    if len(rows) > 1 and is_blank(rows[0][:1]) and not is_blank(rows[1][:1]):
        filled[0].insert(0, "index")  # pandas leaves its index without a name
    width = usual_width([len(cells) for cells in filled])
    scores = {}
    for index, cells in enumerate(filled[:_TITLE_ROWS]):
        if _could_head(cells, index, width) and (known := known_names(cells, options)):
            scores[index] = (known, len(cells))
        elif len(cells) >= width and any(map(is_prose, cells)) and (scores or cells[-1].endswith(".")):
            break  # the reports have begun
    if scores:
        return max(scores, key=scores.__getitem__)
    # Titles and notes are narrower than the table. "Normal" may be a whole report, so a lone name must be plain.
    index, cells = next(((index, cells) for index, cells in enumerate(filled) if len(cells) >= width), (0, []))
    return index if cells and _are_names(cells) and (len(cells) > 1 or _LONE_NAME.fullmatch(cells[0])) else None


def _could_head(cells: Sequence[str], index: int, width: int) -> bool:
    if len(cells) > 1:
        return _are_names(cells)
    # In one column nothing tells a title from a short report, so few are passed over, and only for a plain name.
    return width == 1 and _are_names(cells) and (index == 0 or (index <= 3 and bool(_LONE_NAME.fullmatch(cells[0]))))


def known_names(cells: Sequence[str], options: ReadOptions) -> int:
    """How many of the cells are names that Hilum knows or that the user gave."""
    given = [*options.text_columns, *options.field_columns.values()]
    return sum(is_known(cell) or find_column(cell, given) is not None for cell in cells)


def usual_width(widths: Sequence[int]) -> int:
    """The most common of the widths; of two that are as common, the greater."""
    return max(set(widths), key=lambda width: (widths.count(width), width), default=1)


def _are_names(cells: Sequence[str]) -> bool:
    """Whether a row could be a header. One that holds a known name may also have a year or a question for a name."""
    odd = [cell for cell in cells if not _NAME.fullmatch(cell) or is_prose(cell)]
    return not odd or sum(map(is_known, cells)) >= 2 or ("text" in cells and not any(map(is_prose, odd)))


def _missing_names(rows: Sequence[Row]) -> list[str]:
    """The names of a table without a header: none, but that of two columns the one before the report is its id."""
    width = usual_width([len(row) for row in rows])
    return ["id", ""] if width == 2 and prose_columns(width, rows) == [1] else [""] * width


def _fitted(row: Row, width: int, layout: Layout) -> Row | Unreadable:
    """A row of another width than the header's, if only blank cells at its end make the difference."""
    if len(row) > max(layout.text_columns, default=-1) and is_blank(row[width:]):
        return [*row[:width], *[""] * (width - len(row))]
    cause = f"the row has {len(row)} cell(s) and the table {width}. Text with a separator or line break needs quotes"
    return Unreadable("malformed", cause, as_text(row[0]) if len(row) > 1 else "")


def _without_blanks(report: Report, unnamed: Sequence[str]) -> Report:
    """Drop the blank cells of columns that have no name, which are a sheet's margins."""
    kept = {name: value for name, value in report.metadata.items() if name not in unnamed or not is_blank([value])}
    return structs.replace(report, metadata=kept)
