"""MIMIC-CXR and MIMIC-CXR-JPG as PhysioNet lays them out: files/p10/p10000032/s50414267.txt, with tables above."""

import csv
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import msgspec
from msgspec import structs

from hilum.errors import HilumError
from hilum.io.read.images import best_image, view_rank
from hilum.io.read.options import ReadOptions
from hilum.io.read.values import iso_date
from hilum.io.temporary import temporary_database
from hilum.records import Report

REPORTS_ARCHIVE = "mimic-cxr-reports.zip"

_STUDY = re.compile(r"(?:^|/)p(\d{8})/s(\d{8})$")
_TABLE = re.compile(r"mimic-cxr-[\d.]+-(metadata|split|chexpert|negbio|test-set-labeled)\.csv(?:\.gz)?")
# The folders of images, and the files that come with the data set and are not reports.
_OWN_FILE = re.compile(
    r"s\d{8}|mimic-cxr-.*|cxr-[a-z]+-list\.csv.*|index\.html|LICENSE.*|README.*|SHA256SUMS.*|IMAGE_FILENAMES"
)
_KEYS = ("subject_id", "study_id")


def find_root(path: Path) -> Path | None:
    """The data set's top folder, if `path` is that, a folder of reports in it, or its archive of reports."""
    path = path.absolute()
    if path.name == REPORTS_ARCHIVE or path.name == "files":
        root = path.parent
    elif re.fullmatch(r"p\d\d|p\d{8}", path.name) and len(path.parents) > 2:
        root = path.parents[1 if len(path.name) == 3 else 2]
    else:
        root = path
    has_patients = next(root.glob("files/p[0-9][0-9]/p" + "[0-9]" * 8), None)
    return root if has_patients or (root / REPORTS_ARCHIVE).is_file() else None


def own_files(root: Path) -> Callable[[str], bool]:
    """Tells the paths that hold no reports, or the same ones again.

    MIMIC-CXR-JPG has only images in its folders, and users add the archive of reports beside them.
    """
    is_packed = (root / REPORTS_ARCHIVE).is_file() and not next(root.glob("files/p*/p*/s*.txt"), None)

    def is_own(path: str) -> bool:
        name = path.rpartition(os.sep)[2]
        return not is_packed if name == REPORTS_ARCHIVE else _OWN_FILE.fullmatch(name) is not None

    return is_own


def with_tables(reports: Iterable[Report], root: Path, options: ReadOptions) -> Iterator[Report]:
    """Give each study its id, patient, date, split, published labels and best image."""
    # The tables have a million rows, so they are joined in a temporary database and not in memory.
    with temporary_database("join the tables of MIMIC-CXR") as database:
        database.execute("CREATE TABLE facts (study TEXT, kind TEXT, cells BLOB)")
        columns = {kind: _load(path, kind, database) for kind, path in _tables(root).items()}
        database.execute("CREATE INDEX studies ON facts (study)")
        images = str(Path(options.images or root).absolute())
        for report in reports:
            if match := _STUDY.search(report.id):
                facts = database.execute("SELECT kind, cells FROM facts WHERE study = ?", (match[2],))
                rows = [(kind, dict(zip(columns[kind], msgspec.json.decode(c), strict=False))) for kind, c in facts]
                report = _study(report, match[1], match[2], rows, images)
            yield report


def _tables(root: Path) -> dict[str, Path]:
    return {match[1]: path for path in sorted(root.iterdir()) if (match := _TABLE.fullmatch(path.name))}


def _load(path: Path, kind: str, database: Connection) -> list[str]:
    import gzip
    import zlib

    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", newline="") as file:
            rows = csv.reader(file)
            names = next(rows)
            study = names.index("study_id")
            facts = ((row[study], kind, msgspec.json.encode(row)) for row in rows if row)
            database.executemany("INSERT INTO facts VALUES (?, ?, ?)", facts)
    except (OSError, EOFError, ValueError, IndexError, StopIteration, csv.Error, zlib.error):
        raise HilumError(f"{path} is damaged or has no study_id column. Download it again, or move it away.") from None
    return names


def _study(report: Report, patient: str, study: str, rows: list[tuple[str, dict[str, str]]], images: str) -> Report:
    metadata: dict[str, Any] = {"subject_id": patient, "study_id": study}
    views = []
    for kind, row in rows:
        if kind == "metadata":
            views.append(row)
        elif kind == "split":
            metadata["split"] = row.get("split")
        else:
            prefix = "radiologist" if kind == "test-set-labeled" else kind
            metadata.update({f"{prefix} {name}": value for name, value in row.items() if name not in _KEYS})
    views.sort(key=lambda row: view_rank(row.get("ViewPosition", "")))
    folder = f"{images}/files/p{patient[:2]}/p{patient}/s{study}"
    try:
        files = {name.rpartition(".")[0]: f"{folder}/{name}" for name in sorted(os.listdir(folder))}  # noqa: PTH208
    except OSError:
        files = {}
    view = next((row for row in views if row.get("dicom_id") in files), views[0] if views else {})
    metadata.update({"dicom_id": view.get("dicom_id"), "view": view.get("ViewPosition")} if view else {})
    image = files.get(view.get("dicom_id", "")) or best_image(
        [p for p in files.values() if p.endswith((".jpg", ".dcm"))]
    )
    date = iso_date(view.get("StudyDate", ""))
    return structs.replace(report, id=f"s{study}", patient_id=patient, date=date, image=image, metadata=metadata)
