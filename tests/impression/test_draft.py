import random
import re

import pytest

import hilum
from hilum.tasks.impression.draft import NO_FINDINGS, NOT_UNDERSTOOD

CHEST = "No acute cardiopulmonary abnormality."


def analyze(findings, title=""):
    return hilum.analyze(f"{title}\nFINDINGS: {findings}", "impression")


def items(findings, title=""):
    record = analyze(findings, title)
    assert not hilum.check_impression(record.text, record.impression.text)
    return [re.sub(r"^\d+\. ", "", line) for line in record.impression.text.splitlines()]


def test_numbered_urgent_first_with_hedges_sides_and_sizes_and_without_minor_findings():
    findings = (
        "The heart is mildly enlarged. Possible small left effusion. A 7 mm nodule is seen in the right upper lobe "
        "(series 2, image 31). Degenerative changes of the spine. There is a large right pneumothorax."
    )
    assert analyze(findings).impression.text == (
        "1. Large right pneumothorax.\n2. 7 mm nodule in the right upper lobe.\n3. Mild cardiomegaly.\n"
        "4. Possible small left effusion."
    )


@pytest.mark.parametrize(
    ("findings", "item"),
    [
        ("No ascites, but there is a small right pleural effusion.", "Small right pleural effusion."),
        ("The spleen is enlarged; the kidneys are normal.", "Splenomegaly."),
        (
            "The liver is normal in size but contains a 3 cm mass.",
            "The liver is normal in size but contains a 3 cm mass.",
        ),
        ("A liver mass is seen and measures 3 cm.", "A liver mass is seen and measures 3 cm."),
        ("There may be a left\nfemoral neck fracture.", "There may be a left femoral neck fracture."),
        ("There is a left adrenal mass. It measures 4 cm.", "Left adrenal mass. It measures 4 cm."),
        (
            "There is a cyst in the left kidney. It has a solid nodule.",
            "Cyst in the left kidney. It has a solid nodule.",
        ),
        ("The left breast is dense. There is a 2 cm mass.", "The left breast is dense. 2 cm mass."),
        ("Hypermetabolic left iliac lesion, SUVmax 8.4.", "Hypermetabolic left iliac lesion, SUVmax 8.4."),
        ("\nRight kidney: Normal size. There is a 5 mm stone.", "Right kidney: 5 mm stone."),
        ("\nL4-L5: Disc extrusion. Severe canal stenosis.", "L4-L5: Disc extrusion. Severe canal stenosis."),
        ("Left basilar atelectasis is unchanged from the prior exam.", "Stable left basilar atelectasis."),
        ("Stable cardiomegaly, stable mediastinal contours.", "Stable cardiomegaly."),
        ("Mild cardiomegaly and tortuous aorta.", "Mild cardiomegaly."),
        ("The lungs are hyperinflated, consistent with emphysema.", "Emphysema."),
        ("Hyperinflation of the left lung with atelectasis.", "Hyperinflation of the left lung with atelectasis."),
        ("Hyperinflation suggesting emphysema.", "Hyperinflation suggesting emphysema."),
        ("Bowel wall thickening, most likely in the ileum.", "Bowel wall thickening, most likely in the ileum."),
        ("Liver mass. It is unchanged.", "Liver mass. It is unchanged."),
        ("\nLungs: Nodule in the right upper lobe.", "Nodule in the right upper lobe."),
        ("\nLiver: Mass in the left lobe.", "Liver: Mass in the left lobe."),
        ("\nLiver: Enlarged, with a mass in segment VII.", "Liver: Enlarged, with a mass in segment VII."),
        ("\nPneumothorax: Small, right apical", "Pneumothorax: Small, right apical."),
        ("Left lung nodule, likely a granuloma.", "Left lung nodule, likely a granuloma."),
        ("Nodular opacity may be a nipple shadow.", "Nodular opacity may be a nipple shadow."),
        ("Unchanged fracture of the pacemaker lead.", "Unchanged fracture of the pacemaker lead."),
        ("Liver cyst measuring 9 cm.", "Liver cyst measuring 9 cm."),
        ("Calcified 6 cm aneurysm of the abdominal aorta.", "Calcified 6 cm aneurysm of the abdominal aorta."),
        ("The tube ends in the right main bronchus. Clear lungs.", "The tube ends in the right main bronchus."),
        ("**Biliary tree:** Stone in the common duct.", "Stone in the common duct."),
        ("\nAC JOINT: Severe fraying.", "AC JOINT: Severe fraying."),
        ("\nCHEST: Multiple pulmonary metastases.", "Multiple pulmonary metastases."),
        ("A small pituitary nodule becomes evident.", "A small pituitary nodule becomes evident."),
        ("Chronic emphysematous lung disease.", "Chronic emphysematous lung disease."),
        ("Blunting of the left costophrenic angle.", "Blunting of the left costophrenic angle."),
        ("Prostate lesion. PI-RADS 4.", "Prostate lesion. PI-RADS 4."),
        ("Liver mass. Critical results were communicated to the team.", "Liver mass."),
        ("Two brain lesions. A second, in the pons, is 4 mm.", "Two brain lesions. A second, in the pons, is 4 mm."),
        ("\nLeft ovary: Enlarged. No Doppler flow.", "Left ovary: Enlarged. No Doppler flow."),
        (
            "Liver metastases are as follows:\n- Segment VII: 2.2 cm.\n- Segment III: 1.0 cm.",
            "Liver metastases are as follows: Segment VII: 2.2 cm. Segment III: 1.0 cm.",
        ),
        ("Clear lungs.\nADDENDUM: Small left pneumothorax. Discussed with the team.", "Small left pneumothorax."),
    ],
)
def test_wording(findings, item):
    assert items(findings) == [item]


@pytest.mark.parametrize(
    ("title", "findings", "statement"),
    [
        ("", "The lungs are clear. Heart size is normal.", CHEST),
        ("", "Healed left rib fractures. Calcified granuloma. Sternotomy wires. No effusion.", CHEST),
        ("", "Clear lungs. Stable left rib fracture. Unchanged foreign body in the chest wall.", CHEST),
        ("", "Clear lungs. Left basilar opacity may represent pericardial fat.", CHEST),
        ("", "Clear lungs. Right PICC with its tip in the SVC.", CHEST),
        ("", "Clear lungs. No acute bony findings.", "No acute cardiopulmonary findings."),
        ("", "No hemorrhage. The ventricles, sulci and brainstem are normal.", "No acute intracranial abnormality."),
        (
            "CT ABDOMEN AND PELVIS",
            "Hypodensity consistent with a cyst.",
            "No acute abnormality in the abdomen or pelvis.",
        ),
        ("XR LEFT WRIST", "No fracture. Mild degenerative changes.", "No acute osseous abnormality."),
        ("MRI LUMBAR SPINE", "Alignment is normal. No stenosis.", "No acute abnormality of the spine."),
        ("US LEFT LEG", "The popliteal vein is compressible.", "No acute abnormality."),
        ("CT CHEST", "No filling defects. Mild dependent atelectasis.", "No acute abnormality in the chest."),
        ("CT HEAD", "No hemorrhage. Partially empty sella.", "No acute intracranial abnormality."),
        ("CT ABDOMEN", "Hepatic hypodensity, too small to characterize.", "No acute abdominal abnormality."),
        ("US ABDOMEN", "The spleen is of normal size and homogeneous.", "No acute abdominal abnormality."),
        ("US ABDOMEN", "Spleen 10 cm. CBD 3 mm.\nRight kidney: 11.0 x 4.5 cm.", "No acute abdominal abnormality."),
        ("THYROID ULTRASOUND", "Right lobe: 4.8 x 1.6 cm.\nIsthmus: 3 mm.", "No acute abnormality in the neck."),
        ("PET/CT", "Uptake at both shoulders is likely degenerative.", "No abnormal tracer uptake."),
        ("PET/CT", "The spleen is normal in size and uptake.", "No abnormal tracer uptake."),
        ("FDG PET/CT", "Physiologic uptake only in the brain. Blood pool SUV is 1.8.", "No abnormal tracer uptake."),
    ],
)
def test_the_usual_statement(title, findings, statement):
    assert analyze(findings, title).impression.text == statement


def test_the_rest_is_called_normal_only_beside_what_is_not_acute():
    assert items("The heart is enlarged. The lungs are clear.") == [f"Cardiomegaly. {CHEST}"]
    assert items("The heart is enlarged. Left basilar atelectasis. No effusion.") == [
        "Cardiomegaly.",
        "Left basilar atelectasis.",
        "Otherwise no acute cardiopulmonary abnormality.",
    ]
    assert items("The heart is normal. Left lower lobe consolidation.") == ["Left lower lobe consolidation."]


def test_an_abnormal_size_is_listed_beside_other_findings_and_a_normal_one_is_not():
    findings = "Gallstones. The common bile duct measures 12 mm. The right kidney measures 11 cm."
    assert items(findings, "US ABDOMEN") == ["Gallstones.", "The common bile duct measures 12 mm."]


def test_a_misplaced_tube_comes_first_and_what_is_slight_comes_last():
    findings = "Mild pulmonary edema. Left lower lobe collapse. The tube ends in the right mainstem bronchus."
    assert items(findings) == findings.replace(". ", ".\n").splitlines()[::-1]


@pytest.mark.parametrize(
    "sentence",
    [
        "White matter hyperintensities are greater than expected for age.",
        "Focal uptake in the sacrum may be degenerative.",
        "Partially calcified lung nodule.",
    ],
)
def test_what_is_not_surely_innocent_is_listed(sentence):
    assert items(sentence) == [sentence]


def test_the_draft_answers_what_the_exam_was_done_to_look_for():
    assert items("No thrombosis. Baker cyst.", "US LEG VENOUS DUPLEX") == ["No thrombosis. No acute abnormality."]
    asked = "CT ABDOMEN\nINDICATION: Rule out appendicitis."
    assert items("No appendicitis. Gallstones.", asked) == ["Gallstones.", "No appendicitis."]
    assert items("Hepatic steatosis.", "US LIVER\nINDICATION: Fatty liver?") == ["Hepatic steatosis."]


def test_the_checker_passes_drafts_of_sentences_joined_at_random():
    """The rules' draft is not checked when it is made, so its cuts must never change what is asserted."""
    clauses = [
        *("no left effusion", "a small right effusion", "the heart is enlarged", "the lungs are hyperinflated"),
        *("possible left lower lobe pneumonia", "there is a 12 mm right upper lobe nodule", "there is no pneumothorax"),
        *("the mediastinum is normal", "old left rib fractures", "a 3 cm liver mass is seen", "tortuous aorta"),
    ]
    choose = random.Random(0)
    for _ in range(300):
        chosen = choose.sample(clauses, 4)
        joined = "".join(clause + choose.choice([", ", " and ", "; ", ", but ", ". "]) for clause in chosen[:-1])
        items(re.sub(r"(^|\. )\w", lambda first: first[0].upper(), f"{joined}{chosen[-1]}."))


def test_what_is_stable_is_listed_where_the_exam_is_for_it():
    assert items("Stable distal radius fracture.", "XR LEFT WRIST") == ["Stable distal radius fracture."]


def test_a_line_that_lies_well_is_listed_if_the_exam_asks_about_it():
    assert items("PICC tip in the SVC.", "XR CHEST\nINDICATION: PICC placement.") == ["PICC tip in the SVC."]


def test_wear_is_listed_where_the_exam_is_for_it():
    assert items("Severe osteoarthritis. No fracture.", "XR RIGHT KNEE") == ["Severe osteoarthritis."]
    assert analyze("Clear lungs. Severe spondylosis.", "XR CHEST").impression.text == CHEST


@pytest.mark.parametrize(
    "sentence",
    [
        "There is a zorblax in the left upper lobe.",
        "Normal heart with a zorblax.",
        "Calcified granuloma and zorblax of the left hilum.",
        "Zorblax sign in the otherwise normal mediastinum.",
        "The mediastinum is not normal.",
        "No flow in the left carotid artery.",
        "The left lung is absent.",
        "The trachea measures 4 mm.",
        "The aorta measures 5.8 cm.",
        "Thin-walled structure in the left adnexa.",
        "Normal heart, and the aorta measures 5.8 cm.",
        "The right lung is poorly aerated.",
        "The popliteal vein is partially compressible.",
    ],
)
def test_what_is_not_understood_is_never_called_normal(sentence):
    record = analyze(f"No effusion. {sentence}")
    assert record.impression.text.endswith(sentence[-15:])
    assert record.warnings == [NOT_UNDERSTOOD]
    assert "o acute" not in record.impression.text


@pytest.mark.parametrize("text", ["IMPRESSION: Left pneumonia.", "FINDINGS: PA and lateral views were obtained."])
def test_no_findings_give_no_draft_and_a_warning(text):
    record = hilum.analyze(text, "impression")
    assert (record.impression.text, record.warnings) == ("", [NO_FINDINGS])


def test_the_reports_own_impression_does_not_reach_the_draft():
    own = "\nIMPRESSION: Brain mass with edema of the cerebellum, brainstem and thalamus."
    assert analyze("No acute finding." + own).impression.text == analyze("No acute finding.").impression.text
