"""Ties a report to one image: of several views, the one that shows the chest best."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import structs

from hilum.errors import HilumError
from hilum.io.read.options import ReadOptions
from hilum.io.read.sections import REQUESTED, header_for
from hilum.io.read.source import printable, split_suffix
from hilum.io.read.values import squeeze_name
from hilum.records import Report

VIEW_ORDER = ("PA", "AP", "LATERAL", "AP AXIAL", "LL")
PICTURE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp"})
IMAGE_SUFFIXES = PICTURE_SUFFIXES | {".dcm", ".dicom"}

_VIEW_IN_NAME = re.compile(r"(?<![A-Z])(?:AP AXIAL|PA|AP|FRONTAL|LATERAL|LAT|LL|RL)(?![A-Z])")
_SYNONYMS = {"FRONTAL": "AP", "LAT": "LATERAL"}
_LATERAL = ("LATERAL", "LAT", "LL", "RL")
_CHEST = re.compile("CHEST|THORA|TORA|LUNG|RIB|HEART|^$", re.IGNORECASE)
_OTHER_MODALITIES = ("CT", "MR", "NM", "PT", "US", "MG", "XA")
_TAGS = ["Rows", "Modality", "BodyPartExamined", "SeriesDescription", "ViewPosition", "ViewCodeSequence"]
_VIEW_COLUMNS = ("view", "viewposition", "projection", "frontallateral")
_ID_END = re.compile(r"[-_ .]|$")


def view_rank(view: str) -> int:
    view = _SYNONYMS.get(view, view)
    return VIEW_ORDER.index(view) if view in VIEW_ORDER else len(VIEW_ORDER)


def stated_view(metadata: Mapping[str, object]) -> str | None:
    """The view that a column gives, under any of the names that data sets use."""
    return _first_text(value for name, value in metadata.items() if squeeze_name(name) in _VIEW_COLUMNS)


def stated_indication(metadata: Mapping[str, object]) -> str | None:
    """The indication, if it has a column of its own beside the report."""
    return _first_text(value for name, value in metadata.items() if header_for(name) in REQUESTED)


def is_lateral(path: str, stated: str | None = None) -> bool:
    """Whether the view is known to be lateral: as `stated`, or else by the DICOM header or the file's name."""
    return _named_view(stated or "") in _LATERAL if stated and _is_one_view(stated) else _view(path) in _LATERAL


def is_other_exam(path: str) -> bool:
    """Whether a DICOM header says that the image is no radiograph, or is not of the chest."""
    header = _header(path)
    return header.get("Modality") in _OTHER_MODALITIES or not _CHEST.search(str(header.get("BodyPartExamined") or ""))


def is_image(path: str) -> bool:
    """Whether a file is a picture, or DICOM with pixels and not a report."""
    return split_suffix(path)[1] in PICTURE_SUFFIXES or "Rows" in _header(path)


def best_image(paths: Sequence[str]) -> str | None:
    """The first image of the best view, as a DICOM header or the file's name gives it."""
    if len(paths) < 2:
        return paths[0] if paths else None
    return min(paths, key=lambda path: view_rank(_view(path)))


def with_images(reports: Iterator[Report], options: ReadOptions) -> Iterator[Report]:
    """Give each report that has no image the best of those in the folder of images that are named for its id."""
    if options.images is None:
        return reports
    if not Path(options.images).is_dir():
        raise HilumError(f"{options.images} is not a folder of images.")
    return _tied(reports, _index(Path(options.images).absolute()))


def _tied(reports: Iterable[Report], index: dict[str, list[str]]) -> Iterator[Report]:
    for report in reports:
        if report.image is None and (paths := index.get(report.id) or index.get(report.id.rpartition("/")[2])):
            report = structs.replace(report, image=best_image(paths))
        yield report


def _index(folder: Path) -> dict[str, list[str]]:
    """Images by each id that they may belong to: a1.png, a1_PA.png and a1/0001.dcm all belong to a1."""
    index: dict[str, list[str]] = {}
    for parent, folders, files in os.walk(folder):
        folders.sort()
        for name in sorted(files):
            stem, suffix = split_suffix(name)
            if suffix in IMAGE_SUFFIXES and not name.startswith("."):
                path = printable(str(Path(parent, name)))
                for id in {Path(parent).name, *(stem[: end.start()] for end in _ID_END.finditer(stem))}:
                    index.setdefault(id, []).append(path)
    return index


def _view(path: str) -> str:
    header = _header(path)
    if view := header.get("ViewPosition"):
        return str(view).upper()
    coded = (header.get("ViewCodeSequence") or [{}])[0].get("CodeMeaning")
    described = [text for text in (coded, header.get("SeriesDescription")) if text and _is_one_view(str(text))]
    return _named_view(str(described[0]) if described else split_suffix(Path(path).name)[0])


def _header(path: str) -> Any:
    """What a DICOM file says of its image. Any other file, and one that cannot be read, says nothing."""
    if split_suffix(path)[1] not in PICTURE_SUFFIXES and os.path.isfile(path):  # noqa: PTH113 - Path's may raise
        import pydicom

        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            header = pydicom.dcmread(path, stop_before_pixels=True, specific_tags=_TAGS)
            return {keyword: header.get(keyword) for keyword in _TAGS if keyword in header}
    return {}


def _views_in(text: str) -> list[str]:
    return _VIEW_IN_NAME.findall(re.sub("[-_]", " ", text.upper()))


def _named_view(text: str) -> str:
    return views[-1] if (views := _views_in(text)) else ""


def _is_one_view(text: str) -> bool:
    """Not so for "PA and lateral", which describes the exam and not the image."""
    return len({view in _LATERAL for view in _views_in(text)}) == 1


def _first_text(values: Iterable[object]) -> str | None:
    return next((value.strip() for value in values if isinstance(value, str) and value.strip()), None)
