"""Lines to rows of cells, such that a broken row costs no other."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator

from hilum.io.read.columns import PlacedRow
from hilum.io.read.decode import check_decoded
from hilum.io.read.limits import MAX_RECORD_CHARACTERS, Unreadable, record_too_large


class _Lines:
    """Feeds the csv module, and remembers the lines of the current row so that a broken one can give them back."""

    def __init__(self, source: Iterable[str | None]) -> None:
        self._source = iter(source)
        self._again: deque[str | None] = deque()
        self._given_back_to = 0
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
        if self.number - len(self.row) + 1 < self._given_back_to:
            return False
        self._given_back_to = self.number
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


def split_rows(lines: Iterable[str | None], delimiter: str, is_spaced: bool) -> Iterator[PlacedRow]:
    """Each row with the number of its first line. `is_spaced` says that a space follows every separator."""
    feed = _Lines(lines)
    reader = csv.reader(feed, delimiter=delimiter, strict=True, skipinitialspace=is_spaced)
    while True:
        feed.row, feed.size, feed.ended = [], 0, False
        place = feed.number + 1
        row: list[str] | Unreadable | None
        try:
            row = next(reader, None)
            if row is None:
                return
        except Unreadable as problem:
            row = problem
        except csv.Error:
            row = _misquoted(feed, delimiter)
        if isinstance(row, list):
            try:
                check_decoded("".join(feed.row))
            except Unreadable as problem:
                row = problem
        if isinstance(row, Unreadable) and feed.row:
            row.first_cell = feed.row[0][:100].partition(delimiter)[0].strip('"')
        yield place, row


def _misquoted(feed: _Lines, delimiter: str) -> list[str] | Unreadable:
    if len(feed.row) == 1 and not feed.ended:
        # A program that never quotes wrote a report that begins with a quotation.
        return feed.row[0].rstrip("\r\n").split(delimiter)
    last = feed.number
    taken = "" if feed.give_back() else f", and takes in the lines up to {last}"
    return Unreadable("malformed", f"a quote opens in this row and is not closed at the end of a cell{taken}")
