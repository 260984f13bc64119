import gzip
import json
from datetime import date

import openpyxl
import pyarrow.parquet
import pytest
from fhir.resources.R4B.bundle import Bundle
from fhir.resources.R4B.observation import Observation
from msgspec.structs import replace
from running import contents

from hilum import HilumError, Pipeline, Report
from hilum.io.write import FORMATS, excel, write
from hilum.io.write.frames import to_frames
from hilum.io.write.redact import without_text
from hilum.query.results import opened
from hilum.records import Analysis, Impression, Problem, Section, Span

TEXT = (
    "CT CHEST AND ABDOMEN\nFINDINGS: Two spiculated masses in the hepatic dome, the larger 14 x 9 mm, previously 8 mm. "
    "Questionable hydrothorax. A periaortic lymph node measures 1.8 x 1.2 cm (series 3, image 40).\nIMPRESSION: Normal."
)


@pytest.fixture(scope="module")
def records():
    metadata = {"age": 70, "site": "St Anne", "prior": "Hepatic dome masses were seen before."}
    reports = [
        Report("007", TEXT, patient_id="p1", date="2024-03-01 10:30", metadata=metadata),
        Report("007", "No pneumothorax.", date="03/01/2024", metadata={"age": 41.5, "Edema": "1", "side": "L"}),
        Report("empty", "", metadata={"tags": ["a", "b"], "born": date(1950, 1, 2), "accession": 10**17 + 1}),
    ]
    return list(Pipeline().stream(reports))


def test_tables_join_by_row_and_carry_typed_metadata(records, tmp_path):
    paths = write(iter(records), tmp_path / "out.parquet")
    tables = {path.name: pyarrow.parquet.read_table(path).to_pylist() for path in paths}
    assert tables.keys() == contents(tmp_path).keys()
    first, second, failed = tables["out.parquet"]
    assert (first["row"], first["id"], first["age"], first["site"]) == (1, "007", 70.0, "St Anne")
    assert (second["Pneumothorax"], second["Edema"], second["metadata_Edema"]) == ("absent", None, "1")
    assert (failed["error"], failed["tags"], failed["born"]) == ("empty", '["a","b"]', "1950-01-02")
    assert failed["accession"] == "100000000000000001"
    assert first["drafted_impression"] == records[0].impression.text
    mass = next(row for row in tables["out.findings.parquet"] if row["text"] == "masses")
    assert (mass["row"], mass["child"], mass["size_mm"], mass["age"]) == (1, "Liver", 14, 70)
    assert json.loads(mass["details"])["size"]["mm"] == [14, 9]
    (node,) = tables["out.nodes.parquet"]
    assert (node["station"], node["short_axis_mm"], node["site"]) == ("Para-aortic", 12, "St Anne")
    assert (2, "Pneumothorax", "No") in [(row["row"], row["label"], row["cue"]) for row in tables["out.labels.parquet"]]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_have_the_columns_of_parquet(records, tmp_path, library):
    frames = to_frames(records, library)
    write(records, tmp_path / "out.parquet")
    assert list(frames) == ["reports", "labels", "findings", "nodes"]
    assert list(frames["reports"].columns) == pyarrow.parquet.read_schema(tmp_path / "out.parquet").names
    assert list(frames["reports"]["id"]) == ["007", "007", "empty"]
    assert len(to_frames([], library)["reports"]) == 0


@pytest.mark.parametrize("name", FORMATS)
def test_no_records_still_make_a_file_and_it_is_not_replaced_unasked(tmp_path, name):
    assert write([], tmp_path / f"out.{name}") == [tmp_path / f"out.{name}"]
    with pytest.raises(HilumError, match="overwrite"):
        write([], tmp_path / f"out.{name}")
    assert list(contents(tmp_path)) == [f"out.{name}"]


def test_a_failed_write_keeps_the_old_file(records, tmp_path):
    def failing():
        yield from records
        raise OSError

    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(OSError):
        write(failing(), tmp_path / "out.csv", overwrite=True)
    assert contents(tmp_path) == {"out.csv": b"old"}


@pytest.mark.parametrize("name", FORMATS)
def test_a_lone_surrogate_does_not_stop_the_output(tmp_path, name):
    write([Analysis("a\udc80", "x", metadata={"k\ud800": ["\ud800"]})], tmp_path / f"out.{name}")
    assert "a?" in everything_in(tmp_path / f"out.{name}")


def everything_in(path):
    if path.suffix == ".xlsx":
        return str([list(sheet.values) for sheet in openpyxl.load_workbook(path)])
    if path.suffix == ".parquet":
        return str(pyarrow.parquet.read_table(path).to_pylist())
    return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()


@pytest.mark.parametrize("name", FORMATS)
def test_no_text_leaves_no_word_of_the_report(records, tmp_path, name):
    problem = Problem("omitted", "The draft omits 'masses'.", Span(46, 52, "masses"))
    records = [replace(records[0], impression=Impression("Hepatic masses.", [problem], [problem])), *records[1:]]
    words = ("spiculated", "masses", "hepatic dome", "14 x 9", "questionable", "hydrothorax", "1.8 x")
    full = "".join(map(everything_in, write(records, tmp_path / f"full.{name}"))).lower()
    shared = "".join(map(everything_in, write(records, tmp_path / f"shared.{name}", text=False))).lower()
    assert all(word in full for word in words)
    assert not [word for word in words if word in shared]
    assert all(word in shared for word in ("liver", "para-aortic", "st anne", "007"))


@pytest.mark.parametrize(
    ("name", "value", "kept"),
    [
        ("impression", "Normal", False),
        ("ClinicalHistory", "cough", False),
        ("extra", "Cardiomegaly.", False),
        ("extra", "the heart is not enlarged", False),
        ("extra", "left effusion", False),
        ("extra", {"deep": [{"note": "cough"}]}, False),
        ("PatientName", "Zebra", False),
        ("LAST_NAME", "Zebra", False),
        ("Signed by", "Zebra", False),
        ("Reading Radiologist", "Zebra", False),
        ("extra", "normal", False),
        ("exam_name", "XR chest", True),
        ("radiologist Edema", "absent", True),
        ("report_id", "AB1234", True),
        ("ReportStatus", "final", True),
        ("report_date", "2024-01-02 10:00:00", True),
        ("site", "St. Anne", True),
        ("side", "left", True),
        ("dept_name", "Emergency", True),
        ("findings_count", 3, True),
    ],
)
def test_no_text_drops_metadata_that_reads_as_text_and_says_so(name, value, kept):
    text = "FINDINGS: Small left effusion.\nIMPRESSION: Normal."
    record = without_text(Analysis("1", text, [Section("impression", 43, 50)], metadata={name: value}))
    assert (name in record.metadata, any(name in warning for warning in record.warnings)) == (kept, not kept)


def test_a_workbook_holds_text_and_no_formula_or_link(tmp_path):
    write([Analysis("=1+1", "http://example.invalid", metadata={"=A1": "{=A1}", "code": "007"})], tmp_path / "out.xlsx")
    header, row = openpyxl.load_workbook(tmp_path / "out.xlsx")["reports"].rows
    assert {"=1+1", "=A1", "{=A1}", "007"} <= {cell.value for cell in (*header, *row) if cell.data_type == "s"}
    assert not any(cell.hyperlink for cell in row)


def test_what_passes_the_limits_of_excel_continues(tmp_path, monkeypatch):
    monkeypatch.setattr(excel, "MAX_ROWS", 3)
    texts = ["short", "x" * 32_767, "long text " * 9000, "😀" * 17_000, "last"]
    write([Analysis(str(n), text) for n, text in enumerate(texts)], tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert {"reports", "reports 2", "reports 3", "overflow"} <= {*book.sheetnames}
    assert book["reports 2"]["C2"].value.endswith("[continued in the sheet 'overflow']")
    with opened(tmp_path / "out.xlsx") as database:
        assert [text for (text,) in database.sql("SELECT text FROM reports").fetchall()] == texts


@pytest.mark.parametrize("text", [True, False])
def test_fhir_observations_validate(records, tmp_path, text):
    odd = Analysis(" ", "x", patient_id=" ", date="20240301T1030+01", labels={"My  class": "possible"})
    write([*records, odd], tmp_path / "out.fhir.ndjson", text=text)
    write([*records, odd], tmp_path / "out.fhir.json", text=text)
    lines = (tmp_path / "out.fhir.ndjson").read_text().splitlines()
    observations = [Observation.model_validate_json(line) for line in lines]
    bundle = Bundle.model_validate_json((tmp_path / "out.fhir.json").read_text())
    assert [entry.resource for entry in bundle.entry] == observations
    assert len({entry.fullUrl for entry in bundle.entry}) == len(lines)
    assert not any(
        empty in line for line in lines for empty in (":null", ':""', ":[]", ":{}") if "metadata" not in line
    )
    by_code = {observation.code.coding[0].code: observation for observation in observations}
    assert by_code["Pneumothorax"].valueCodeableConcept.coding[0].code == "NEG"
    assert by_code["Pneumothorax"].effectiveDateTime is None
    node = by_code["lymph-node"]
    assert (node.subject.identifier.value, str(node.effectiveDateTime)) == ("p1", "2024-03-01")
    assert [part.valueQuantity.value for part in node.component if part.valueQuantity][:2] == [18, 12]
    (failed,) = [observation for observation in observations if observation.status == "cancelled"]
    assert (failed.derivedFrom[0].identifier.value, failed.dataAbsentReason.coding[0].code) == ("empty", "error")
