"""Excel: one workbook with a sheet for each table. What passes Excel's limits continues elsewhere, and is never cut."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from hilum.errors import HilumError
from hilum.io.write.tables import Row, Tables, full_rows, spool_lines

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL = 32_767
"""In UTF-16 units, of which a character takes one or two."""
PIECE = 16_000
OVERFLOW = "overflow"
CONTINUED = f" [continued in the sheet '{OVERFLOW}']"


class Excel(Tables):
    def companions(self, path: Path) -> list[Path]:
        return []

    def finish(self, spool: Path, path: Path) -> None:
        metadata = self.metadata(spool_lines(spool))
        headers = {table: [*columns, *metadata.columns] for table, columns in self.columns.items()}
        parts = ((table, rows) for table in headers for rows in full_rows(spool_lines(spool), table, metadata))
        write_workbook(path, headers, parts)


def write_workbook(path: Path, headers: dict[str, list[str]], parts: Iterable[tuple[str, Iterable[Row]]]) -> None:
    """A sheet for each of `headers`. Each of `parts` is a sheet's name and more rows for it."""
    book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    book.set_properties({"created": datetime(2000, 1, 1)})  # The same results give the same bytes.
    overflow = _Sheets(book, OVERFLOW, ["sheet", "sheet_row", "column", "part", "text"], None)
    tables = {table: _Sheets(book, table, header, overflow) for table, header in headers.items()}
    for sheets in tables.values():
        sheets.start_sheet()
    for table, rows in parts:
        for row in rows:
            tables[table].add(row)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None


class _Sheets:
    """One table. When its sheet is full, it goes on in "name 2", and so on."""

    def __init__(self, book: xlsxwriter.Workbook, name: str, header: list[str], overflow: "_Sheets | None") -> None:
        if len(header) > MAX_COLUMNS:
            raise HilumError(f"Excel holds {MAX_COLUMNS:,} columns, and the metadata needs more. Write JSON Lines.")
        self._book, self._name, self._header, self._overflow = book, name, header, overflow
        self._sheets = 0
        self._next_row = MAX_ROWS

    def start_sheet(self) -> None:
        self._sheets += 1
        self._sheet = self._book.add_worksheet(self._name if self._sheets == 1 else f"{self._name} {self._sheets}")
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_column(1, len(self._header) - 1, 16)
        self._next_row = 0
        self.add(self._header)

    def add(self, row: Row) -> None:
        if self._next_row == MAX_ROWS:
            self.start_sheet()
        for column, cell in enumerate(row):
            if isinstance(cell, str):
                self._write_text(column, cell)
            elif cell is not None:
                self._sheet.write(self._next_row, column, cell)
        self._next_row += 1

    def _write_text(self, column: int, text: str) -> None:
        if self._overflow and len(text) > PIECE and len(text.encode("utf-16-le")) > 2 * MAX_CELL:
            for part, start in enumerate(range(PIECE, len(text), PIECE), 2):
                place = (self._sheet.name, self._next_row + 1, self._header[column], part)
                self._overflow.add((*place, text[start : start + PIECE]))
            text = text[:PIECE] + CONTINUED
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own XML and write it unescaped.
            self._sheet.write_rich_string(self._next_row, column, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(self._next_row, column, text)
