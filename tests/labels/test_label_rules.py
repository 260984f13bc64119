from pathlib import Path

import pytest
from cases import by_kind

import hilum


def labels(text):
    return hilum.analyze(text, "labels").labels or {}


@pytest.mark.parametrize("cases", by_kind(Path(__file__).with_name("cases")))
def test_cases(cases):
    wrong = [
        (case["text"], name, wanted)
        for case in cases
        for name, wanted in case["expect"].items()
        if labels(case["text"]).get(name, "unmentioned") not in wanted.split(" or ")
    ]
    assert wrong == []


def test_evidence_gives_mention_cue_and_section():
    text = "HISTORY: Pneumonia.\nFINDINGS: The heart is enlarged.\nIMPRESSION: Oedema cannot be\nexcluded."
    found = [
        (item.label, item.assertion, item.mention.text, item.cue and item.cue.text, item.section)
        for item in hilum.analyze(text, "labels").evidence
    ]
    assert found == [
        ("Cardiomegaly", "present", "heart is enlarged", None, "findings"),
        ("Edema", "possible", "Oedema", "cannot be\nexcluded", "impression"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "There is vasogenic oedema in the left frontal lobe.",
        "A 4 cm mass is seen in the liver.",
        "MRI KNEE\nFindings: The menisci and ligaments are normal. No effusion.",
        "CT HEAD\nFindings: Ventricular shunt catheter in place. No mass.",
    ],
)
def test_what_is_not_about_the_chest_sets_no_label(text):
    assert labels(text) == {}


def test_text_that_is_not_understood_is_not_called_normal():
    record = hilum.analyze("Kein Nachweis frischer Herde beidseits.", "labels")
    assert record.labels == {}
    assert "recognised" in record.warnings[0]


def test_line_breaks_that_an_export_spelt_out_are_line_breaks():
    record = hilum.analyze(r"HISTORY: Edema\r\nFINDINGS:\nNo pleural\neffusion\nPneumothorax present", "labels")
    assert record.labels == {"Pleural Effusion": "absent", "Pneumothorax": "present"}
    assert record.evidence[0].mention.text == r"pleural\neffusion"


def test_the_chest_itself_is_not_its_wall():
    assert labels("Chest: Edema.") == {"Edema": "present"}


def test_a_device_does_not_rule_out_no_finding_but_any_abnormality_does():
    assert labels("PICC in the SVC. Lungs clear.") == {"Support Devices": "present", "No Finding": "present"}
    assert labels("Lungs clear. Elevated right hemidiaphragm.") == {}
