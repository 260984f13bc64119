"""What a user can say about the input, where the files do not say it themselves."""

import codecs
from collections.abc import Sequence
from os import PathLike, fspath

from msgspec import Struct, structs

from hilum.errors import HilumError


class ReadOptions(Struct, frozen=True):
    """Whatever is left as None is found from the input.

    Several `text_column` names are joined under their headers. `images` is a folder of images, which are tied to
    reports by id unless a column names them. `sheet` is a sheet's name, or its number from 1.
    Without `follow_images`, an image column is ignored, so that an upload cannot name a file.
    """

    text_column: str | Sequence[str] | None = None
    id_column: str | None = None
    image_column: str | None = None
    images: str | PathLike[str] | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    patient_column: str | None = None
    date_column: str | None = None
    follow_images: bool = True

    def __post_init__(self) -> None:
        # Plain values, so that options can be compared and saved with a run.
        structs.force_setattr(self, "text_column", self.text_columns or None)
        if self.images is not None:
            structs.force_setattr(self, "images", fspath(self.images))
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise HilumError(f"Unknown encoding {self.encoding!r}. Try utf-8, cp1252 or utf-16-le.") from None

    @property
    def text_columns(self) -> tuple[str, ...]:
        return (self.text_column,) if isinstance(self.text_column, str) else tuple(self.text_column or ())

    @property
    def field_columns(self) -> dict[str, str]:
        """The other columns that the user named, by the field of a report that each fills."""
        named = {
            "id": self.id_column,
            "image": self.image_column,
            "patient_id": self.patient_column,
            "date": self.date_column,
        }
        return {field: name for field, name in named.items() if name}
