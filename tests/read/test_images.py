"""Images tied to reports, and MIMIC-CXR's layout on a look-alike."""

import gzip
import shutil
from pathlib import Path

import pydicom
import pytest

from hilum.errors import HilumError
from hilum.io.read import read


@pytest.mark.parametrize("best", range(5))
def test_the_order_of_views(best, reports, saved, tmp_path):
    names = ["a1_PA.png", "a1_ap.png", "a1-lateral.png", "a1_AP_AXIAL.png", "a1_LL.png", "a1_0.png"][best:]
    for name in [*names, "a10_PA.png"]:
        saved(f"images/{name}", "")
    table = f"id,text,image\na1,Clear.,\na2,Clear.,{';'.join(reversed(names))}\nb1,Clear.,\n"
    expected = str(tmp_path / "images" / names[0])
    assert [r.image for r in reports("a.csv", table, images=tmp_path / "images")] == [expected, expected, None]


def test_a_dicom_header_gives_the_view(saved, tmp_path):
    saved("a1.txt", "Clear.")
    (tmp_path / "images/a1").mkdir(parents=True)
    for name, view in [("1.dcm", "LL"), ("2.dcm", "AP")]:
        image = pydicom.Dataset()
        image.update({"ViewPosition": view, "SOPClassUID": "1.2.3", "SOPInstanceUID": "1.2.4"})
        image.save_as(tmp_path / "images/a1" / name, implicit_vr=True, enforce_file_format=True)
    assert [report.image for report in read(tmp_path, images=tmp_path / "images")] == [
        str(tmp_path / "images/a1/2.dcm")
    ]


def test_a_picture_beside_its_report(saved, tmp_path):
    saved("a1.txt", "Clear.")
    picture = saved("a1.png", b"\x89PNG")
    assert [(report.id, report.image) for report in read(tmp_path)] == [("a1", str(picture))]


def test_a_named_column_and_a_missing_folder(reports, tmp_path):
    table = "id,text,film\na1,Clear.,x/1.png\n"
    assert reports("in/a.csv", table, image_column="film")[0].image == str(tmp_path / "in/x/1.png")
    with pytest.raises(HilumError, match="not a folder"):
        reports("a.csv", table, images=tmp_path / "gone")


@pytest.fixture
def mimic(saved, tmp_path):
    tables = {
        "metadata": "dicom_id,subject_id,study_id,ViewPosition,StudyDate\n"
        "d1,19990001,59990001,LATERAL,21800506\nd2,19990001,59990001,PA,21800506\n",
        "split": "dicom_id,study_id,subject_id,split\nd1,59990001,19990001,test\nd2,59990001,19990001,test\n",
        "chexpert": "subject_id,study_id,Edema,Fracture\n19990001,59990001,-1.0,\n",
    }
    for kind, table in tables.items():
        saved(f"mimic/mimic-cxr-2.0.0-{kind}.csv.gz", gzip.compress(table.encode()))
    for name in ["s59990001.txt", "s59990002.txt", "s59990001/d1.jpg", "s59990001/d2.jpg", "index.html"]:
        saved(f"mimic/files/p19/p19990001/{name}", "Possible edema.")
    saved("mimic/LICENSE.txt", "Terms")
    return tmp_path / "mimic"


def check_studies(reports, root):
    first, second = reports
    assert (first.id, first.patient_id, first.date, first.text) == (
        "s59990001",
        "19990001",
        "2180-05-06",
        "Possible edema.",
    )
    assert Path(first.image) == root / "files/p19/p19990001/s59990001/d2.jpg"
    keys = {"subject_id": "19990001", "study_id": "59990001", "dicom_id": "d2"}
    assert first.metadata == {**keys, "split": "test", "view": "PA", "chexpert Edema": "-1.0", "chexpert Fracture": ""}
    assert (second.id, second.image) == ("s59990002", None)


@pytest.mark.parametrize("part", ["", "files", "files/p19", "files/p19/p19990001"])
def test_mimic(part, mimic):
    check_studies(read(mimic / part), mimic)


@pytest.mark.parametrize("part", ["", "mimic-cxr-reports.zip"])
def test_mimic_with_its_reports_still_zipped(part, mimic, tmp_path):
    shutil.copytree(mimic / "files", tmp_path / "texts/files", ignore=shutil.ignore_patterns("*.jpg", "*.html"))
    shutil.make_archive(mimic / "mimic-cxr-reports", "zip", tmp_path / "texts")
    for path in mimic.glob("files/*/*/*.txt"):
        path.unlink()
    check_studies(read(mimic / part), mimic)


def test_a_damaged_mimic_table_is_named(mimic):
    (mimic / "mimic-cxr-2.0.0-split.csv.gz").write_text("damaged")
    with pytest.raises(HilumError, match=r"split\.csv\.gz"):
        read(mimic)


def test_other_files_beside_mimic_are_still_read(mimic):
    (mimic / "mine.txt").write_text("Clear.")
    assert [report.id for report in read(mimic)] == ["s59990001", "s59990002", "mimic/mine"]
