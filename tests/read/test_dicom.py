import pydicom
import pytest
from carriers import sr_code, sr_item, write_structured_report

from hilum.io.read import read


@pytest.fixture
def path(tmp_path):
    size = pydicom.Dataset()
    size.update({"NumericValue": "4", "MeasurementUnitsCodeSequence": [sr_code("millimetre", "mm")]})
    diameter = sr_item("NUM", "Diameter", relationship="HAS PROPERTIES", MeasuredValueSequence=[size])
    items = [
        sr_item("TEXT", "Observer Organization", relationship="HAS OBS CONTEXT", TextValue="Radiology"),
        sr_item("CONTAINER", "History", [sr_item("TEXT", "History", TextValue="Cough")]),
        sr_item("CONTAINER", "Findings", [sr_item("TEXT", "Finding", [diameter], TextValue="Nodule ≤ 1½ cm.")]),
        sr_item("CONTAINER", "Impressions", [sr_item("TEXT", "Finding", TextValue="Nodule.")]),
    ]
    write_structured_report(tmp_path / "SR0001", "A1", items)
    return tmp_path / "SR0001"


def test_nested_items_stand_under_their_headings(path):
    (report,) = read(path)
    assert report.text == "HISTORY: Cough\nFINDINGS: Nodule ≤ 1½ cm.\nDiameter: 4 mm\nIMPRESSION: Nodule."
    assert (report.id, report.patient_id, report.date) == ("A1", "P1", "2024-01-31")


def test_a_file_without_a_preamble(path, outcomes):
    dataset = pydicom.Dataset(pydicom.dcmread(path))
    dataset.save_as(path.with_name("bare"), implicit_vr=True)
    assert next(read(path.with_name("bare"))).text == next(read(path)).text


@pytest.mark.parametrize("cut", [3, 40, 300])
def test_a_file_that_is_cut_short_fails(cut, path, outcomes):
    assert outcomes("a.dcm", path.read_bytes()[:-cut]) == [("a", "<malformed>")]


def test_a_text_item_keeps_a_name_that_it_answers(tmp_path):
    items = [sr_item("TEXT", "Pneumothorax", TextValue="None"), sr_item("TEXT", "Heart", TextValue="Enlarged")]
    write_structured_report(tmp_path / "a.dcm", "A1", items)
    assert next(read(tmp_path / "a.dcm")).text == "Pneumothorax: None\nHeart: Enlarged"


def test_deep_nesting_is_refused(tmp_path):
    item = sr_item("TEXT", "Finding", TextValue="Clear.")
    for _ in range(70):
        item = sr_item("CONTAINER", "Findings", [item])
    write_structured_report(tmp_path / "a.dcm", "A1", [item])
    assert next(read(tmp_path / "a.dcm")).error.code == "too_deep"


def test_an_image_is_not_a_report(tmp_path):
    write_structured_report(tmp_path / "a.dcm", "A1", [])
    assert next(read(tmp_path / "a.dcm")).error.code == "no_text"


def test_a_coded_finding_keeps_its_presence_beside_it(tmp_path):
    absent = sr_item("CODE", "Presence", relationship="HAS CONCEPT MOD", ConceptCodeSequence=[sr_code("Absent")])
    finding = sr_item("CODE", "Finding", [absent], ConceptCodeSequence=[sr_code("Pneumothorax")])
    write_structured_report(tmp_path / "a.dcm", "A1", [finding])
    assert [report.text for report in read(tmp_path / "a.dcm")] == ["Pneumothorax: Absent"]
