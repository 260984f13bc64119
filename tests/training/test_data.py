import random

import pytest
from tiny import finding_gold, write_records

from hilum import Analysis, HilumError, Pipeline, Report
from hilum.tasks.findings.score import judges
from hilum.training.data import assemble, leaks, read_records, split_by_patient, split_labelled

RULES = Pipeline("findings")


@pytest.mark.parametrize("seed", range(10))
def test_no_patient_or_text_stands_on_both_sides(seed):
    draw = random.Random(seed)
    patients = [None, *map(str, range(80))]
    records = [Analysis(str(n), f"Report {draw.randrange(150)}", patient_id=draw.choice(patients)) for n in range(100)]
    train, dev = split_by_patient(records, 0.2, seed)
    assert train and dev and len(train) + len(dev) == 100
    assert not {r.text for r in train} & {r.text for r in dev}
    assert {r.patient_id for r in train} & {r.patient_id for r in dev} <= {None}
    assert (train, dev) == split_by_patient(records, 0.2, seed)


def test_one_patient_cannot_be_split():
    with pytest.raises(HilumError, match="two patients"):
        split_by_patient([Analysis("1", "A mass.", patient_id="p"), Analysis("2", "A cyst.", patient_id="p")], 0.1, 0)


def test_leaks_are_named_by_id_and_not_by_text():
    train = [Analysis("t", "A liver  mass.", patient_id="p")]
    dev = [Analysis("same text", "a liver mass."), Analysis("same patient", "A cyst.", patient_id="p")]
    text, patient = leaks(train, dev)
    assert "'same text', have a text" in text and "liver" not in text
    assert "'same patient', have a patient" in patient
    assert leaks(train, [Analysis("other", "A cyst.")]) == []


def test_reports_without_gold_are_told_from_those_with_nothing_found(tmp_path):
    records = write_records(tmp_path / "a.jsonl", [Analysis("1", "Normal.", findings=[]), Analysis("2", "A mass.")])
    (tmp_path / "b.csv").write_text("id,text\n3,A cyst.\n")
    gold, unlabelled = split_labelled(read_records([records, tmp_path / "b.csv"]), judges)
    assert ([r.id for r in gold], [r.id for r in unlabelled]) == (["1"], ["2", "3"])


def test_the_rules_teach_nothing_of_the_dev_data():
    gold = finding_gold()
    reports = [Report("copy", gold[0].text), Report("new", "A splenic cyst."), Report("empty", " ")]
    data = assemble(gold[1:], reports, [], gold[:1], RULES, 0.1, 0)
    assert [(r.id, len(r.findings)) for r in data.ruled] == [("new", 1)]
    assert len(data.warnings) == 2 and not data.dev_is_ruled


def test_without_gold_the_dev_data_is_the_rules_own():
    data = assemble([], [Report(r.id, r.text) for r in finding_gold()], [], [], RULES, 0.25, 0)
    assert (len(data.ruled), len(data.dev), data.dev_is_ruled) == (6, 2, True)
