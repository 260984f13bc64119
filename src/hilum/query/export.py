"""A query's answer as a file, or as bytes for a pipe."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import pyarrow.parquet as pq

from hilum.errors import HilumError
from hilum.io.write.base import to_json
from hilum.io.write.delimited import line
from hilum.io.write.excel import write_workbook
from hilum.io.write.jsonl import json_lines
from hilum.io.write.tables import Row, as_text

TEXT_FORMATS = ("jsonl", "ndjson", "csv", "tsv")
FILE_FORMATS = (*TEXT_FORMATS, "parquet", "xlsx")


class Answer:
    """The rows of a query, which can be read once. `reader` is a stream of Arrow batches."""

    def __init__(self, reader: Any) -> None:
        self._reader = reader
        self.names: list[str] = []
        for name in reader.schema.names:
            while name in self.names:
                name += "_"
            self.names.append(name)
        self.count = 0
        """The rows read so far."""

    def batches(self) -> Iterator[Any]:
        for batch in self._reader:
            self.count += batch.num_rows
            yield batch.rename_columns(self.names)

    def rows(self) -> Iterator[list[Row]]:
        """Batches of rows whose cells are text, numbers or None. Dates and lists become text."""
        for batch in self.batches():
            columns = msgspec.json.decode(to_json([column.to_pylist() for column in batch.columns]))
            cells = ([as_text(c) if isinstance(c, list | dict) else c for c in column] for column in columns)
            yield list(zip(*cells, strict=True))

    def encoded(self, kind: str) -> Iterator[bytes]:
        """The answer in one of `TEXT_FORMATS`."""
        if kind not in TEXT_FORMATS:
            raise HilumError(f"A query is printed as one of {', '.join(TEXT_FORMATS)}. For a file, use -o.")
        if kind in ("csv", "tsv"):
            delimiter = "," if kind == "csv" else "\t"
            yield (line(self.names, delimiter) + "\n").encode()
            for rows in self.rows():
                yield "".join((line(row, delimiter) or '""') + "\n" for row in rows).encode()
        else:
            for batch in self.batches():
                yield json_lines(batch.to_pylist())

    def save(self, path: Path, kind: str) -> None:
        """Write the answer whole, or not at all."""
        if kind not in FILE_FORMATS:
            raise HilumError(f"A query is saved as one of {', '.join(FILE_FORMATS)}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f"{path.name}.partial", dir=path.parent) as folder:
            built = Path(folder) / path.name
            if kind == "xlsx":
                write_workbook(built, {"cohort": self.names}, (("cohort", rows) for rows in self.rows()))
            elif kind == "parquet":
                schema = self._reader.schema.empty_table().rename_columns(self.names).schema
                with built.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
                    for batch in self.batches():
                        writer.write_batch(batch)
            else:
                with built.open("wb") as file:
                    file.writelines(self.encoded(kind))
            built.replace(path)
