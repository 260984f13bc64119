"""One marked-up sentence a rule. `[word|...]` is a trigger, with what the table at hand says of it."""

import re

import pytest

import hilum

MARK = re.compile(r"\[([^\]|]+)\|[^\]]*\]")


def marked(example, note):
    """The example's own text, marked up from its findings."""
    text = MARK.sub(r"\1", example)
    for finding in reversed(hilum.analyze(text, "findings").findings):
        start, end = finding.trigger.start, finding.trigger.end
        text = f"{text[:start]}[{text[start:end]}|{note(finding)}]{text[end:]}"
    return text


def type_and_assertion(finding):
    return finding.type[0] + {"present": "", "absent": "-", "possible": "?"}[finding.assertion]


def short(place):
    return place.parent if place.child == "Undetermined" else place.child


@pytest.mark.parametrize(
    "example",
    [
        "There is a right upper lobe [nodule|L] and a small pleural [effusion|M].",
        "No [fracture|M-] or [dislocation|M-].",
        "A [nodule|L], likely a [granuloma|L?].",
        "The heart is [enlarged|M] and the aorta is [tortuous|M].",
        "The prostate is [increased in size|M].",
        "The [cyst|L] has increased in size.",
        "The bile ducts are not [dilated|M-].",
        "A calcified, irregular left lung [nodule|L].",
        "The [nodule|L] is calcified.",
        "[Enlarged|M] pituitary and suprasellar [cyst|L].",
        "A [mass|L] [compresses|M] the left main bronchus.",
        "No [abscess|L-] formation.",
        "Two foci of [calcification|M] in the pancreas.",
        "[Hepatocellular carcinoma|L] (HCC).",
        "Acute [epiploitis|M] beside a [fibrothecoma|L], and [adrenomegaly|M].",
        "The stoma and the anastomosis are unremarkable.",
        "The cerebrospinal fluid spaces are normal.",
        "Pulmonary [oedema|M] and a subdural [haematoma|L].",
        "The spleen shows homogeneous enhancement.",
        "Abnormal leptomeningeal [enhancement|L].",
        "Physiological uptake in the brain, and intense [uptake|M] in the sternum.",
        "The gallbladder is normally distended.",
        "The peripheral zone is diffusely [hypointense|M].",
        "The [mass|L] is hypointense and heterogeneous.",
        "White matter [changes|M].",
        "Enlarged mediastinal [lymph nodes|L].",
        "The axillary [lymph nodes|L-] are not enlarged.",
        "A few prominent mesenteric lymph nodes.",
        "[Enlarged|M] spleen and small mesenteric lymph nodes.",
        "The liver is [enlarged|M], with a few portal lymph nodes.",
        "Small axillary lymph nodes and an [enlarged|M] heart.",
        "No enlargement of the hilar or axillary [lymph nodes|L-].",
        "No [lymph nodes|L-] with suspicious features.",
        "Non-physiological [uptake|M] in the colon.",
        "No [pneumothorax|M-] [free air|M-] or [effusion|M-].",
        "An aortocaval [node|L] measures 21 mm.",
        "Mediastinal lymph node [metastases|L].",
        "Enlarged cervical [nodes|L].",
        "Subcentimeter retroperitoneal [lymph nodes|L-], not enlarged by size criteria.",
        "Scattered non-enlarged mediastinal lymph nodes.",
        "[Lymph nodes|L-]: None enlarged.",
        "Lymph nodes: No enlarged pelvic [nodes|L-].",
        "Enlarged [nodes|L]: celiac and aortocaval, in keeping with [lymphadenopathy|L].",
        "Status post pelvic lymph node dissection.",
        "Several mesenteric nodes measure up to 7 mm.",
        "Interval enlargement of the pancreatic [cyst|L].",
        "Interval [enlargement|M] of the spleen.",
        "A compression [fracture|M] of T12.",
        "Segmental [non-mass enhancement|L] in the left breast.",
        "A right chest tube and sternotomy wires.",
        "Recommend CT to exclude a mass.",
        "No pain under the probe.",
        "CT in a patient with [lymphoma|I] shows splenic [lesions|L].",
        "History of breast [cancer|I].",
        "No history of [malignancy|I-].",
        "Previously there was no [effusion|I-].",
        "Resection of the renal [mass|I] with no evidence of [recurrence|L-].",
        "Hypermetabolic [soft tissue|L] in the left nasopharynx.",
        "No enhancing [soft tissue|L-] in the nephrectomy bed.",
        "Prevertebral soft tissue measures 4 mm.",
        "A 2.1 cm LI-RADS 5 [observation|L] in segment 8.",
        "A 9 mm [whorl|L] in the left breast.",
        "A 2 cm area of [consolidation|L].",
        "An enhancing 12 mm [structure|L] abuts the optic chiasm.",
        "A 26 mm Sapien in the aortic root.",
        "The residual area of the aortic valve is normal.",
        "A 2 cm corpus luteum in the right ovary, and a 6 cm stent in the bile duct.",
        "The right tonsil is intensely [avid|M].",
        "An avid (SUVmax 8) [nodule|L] in the thyroid.",
        "Uptake in the bowel and ureters is physiologic.",
        "Minimal background parenchymal enhancement.",
        "[Absent flow|M] in the left vertebral artery.",
        "Widespread skeletal [deposits|L].",
        "INDICATION: [Cough|I] and [fever|I]. Rule out [pneumonia|I?].\nFINDINGS: Clear lungs.",
        "INDICATION: [Adenoma|I], removed in 2019.\nFINDINGS: Normal sella.",
        "TECHNIQUE: Stone protocol with low dose for calculi.\nFINDINGS: No [calculi|M-].",
        "FINDINGS: Small [pneumothorax|M].\nIMPRESSION: [Pneumothorax|M].",
        "[Non-mass enhancement|L] extends to the nipple.",
        "Dural [thickening|M] and [enhancement|L] beneath the flap.",
        "A [lesion|L] filling the left maxillary sinus.",
        "[Soft tissue|L] filling the epitympanum.",
        "Serosal [implants|L], a bone [deposit|L] in T11 and leptomeningeal [spread|L].",
        "The liver is [heterogeneous|M] secondary to [steatosis|M].",
        "A supraclavicular [node|L] with an SUVmax of 11.",
        "The kidneys are [small|M]. The liver is [echogenic|M].",
        "There are two small, round [calculi|M].",
        "The left bundle is possibly [involved|M?].",
        "A [mass|L] in the neck involved the thyroid.",
        "A papillary [projection|L] of 15 mm on the bladder wall.",
        "Multiple shadowing [stones|M], and a [cyst|L] with posterior enhancement.",
        "Insufficiency [fractures|M] of the sacrum.",
        "A tumor [thrombus|M] in the renal vein.",
        "A [collection of fluid|L] beside the spleen.",
        "A pancreatic body [mass|L].",
        "Nodule 2: Spongiform [nodule|L] in the isthmus.",
        "Uptake in the uncinate process is a normal variant.",
        "The bladder is poorly distended.",
        "Severe [stenosis|M], CAD-RADS 4A.",
        "A man with [fever|I] and [cough|I] has a lung [abscess|L].",
        "Six months after the [injury|I], the [fracture|M] is unchanged.",
        "INDICATION: [Breathless|I] and [tachycardic|I]. Family history of breast cancer.\nFINDINGS: Clear lungs.",
        "The lungs are expanded. The heart is small. The breasts are fatty. The endometrium is thin and echogenic.",
        "Subtraction images were reviewed. Unopacified bowel is unremarkable. Blurring due to motion limits the study.",
        "Normal descent of the diaphragm. Normal subchondral signal. Air bubble in the stomach.",
        "The bladder is poorly distended. Poorly defined [enhancement|L] in the liver.",
        "[Fluid|M] in the pelvis but the ovaries are normal.",
        "Decreased size of the right pleural [effusion|M].",
        "Small axillary nodes with SUV 1.2.",
        "A 5 mm [node|L] with SUV 6.",
        "A lymph node near the cystic duct. Small nodes next to the spiculated [mass|L].",
        "An advancement of 5 cm into the stomach. Brown fat deposits in the neck.",
        "Diffuse alveolar [process|M] in both lungs. A bladder [filling defect|M].",
        "Left lower lobe [atelectasis|M] [infiltrate|M].",
        "There is sustained [enhancement|L] in the liver.",
        "INDICATION: Family history of cancer and new [cough|I].",
    ],
)
def test_triggers(example):
    assert marked(example, type_and_assertion) == example


@pytest.mark.parametrize(
    "example",
    [
        "A [nodule|left thyroid lobe=Thyroid] in the left thyroid lobe.",
        "Pleural and pericardial [effusions|Pleural=Pleural Membrane; pericardial=Pericardial Sac].",
        "No pleural [effusion|pleural=Pleural Membrane], [consolidation|] or [pneumothorax|].",
        "No hepatic [cysts|hepatic=Liver] or [masses|hepatic=Liver].",
        "[Thickening|sigmoid colon=Large Intestine] and [dilation|sigmoid colon=Large Intestine] of the sigmoid colon.",
        "[Thickening|colon=Large Intestine] of the colon and mesenteric [stranding|mesenteric=Mesentery].",
        "[Thrombosis|splenic=Venous; renal veins=Venous] of the splenic and renal veins.",
        "No [dilation|small=Small Intestine; large bowel=Large Intestine] of the small or large bowel.",
        "[Opacities|upper and lower lobes=Lung] in the upper and lower lobes.",
        "A [cyst|upper pole of the right kidney=Kidney] in the upper pole of the right kidney.",
        "A lung [nodule|left lower lobe=Lung] in the left lower lobe.",
        "A [lesion|segment VII=Liver] in segment VII, likely a [hemangioma|segment VII=Liver].",
        "A [mass|pancreatic head=Pancreas] in the pancreatic head, abutting the portal vein.",
        "A [mass|liver=Liver] in the liver and [ascites|].",
        "The [mass|] does not invade the chest wall.",
        "The [tumor|SMV=Venous] abuts the SMV without [encasement|SMA=Arterial; aorta=Arterial] of the SMA or aorta.",
        "A [metastasis|left adrenal=Adrenal Gland] in the left adrenal from a lung [primary|lung=Lung].",
        "The liver is [enlarged|liver=Liver], measuring 19 cm along the right renal axis.",
        "The gallbladder is thin-walled, without [stones|gallbladder=Gallbladder].",
        "The heart is normal and the lungs show no [nodules|lungs=Lung].",
        "No [fracture|], and the heart is normal.",
        "Spleen: two [cysts|Spleen=Spleen]. Small [calcification|].",
        "L4-L5: Disc [bulge|L4-L5=Spine Lumbar; Disc=Spine Lumbar].",
        "CT of the chest and abdomen shows a [mass|].",
        "A soft tissue [mass|left groin=Pelvis] in the left groin.",
        "[Hepatomegaly|] and a normal-sized spleen.",
        "[Cardiomegaly|] and prominent bibasilar [markings|bibasilar=Lung].",
        "Enlarged para-aortic and inguinal [nodes|para-aortic=Retroperitoneal; inguinal=Pelvis].",
        "Cervical [lymphadenopathy|Cervical=Neck].",
        "Cervical [spondylosis|Cervical=Spine Cervical].",
        "Pulmonary [embolism|Pulmonary=Pulmonary Artery] and pulmonary [edema|pulmonary=Lung].",
        "Left frontal [fracture|Left frontal=Bone and or Joint].",
        "A perimediastinal [hematoma|perimediastinal=Mediastinal].",
        "[Free fluid|pelvis=Pelvis] in the pelvis, near the kidney.",
        "Liver:\nHomogeneous. A [cyst|left lobe=Liver] in the left lobe.",
        "Thyroid:\nHomogeneous. A [cyst|left lobe=Thyroid] in the left lobe.",
        "Pancreas:\nNormal duct. A [cyst|neck=Pancreas] in the neck.",
        "Bladder:\nWell filled. [Thickening|base=Urinary Bladder] at the base.",
        "Spleen:\nNormal size. A [cyst|upper pole=Spleen] in the upper pole.",
        "EXAM: CT neck\nFINDINGS: The left lobe contains a [nodule|left lobe=Thyroid].",
        "EXAM: CT neck\nFINDINGS: A [nodule|right apex=Lung] at the right apex.",
        "EXAM: MRI brain\nFINDINGS: A [lesion|left lobe=Brain] in the left lobe with [edema|left lobe=Brain].",
        "EXAM: MRI brain\nFINDINGS: [Thrombus|sinus=Cerebrovascular System] in the sinus.",
        "EXAM: CT abdomen and pelvis\nFINDINGS: [Scarring|bases=Lung] at the bases.",
        "EXAM: CT chest\nFINDINGS: The heart is normal. [Thickening|left apex=Lung] at the left apex.",
        "EXAM: Cardiac MRI\nFINDINGS: [Thrombus|apex=Heart] at the apex.",
        "An abnormal [node|] with cortical [thickening|cortical=Lymphatic].",
        "[Lesions|segments 4a and 7=Liver] in segments 4a and 7.",
        "A [lesion|superior segment=Lung] in the superior segment, 2 years old.",
        "A [lesion|segment 4=Liver] in segment 4, 8 mm.",
        "[Fractures|left 5th through 8th ribs=Bone and or Joint] of the left 5th through 8th ribs.",
        "[Fractures|left ribs 3-7=Bone and or Joint] of left ribs 3-7.",
        "An enlarged [node|aorta=Retroperitoneal; IVC=Retroperitoneal] between the aorta and IVC.",
        "Enlarged [nodes|iliac vessels=Pelvis] along the iliac vessels.",
        "Periappendiceal [stranding|Periappendiceal=Large Intestine] and an [appendicolith|].",
        "[Cholelithiasis|] without gallbladder wall [thickening|gallbladder wall=Gallbladder].",
        "EXAM: MRI pelvis\nFINDINGS: A cervical [mass|cervical=Uterus].",
        "EXAM: MRI cervical spine\nFINDINGS: Foraminal [stenosis|Foraminal=Spine Cervical].",
        "EXAM: MRI brain\nFINDINGS: A [lesion|right zona incerta=Brain] in the right zona incerta.",
        "Rectal [carcinoma|Rectal=Large Intestine], T3c N2 M1.",
        "An annular [tumor|sigmoid=Large Intestine] of the sigmoid.",
        "A popliteal [aneurysm|popliteal=Arterial] and a popliteal [cyst|popliteal=Lower Limb].",
        "Femoral [thrombosis|Femoral=Venous] and a femoral [hernia|femoral=Pelvis].",
        "Patellar [tendinosis|Patellar=Skeletal and or Smooth Muscle].",
        "A left MCA [infarct|left MCA=Brain].",
        "Posterior shoulder [dislocation|Posterior shoulder=Bone and or Joint].",
        "Soft tissue [swelling|right frontal region=Head Neck] in the right frontal region.",
        "No pleuro-pericardial [effusion|pleuro=Pleural Membrane; pericardial=Pericardial Sac].",
        "The median nerve is [flattened|median nerve=Nerve; carpal tunnel=Upper Limb] in the carpal tunnel.",
        "A [lesion|inguinal soft tissue=Pelvis] in the inguinal soft tissue.",
        "A popliteal [aneurysm|popliteal=Arterial] with mural [thrombus|popliteal=Arterial].",
        "No aortic [stenosis|aortic=Heart].",
        "Venous [thrombosis|Venous=Venous].",
        "LAD: Noncalcified [plaque|LAD=Coronary Artery].",
        "[Hypokinesia|basal inferolateral wall=Heart] of the basal inferolateral wall.",
        "Axillary nodes with cortical [thickening|cortical=Lymphatic].",
        "A tonsillar [mass|tonsillar=Pharynx] with ipsilateral [lymphadenopathy|].",
        "An enlarged [node|psoas=Retroperitoneal] anterior to the psoas.",
        "A [mass|] that is isointense to muscle, 5 cm from the nipple.",
        "A [tumor|] [displacing|basilar artery=Cerebrovascular System] the basilar artery.",
        "A splenic [laceration|splenic=Spleen; hilum=Spleen] extending to the hilum.",
        "The stomach is [herniating|stomach=Stomach; thorax=Thoracic] into the thorax.",
        "A [fistula|] is seen, and there is a [phlegmon|mesentery=Mesentery] in the mesentery.",
        "A patient with [lymphoma|] shows splenic [lesions|splenic=Spleen].",
        "Medial meniscus: A [tear|Medial meniscus=Bone and or Joint] with a flap in the intercondylar notch.",
        "[Uptake|liver=Liver] (arrow) in a [mass|liver=Liver] of the liver.",
        "Pericardial (arrow) and pleural [effusions|Pericardial=Pericardial Sac; pleural=Pleural Membrane].",
        "[Enlargement|right ventricle=Heart] of the right ventricle (RV).",
        "A renal [cyst|renal=Kidney] with thin septa and [calcification|renal=Kidney].",
        "Mucosal [hyperemia|] and [engorged|vasa recta=Mesentery] vasa recta.",
        "Left greater than right pleural [effusions|right pleural=Pleural Membrane].",
        "[Opacities|left lung=Lung] in the right greater than left lung.",
        "Less than 50% carotid [stenosis|carotid=Arterial].",
        "[Air|diaphragm=Peritoneal Sac] is seen under the diaphragm.",
        "Left parietal [calcification|Left parietal=Brain].",
    ],
)
def test_anatomy(example):
    assert marked(example, lambda f: "; ".join(f"{place.text}={short(place)}" for place in f.anatomy)) == example


@pytest.mark.parametrize(
    "example",
    [
        "[Hepatomegaly|Liver] and [ascites|Peritoneal Sac].",
        "[Gallstones|Gallbladder], and a [stone|] in the ureter.",
        "EXAM: Chest radiograph\nFINDINGS: No [effusion|Pleural Membrane].",
        "EXAM: Knee radiograph\nFINDINGS: No [effusion|Bone and or Joint].",
        "EXAM: CT chest\nFINDINGS:\nAdrenals: Normal size. No [nodule|Adrenal Gland].",
        "Pancreas: Normal size. No focal [lesion|Pancreas].",
        "EXAM: MRI lumbar spine\nFINDINGS: Mild [spondylosis|Spine Lumbar].",
    ],
)
def test_implied_anatomy(example):
    assert marked(example, lambda f: short(f.implied_anatomy) if f.implied_anatomy else "") == example


def measures(finding):
    sizes = ["x".join(f"{mm:g}" for mm in size.mm) if size else None for size in (finding.size, finding.prior_size)]
    notes = [sizes[0], sizes[1] and f"was {sizes[1]}", finding.trend, finding.suv_max and f"SUV {finding.suv_max}"]
    return ", ".join(filter(None, notes))


@pytest.mark.parametrize(
    "example",
    [
        "A 4 mm [nodule|4] and a 1.2 x 0.8 cm [cyst|12x8].",
        "A 9 mm [stone|9] in the left ureter.",
        "The [mass|31, was 25, increasing] has grown to 3.1 cm, previously 2.5 cm.",
        "The [nodule|12, was 8, increasing] measures 12 mm (previously 8 mm).",
        "The [nodule|9, was 8] measures 9 mm (previously 8 mm).",
        "A [mass|30] with rim [enhancement|], measuring 3 cm.",
        "A [lesion|20], likely a [cyst|], measuring 2 cm.",
        "A [nodule|] 3 cm above the carina.",
        "No [nodule|] larger than 6 mm.",
        "A [cyst|50, no-change] without [nodules|], measuring 5 cm, unchanged.",
        "A [nodule|5, no-change] is 5 mm, unchanged, and another [nodule|9, was 6, increasing] is 9 mm (was 6 mm).",
        "The [lesion|15, was 12, increasing] measured 12 mm in 2020 and measures 15 mm today.",
        "The [lesion|19, increasing] increased in size by 4 mm to 19 mm.",
        "None of the [nodules|no-change] has grown.",
        "A treated [HCC|] with 1.4 cm of [enhancement|14].",
        "A [tear|] with 2 cm of [retraction|].",
        "[Soft tissue|35, was 20, increasing] in the presacral space measures 3.5 cm, previously 2 cm.",
        "A stable [cyst|no-change] and a new [nodule|new].",
        "The [abscess|disappear] has resolved.",
        "[Increased interstitial markings|].",
        "A hepatic [lesion|12]. It measures 12 mm.",
        "A hepatic [lesion|12, was 20, decreasing]. It is hypodense. It now measures 12 mm, previously 20 mm.",
        "Several [cysts|25]. The largest measures 2.5 cm.",
        "A lung [nodule|no-change]. This is unchanged.",
        "A hepatic [lesion|]. The spleen measures 11 cm.",
        "The kidney shows [scarring|]. It measures 10 cm.",
        "A [mass|SUV 8.4] with an SUVmax of 8.4 and a [nodule|SUV 2.1] (SUV max 2.1).",
        "The right kidney measures 11 cm and contains a 2 cm [cyst|20].",
        "The uterus measures 9 x 5 cm with several [fibroids|30], the largest 3 cm.",
        "Multiple [gallstones|], with the common duct measuring 9 mm.",
        "The spleen measures 15 cm, in keeping with [splenomegaly|150].",
        "A [mass|50] involving the colon and the bladder measures 5 cm.",
        "Kidneys: The right kidney measures 11 cm with a 4 mm [stone|4].",
        "The appendix measures 12 mm with [stranding|], in keeping with [appendicitis|12].",
        "Two [nodules|7] measure 5 and 7 mm, respectively.",
        "[Metastases|41, was 45, decreasing] of 3.2 cm (previously 2.5 cm) and 4.1 cm (previously 4.5 cm).",
        "[Nodules|9, was 6, increasing] of 8 and 9 mm, previously 5 and 6 mm.",
        "The [cyst|20] and the [mass|40] measure 2 cm and 4 cm, respectively.",
        "A one centimeter [nodule|10] and a 3 by 2 cm [cyst|30x20].",
        "Several 4 mm [nodules|12]. The largest measures 12 mm.",
        "FINDINGS: There are two lung [nodules|12]:\n- Right upper lobe, 8 mm\n- Lingula, 12 mm\nThe spleen is 13 cm.",
        "Hilar and subcarinal [adenopathy|SUV 9.4] with SUVmax of 7.2 and 9.4.",
        "Avid [nodules|SUV 4.0] with an SUVmax of 4 (previously more intense, SUVmax 9).",
        "A [mass|SUV 6.0] in the lingula. SUVmax is 6.0.",
        "A [mass|40] with [calcification|], measuring 4 cm.",
        "The [nodule|14x11, was 10x9, increasing] is 14 x 11 mm with a 6 mm solid [component|6], previously 10 x 9 mm.",
        "[Soft tissue|9] of 9 mm in the attic, with [blunting|] of the scutum.",
        "The testis is [increased in volume|] and contains a [mass|].",
        "[Nodule|18, was 13, increasing] 1:\nLocation: Right lobe\nSize: 18 mm, previously 13 mm",
        "A 2 cm [abscess|disappear] was seen in May. This has resolved.",
        "A 7 mm cystic [lesion|7, no-change], likely an [IPMN|no-change], stable.",
        "A [cyst|] with increasing [edema|increasing].",
    ],
)
def test_size_trend_and_uptake(example):
    assert marked(example, measures) == example


@pytest.mark.parametrize(
    "example",
    [
        "Left [effusion|left] and right [pneumothorax|right].",
        "[Cardiomegaly|] and a left [effusion|left].",
        "Pleural [effusions|bilateral] on both sides.",
        "An [opacity|right] in the right lower lobe, likely [pneumonia|right].",
        "Status post right hemicolectomy without [recurrence|].",
        "Changes of right hemicolectomy without [recurrence|].",
        "Small right and trace left pleural [effusions|bilateral].",
        "Left kidney:\nNormal size. Mild [hydronephrosis|left].",
        "On the left, there is a [pneumothorax|left].",
        "The left kidney contains a [cyst|left].",
        "The right kidney is normal; the left contains a [cyst|left].",
        "R frontal [hematoma|right].",
        "A [mass|] in the mediastinum, which is far from the left hilum.",
    ],
)
def test_side(example):
    assert marked(example, lambda finding: finding.side or "") == example


@pytest.mark.parametrize(
    "example",
    [
        "Two spiculated [nodules|Two; spiculated].",
        "Multiple hypodense, well-defined [lesions|Multiple; hypodense, well-defined].",
        "There are 3 [cysts|3; ].",
        "A nine-millimeter [stone|; ].",
        "Small 3 mm [cysts|; ].",
        "The [mass|; lobulated, necrotic] is lobulated and necrotic.",
        "A solid [nodule|; solid] and a cystic [mass|; cystic].",
        "A [cyst|; ] in a 40-year-old woman.",
    ],
)
def test_count_and_characteristics(example):
    def note(finding):
        return f"{finding.count.text if finding.count else ''}; {', '.join(c.text for c in finding.characteristics)}"

    assert marked(example, note) == example


def test_only_an_indication_has_a_kind():
    example = (
        "INDICATION: [Fall|trauma], [headache|symptom], known [melanoma|neoplastic] and [cirrhosis|non-neoplastic].\n"
        "FINDINGS: No [fracture|]."
    )
    assert marked(example, lambda finding: finding.kind or "") == example
