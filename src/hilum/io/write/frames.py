"""The flat tables as pandas or Polars frames."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any, Literal

from hilum.errors import HilumError
from hilum.io.write import encode
from hilum.io.write.base import layout_of
from hilum.io.write.tables import Columns, Row, Tables, full_rows
from hilum.records import Analysis

_PANDAS_TYPES = {str: "string", int: "Int64", float: "float64", bool: "boolean"}


def to_frames(
    records: Iterable[Analysis], library: Literal["pandas", "polars"] = "pandas", *, text: bool = True
) -> dict[str, Any]:
    """The frame "reports", and "labels", "findings" and "nodes" for the tasks that ran. `text=False` is `--no-text`."""
    if library not in ("pandas", "polars"):
        raise HilumError(f"Unknown library {library!r}. Choose pandas or polars.")
    try:
        module = import_module(library)
    except ModuleNotFoundError as error:
        raise HilumError(f"These frames need {library}. Run: pip install {library}") from error
    listed = list(records)
    tables = Tables(layout_of(listed, text))
    encoded = encode(tables, listed, 1)
    metadata = tables.metadata([encoded])
    make = _pandas if library == "pandas" else _polars
    return {
        table: make(module, next(full_rows([encoded], table, metadata)), columns | metadata.columns)
        for table, columns in tables.columns.items()
    }


def _pandas(pandas: Any, rows: list[Row], columns: Columns) -> Any:
    frame = pandas.DataFrame(rows, columns=list(columns), dtype=object)
    return frame.astype({name: _PANDAS_TYPES[kind] for name, kind in columns.items()})


def _polars(polars: Any, rows: list[Row], columns: Columns) -> Any:
    return polars.DataFrame(rows, schema=columns, orient="row")
