import gc
import random
import subprocess
import sys
from pathlib import Path

import msgspec
import pandas
import polars
import pytest

import hilum
from hilum.tasks.labels.rules import LabelRules

EXAMPLES = [path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parent.parent.glob("examples/*.txt"))]


def spans(value):
    """Every mapping with offsets in a record, but those that point into a draft."""
    if isinstance(value, dict):
        if "start" in value:
            yield value
        value = [item for key, item in value.items() if key != "problems"]
    if isinstance(value, list):
        for item in value:
            yield from spans(item)


def scrambled(count):
    chance = random.Random(0)
    pieces = (
        " ".join(EXAMPLES).split(" ") + ["İ", "ß", "😀", "\r\n", "\u2028", "1½", "?", "(", ":", "\t", "é", "no"] * 20
    )
    return [chance.choice(("", " ", " ")).join(chance.choices(pieces, k=chance.randint(1, 60))) for _ in range(count)]


def test_offsets_are_true_and_nothing_fails_unnamed():
    texts = [*EXAMPLES, *(text.replace("\n", "\r\n") for text in EXAMPLES), *scrambled(1500)]
    for text, record in zip(texts, hilum.Pipeline().stream(texts), strict=True):
        assert record.text == text
        assert record.error is None or record.error.code in ("nothing_to_judge", "empty"), text
        for span in spans(record.to_dict()):
            assert 0 <= span["start"] < span["end"] <= len(text), text
            assert span.get("text") in (None, text[span["start"] : span["end"]]), text


def test_a_record_survives_json():
    for record in hilum.Pipeline().stream(EXAMPLES):
        encoded = msgspec.json.encode(record)
        assert msgspec.json.encode(msgspec.json.decode(encoded, type=hilum.Analysis)) == encoded


def test_a_task_that_did_not_run_has_no_key_and_one_that_found_nothing_is_empty():
    record = hilum.analyze("The lungs are clear.", "nodes").to_dict()
    assert record["nodes"] == []
    assert record.keys() == {"id", "text", "sections", "nodes", "models", "format_version"}


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "empty"),
        (" \n", "empty"),
        ("\x00\x01PK", "binary"),
        ("No effusion \ud800", "binary"),
        ("é" * 500_001, "too_large"),
        ("INDICATION: Cough.", "nothing_to_judge"),
        ("FINDINGS: XXXX. IMPRESSION: N/A", "nothing_to_judge"),
        (None, "not_text"),
    ],
    ids=range(8),
)
def test_bad_input_is_a_named_failure_and_never_no_finding(text, code):
    before, record, after = hilum.Pipeline().stream(["Edema.", text, "Edema."])
    assert (record.error.code, record.labels) == (code, None)
    assert {"text", "sections"} <= record.to_dict().keys()
    assert before.labels == after.labels == {"Edema": "present"}


def test_an_indication_alone_gives_its_findings_but_no_labels():
    record = hilum.analyze("INDICATION: Weight loss.")
    assert ([finding.type for finding in record.findings], record.labels) == (["Indication"], None)
    assert record.error.code == "nothing_to_judge"
    assert hilum.analyze("INDICATION: Weight loss.", "findings").error is None


def test_a_crash_fails_one_report_and_quotes_none(monkeypatch):
    annotate = LabelRules.annotate

    def fragile(self, documents):
        if any("secret" in document.text for document in documents):
            raise KeyError("secret")
        return annotate(self, documents)

    monkeypatch.setattr(LabelRules, "annotate", fragile)
    good, bad = hilum.Pipeline("labels").stream(["Edema.", "A secret edema."])
    assert good.labels == {"Edema": "present"}
    assert bad.error == hilum.Failure("internal", "Hilum failed with KeyError.")


def test_finished_documents_do_not_wait_for_the_garbage_collector():
    from hilum.text.document import Document

    def alive():
        return sum(isinstance(item, Document) for item in gc.get_objects())

    text = "FINDINGS: A 9 mm left lung nodule and a para-aortic node.\nIMPRESSION: Right lung nodule."
    hilum.analyze(text)
    gc.disable()
    try:
        before = alive()
        hilum.analyze(text)
        assert alive() == before
    finally:
        gc.enable()


def test_streaming_is_lazy():
    def endless():
        while True:
            yield "Small effusion."

    assert next(hilum.Pipeline("labels").stream(endless())).labels == {"Pleural Effusion": "present"}


@pytest.mark.parametrize("library", [pandas, polars])
def test_frames_in_and_out(library):
    table = library.DataFrame({"id": ["007", "008"], "report": ["Small effusion.", None], "site": ["a", "b"]})
    frames = hilum.Pipeline("labels").frames(table)
    assert isinstance(frames["reports"], library.DataFrame)
    assert list(frames["reports"]["id"]) == ["007", "008"]
    assert list(frames["reports"]["site"]) == ["a", "b"]


def test_mappings_are_reports():
    (record,) = hilum.Pipeline("labels").stream([{"id": "a", "text": "No edema.", "ward": 3}])
    assert (record.id, record.labels["Edema"], record.metadata) == ("a", "absent", {"ward": 3})


def test_wrong_usage_is_named():
    with pytest.raises(hilum.HilumError, match="Unknown task 'label'"):
        hilum.Pipeline("label")
    with pytest.raises(hilum.HilumError, match="Expected many reports"):
        hilum.Pipeline().stream("One report.")


def test_rules_import_no_heavy_library_and_open_no_socket():
    program = (
        "import sys; sys.addaudithook(lambda event, _: event.startswith('socket.') and sys.exit(event));"
        "import hilum; assert not hilum.analyze('A 2 cm para-aortic node.').error;"
        "sys.exit(sorted({'numpy', 'torch', 'pyarrow', 'pandas', 'pydicom', 'rich', 'duckdb'} & set(sys.modules)) or 0)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
