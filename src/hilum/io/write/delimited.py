"""CSV and TSV. The reports table begins with chexpert-labeler's columns, in its order and coding."""

import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec

from hilum.io.write.base import Layout
from hilum.io.write.tables import Row, Tables, decode_batch, spool_lines, table_path
from hilum.records import CHEXPERT_CLASSES, Analysis, Assertion

CODES: dict[Assertion, float] = {"present": 1.0, "absent": 0.0, "possible": -1.0}
TEXT_COLUMN = "Reports"

_FORMULA = re.compile(r"(?![+-][0-9]+(?:\.[0-9]+)?\Z)['\s]*+[=+\-@]")
"""What a spreadsheet would run. Apostrophes before it count too, so that `unguarded` can tell ours from the text's."""
_PLAIN_START = frozenset('abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789[{"')


class Csv(Tables):
    delimiter = ","

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        names = list(self.columns["reports"])
        first = ["text", *self.classes[: len(CHEXPERT_CLASSES)], "id", *self.classes[len(CHEXPERT_CLASSES) :], "error"]
        self._names = [*first, *(name for name in names if name not in first)]
        self._order = [(names.index(name), name in self.classes) for name in self._names]

    def rows(self, records: Sequence[Analysis], first_row: int) -> dict[str, list[Any]]:
        """Each row as its report's number and its finished line, which lacks only the metadata."""
        return {
            table: [(row[0], line(self._coded(row) if table == "reports" else row, self.delimiter)) for row in rows]
            for table, rows in super().rows(records, first_row).items()
        }

    def finish(self, spool: Path, path: Path) -> None:
        metadata = self.metadata(spool_lines(spool))
        with ExitStack() as stack:
            files = {}
            for table, columns in self.columns.items():
                files[table] = stack.enter_context(table_path(path, table).open("w", encoding="utf-8", newline=""))
                names = [TEXT_COLUMN, *self._names[1:]] if table == "reports" else list(columns)
                files[table].write(line([*names, *metadata.columns], self.delimiter) + "\n")
            for batch in map(decode_batch, spool_lines(spool)):
                ends = {
                    row: line([None, *cells], self.delimiter) + "\n" for row, cells in metadata.cells(batch).items()
                }
                for table, rows in batch.rows.items():
                    files[table].write("".join([start + ends[row] for row, start in msgspec.json.decode(rows)]))

    def _coded(self, row: Row) -> Row:
        return [CODES.get(row[index]) if is_class else row[index] for index, is_class in self._order]


class Tsv(Csv):
    delimiter = "\t"


def line(cells: Iterable[object], delimiter: str = ",") -> str:
    """One row, without its line ending. Text that would be a formula gets an apostrophe in front.

    Anything but plain words is quoted, lest a spreadsheet that splits on semicolons start a cell inside it.
    """
    parts = []
    for cell in cells:
        if cell is None:
            parts.append("")
        elif not isinstance(cell, str):
            parts.append(str(cell))
        elif cell.replace(" ", "_").isidentifier():
            parts.append(cell)
        else:
            guard = "'" if cell[:1] not in _PLAIN_START and _FORMULA.match(cell) else ""
            parts.append('"' + guard + cell.replace('"', '""') + '"')
    return delimiter.join(parts)


def unguarded(cell: str) -> str:
    """The text that a cell was written from."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
