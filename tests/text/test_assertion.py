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
