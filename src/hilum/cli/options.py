"""The options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from hilum.io.read import ReadOptions

Tasks = Annotated[
    str | None,
    Option(metavar="LIST", help="Some of labels,findings,nodes,impression,xray. By default, the first four."),
]
Models = Annotated[list[str] | None, Option(metavar="DIR", help="A model directory or built-in name. May be repeated.")]
Vocabulary = Annotated[Path | None, Option(metavar="FILE", help="Your own classes, phrases and cues.")]
Workers = Annotated[int | None, Option(metavar="N", min=1, help="Processes. By default, one a core on large input.")]


def _reading(
    *,
    text_column: Annotated[
        list[str] | None, Option(metavar="NAME", help="The column of the report. Repeat it for a column a section.")
    ] = None,
    id_column: Annotated[str | None, Option(metavar="NAME", help="The column of the report's id.")] = None,
    patient_column: Annotated[str | None, Option(metavar="NAME", help="The column of the patient's id.")] = None,
    date_column: Annotated[str | None, Option(metavar="NAME", help="The column of the exam's date.")] = None,
    image_column: Annotated[str | None, Option(metavar="NAME", help="The column of the image's path.")] = None,
    images: Annotated[Path | None, Option(metavar="DIR", help="A folder of the reports' images.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet to read from a workbook.")] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The input's encoding, if not UTF-8, UTF-16 or Windows-1252.")
    ] = None,
) -> None:
    """The options that make up a `ReadOptions`."""


def reads_reports(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `_reading`. It gets them as one keyword argument, `reading`."""
    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "reading"]
    shared = inspect.signature(_reading).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        reading = ReadOptions(**{name: given.pop(name) for name in shared})
        command(**given, reading=reading)

    run.__signature__ = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    return run
