"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO, Any

from msgspec import structs

from hilum.errors import HilumError
from hilum.io.read.columns import SAMPLE_ROWS, PlacedRow, find_column, listed, prose_columns, text_columns_by_name
from hilum.io.read.grid import find_header, is_blank, read_grid
from hilum.io.read.limits import MAX_WORKBOOK_BYTES, Unreadable
from hilum.io.read.source import Source, notify
from hilum.io.read.streams import Expansion
from hilum.io.read.values import as_text
from hilum.records import Report

_EMPTY, _FILLED, _PROSE, _NAMED = range(4)
"""How likely a sheet is to hold the reports. The likeliest has a header that names their column."""


def is_workbook(file: IO[bytes]) -> bool:
    """Whether a zip or an older Office file is a workbook. One that is too large to load is refused here."""
    import zipfile

    if not zipfile.is_zipfile(file):
        file.seek(0)
        return file.read(2) != b"PK"
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
    names = {member.filename for member in members}
    if "word/document.xml" in names:
        raise Unreadable("unsupported", "this is a Word document. Save it as plain text first")
    if not names & {"xl/workbook.xml", "xl/workbook.bin"} and not names >= {"mimetype", "content.xml"}:
        return False
    size = sum(member.file_size for member in members)
    if size > MAX_WORKBOOK_BYTES:
        raise Unreadable("too_large", f"the workbook unpacks to over {MAX_WORKBOOK_BYTES // 10**9} GB. Save it as CSV")
    expansion = Expansion()
    with expansion.deeper():
        expansion.counter()(sum(member.compress_size for member in members))
        expansion.unpacked(size)
    return True


def read_workbook(file: IO[bytes], source: Source) -> Iterator[Report]:
    """The sheet that the user named, or else the one that holds reports."""
    import python_calamine

    from hilum.io.read.excel_zeros import padded_cells

    file.seek(0)
    try:
        workbook = python_calamine.CalamineWorkbook.from_filelike(file)
    except python_calamine.CalamineError:
        raise Unreadable("malformed", "the file is damaged, has a password, or is not a workbook") from None
    name, sheet, others = _report_sheet(workbook, source)
    rows = _rows(sheet, padded_cells(file, name))
    yield from read_grid(rows, structs.replace(source, name=f"{source.name}, sheet {name!r}"), "row")
    if others:
        notify(f"{source.name!r}: read the sheet {name!r}, and not {listed(others)}. Name another with --sheet.")


def _sheet_names(workbook: Any, source: Source) -> Sequence[str]:
    names: list[str] = workbook.sheet_names
    if (wanted := source.options.sheet) is None:
        return names
    choices = {str(number): name for number, name in enumerate(names, 1)} | {name.casefold(): name for name in names}
    if (name := choices.get(str(wanted).casefold())) is None:
        raise HilumError(f"{source.name} has no sheet {wanted!r}. The sheets are {listed(names)}.")
    return [name]


def _load(workbook: Any, name: str) -> Any:
    from python_calamine import CalamineError

    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError:
        raise Unreadable("malformed", f"sheet {name!r} is damaged, or has a stray cell far from its table") from None


def _report_sheet(workbook: Any, source: Source) -> tuple[str, Any, list[str]]:
    """The one sheet that holds reports, and the names of others with prose, such as a cover or a legend."""
    ranks: dict[str, int] = {}
    best, chosen = -1, None
    for name in _sheet_names(workbook, source):  # Only the best so far stays in memory.
        sheet = _load(workbook, name)
        ranks[name] = _likelihood(sheet, source)
        if ranks[name] > best:
            best, chosen = ranks[name], sheet
    likely = [name for name, rank in ranks.items() if rank == best]
    if len(likely) > 1 and best:
        raise HilumError(f"{source.name}: sheets {listed(likely)} may each hold reports. Name one with --sheet.")
    return likely[0], chosen, [name for name, rank in ranks.items() if rank == _PROSE < best]


def _likelihood(sheet: Any, source: Source) -> int:
    rows = list(
        islice((row for _, row in _rows(sheet, {}) if isinstance(row, list) and not is_blank(row)), SAMPLE_ROWS)
    )
    if not rows:
        return _EMPTY
    if (found := find_header(rows, source.options)) is not None:
        names = [as_text(cell) for cell in rows[found]]
        if wanted := source.options.text_columns:
            if all(find_column(name, names) is not None for name in wanted):
                return _NAMED
        elif text_columns_by_name(names, rows[found + 1 :]):
            return _NAMED
    return _PROSE if prose_columns(len(rows[0]), rows) else _FILLED


def _rows(sheet: Any, digits: dict[tuple[int, int], int]) -> Iterator[PlacedRow]:
    if sheet.height:
        for number, row in enumerate(sheet.iter_rows(preserve_errors=True), 1):
            columns = enumerate(row, sheet.end[1] + 1 - len(row))
            yield number, [_cell(cell, digits.get((number, column))) for column, cell in columns]


def _cell(cell: object, digits: int | None) -> object:
    """A cell as the sheet shows it. Excel has one kind of number, so a whole one is an integer while it is exact."""
    if type(cell).__name__ == "CellError":
        return getattr(cell, "value", "")
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        cell = int(cell)
    return f"{cell:0{digits}}" if digits and type(cell) is int else cell
