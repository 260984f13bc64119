import random

import pytest

from hilum.records import Anatomy, Report
from hilum.tasks.findings.rules import FindingRules, Mention, describe_mentions, document_events, document_findings
from hilum.terminology.anatomy import CATEGORIES
from hilum.text.document import Document

WORDS = """
no new stable left right bilateral upper the a of in with and or , , . . ; : ( ) / - ? 12 3 mm cm x two likely is are
not nodule mass lymph nodes enlarged dilated calcified hypointense uptake changes foci effusion fracture pain heart
failure liver lobe pleural L4-L5 disc cervical small bowel veins splenic soft tissue CT It measures previously SUVmax
patient İ 🙂
"""


def document(text):
    return Document(Report("1", text))


def random_texts(count):
    rng = random.Random(3)
    return [" ".join(rng.choices(WORDS.split(), k=rng.randint(1, 30))) for _ in range(count)]


def assert_true_to(text, findings):
    for finding in findings:
        optional = (finding.size, finding.prior_size, finding.count, finding.cue)
        for span in (finding.trigger, *finding.anatomy, *finding.characteristics, *filter(None, optional)):
            assert span.text == text[span.start : span.end] != ""
        assert all(f"{place.parent}/{place.child}" in CATEGORIES for place in finding.anatomy)
        assert len({place.start for place in finding.anatomy}) == len(finding.anatomy)
        assert not (finding.anatomy and finding.implied_anatomy)


def test_spans_are_true_in_any_text():
    found = 0
    for text in random_texts(1500):
        findings = document_findings(document(text))
        assert_true_to(text, findings)
        found += len(findings)
    assert found > 1000


def test_any_span_can_be_described():
    rng = random.Random(4)
    for text in random_texts(500):
        starts = [rng.randrange(len(text)) for _ in range(4)]
        mentions = [Mention(start, min(start + rng.randint(1, 15), len(text)), "Lesion") for start in starts]
        assert_true_to(text, describe_mentions(document(text), mentions))


def test_a_repeated_sentence_takes_its_offsets_and_senses_from_its_own_report():
    texts = [f"EXAM: {exam}\nFINDINGS: A cyst in the left lobe." for exam in ("CT thyroid", "Ultrasound of the liver")]
    results = FindingRules().annotate([document(text) for text in texts])
    assert [result["findings"][0].anatomy[0].child for result in results] == ["Thyroid", "Liver"]
    for text, result in zip(texts, results, strict=True):
        assert_true_to(text, result["findings"])


def test_the_rules_own_triggers_are_described_as_the_rules_do():
    text = "Two new 4 mm nodules in the left lung, likely metastases. The nodes are not enlarged. No effusion."
    findings = document_findings(document(text))
    mentions = [Mention(f.trigger.start, f.trigger.end, f.type) for f in reversed(findings)]
    assert len(findings) == 4
    assert describe_mentions(document(text), mentions) == findings


@pytest.mark.parametrize("given", [None, [], [Anatomy(0, 5, "Thoracic", "Undetermined", "Chest")]])
def test_a_trigger_that_the_vocabulary_lacks_is_described(given):
    text = "Chest: possible 8 mm blob in the left lung."
    [finding] = describe_mentions(document(text), [Mention(21, 25, "Lesion", given)])
    assert (finding.trigger.text, finding.assertion, finding.size.mm, finding.side) == (
        "blob",
        "possible",
        (8,),
        "left",
    )
    assert finding.anatomy == (given if given is not None else [Anatomy(33, 42, "Respiratory", "Lung", "left lung")])


def test_word_forms_share_a_concept_and_a_weight():
    events = document_events(document("The rib is fractured. Rib fractures. Mild spondylosis. Acute epiploitis."))
    assert [(event.condition.concept, event.condition.weight) for event in events] == [
        ("fracture", "important"),
        ("fracture", "important"),
        ("spondylosis", "minor"),
        ("epiploitis", "important"),
    ]
