"""Parquet: the reports table at the output's name, and each other table beside it."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from hilum.io.write.tables import Columns, Row, Tables, full_rows, table_path

ROW_GROUP_BYTES = 2_000_000

ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


class Parquet(Tables):
    def finish(self, spool: Path, path: Path) -> None:
        metadata, batches = self.read_spool(spool)
        with ExitStack() as stack:
            writers = {
                table: _RowGroups(stack, table_path(path, table), columns | metadata.columns)
                for table, columns in self.columns.items()
            }
            for batch in batches:
                for table, rows in full_rows(batch, metadata).items():
                    writers[table].add(rows)
            for writer in writers.values():
                writer.flush()


class _RowGroups:
    """Gathers rows until they make a row group."""

    def __init__(self, stack: ExitStack, path: Path, columns: Columns) -> None:
        self._schema = pa.schema([(name, ARROW_TYPES[kind]) for name, kind in columns.items()])
        file = stack.enter_context(path.open("wb"))
        # The system's allocator gives memory back; Arrow's own would keep tens of megabytes more.
        self._pool = pa.system_memory_pool()
        self._writer = stack.enter_context(pq.ParquetWriter(file, self._schema, memory_pool=self._pool))
        self._held: list[pa.RecordBatch] = []
        self._bytes = 0

    def add(self, rows: Sequence[Row]) -> None:
        if rows:
            arrays = [
                pa.array(values, kind, memory_pool=self._pool)
                for values, kind in zip(zip(*rows, strict=True), self._schema.types, strict=True)
            ]
            self._held.append(pa.record_batch(arrays, schema=self._schema))
            self._bytes += self._held[-1].nbytes
        if self._bytes > ROW_GROUP_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._held:
            self._writer.write_table(pa.Table.from_batches(self._held))
        self._held, self._bytes = [], 0
