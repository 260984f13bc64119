"""Reports from whatever carries them, one at a time and in flat memory."""

from collections.abc import Iterator, Sequence
from os import PathLike

from hilum.io.read.frames import reports_from_frame, reports_from_rows
from hilum.io.read.inputs import read_bytes, read_sources
from hilum.io.read.options import ReadOptions
from hilum.records import Report

__all__ = ["ReadOptions", "read", "read_bytes", "read_sources", "reports_from_frame", "reports_from_rows"]


def read(
    *sources: str | PathLike[str],
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    patient_column: str | None = None,
    date_column: str | None = None,
    image_column: str | None = None,
    images: str | PathLike[str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Iterator[Report]:
    """The reports in files and folders, or on standard input for "-". See `ReadOptions` for the options.

    A missing file or an ambiguous table raises `HilumError` at once. A broken record, or a broken file in a folder or
    archive, gives a report whose `error` says where and why, and reading goes on.
    """
    options = ReadOptions(text_column, id_column, image_column, images, sheet, encoding, patient_column, date_column)
    return read_sources(sources, options)
