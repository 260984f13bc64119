"""X-rays: by upload, or those of the corpus. No request ever gives a path."""

import base64
import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile
from msgspec import Struct
from msgspec.structs import replace
from PIL import Image

from hilum.nn.images import ImageError, read_image
from hilum.records import Explanation, Report
from hilum.server.analysis import Results
from hilum.server.lanes import SharedPipeline
from hilum.server.wire import documented, invalid, reply

SHOWN_PIXELS = 1024

_NO_MODEL = "The image was not analysed, because the service was started without an X-ray model."


class Picture(Struct, frozen=True):
    """The image as a JPEG data URL, or why it cannot be read. `explanation` needs an X-ray model."""

    url: str | None = None
    explanation: Explanation | None = None
    error: str | None = None


def picture_of(pipeline: SharedPipeline, report: Report, label: str | None) -> Picture:
    try:
        grey = read_image(report.image or "", SHOWN_PIXELS)
    except ImageError as error:
        return Picture(error=error.message)
    shown, file = Image.fromarray((grey * 255).round().astype("uint8")), io.BytesIO()
    shown.thumbnail((SHOWN_PIXELS, SHOWN_PIXELS))
    shown.save(file, "JPEG", quality=90)
    url = "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
    if "xray" not in pipeline.annotators:
        return Picture(url)
    explained = pipeline.submit(lambda reports: [pipeline.direct.explain(reports[0], label)], [report])
    return Picture(url, explained.result()[0])


def upload_routes(pipeline: SharedPipeline) -> APIRouter:
    router = APIRouter(tags=["Analysis"])

    @router.post("/v1/analyze/image", openapi_extra=documented(gives=Results))
    def analyze_with_image(
        image: UploadFile, text: Annotated[str, Form()] = "", id: Annotated[str, Form()] = "1"
    ) -> Response:
        """Analyse one report with its X-ray, of up to 64 MB, in PNG, JPEG, TIFF or DICOM. Nothing is stored."""
        with _on_disk(image) as path:
            (record,) = pipeline.analyze_batch([Report(id, text, path)])
        name = image.filename or "upload"
        warnings = [warning.replace(path, name) for warning in record.warnings]
        warnings += [_NO_MODEL] * ("xray" not in pipeline.annotators)
        error = record.error and replace(record.error, message=record.error.message.replace(path, name))
        return reply(Results([replace(record, image=name, warnings=warnings or (), error=error)]))

    @router.post("/v1/analyze/image/explain", openapi_extra=documented(gives=Picture))
    def explain_image(
        image: UploadFile, text: Annotated[str, Form()] = "", label: Annotated[str | None, Form()] = None
    ) -> Response:
        """The X-ray as a JPEG, with the heat map and the influential words for a class: by default, the likeliest."""
        with _on_disk(image) as path:
            picture = picture_of(pipeline, Report("1", text, path), label)
        if picture.error:
            raise invalid(picture.error.replace(path, image.filename or "upload"), "image")
        return reply(picture)

    return router


@contextmanager
def _on_disk(image: UploadFile) -> Iterator[str]:
    """The upload in a private folder, under a name that is not the client's."""
    with tempfile.TemporaryDirectory(prefix="hilum-") as folder:
        path = Path(folder) / "upload"
        with path.open("wb") as file:
            shutil.copyfileobj(image.file, file)
        yield str(path)
