"""All that an X-ray model may know of a report, and what the gold says of it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import structs

from hilum.io.read.images import is_lateral, is_other_exam, stated_indication, stated_view
from hilum.records import CHEXPERT_CLASSES, Analysis, Failure, Report
from hilum.tasks.labels.rules import NO_FINDING, LabelRules
from hilum.terminology.vocabulary import Vocabulary
from hilum.text.document import Document

_NO_IMAGE = Failure(
    "image_missing",
    "The report has no image. Name one in the field 'image', put one of the same name beside it, or give --images.",
)


class Study(NamedTuple):
    """The image's path, and the request that came with it, which may be empty."""

    image: str
    indication: str


def indication_of(document: Document) -> str:
    """The report's indication and history, or else a field of that name."""
    return document.section_text("indication").strip() or stated_indication(document.report.metadata) or ""


def study_of(document: Document) -> Study | Failure:
    report = document.report
    if not report.image:
        return _NO_IMAGE
    if is_lateral(report.image, stated_view(report.metadata)):
        return Failure("lateral_view", f"The image {report.image} is a lateral view, and models read frontal ones.")
    if not stated_view(report.metadata) and is_other_exam(report.image):
        cause = "by its DICOM header is not a chest X-ray. If it is one, give its view in a column named view"
        return Failure("not_chest_xray", f"The image {report.image} {cause}.")
    return Study(report.image, indication_of(document))


def truth(gold: Analysis) -> dict[str, bool]:
    """Whether each class that the record judges is there. As in the paper, only `present` is positive.

    An `xray` field is gold if it holds only 0 and 1, as a model's probabilities never do.
    """
    if gold.xray and {*gold.xray.values()} <= {0, 1}:
        return {name: bool(value) for name, value in gold.xray.items()}
    judged = gold.metadata.get("judged_classes") or CHEXPERT_CLASSES
    # Neither No Finding nor anything else: the report was not coded, or not understood.
    if gold.labels is None or (not gold.labels and NO_FINDING in judged):
        return {}
    return {name: gold.labels.get(name) == "present" for name in (*judged, *gold.labels)}


def with_labels(records: Sequence[Analysis], vocabulary: Vocabulary) -> tuple[list[Analysis], int]:
    """The records, with the labeler's labels on each that has an image and brings none; and how many those are."""
    judged = {"judged_classes": list(vocabulary.class_names)}
    labelled, count = [], 0
    for record in records:
        if record.image and record.labels is None and not truth(record):
            [found] = LabelRules().annotate([Document(Report("", record.text, modality=record.modality), vocabulary)])
            record = structs.replace(record, labels=found["labels"], metadata=record.metadata | judged)
            count += bool(record.labels)
        labelled.append(record)
    return labelled, count


def positive_classes(records: Iterable[Analysis]) -> list[str]:
    """The classes that some record has, in CheXpert's order and then the user's."""
    found = {name for record in records for name, is_there in truth(record).items() if is_there}
    return [name for name in CHEXPERT_CLASSES if name in found] + sorted(found.difference(CHEXPERT_CLASSES))
