"""CSV and TSV, with commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from hilum.io.read.columns import FIELD_NAMES, SAMPLE_ROWS, TEXT_NAMES, is_prose
from hilum.io.read.decode import check_decoded, lines
from hilum.io.read.grid import PlacedRow, find_header, is_blank, known_names, read_grid, usual_width
from hilum.io.read.limits import MAX_RECORD_CHARACTERS, Unreadable, record_too_large
from hilum.io.read.options import ReadOptions
from hilum.io.read.source import Source
from hilum.io.read.text import squeeze_name
from hilum.records import Report

_DELIMITERS = ",\t;|"
_ONE_COLUMN = "\uffff"  # not a character, so it parts nothing
_PAIR_OF_NAMES = re.compile(r"(?:^|\n)[^\n.:,;\t|]{0,40}[,;\t|][^\n.:]*(?:\n|$)")
_LONE_HEADERS = ("text", "report", "report_text", "Reports", "Report Impression")


def read_delimited(chunks: Iterator[str], source: Source) -> Iterator[Report]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    head = next(chunks, "")
    delimiter = _delimiter(head, source.options)
    yield from read_grid(_rows(_Lines(lines(chain([head], chunks))), delimiter), source, "line")


def looks_delimited(head: str, options: ReadOptions) -> bool:
    """Whether text that is not named as a table is one, and not a report with some commas or tabs in it."""
    first = head[:2000].lstrip().partition("\n")[0].strip()
    if first.strip('"') in (*_LONE_HEADERS, *options.text_columns):
        return True
    if first.startswith('"'):
        rows = _sample(head, _ONE_COLUMN, strict=True)
        if len(rows) > 1 and head.count('\n"') >= len(rows) - 1:
            return True
    if not _PAIR_OF_NAMES.search(head, 0, 500) or (delimiter := _delimiter(head, options)) == _ONE_COLUMN:
        return False
    rows = _sample(head, delimiter)
    if (found := find_header(rows, options)) is None:
        return False
    header, body = rows[found], rows[found + 1 :]
    keys = {squeeze_name(name) for name in header}
    named = known_names(header, options) >= 2 or bool(keys & {*TEXT_NAMES, *FIELD_NAMES["id"]})
    holds_prose = any(is_prose(cell) for row in body for cell in row) and (found == 0 and delimiter != "\t")
    regular = len(header) > 1 and usual_width([len(row) for row in body]) == len(header)
    return regular and (named or (holds_prose and not any(name.startswith(" ") for name in header)))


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


class _Lines:
    """Feeds the csv module, and remembers the lines of the current row so that a broken one can give them back."""

    def __init__(self, source: Iterable[str | None]) -> None:
        self._source = iter(source)
        self._again: deque[str | None] = deque()
        self.row: list[str] = []
        self.size = 0
        self.number = 0
        self.ended = False

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._again.popleft() if self._again else next(self._source, "")
        if line == "":
            self.ended = True
            raise StopIteration
        self.number += 1
        if line is None:
            raise record_too_large()
        self.row.append(line)
        self.size += len(line)
        if self.size > MAX_RECORD_CHARACTERS:
            raise self._skip_quoted()
        return line

    def give_back(self) -> bool:
        """Offer all but the row's first line again. Lines are read twice at most, which keeps time linear."""
        if self._again:
            return False
        self._again.extend(self.row[1:])
        self.number -= len(self.row) - 1
        return True

    def _skip_quoted(self) -> Unreadable:
        quotes = sum(line.count('"') for line in self.row)
        while quotes % 2 and (line := next(self._source, "")) != "":
            self.number += 1
            quotes += (line or "").count('"')
        cause = f"{record_too_large().cause}, or a quote is never closed. Reading goes on after line {self.number}"
        return Unreadable("too_large", cause)


def _rows(feed: _Lines, delimiter: str) -> Iterator[PlacedRow]:
    reader = csv.reader(feed, delimiter=delimiter, strict=True, skipinitialspace=False)
    while True:
        feed.row, feed.size, feed.ended = [], 0, False
        place = feed.number + 1
        try:
            row = next(reader, None)
            if row is None:
                return
            for line in feed.row:
                check_decoded(line)
            yield place, row
        except Unreadable as problem:
            yield place, problem
        except csv.Error:
            yield place, _misquoted(feed, delimiter)


def _misquoted(feed: _Lines, delimiter: str) -> list[str] | Unreadable:
    if len(feed.row) == 1 and not feed.ended:
        # A program that never quotes wrote a report that begins with a quotation.
        try:
            check_decoded(feed.row[0])
        except Unreadable as problem:
            return problem
        return feed.row[0].rstrip("\r\n").split(delimiter)
    last = feed.number
    taken = "" if feed.give_back() else f", and takes in the lines up to {last}"
    return Unreadable("malformed", f"a quote opens in this row and is not closed at the end of a cell{taken}")
