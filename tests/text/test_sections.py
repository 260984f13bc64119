from pathlib import Path

import pytest
from cases import by_kind

from hilum.records import Report
from hilum.text.document import Document


def sections(text):
    return [(section.name, text[section.start : section.end]) for section in Document(Report("1", text)).sections]


@pytest.mark.parametrize("cases", by_kind(Path(__file__).with_name("cases")))
def test_cases(cases):
    for case in cases:
        document = Document(Report("1", case["text"]))
        found = {name: " ".join(document.section_text(name).split()) or None for name in case["expect"]}
        assert found == case["expect"], case["text"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Small effusion.", [("findings", "Small effusion.")]),
        ("XR CHEST\nSmall effusion.", [("exam", "XR CHEST"), ("findings", "Small effusion.")]),
        (
            "COMPARISON: ___.\n\nSince ___, a mass.",
            [("comparison", "___."), ("findings", "Since ___, a mass.")],
        ),
        (
            "Diagnosis: Pneumonia\nFindings: Clear.\nDiagnosis: Normal.",
            [("indication", "Pneumonia"), ("findings", "Clear."), ("impression", "Normal.")],
        ),
        (
            "FINDINGS: Clear.\nPage 1 of 2\nOld fracture.",
            [("findings", "Clear."), ("signature", "Page 1 of 2"), ("findings", "Old fracture.")],
        ),
        (
            "FINDINGS:\nLungs: Nodule.\nRecommendation: CT.\nHeart: Big.",
            [("findings", "Lungs: Nodule."), ("recommendation", "CT."), ("findings", "Heart: Big.")],
        ),
        (
            "IMPRESSION: 1. Nodule.\nRecommendation: CT.\n2. Effusion.",
            [("impression", "1. Nodule."), ("recommendation", "CT."), ("impression", "2. Effusion.")],
        ),
    ],
)
def test_text_without_a_header_is_not_lost(text, expected):
    assert sections(text) == expected
