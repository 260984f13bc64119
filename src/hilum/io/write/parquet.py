"""Parquet: the reports table at the output's name, and each other table beside it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from hilum.io.write.tables import Columns, Row, Tables, full_rows, spool_lines, table_path

ROW_GROUP_BYTES = 6_000_000

_TYPES = {str: "string", int: "int64", float: "float64", bool: "bool"}


class Parquet(Tables):
    def finish(self, spool: Path, path: Path) -> None:
        metadata = self.metadata(spool_lines(spool))
        for table, columns in self.columns.items():
            _write(table_path(path, table), columns | metadata.columns, full_rows(spool_lines(spool), table, metadata))


def _write(path: Path, columns: Columns, batches: Iterable[Sequence[Row]]) -> None:
    # Imported only here, so that workers do without it.
    import pyarrow.json
    import pyarrow.parquet

    schema = pyarrow.schema([(name, _TYPES[kind]) for name, kind in columns.items()])
    encoder = msgspec.json.Encoder()
    with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        held, size = [], 0
        for rows in filter(None, batches):
            # By way of JSON, because `pyarrow.array` imports pandas, and 60 MB, wherever that is installed.
            lines = encoder.encode_lines([dict(zip(columns, row, strict=True)) for row in rows])
            reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines) + 1)
            held.append(pyarrow.json.read_json(pyarrow.BufferReader(lines), reading, pyarrow.json.ParseOptions(schema)))
            size += len(lines)
            if size > ROW_GROUP_BYTES:
                writer.write_table(pyarrow.concat_tables(held))
                held, size = [], 0
        if held:
            writer.write_table(pyarrow.concat_tables(held))
