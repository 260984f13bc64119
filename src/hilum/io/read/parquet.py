"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterator
from itertools import filterfalse
from urllib.parse import unquote

from hilum.errors import require
from hilum.io.read.frames import arrow_rows, read_rows
from hilum.io.read.grid import is_blank
from hilum.io.read.source import Source
from hilum.io.read.streams import Stream, seekable
from hilum.records import Report

_BATCH_ROWS = 1024


def read_parquet(stream: Stream, source: Source) -> Iterator[Report]:
    parquet = require("pyarrow.parquet", "tables")
    with seekable(stream) as file:
        table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        names = table.schema_arrow.names
        rows = filterfalse(is_blank, arrow_rows(table.iter_batches(_BATCH_ROWS, use_threads=False)))
        partition = {name: value for name, value in _partition(source.id).items() if name not in names}
        yield from read_rows([*names, *partition], ((*row, *partition.values()) for row in rows), source)


def _partition(path: str) -> dict[str, str | None]:
    """The columns that a partitioned data set keeps in its folders' names, as in year=2024/part-0."""
    pairs = (unquote(folder).split("=", 1) for folder in path.split("/")[:-1] if "=" in folder)
    return {name: None if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}
