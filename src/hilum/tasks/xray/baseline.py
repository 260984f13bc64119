"""What needs no network: the paper's first baseline, and the mean of several X-ray models."""

from collections.abc import Sequence
from statistics import fmean

from hilum.records import CHEXPERT_CLASSES, Report
from hilum.tasks import Fields
from hilum.tasks.labels.rules import NO_FINDING, LabelRules
from hilum.tasks.xray.study import indication_of
from hilum.text.document import Document

_LEAST, _MOST = 1e-6, 0.9999


def stated(probability: float) -> float:
    """To four digits. Never 0 or 1, which only gold may say."""
    return float(f"{min(max(probability, _LEAST), _MOST):.4g}")


def consistent(calls: list[str]) -> list[str]:
    """No Finding is never called beside a finding. A device is none."""
    return calls if {*calls} <= {NO_FINDING, "Support Devices"} else [name for name in calls if name != NO_FINDING]


def averaged(answers: Sequence[Fields]) -> Fields:
    """Each class's mean probability, called if at least half of the models that know the class call it."""
    if failed := next((answer for answer in answers if "error" in answer), None):
        return failed
    names = dict.fromkeys(name for answer in answers for name in answer["xray"])
    voters = {name: [answer for answer in answers if name in answer["xray"]] for name in names}
    return {
        "xray": {name: stated(fmean(voter["xray"][name] for voter in voters[name])) for name in names},
        "xray_calls": consistent([n for n in names if fmean(n in voter["xray_calls"] for voter in voters[n]) >= 0.5]),
    }


class IndicationLabeler:
    """The label rules, reading the indication as if it were the findings. It looks at no image."""

    name = "xray-indication"

    def annotate(self, documents: Sequence[Document]) -> list[Fields]:
        requests = [Document(Report("", f"FINDINGS:\n{indication_of(d)}"), d.vocabulary) for d in documents]
        answers = []
        for fields in LabelRules().annotate(requests):
            calls = [name for name in CHEXPERT_CLASSES if fields["labels"].get(name) == "present"]
            answers.append({"xray": {name: stated(name in calls) for name in CHEXPERT_CLASSES}, "xray_calls": calls})
        return answers
