"""The options that `analyze` and `serve` share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Tasks = Annotated[
    str | None,
    Option(metavar="LIST", help="Some of labels,findings,nodes,impression,xray. By default, the first four."),
]
Models = Annotated[list[str] | None, Option(metavar="DIR", help="A model directory or built-in name. May be repeated.")]
Vocabulary = Annotated[Path | None, Option(metavar="FILE", help="Your own classes, phrases and cues.")]
Workers = Annotated[int | None, Option(metavar="N", min=1, help="Processes. By default, one a core on large input.")]
TextColumn = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="The column that holds the report. Repeat it for a column a section."),
]
IdColumn = Annotated[str | None, Option(metavar="NAME", help="The column that holds the report's id.")]
ImageColumn = Annotated[str | None, Option(metavar="NAME", help="The column that holds the image's path.")]
Images = Annotated[Path | None, Option(metavar="DIR", help="A folder of the reports' images.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet to read from a workbook.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The input's encoding, if not UTF-8, UTF-16 or Windows-1252.")
]
