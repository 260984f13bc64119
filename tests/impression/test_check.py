import pytest

import hilum
from hilum.tasks.impression import check_impression
from hilum.tasks.impression.check import TOO_LONG


def kinds(findings, impression):
    """The kinds of problem, which are the same for a draft and for the report's own impression."""
    report = f"FINDINGS: {findings}\nIMPRESSION: {impression}"
    own = [problem.kind for problem in check_impression(report)]
    assert [problem.kind for problem in check_impression(f"FINDINGS: {findings}", impression)] == own
    return own


@pytest.mark.parametrize(
    ("findings", "impression"),
    [
        ("The heart is enlarged.", "Cardiomegaly."),
        ("The liver is enlarged.", "Hepatomegaly."),
        ("Left lower lobe consolidation.", "Left lower lobe pneumonia."),
        ("Small left effusion. No right effusion.", "Left effusion. No large effusion."),
        ("Left effusion. Right lower lobe nodule.", "1. Right lower lobe nodule. 2. Left effusion."),
        ("Healed rib fracture. Calcified granuloma.", "No acute fracture."),
        ("A 23 mm liver mass.", "2.3 cm liver mass. Recommend MRI in 6 months."),
        ("Liver mass of 12 mm, previously 8 mm.", "Liver mass, now 12 mm, previously 8 mm."),
        ("Emboli in the right lower lobe pulmonary artery.", "Right lower lobe pulmonary emboli."),
        ("Upper lobe diversion.", "Cardiac failure."),
        ("Left basilar opacity.", "Left basilar opacity. No pneumonia."),
        ("Mild mucosal thickening in the maxillary sinus.", "No acute abnormality."),
        ("Right lung nodule has grown and measures 16 x 12 mm. 3 mm left lung nodule.", "16 mm right lung nodule."),
        ("Fracture of the left seventh rib.", "Left 7th rib fracture."),
        ("Supraspinatus tear of 1.5 cm with 2 cm of retraction.", "Supraspinatus tear with 2 cm of retraction."),
        ("The tube ends 1 cm above the carina.", "Low tube. Recommend retraction by 3 cm."),
        ("Patchy right lower lobe opacity. No consolidation.", "Right lower lobe pneumonia."),
        ("Old rib fractures. No left effusion, a small right effusion.", "No left effusion, a small right effusion."),
        ("The right lung is poorly aerated. Left line in the SVC.", "Left line in good position."),
    ],
)
def test_agreement_raises_no_alarm(findings, impression):
    assert kinds(findings, impression) == []


@pytest.mark.parametrize(
    ("findings", "impression", "kind"),
    [
        ("Small left pneumothorax.", "No acute abnormality.", "omitted"),
        ("Left effusion and right pneumothorax.", "Left effusion.", "omitted"),
        ("Liver mass. Kidney mass.", "Liver mass.", "omitted"),
        ("The heart is enlarged.", "Cardiomegaly. Rib fracture.", "unsupported"),
        ("Small pleural effusion.", "Pleural effusion. Pericardial effusion.", "unsupported"),
        ("No pneumothorax.", "Pneumothorax.", "assertion"),
        ("Small pneumothorax.", "No pneumothorax.", "assertion"),
        ("Heart size is normal.", "Cardiomegaly.", "assertion"),
        ("Cardiomegaly.", "The heart is normal in size.", "assertion"),
        ("The lungs are clear.", "Acute cardiopulmonary abnormality.", "assertion"),
        ("The lungs are clear.", "Pneumonia is present.", "assertion"),
        ("Apical scarring. No consolidation.", "There is pneumonia.", "assertion"),
        ("Cardiomegaly. Normal pulmonary vascularity.", "Cardiomegaly with pulmonary edema.", "assertion"),
        ("No acute bony abnormality.", "Displaced rib fracture.", "assertion"),
        ("The liver is normal.", "Liver mass.", "assertion"),
        ("Cardiomegaly. Clear lungs.", "Cardiomegaly with acute cardiopulmonary disease.", "assertion"),
        ("Cardiomegaly. Small effusion.", "Cardiomegaly without effusion.", "assertion"),
        ("Small pneumothorax.", "Pneumothorax is absent.", "assertion"),
        ("Left lower lobe consolidation.", "No left lower lobe pneumonia.", "assertion"),
        ("Right middle lobe atelectasis.", "Left middle lobe atelectasis.", "side"),
        ("Left pleural effusion.", "Right pleural effusion.", "side"),
        ("Left effusion. Right lower lobe nodule.", "Right effusion. Right lower lobe nodule.", "side"),
        ("Effusions, left greater than right.", "Effusions, right greater than left.", "side"),
        ("\nLeft kidney: Normal size. There is a stone.", "Right kidney stone.", "side"),
        ("Left subclavian line ends in the SVC.", "Right subclavian line in good position.", "side"),
        (
            "Left rib fractures. Fracture of the left L2 transverse process.",
            "Left rib fractures. No left L2 transverse process fracture.",
            "assertion",
        ),
        ("An 8 mm lung nodule.", "8 cm lung nodule.", "number"),
        ("Liver mass of 12 mm, previously 8 mm.", "8 mm liver mass.", "number"),
        ("An 8 mm lung nodule. A 3 cm liver mass.", "3 cm lung nodule. Liver mass.", "number"),
        ("Burst fracture of L1.", "Burst fracture of L2.", "number"),
        ("Lung mass with SUVmax 8.4.", "Lung mass with SUVmax 4.8.", "number"),
    ],
)
def test_each_fault_raises_its_alarm(findings, impression, kind):
    assert kinds(findings, impression) == [kind]


@pytest.mark.parametrize(
    ("findings", "message"),
    [
        ("Small left PTX.", "The impression leaves out the pneumothorax."),
        ("The heart is enlarged.", "The impression leaves out the cardiomegaly."),
        ("Zorblitis of the liver.", "The impression leaves out the finding."),
    ],
)
def test_a_message_names_the_concept_and_never_quotes_the_report(findings, message):
    assert [problem.message for problem in check_impression(f"FINDINGS: {findings}", "Normal.")] == [message]


def test_a_changed_size_is_found_among_hundreds():
    sizes = "2 cm " * 250
    assert kinds(f"Liver mass {sizes}", f"Liver mass 7 cm {sizes}") == ["number"]


def test_an_old_finding_does_not_lend_its_side_to_an_acute_one():
    findings = "Restricted diffusion in the left frontal lobe, consistent with an acute infarct. Old right infarct."
    assert kinds(findings, "Acute infarct in the left MCA territory. The left lobe is involved.") == []


def test_the_title_gives_the_side():
    report = "XR LEFT WRIST\nFINDINGS: Distal radius fracture.\nIMPRESSION: Right distal radius fracture."
    assert [problem.kind for problem in check_impression(report)] == ["side"]


@pytest.mark.parametrize(
    ("findings", "impression", "kind"),
    [
        ("Possible pneumonia.", "Pneumonia.", "assertion"),
        ("Breast mass.", "Breast mass, BI-RADS 5.", "number"),
        ("Thickening of the colon.", "Thickening of the colon. Colitis.", "unsupported"),
        ("The ascending aorta measures 4.6 cm.", "Ascending aortic aneurysm.", "unsupported"),
        ("Liver mass. Small pleural effusion.", "Liver mass.", "omitted"),
        ("Cirrhosis. Esophageal varices.", "Cirrhosis.", "omitted"),
    ],
)
def test_a_radiologist_may_conclude_and_a_draft_may_not(findings, impression, kind):
    report = f"FINDINGS: {findings}\nIMPRESSION: {impression}"
    assert check_impression(report) == []
    assert [problem.kind for problem in check_impression(report, impression)] == [kind]


def test_spans_point_into_the_report_and_into_the_text_checked():
    report, draft = "FINDINGS:\r\nLeft effusion.\r\nIMPRESSION:\r\nA right effusion.", "1. Small right effusion."
    (own,) = hilum.analyze(report, "impression").impression.report_problems
    (drafted,) = check_impression(report, draft)
    for text, span, word in (
        (report, own.in_findings, "Left"),
        (report, own.in_impression, "right"),
        (draft, drafted.in_impression, "right"),
    ):
        assert text[span.start : span.end] == span.text == word


def test_nothing_to_check_is_not_agreement():
    with pytest.raises(hilum.HilumError, match="no findings"):
        check_impression("IMPRESSION: Pneumonia.")
    with pytest.raises(hilum.HilumError, match="no impression"):
        check_impression("FINDINGS: Pneumonia.")


def test_an_overlong_impression_is_named_as_unchecked():
    assert TOO_LONG in hilum.analyze("FINDINGS: Left effusion.\nIMPRESSION: " + "Right effusion. " * 700).warnings
