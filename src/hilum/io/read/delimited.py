"""CSV and TSV, with commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice

from msgspec import structs

from hilum.io.read.columns import FIELD_NAMES, SAMPLE_ROWS, TEXT_NAMES, is_prose
from hilum.io.read.csv_rows import split_rows
from hilum.io.read.decode import lines
from hilum.io.read.grid import find_header, is_blank, known_names, read_grid, usual_width
from hilum.io.read.limits import MAX_RECORD_CHARACTERS
from hilum.io.read.options import ReadOptions
from hilum.io.read.sections import header_for
from hilum.io.read.source import Source
from hilum.io.read.values import squeeze_name
from hilum.records import Report

_DELIMITERS = ",\t;|"
_ONE_COLUMN = "\uffff"  # not a character, so it parts nothing
_ROW_LIKE = re.compile(r"(?:^|\n)[^\n.:,;\t|]{0,40}[,;\t|][^\n.:]*(?:\n|$)|^[\w-]+[,;|]\S")
_TELLING_NAMES = frozenset({*TEXT_NAMES, *FIELD_NAMES["id"]})
_SWALLOWED = "The text ends in what looks like another row. Check this row for a quote that is not closed."
_SEP_LINE = re.compile(r"sep=(.)(?=[\r\n])")
_LONE_HEADERS = ("text", "report", "report_text", "Reports", "Report Impression")


def read_delimited(chunks: Iterator[str], source: Source) -> Iterator[Report]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    head = next(chunks, "")
    if declared := _SEP_LINE.match(head):  # Excel's "sep=;"
        head = head[declared.end() :]
    delimiter = declared[1] if declared else _delimiter(head, source.options)
    is_spaced = re.match(rf'"?\w+"?(?:{re.escape(delimiter)} +"?\w+"?)+[\r\n]', head) is not None  # id, text
    row_start = re.compile(rf"[^\W\d]*[-.]?\d[\w.-]*{re.escape(delimiter)}(?!\s|\d{{1,3}} )")
    for report in read_grid(split_rows(lines(chain([head], chunks)), delimiter, is_spaced), source, "line"):
        # Valid CSV, and yet just what an unclosed quote gives when a later row ends in an inch mark.
        if (last_line := report.text.rfind("\n") + 1) and row_start.match(report.text, last_line):
            report = structs.replace(report, warnings=[*report.warnings, _SWALLOWED])
        yield report


def looks_delimited(head: str, source: Source) -> bool:
    """Whether text that is not named as a table is one, and not a report with some commas or tabs in it."""
    if source.suffix != ".txt" and _is_one_column(head, source.options):
        return True
    if not _ROW_LIKE.search(head, 0, 500) or (delimiter := _delimiter(head, source.options)) == _ONE_COLUMN:
        return False
    sample = _sample(head, delimiter)
    if (found := find_header(sample, source.options)) is None:
        return source.suffix != ".txt" and _is_plain_csv(sample, delimiter)
    header, body = sample[found], sample[found + 1 :]
    is_form = any(header_for(row[0]) for row in body)  # "Findings", a tab, and the findings
    if is_form or len(header) < 2 or usual_width([len(row) for row in body]) != len(header):
        return False
    if known_names(header, source.options) >= 2 or any(squeeze_name(name) in _TELLING_NAMES for name in header):
        return True
    return source.suffix != ".txt" and _is_plain_csv(sample, delimiter)


def _is_plain_csv(sample: list[list[str]], delimiter: str) -> bool:
    """Whether rows of one width hold prose, and no space follows a separator as it would follow punctuation."""
    cells = [cell for row in sample for cell in row[1:]]
    # The sample may end inside its last row.
    is_regular = len(sample) > 1 and len({len(row) for row in sample[: max(2, len(sample) - 1)]}) == 1
    return is_regular and delimiter != "\t" and any(map(is_prose, cells)) and not any(c[:1] == " " for c in cells)


def _is_one_column(head: str, options: ReadOptions) -> bool:
    """Whether the first line is a lone header, or there are several rows and each is in quotes."""
    first = head[:2000].lstrip().partition("\n")[0].strip()
    if first.strip('"') in (*_LONE_HEADERS, *options.text_columns):
        return True
    count = len(_sample(head, _ONE_COLUMN, strict=True)) if first.startswith('"') else 0
    return 1 < count <= head.count('\n"') + 1


def _delimiter(head: str, options: ReadOptions) -> str:
    """The separator that gives a header of known names; else one that gives rows of one width."""
    scores = {_ONE_COLUMN: (_header_score(_sample(head, _ONE_COLUMN), options), 0.5, 1)}
    for delimiter in filter(head.__contains__, _DELIMITERS):
        rows = _sample(head, delimiter)
        widths = [len(row) for row in rows]
        width = usual_width(widths)
        known = _header_score(rows, options, least_width=2)
        # In "No effusion, no pneumothorax." the comma is punctuation, as the space after it shows.
        is_punctuation = delimiter in ",;" and head.count(delimiter + " ") * 2 > head.count(delimiter)
        parts_first_row = bool(rows) and any(cell and not cell.startswith(" ") for cell in rows[0][1:])
        if known or (width > 1 and (parts_first_row or not is_punctuation)):
            scores[delimiter] = (known, widths.count(width) / len(widths), width)
    return max(scores, key=scores.__getitem__)


def _header_score(rows: list[list[str]], options: ReadOptions, least_width: int = 1) -> int:
    """The number of known names in the header; a row of them counts for more than a title that is one."""
    found = find_header(rows, options)
    return 0 if found is None or len(rows[found]) < least_width else known_names(rows[found], options) * least_width


def _sample(head: str, delimiter: str, strict: bool = False) -> list[list[str]]:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, strict=strict)
    try:
        return list(islice((row for row in reader if not is_blank(row)), SAMPLE_ROWS))
    except csv.Error:
        return []
