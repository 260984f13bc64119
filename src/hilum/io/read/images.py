"""Ties a report to one image: of several views, the one that shows the chest best."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from hilum.errors import HilumError
from hilum.io.read.options import ReadOptions
from hilum.io.read.source import printable, split_suffix
from hilum.io.read.text import squeeze_name
from hilum.records import Report

VIEW_ORDER = ("PA", "AP", "LATERAL", "AP AXIAL", "LL")
PICTURE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp"})
IMAGE_SUFFIXES = PICTURE_SUFFIXES | {".dcm", ".dicom"}

_VIEW_IN_NAME = re.compile(r"(?<![A-Z])(?:AP AXIAL|PA|AP|FRONTAL|LATERAL|LAT|LL)(?![A-Z])")
_SYNONYMS = {"FRONTAL": "AP", "LAT": "LATERAL"}
_VIEW_COLUMNS = ("view", "viewposition", "projection", "frontallateral")
_ID_END = re.compile(r"[-_ .]|$")


def view_rank(view: str) -> int:
    view = _SYNONYMS.get(view, view)
    return VIEW_ORDER.index(view) if view in VIEW_ORDER else len(VIEW_ORDER)


def stated_view(metadata: Mapping[str, object]) -> str | None:
    """The view that a column gives, under any of the names that data sets use."""
    views = (value for name, value in metadata.items() if squeeze_name(name) in _VIEW_COLUMNS)
    return next((view for view in views if view and isinstance(view, str)), None)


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
    stem, suffix = split_suffix(Path(path).name)
    if suffix not in PICTURE_SUFFIXES and Path(path).is_file():
        import pydicom

        with suppress(Exception):  # an image that cannot be read has no known view
            header = pydicom.dcmread(path, stop_before_pixels=True, specific_tags=["ViewPosition"])
            if view := header.get("ViewPosition"):
                return str(view).upper()
    views = _VIEW_IN_NAME.findall(re.sub("[-_]", " ", stem.upper()))
    return str(views[-1]) if views else ""
