import datetime
import decimal
import json

import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest

from hilum.errors import HilumError
from hilum.io.gold_sources import read_gold
from hilum.io.read import ReadOptions, read, reports_from_frame, reports_from_rows

COLUMNS = {
    "id": ["007", "008"],
    "findings": ["Clear.", None],
    "impression": ["Normal.", "Edema."],
    "date": [datetime.datetime(2024, 1, 31), None],
    "weight": [float("nan"), 70.5],
}
EXPECTED = [
    ("007", "FINDINGS: Clear.\nIMPRESSION: Normal.", "2024-01-31", {"weight": None}),
    ("008", "IMPRESSION: Edema.", None, {"weight": 70.5}),
]


def summary(reports):
    return [(report.id, report.text, report.date, report.metadata) for report in reports]


@pytest.mark.parametrize("kind", [pandas.DataFrame, polars.DataFrame, pyarrow.table])
def test_frames(kind):
    assert summary(reports_from_frame(kind(COLUMNS))) == EXPECTED


def test_a_named_pandas_index_is_a_column():
    assert summary(reports_from_frame(pandas.DataFrame(COLUMNS).set_index("id"))) == EXPECTED


def test_the_patient_and_the_date_can_be_named_for_frames_rows_and_gold(saved):
    row = {"text": "Clear.", "who": 42, "day": "2024-01-31"}
    named = {"patient_column": "who", "date_column": "day"}
    found = [
        *reports_from_frame(pandas.DataFrame([row]), **named),
        *reports_from_rows([row], **named),
        *read(saved("a.jsonl", json.dumps(row)), **named),
        *read_gold(saved("gold.jsonl", json.dumps(row | {"labels": {}})), reading=ReadOptions(**named)),
    ]
    assert [(report.patient_id, report.date) for report in found] == [("42", "2024-01-31")] * 4


def test_rows():
    rows = list(zip(*COLUMNS.values(), strict=True))
    assert summary(reports_from_rows(rows, columns=list(COLUMNS))) == EXPECTED
    assert summary(reports_from_rows(dict(zip(COLUMNS, row, strict=True)) for row in rows)) == EXPECTED


def test_a_blank_row_keeps_its_place_in_a_frame():
    assert [report.text for report in reports_from_frame(polars.DataFrame({"text": [None, "Clear."]}))] == [
        "",
        "Clear.",
    ]


def test_an_ambiguous_frame_raises_at_once():
    frame = pandas.DataFrame({"a": ["Lungs are clear."], "b": ["Heart is large."]})
    with pytest.raises(HilumError, match="'a', 'b'"):
        reports_from_frame(frame)
    assert next(reports_from_frame(frame, text_column="b")).text == "Heart is large."


def test_parquet_values_become_json(tmp_path):
    stamp = pyarrow.array([1_706_691_600_000_000_001], pyarrow.timestamp("ns"))
    columns = {"id": [7], "text": [b"Clear."], "dose": [decimal.Decimal("1.50")], "at": stamp, "tags": [["a"]]}
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    metadata = {"dose": "1.50", "at": "2024-01-31T09:00:00", "tags": ["a"]}
    assert summary(read(tmp_path / "a.parquet")) == [("7", "Clear.", None, metadata)]


def test_a_partitioned_folder_gives_back_its_columns(tmp_path):
    table = pyarrow.table(
        {"id": ["a", "b"], "text": ["Clear.", "Edema."], "site": ["N W", "S"], "modality": ["CT", "MR"]}
    )
    pyarrow.parquet.write_to_dataset(table, tmp_path, partition_cols=["site", "modality"])
    (tmp_path / "_SUCCESS").touch()
    found = [(report.id, report.modality, report.metadata) for report in read(tmp_path)]
    assert found == [("a", "CT", {"site": "N W"}), ("b", "MR", {"site": "S"})]


def test_gold_keeps_its_own_fields_when_the_named_columns_are_another_files(saved):
    path = saved("gold.jsonl", json.dumps({"id": "a", "patient_id": "p", "text": "Clear.", "labels": {}}))
    (record,) = read_gold(path, reading=ReadOptions(id_column="accession", patient_column="MRN"))
    assert (record.id, record.patient_id) == ("a", "p")
    with pytest.raises(HilumError, match="no column 'day'"):
        read_gold(path, reading=ReadOptions(date_column="day"))
