import json

import pytest

from hilum.errors import HilumError
from hilum.io.read import limits

RECORDS = [{"id": "a1", "text": "Clear."}, {"id": 2, "text": "Edema."}]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.txt"])
@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "\n" + LINES.replace("\n", "\r\n\r\n"),
        LINES.encode("utf-16"),
        json.dumps(RECORDS),
        json.dumps({"reports": RECORDS}),
        json.dumps({"count": 2, "data": RECORDS}, indent=1),
        "".join(json.dumps(record, indent=2) for record in RECORDS),
    ],
)
def test_shapes_of_json(name, content, outcomes):
    assert outcomes(name, content) == [("a1", "Clear."), ("2", "Edema.")]


def test_fields(reports, tmp_path):
    line = '{"id": 1, "text": "Clear.", "image": "x/1.png", "patient_id": 5, "age": NaN, "impression": "Mine"}'
    (report,) = reports("in/a.jsonl", line)
    assert (report.image, report.patient_id) == (str(tmp_path / "in/x/1.png"), "5")
    assert (report.text, report.metadata) == ("Clear.", {"age": None, "impression": "Mine"})


@pytest.mark.parametrize("version", [{}, {"format_version": 1, "models": {"labels": "rules"}}])
def test_results_do_not_become_metadata(version, reports):
    results = {"sections": [], "labels": {"Edema": "present"}, "findings": [], "impression": {"text": "Edema."}}
    (report,) = reports("a.jsonl", json.dumps({**RECORDS[0], **results, **version, "metadata": {"site": "A"}}))
    assert (report.text, report.metadata) == ("Clear.", {"site": "A"})


@pytest.mark.parametrize(
    "line, code",
    [
        ('{"id": "b1", "text": "Zebra', "malformed"),
        ('{"id": "b1", "text": 5}', "malformed"),
        ('{"id": "b1", "text": "\\ud800"}', "malformed"),
        ('{"id": "b1", "comment": "Zebra stripes are seen."}', "no_text"),
        ('{"id": "b1", "text": "", "x": ' + "[" * 100 + "]" * 100 + "}", "too_deep"),
        ('{"id": "b1", "text": ' + "[" * 100_000, "too_deep"),
        ('{"id": "b1", "text": "' + "Zebra " * 200_000 + '"}', "too_large"),
    ],
    ids=range(7),
)
@pytest.mark.parametrize("before", ["", LINES], ids=["first", "later"])
def test_a_broken_line_fails_alone(line, code, before, reports):
    *_, broken, first, second = reports("a.jsonl", f"{before}{line}\n{LINES}")
    assert (broken.id, broken.error.code, first.text, second.text) == ("b1", code, "Clear.", "Edema.")
    assert f"a.jsonl, line {3 if before else 1}:" in broken.error.message and "Zebra" not in broken.error.message


@pytest.mark.parametrize("name, shape", [("a.jsonl", "{}\n{}\n"), ("a.json", "[{}, {}]")])
def test_a_record_past_the_limit_is_passed_over(name, shape, outcomes):
    huge = json.dumps({"text": 'a "]} ' * (limits.MAX_RECORD_CHARACTERS // 7)})
    assert [text for _, text in outcomes(name, shape.format(huge, json.dumps(RECORDS[0])))] == ["<too_large>", "Clear."]


def test_a_broken_item_fails_alone_and_a_cut_array_says_so(outcomes):
    found = outcomes("a.json", '[{"text": oops}, {"text": "Clear."}, {"text": "Ed')
    assert found == [("1", "<malformed>"), ("2", "Clear."), ("3", "<malformed>")]


def test_fields_are_found_as_columns_are(outcomes):
    lines = '{"findings": "Clear.", "impression": "Normal."}\n{"report": "Heart is large."}\n'
    assert outcomes("a.jsonl", lines) == [("1", "FINDINGS: Clear.\nIMPRESSION: Normal."), ("2", "Heart is large.")]
    with pytest.raises(HilumError, match="'a', 'b'"):
        outcomes("a.jsonl", '{"a": "Lungs are clear.", "b": "Heart is large."}\n')


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_a_list_in_a_report_is_not_a_list_of_reports(name, reports):
    (report,) = reports(name, '{"report": "Clear.", "results": [{"test": "CRP"}]}')
    assert (report.text, report.metadata) == ("Clear.", {"results": [{"test": "CRP"}]})


def test_an_id_as_mongodb_exports_it_is_not_taken_for_a_column(reports):
    (report,) = reports("a.jsonl", '{"_id": {"$oid": "65a1"}, "text": "Edema."}')
    assert (report.text, report.error) == ("Edema.", None)
