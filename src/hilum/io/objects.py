"""Reports from what a Python caller has at hand."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice
from os import PathLike
from typing import Any

from hilum.errors import HilumError
from hilum.io.read.frames import reports_from_frame, reports_from_rows
from hilum.records import Failure, Report


def as_reports(reports: Any, **columns: Any) -> Iterator[Report]:
    """The reports in a table, or in an iterable of texts, `Report`s or mappings."""
    if isinstance(reports, str | bytes | PathLike | Mapping):
        raise HilumError("Expected many reports. Use analyze(text) for one, or stream(hilum.read(path)) for a file.")
    if hasattr(reports, "columns"):
        return reports_from_frame(reports, **columns)
    items = iter(reports)
    first = list(islice(items, 1))
    if first and isinstance(first[0], Mapping):
        return reports_from_rows(chain(first, items), **columns)
    return (as_report(item, str(number)) for number, item in enumerate(chain(first, items), 1))


def as_report(item: object, name: str) -> Report:
    if isinstance(item, Report):
        return item
    if isinstance(item, str):
        return Report(name, item)
    return Report(name, "", error=Failure("not_text", f"Report {name} is a {type(item).__name__}, not text."))
