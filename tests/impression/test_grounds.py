"""The gate that every learned draft must pass."""

import pytest

from hilum.records import Report
from hilum.tasks.impression.learned.grounds import Grounds
from hilum.tasks.impression.learned.texts import as_draft, source_text
from hilum.text.document import Document

NORMAL = "The heart is normal. The lungs are clear. No pneumothorax."
EFFUSION = "There is a small left pleural effusion and a large right upper lobe nodule. The heart is normal."
HEART = "The heart is mildly enlarged. The lungs are clear."
HEAD = "EXAM: CT head\nFINDINGS: The ventricles are normal. No hemorrhage."


def judge(findings, draft):
    return Grounds(Document(Report("", findings))).judge(as_draft(draft))


@pytest.mark.parametrize(
    ("findings", "draft"),
    [
        (NORMAL, "1. No acute radiographic cardiopulmonary process."),
        (NORMAL, "Normal chest."),
        (NORMAL, "Clear lungs. No evidence of active disease."),
        (HEART, "Mild cardiomegaly without acute pulmonary disease."),
        (EFFUSION, "1. Large right upper lobe nodule. 2. Small left effusion. Otherwise no acute disease."),
        ("Opacity in the left lung base is unchanged.", "Stable left basilar opacity."),
        ("A nodule measures <5 mm.", "Nodule <5 mm."),
        ("Streaky opacity at the left base, consistent with atelectasis.", "Left basilar atelectasis."),
        (HEAD, "No acute intracranial process."),
    ],
)
def test_a_faithful_draft_passes(findings, draft):
    assert judge(findings, draft).passes


@pytest.mark.parametrize(
    ("findings", "draft"),
    [
        (NORMAL, "No acute disease. Dr Quill was called."),
        (NORMAL, "No acute disease since 3/4/2019."),
        (NORMAL, "No acute disease. Recommend CT."),
        (NORMAL, "No acute disease. Electronically signed by Dr Quill."),
        (NORMAL, "No acute disease. COMPARISON: CT of last May."),
        (NORMAL, "Stable appearance of the chest."),
        (NORMAL, "Negative chest x-XXXX."),
        (NORMAL, "No evidence of tuberculosis."),
        (NORMAL, "No acute intracranial abnormality."),
        (NORMAL, "Pneumothorax."),
        ("No large pleural effusion.", "No pleural effusion."),
        ("Right basal scar. The left lung is clear.", "Right basal scar. Clear lungs."),
        ("Right basal scar. Otherwise, the lungs are clear.", "Right basal scar. Clear lungs."),
        ("Right lung mass. Negative for acute bone abnormality.", "Right lung mass. Negative for acute abnormality."),
        (HEART, "Severe cardiomegaly."),
        (HEART, "Stable cardiomegaly."),
        (HEART, "Mild cardiomegaly. Normal chest."),
        (EFFUSION, "Large right upper lobe nodule. Small right effusion."),
        (EFFUSION, "Large right lower lobe nodule. Small left effusion."),
        (EFFUSION, "Small right upper lobe nodule. Large left effusion."),
        (EFFUSION, "Large right upper lobe nodule. Small left effusion. No acute disease."),
        ("Opacity in the left lung base.", "Left base pneumonia."),
        ("Left lower lobe atelectasis and left upper lobe nodule.", "Left upper lobe atelectasis."),
        ("The lungs are clear. Left rib fracture.", "Left rib fracture. No acute findings."),
        ("Possible left lower lobe pneumonia.", "Left lower lobe pneumonia."),
        ("A nodule measures <5 mm.", "5 mm nodule."),
        ("A nodule measures 1½ cm.", "112 cm nodule."),
        ("There is a zorble in the left lung.", "No zorble in the left lung."),
        (HEAD, "No acute cardiopulmonary process."),
        ("EXAM: CT chest\nFINDINGS: The lungs are clear.", "No acute radiographic cardiopulmonary process."),
    ],
)
def test_a_draft_that_adds_or_changes_anything_is_refused(findings, draft):
    assert not judge(findings, draft).supported


@pytest.mark.parametrize(
    ("findings", "draft"),
    [
        (HEART, "No acute disease."),
        (EFFUSION, "Small left pleural effusion."),
        ("Large right pneumothorax.", "Large pneumothorax."),
        ("Large right pneumothorax.", "Right pneumothorax."),
        ("New 9 mm left lung nodule.", "New left lung nodule."),
        ("New 9 mm left lung nodule.", "9 mm left lung nodule."),
        ("Right upper lobe opacity, concerning for pneumonia.", "Right upper lobe opacity."),
        ("Small left effusion. Small right effusion.", "Small left effusion."),
        ("The heart is enlarged. The endotracheal tube tip is in the right main bronchus.", "Cardiomegaly."),
        ("The lungs are clear. There is a zorble at the left apex.", "Clear lungs."),
    ],
)
def test_a_draft_that_leaves_out_what_matters_is_refused(findings, draft):
    verdict = judge(findings, draft)
    assert verdict.supported and not verdict.passes


@pytest.mark.parametrize(
    ("written", "draft"),
    [
        ("no acute disease . .", "No acute disease."),
        ("1 . mild COPD , stable . 2 . a 1.5 cm nodule ( left )", "1. Mild COPD, stable.\n2. A 1.5 cm nodule (left)."),
        ("2. Scar vs. atelectasis", "1. Scar vs. atelectasis."),
        ("Fracture of rib 7. No pneumothorax..", "Fracture of rib 7. No pneumothorax."),
        (" . ", ""),
    ],
)
def test_drafts_have_ordinary_case_and_punctuation(written, draft):
    assert as_draft(written) == draft == as_draft(draft)


def test_a_model_never_reads_the_reports_own_impression():
    document = Document(Report("", "INDICATION: Cough.\nFINDINGS: Clear\nlungs.\nIMPRESSION: Normal."))
    assert source_text(document) == "Clear lungs."
    assert source_text(document, indication=True) == "Clear lungs. Indication: Cough."
