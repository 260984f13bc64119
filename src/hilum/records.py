"""What goes in and what comes out. Predictions, gold data and corrections share one form, `Analysis`.

Offsets are half-open, in code points, into the untouched report text.
"""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct, json

FORMAT_VERSION = 1
MAX_REPORT_BYTES = 1_000_000

Assertion = Literal["present", "absent", "possible"]
Side = Literal["left", "right", "bilateral"]
Trend = Literal["new", "increasing", "decreasing", "no-change", "disappear"]
FindingType = Literal["Indication", "Lesion", "Medical_Problem"]
IndicationKind = Literal["trauma", "symptom", "neoplastic", "non-neoplastic"]
ProblemKind = Literal["omitted", "unsupported", "assertion", "side", "number"]
Disagreement = Literal["image only", "report only"]

CHEXPERT_CLASSES = (
    "No Finding",
    "Enlarged Cardiomediastinum",
    "Cardiomegaly",
    "Lung Lesion",
    "Lung Opacity",
    "Edema",
    "Consolidation",
    "Pneumonia",
    "Atelectasis",
    "Pneumothorax",
    "Pleural Effusion",
    "Pleural Other",
    "Fracture",
    "Support Devices",
)
"""In chexpert-labeler's column order."""


def is_too_large(text: str) -> bool:
    return len(text) * 4 > MAX_REPORT_BYTES and len(text.encode(errors="replace")) > MAX_REPORT_BYTES


class Failure(Struct, frozen=True):
    """Why a report has no result. `code` is for programs; `message` is for people and never quotes the report."""

    code: str
    message: str


class Report(Struct, frozen=True, omit_defaults=True):
    """One input report. A reader that cannot parse a record yields one with `error` set, to keep its place."""

    id: str
    text: str
    image: str | None = None
    patient_id: str | None = None
    date: str | None = None
    modality: str | None = None
    metadata: dict[str, Any] = {}
    warnings: Sequence[str] = ()
    error: Failure | None = None


class Span(Struct, frozen=True, gc=False):
    start: int
    end: int
    text: str | None = None

    def moved(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by, self.text)


class Section(Struct, frozen=True, gc=False):
    """The body of a section, without its header."""

    name: str
    start: int
    end: int


class Evidence(Struct, frozen=True, gc=False):
    """One mention behind a label, and the cue, if any, that denied or hedged it."""

    label: str
    assertion: Assertion
    mention: Span
    cue: Span | None = None
    section: str | None = None


class Category(Struct, frozen=True, gc=False):
    """A pair from the anatomy hierarchy; every parent also has the child "Undetermined"."""

    parent: str
    child: str


class Anatomy(Struct, frozen=True, gc=False):
    start: int
    end: int
    parent: str
    child: str
    text: str | None = None


class Size(Struct, frozen=True):
    """A measurement, with each dimension in millimetres in the order written."""

    start: int
    end: int
    mm: Sequence[float] = ()
    text: str | None = None


class Finding(Struct, frozen=True):
    """An event: a trigger and what the sentence says of it. `implied_anatomy` is set when it names no place."""

    type: FindingType
    assertion: Assertion
    trigger: Span
    anatomy: Sequence[Anatomy] = ()
    size: Size | None = None
    trend: Trend | None = None
    side: Side | None = None
    prior_size: Size | None = None
    suv_max: float | None = None
    count: Span | None = None
    characteristics: Sequence[Span] = ()
    kind: IndicationKind | None = None
    implied_anatomy: Category | None = None
    cue: Span | None = None
    section: str | None = None


class Node(Struct, frozen=True):
    """A lymph-node measurement, or a station that is mentioned or denied without one."""

    start: int
    end: int
    station: str
    group: str | None = None
    assertion: Assertion = "present"
    text: str | None = None
    long_axis_mm: float | None = None
    short_axis_mm: float | None = None
    series: int | None = None
    image: int | None = None
    side: Side | None = None
    trend: Trend | None = None
    section: str | None = None


class Problem(Struct, frozen=True):
    """A disagreement between an impression and the findings.

    `in_findings` points into the report; `in_impression` points into whichever text was checked.
    """

    kind: ProblemKind
    message: str
    in_findings: Span | None = None
    in_impression: Span | None = None


class Impression(Struct, frozen=True):
    """A draft from the findings, with the checker's alarms on it and on the report's own impression."""

    text: str
    problems: Sequence[Problem] = ()
    report_problems: Sequence[Problem] = ()


class Influence(Struct, frozen=True):
    """A word of the indication, and how much it raised (or, if negative, lowered) a class's probability."""

    start: int
    end: int
    weight: float


class Explanation(Struct, frozen=True):
    """Why an X-ray model gave one class its probability. `heat` has rows of cells, 0 to 1, over the whole image."""

    label: str
    heat: Sequence[Sequence[float]] = ()
    words: Sequence[Influence] = ()


class Analysis(Struct, frozen=True, omit_defaults=True):
    """The record of one report. A task that did not run is None, and has no key in JSON."""

    id: str
    text: str
    sections: Sequence[Section] = ()
    labels: dict[str, Assertion] | None = None
    evidence: Sequence[Evidence] | None = None
    findings: Sequence[Finding] | None = None
    nodes: Sequence[Node] | None = None
    impression: Impression | None = None
    xray: dict[str, float] | None = None
    xray_calls: Sequence[str] | None = None
    image: str | None = None
    patient_id: str | None = None
    date: str | None = None
    modality: str | None = None
    metadata: dict[str, Any] = {}
    warnings: Sequence[str] = ()
    error: Failure | None = None
    models: dict[str, str] = {}
    format_version: int | None = None

    def called(self) -> Sequence[str]:
        """The classes that the X-ray model calls. A record without calls has them at a probability of one half."""
        if self.xray_calls is not None:
            return self.xray_calls
        return [name for name, probability in (self.xray or {}).items() if probability >= 0.5]

    def disagreements(self) -> dict[str, Disagreement]:
        """The classes that only one of the image and the report has. A hedge in the report agrees with both."""
        if self.labels is None:
            return {}
        called = self.called()
        return {
            name: "image only" if name in called else "report only"
            for name in self.xray or ()
            if self.labels.get(name) != "possible" and (name in called) != (self.labels.get(name) == "present")
        }

    def to_dict(self) -> dict[str, Any]:
        """The record as JSON Lines output has it."""
        record: dict[str, Any] = json.decode(json.encode(self))
        return record
