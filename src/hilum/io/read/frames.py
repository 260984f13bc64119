"""Tables that know their columns' names: pandas, Polars and Arrow tables, and rows from Python."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from hilum.errors import HilumError
from hilum.io.read.columns import SAMPLE_ROWS, Row
from hilum.io.read.images import with_images
from hilum.io.read.json_records import read_records
from hilum.io.read.layout import Layout
from hilum.io.read.line_rows import with_lines_joined
from hilum.io.read.options import ReadOptions
from hilum.io.read.source import Source
from hilum.records import Report

_BATCH_ROWS = 1024


def reports_from_frame(frame: Any, options: ReadOptions | None = None, **named: Any) -> Iterator[Report]:
    """The reports of a pandas, Polars or Arrow table. Options are given as `read` takes them, or as `ReadOptions`."""
    if hasattr(frame, "iter_rows"):
        names, rows = frame.columns, frame.iter_rows()
    elif hasattr(frame, "itertuples") and hasattr(frame, "iloc"):
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        names, rows = frame.columns, _pandas_rows(frame)
    elif hasattr(frame, "schema") and hasattr(frame, "num_rows"):
        slices = (frame.slice(start, _BATCH_ROWS) for start in range(0, frame.num_rows, _BATCH_ROWS))
        names, rows = frame.schema.names, arrow_rows(slices)
    else:
        raise HilumError(f"Expected a pandas, Polars or Arrow table, not {type(frame).__name__}.")
    return reports_from_rows(rows, options, columns=list(map(str, names)), **named)


def reports_from_rows(
    rows: Iterable[Mapping[str, Any]] | Iterable[Row],
    options: ReadOptions | None = None,
    *,
    columns: Sequence[str] | None = None,
    **named: Any,
) -> Iterator[Report]:
    """The reports of mappings, or of sequences of cells under `columns`."""
    source = Source("The table", "table", options or ReadOptions(**named))
    cells: Iterator[Any] = iter(rows)
    reports = read_records(enumerate(cells, 1), source, "row") if columns is None else read_rows(columns, cells, source)
    return with_images(chain(list(islice(reports, 1)), reports), source.options)


def read_rows(names: Sequence[str], rows: Iterator[Row], source: Source) -> Iterator[Report]:
    """One report for every row, even a blank one, so that results line up with the frame that they came from."""
    sample = list(islice(rows, SAMPLE_ROWS))
    layout = Layout.of_table(names, sample, source)
    reports = (layout.report(row, number, "row", number) for number, row in enumerate(chain(sample, rows), 1))
    yield from with_lines_joined(reports, layout)


def arrow_rows(batches: Iterable[Any]) -> Iterator[Row]:
    for batch in batches:
        yield from zip(*map(_arrow_cells, batch.columns), strict=True)


def _arrow_cells(column: Any) -> list[Any]:
    if str(column.type).startswith("timestamp[ns"):  # Python's own times stop at microseconds
        import pyarrow

        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    return list(column.to_pylist())


def _pandas_rows(frame: Any) -> Iterator[Row]:
    for start in range(0, len(frame), _BATCH_ROWS):
        cells = frame.iloc[start : start + _BATCH_ROWS].astype(object)
        yield from cells.where(cells.notna(), None).itertuples(index=False, name=None)
