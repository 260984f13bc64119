"""Each mention is marked «status: words»."""

import re

import pytest

from hilum.records import Report
from hilum.text.document import Document

MENTION = re.compile(r"«(\w+): (.+?)»")


@pytest.mark.parametrize(
    "marked",
    [
        "No «absent: ascites», «absent: free air» or «absent: abscess».",
        "No «absent: hydronephrosis», but there is a «present: stone».",
        "No «absent: hemorrhage», small left «present: infarct».",
        "No «absent: gas» within the «present: collection».",
        "«present: Enlarged nodes» in the mediastinum but not in the «absent: hila».",
        "The bile ducts are not «absent: dilated».",
        "MRI confirmed an «present: infarct» (not shown).",
        "The splenic «resolved: deposits» are no longer appreciable.",
        "The «present: node» is no longer «resolved: enlarged».",
        "A non-«absent: dilated» ureter and a non-obstructing «present: stone».",
        "A renal «present: mass» without «absent: fat» is suspicious for «possible: carcinoma».",
        "A «present: lesion» with no «absent: enhancement» is consistent with a «present: cyst».",
        "«possible: Uptake» without a «absent: correlate» is equivocal.",
        "A «present: nodule» of 24 mm versus 17 mm.",
        "Borderline resectable «present: adenocarcinoma».",
        "None of the «present: lesions» enhances.",
        "«absent: Fractures» were not revealed.",
        "The ureteric «resolved: stone» has passed.",
        "The «present: tube» has passed the pylorus.",
        "The «absent: thrombus» is not seen.",
        "The «present: thrombus» is not seen on the prior study.",
        "The «resolved: drain» placed for the «present: abscess» has been removed.",
        "The «present: hematoma» has almost completely resolved.",
        "No sign of resolution of the «present: pancreatitis».",
        "No «absent: increase» in size of the «present: cyst».",
        "A «present: lesion», likely a «possible: hemangioma».",
        "«present: Thickening», «possible: colitis» versus «possible: tumor».",
        "«possible: Atelectasis» or «possible: scarring».",
        "No «absent: stranding» to suggest «absent: appendicitis».",
        "«present: Stranding» consistent with «present: appendicitis».",
        "«possible: Ischemia» cannot, on this study, be excluded.",
        "Possible «possible: infarct» and a small «present: effusion».",
        "History of «history: lymphoma», now with a «present: mass».",
        "If «hypothetical: pain» persists, repeat the scan.",
        "If the «present: nodule» grows, biopsy it.",
        "«absent: Hydronephrosis»: None.",
        "«present: Mass»: no «absent: calcification».",
        "History of «history: lung cancer» without «absent: recurrence».",
        "History of «history: melanoma» with «history: metastases».",
        "History of «history: CHF» with new «present: effusions».",
        "Given the history of «history: melanoma» this «present: nodule» may be a «possible: metastasis».",
        "Resection of the «history: mass» with no evidence of «absent: recurrence».",
        "Resection of a «history: glioma» with «present: enhancement» of the cavity.",
        "Following nephrectomy for «history: cancer» there is a «present: collection».",
        "Colectomy for «history: diverticulitis» complicated by an «present: abscess».",
        "Status post repair of an «history: aneurysm».",
        "Previously there was no «history: effusion».",
        "The «resolved: nodule» has been resected.",
        "No «absent: uptake» in a 6 mm «present: nodule».",
        "«resolved: Edema» around the «present: metastasis» has resolved.",
        "The cause of the «present: obstruction» is not identified.",
        "All of the «resolved: nodules» have resolved.",
        "Improvement in the «resolved: effusion», which has now resolved.",
        "None of the «present: nodes» is «absent: enlarged».",
        "Neither of the «present: cysts» has changed.",
        "None of the «absent: nodules» is visible.",
        "No «absent: consolidation» (the «present: opacity» is «present: atelectasis»).",
        "No «absent: abnormality» («absent: effusion» or «absent: edema»).",
        "No «absent: lesion», degenerative «present: changes».",
        "No «absent: recurrence» of the «absent: effusion».",
        "Lack of «absent: enhancement» concerning for «possible: ischemia».",
        "It is not observed «absent: free fluid».",
        "Excluding the «present: mass» there is no «absent: abnormality».",
        "The «present: aneurysm» is excluded by the stent graft.",
        "«possible: Appendicitis» is neither confirmed nor excluded.",
        "Screening for «hypothetical: cancer» shows a «present: nodule».",
        "Biopsy it if CT shows «hypothetical: growth».",
        "Resection of the «present: mass» should be considered.",
        "«possible: Infection» of the «present: cyst» cannot be excluded.",
        "No «absent: stone» in «present: dilated» ducts.",
        "Following excision of a «history: melanoma» a «present: nodule» has appeared.",
        "Radiotherapy for «history: cancer» has resulted in «present: edema».",
        "Nothing to suggest that the «present: cyst» has ruptured.",
        "A likely benign «present: nodule».",
        "A «present: nodule», likely benign «possible: granuloma».",
        "Differential includes «possible: abscess» and, less likely, «possible: hematoma».",
        "A «present: nodule», not present in 2019.",
        "The previous «possible: nodule» is not well seen today.",
        "In the absence of contrast the «present: mass» is not characterized.",
        "No imaging is required for «present: cysts».",
        "«hypothetical: Adenopathy» cannot be assessed.",
        "The «present: stenosis» cannot be assessed.",
        "A negative CT does not exclude «hypothetical: injury».",
        "The «present: lesion» is inconsistent with a «absent: hemangioma».",
    ],
)
def test_verdicts(marked):
    text, spans, expected = "", [], []
    for index, part in enumerate(MENTION.split(marked)):
        if index % 3 == 1:
            expected.append(part)
            continue
        if index % 3 == 2:
            spans.append((len(text), len(text) + len(part)))
        text += part
    document = Document(Report("1", text))
    mentions = [document.locate(*span)[1:] for span in spans]
    assert [verdict.status for verdict in document.assess(document.sentences[0], mentions)] == expected
