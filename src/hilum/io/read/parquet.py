"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterator
from urllib.parse import unquote

from msgspec import structs

from hilum.errors import require
from hilum.io.read.frames import arrow_rows, read_rows
from hilum.io.read.source import Source
from hilum.io.read.streams import Stream, seekable
from hilum.records import Report

_BATCH_ROWS = 1024


def read_parquet(stream: Stream, source: Source) -> Iterator[Report]:
    parquet = require("pyarrow.parquet", "tables")
    with seekable(stream) as file:
        table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        batches = table.iter_batches(_BATCH_ROWS, use_threads=False)
        reports = read_rows(table.schema_arrow.names, arrow_rows(batches), source)
        if partition := _partition(source.id):
            reports = (structs.replace(report, metadata=partition | report.metadata) for report in reports)
        yield from reports


def _partition(path: str) -> dict[str, str | None]:
    """The columns that a partitioned data set keeps in its folders' names, as in year=2024/part-0."""
    pairs = (unquote(folder).split("=", 1) for folder in path.split("/")[:-1] if "=" in folder)
    return {name: None if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}
