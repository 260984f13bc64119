"""Results of any table format, or JSON Lines, as the DuckDB tables reports, labels, findings and nodes."""

import csv
import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset
from msgspec.structs import replace

from hilum.errors import HilumError
from hilum.io.write import format_name, load_format, spool_records
from hilum.io.write.base import layout_of
from hilum.io.write.delimited import CODES, TEXT_COLUMN, unguarded
from hilum.io.write.excel import CONTINUED, OVERFLOW
from hilum.io.write.jsonl import load_records
from hilum.io.write.tables import DETAILS, TABLES, table_path

Database = duckdb.DuckDBPyConnection

_SQL_TYPES = {int: "BIGINT", float: "DOUBLE"}
_UNGUARD = r"regexp_replace({}, '^''([''\s\pZ\x0b\x1c-\x1f\x85]*[=+\-@])', '\1')"
_SAFE_TO_SHOW = (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException, duckdb.OutOfMemoryException)
"""Errors that quote the query. The others may quote a cell."""


class Sql(NamedTuple):
    text: str
    parameters: Sequence[Any] = ()


@contextmanager
def opened(path: Path, wanted: Collection[str] = TABLES) -> Iterator[Database]:
    """A database over the results at `path`. It has the tables of the tasks that ran, or at least the `wanted` ones."""
    if not path.is_file():
        raise HilumError(f"There is no file {path}. Name an output of `hilum analyze`.")
    kind = format_name(path)
    if kind.startswith("fhir"):
        raise HilumError("FHIR output cannot be queried here. Use results in JSON Lines, Parquet, CSV or Excel.")
    with tempfile.TemporaryDirectory(prefix="hilum-") as folder:
        settings: Any = {"autoinstall_known_extensions": False, "temp_directory": folder}
        with duckdb.connect(config=settings) as database:
            database.execute("SET enable_progress_bar = false")
            try:
                if kind == "xlsx":
                    _attach_workbook(database, path)
                elif kind in ("csv", "tsv"):
                    _attach_delimited(database, path, "," if kind == "csv" else "\t")
                else:
                    _attach_parquet(database, path if kind == "parquet" else _converted(path, Path(folder), wanted))
                if not {"row", "id", "error", "models"} <= {*columns_of(database, "reports")}:
                    raise _not_results(path)
                yield database
            except _SAFE_TO_SHOW as error:
                raise HilumError(" ".join(str(error).partition("\nLINE")[0].split())) from error
            except (duckdb.Error, pa.ArrowException, UnicodeDecodeError, EOFError) as error:
                raise HilumError(
                    f"The query stopped with {type(error).__name__}: a value or a file is not of the kind that it "
                    "needs. The details are not shown, as they may quote a report."
                ) from error


def columns_of(database: Database, table: str) -> list[str]:
    """The table's columns in order, or none if there is no such table."""
    query = "SELECT column_name FROM duckdb_columns() WHERE table_name = ? ORDER BY column_index"
    return [name for (name,) in database.execute(query, [table]).fetchall()]


def quoted(name: str) -> str:
    """A column's name as SQL."""
    return '"' + name.replace('"', '""') + '"'


def _converted(path: Path, folder: Path, wanted: Collection[str]) -> Path:
    layout = layout_of(load_records(path))
    unwanted = {"findings", "nodes"}.difference(wanted)
    form = load_format("parquet", replace(layout, tasks=tuple(task for task in layout.tasks if task not in unwanted)))
    spool_records(load_records(path), form, folder / "spool")
    form.finish(folder / "spool", folder / "results.parquet")
    return folder / "results.parquet"


def _files(path: Path) -> dict[str, Path]:
    return {table: file for table in TABLES if (file := table_path(path, table)).is_file()}


def _attach_parquet(database: Database, path: Path) -> None:
    for table, file in _files(path).items():
        database.register(table, pyarrow.dataset.dataset(file, format="parquet"))


def _attach_delimited(database: Database, path: Path, delimiter: str) -> None:
    for table, file in _files(path).items():
        with file.open(encoding="utf-8-sig", newline="") as lines:
            header = next(csv.reader(lines, delimiter=delimiter), [])
        if not {"row", "id"} <= {*header}:
            raise _not_results(file)
        form = pyarrow.dataset.CsvFileFormat(
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            read_options=pyarrow.csv.ReadOptions(block_size=1 << 25),
            convert_options=pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(header, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        cells = {unguarded(name): _UNGUARD.format(quoted(name)) for name in header}
        if table == "reports":
            cells = _as_reports_table(cells)
        _attach_typed(database, table, pyarrow.dataset.dataset(file, format=form), cells)


def _as_reports_table(cells: dict[str, str]) -> dict[str, str]:
    """Undo chexpert-labeler's order and coding, so that one query works on every format."""
    names = list(cells)
    cases = " ".join(f"WHEN {code} THEN '{assertion}'" for assertion, code in CODES.items())
    for name in names[1 : names.index("error") if "error" in names else 0]:
        if name != "id":
            cells[name] = f"CASE CAST({cells[name]} AS DOUBLE) {cases} END"
    return {"row": cells.pop("row"), "id": cells.pop("id"), "text": cells.pop(TEXT_COLUMN, "NULL"), **cells}


def _attach_workbook(database: Database, path: Path) -> None:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        sheets: dict[str, list[list[Any]]] = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
        }
    except CalamineError:
        raise _not_results(path) from None

    def parts(table: str) -> list[list[list[Any]]]:
        return [rows for name, rows in sheets.items() if re.fullmatch(rf"{table}( \d+)?", name) and rows]

    for sheet, row, column, part, text in (row for rows in parts(OVERFLOW) for row in rows[1:]):
        cells, index = sheets[sheet][int(row) - 1], sheets[sheet][0].index(column)
        cells[index] = (cells[index].removesuffix(CONTINUED) if part == 2 else cells[index]) + text
    for table in TABLES:
        if found := parts(table):
            data = {
                str(name): pa.array([_cell_text(row[index]) for rows in found for row in rows[1:]], pa.string())
                for index, name in enumerate(found[0][0])
            }
            _attach_typed(database, table, pa.table(data), {name: quoted(name) for name in data})


def _cell_text(cell: object) -> str | None:
    return None if cell == "" else str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _attach_typed(database: Database, table: str, strings: Any, cells: dict[str, str]) -> None:
    """Make `table` from `strings`, with each column computed by its SQL in `cells`. Metadata stays text."""
    kinds = {name: _SQL_TYPES.get(kind, "VARCHAR") for name, kind in DETAILS.get(table, {"row": int}).items()}
    listed = ", ".join(f"CAST({sql} AS {kinds.get(name, 'VARCHAR')}) AS {quoted(name)}" for name, sql in cells.items())
    database.register(f"stored_{table}", strings)
    database.execute(f"CREATE TEMPORARY VIEW {table} AS SELECT {listed} FROM stored_{table}")


def _not_results(path: Path) -> HilumError:
    return HilumError(f"{path} is not the reports table of an output of `hilum analyze`.")
