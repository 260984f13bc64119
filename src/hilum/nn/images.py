"""The one image reader: PNG, JPEG, TIFF and DICOM, to grey levels as a viewer shows them. It needs no torch."""

import os
import warnings
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from hilum.records import Failure

MAX_IMAGE_BYTES = 256_000_000
MAX_PIXELS = 64_000_000

Grey = NDArray[np.float32]

_PICTURES = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")
_DEEP_MODES = ("I", "F")
_DICOM_WITHOUT_PREAMBLE = (b"\x08\x00", b"\x02\x00")


class ImageError(Exception):
    """One image cannot be used. `code` is for programs, and the message names the file and the cause."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return self.message

    @property
    def failure(self) -> Failure:
        return Failure(self.code, self.message)


def read_image(path: str | PathLike[str], at_least: int | None = None) -> Grey:
    """The image as [height, width], from 0 (black) to 1. Its content decides the format, not its name.

    With `at_least`, a large JPEG is decoded at a smaller scale, whose sides keep that many pixels. An `ImageError` has
    the code "image_missing", "image_unreadable" or "image_too_large".
    """
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        raise ImageError("image_missing", f"There is no image file {path}.")
    try:
        with Path(path).open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # pydicom's warnings quote the values that they are about
            if os.fstat(file.fileno()).st_size > MAX_IMAGE_BYTES:
                raise ImageError("image_too_large", f"The image {path} is over {MAX_IMAGE_BYTES // 10**6} MB.")
            head = file.read(132)
            file.seek(0)
            is_dicom = head[128:] == b"DICM" or head.startswith(_DICOM_WITHOUT_PREAMBLE)
            grey = _dicom(file, path) if is_dicom else _picture(file, path, at_least)
    except ImageError:
        raise
    except Image.DecompressionBombError:
        raise _too_many_pixels(path) from None
    except UnidentifiedImageError:
        raise _unreadable(path, "it is not a PNG, JPEG, TIFF, BMP, WebP or DICOM image") from None
    except Exception as error:  # Decoders raise all kinds of errors on a damaged file, and may quote it.
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({type(error).__name__})"
        raise _unreadable(path, cause) from None
    if not np.isfinite(grey).all():
        raise _unreadable(path, "some of its pixels are not numbers")
    return grey.astype(np.float32, copy=False)


def resized(grey: Grey, size: int) -> Grey:
    """The whole image squeezed to `size` by `size`. Nothing is cropped, so the apices and the angles stay in view."""
    return np.array(Image.fromarray(grey).resize((size, size), Image.Resampling.BICUBIC)).clip(0, 1)


def _picture(file: BinaryIO, path: object, at_least: int | None) -> NDArray[Any]:
    with Image.open(file, formats=_PICTURES) as picture:
        if picture.width * picture.height > MAX_PIXELS:
            raise _too_many_pixels(path)
        if picture.format != "MPO" and getattr(picture, "n_frames", 1) > 1:
            raise _unreadable(path, "it has several frames, and a radiograph has one")
        if at_least:
            picture.draft("L", (at_least, at_least))
        upright = ImageOps.exif_transpose(picture)
    if not upright.mode.startswith(_DEEP_MODES):
        return np.asarray(upright.convert("L"), dtype=np.float32) / 255
    # Pillow's own conversion clips at 255. Many 16-bit files use only their low 10, 12 or 14 bits.
    pixels = np.asarray(upright, dtype=np.float32)
    if upright.mode == "F" or pixels.min() < 0:
        return _stretched(pixels)
    return pixels / ((1 << max(int(pixels.max()).bit_length(), 8)) - 1)


def _dicom(file: BinaryIO, path: object) -> NDArray[Any]:
    """In the standard's order: the modality's rescale, the window or lookup table, and then the inversion."""
    import pydicom
    from pydicom.pixels.processing import apply_color_lut, apply_modality_lut

    dataset = pydicom.dcmread(file, force=True)
    if "PixelData" not in dataset:
        raise _unreadable(path, "this DICOM file holds no pixels, or is cut short")
    if dataset.Rows * dataset.Columns > MAX_PIXELS:
        raise _too_many_pixels(path)
    if int(dataset.get("NumberOfFrames") or 1) > 1:
        raise _unreadable(path, "it has several frames, and a radiograph has one")
    pixels = _decoded(dataset, path)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, dataset)
    if pixels.ndim == 3:
        return _stretched(pixels[..., :3].mean(2))
    grey = _windowed(apply_modality_lut(pixels, dataset).astype(np.float32), dataset)
    return 1 - grey if dataset.PhotometricInterpretation == "MONOCHROME1" else grey


def _decoded(dataset: Any, path: object) -> NDArray[Any]:
    from pydicom.pixels.decoders.base import get_decoder
    from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian

    assumed = ImplicitVRLittleEndian if dataset.original_encoding[0] else ExplicitVRLittleEndian
    syntax = dataset.file_meta.setdefault("TransferSyntaxUID", assumed).value
    try:
        decoder = get_decoder(syntax)
    except NotImplementedError:
        raise _unreadable(path, f"nothing decodes its transfer syntax, {syntax.name}") from None
    if not decoder.is_available:
        raise _unreadable(path, f"{syntax.name} needs one of: {'; '.join(decoder.missing_dependencies)}")
    pixels: NDArray[Any] = dataset.pixel_array
    return pixels


def _windowed(values: NDArray[Any], dataset: Any) -> NDArray[Any]:
    """From 0 to 1, by the first lookup table or window (DICOM PS3.3 C.11.2), or else over the values' own range."""
    from pydicom.pixels.processing import apply_voi

    if dataset.get("VOILUTSequence"):
        bits = dataset.VOILUTSequence[0].LUTDescriptor[2]
        looked_up: NDArray[Any] = apply_voi(values.round().astype(np.int32), dataset) / (2**bits - 1)
        return looked_up.clip(0, 1)
    centre, width = (np.ravel(dataset.get(keyword) or 0)[0].item() for keyword in ("WindowCenter", "WindowWidth"))
    function = dataset.get("VOILUTFunction") or "LINEAR"
    if function == "LINEAR":
        centre, width = centre - 0.5, width - 1
    if width <= 0:
        return _stretched(values)
    level: NDArray[Any] = (values - centre) / width
    if function == "SIGMOID":
        level = np.tanh(2 * level) / 2
    return np.clip(level + 0.5, 0, 1, out=level)


def _stretched(values: NDArray[Any]) -> NDArray[Any]:
    stretched: NDArray[Any] = (values - values.min()) / (np.ptp(values) or 1)
    return stretched


def _unreadable(path: object, cause: str) -> ImageError:
    return ImageError("image_unreadable", f"The image {path} cannot be read: {cause}.")


def _too_many_pixels(path: object) -> ImageError:
    return ImageError("image_too_large", f"The image {path} has over {MAX_PIXELS // 10**6} million pixels.")
