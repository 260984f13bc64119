"""Training data for X-ray models: frontal images, with the labels that came with them or else the labeler's."""

from collections.abc import Callable, Sequence

from hilum.errors import HilumError
from hilum.records import Analysis
from hilum.tasks.xray.score import judges
from hilum.tasks.xray.study import with_labels
from hilum.terminology.vocabulary import Vocabulary


def labelled_studies(
    records: Sequence[Analysis], vocabulary: Vocabulary, part: str, warn: Callable[[str], None]
) -> list[Analysis]:
    if records and not any(record.image for record in records):
        raise HilumError(f"No {part} report has an image. Name each in the field 'image', or give --images.")
    labelled, count = with_labels(records, vocabulary)
    if count:
        warn(f"{count:,} {part} reports bring no labels, so Hilum's labeler gives them theirs.")
    usable = [record for record in labelled if judges(record)]
    if left_out := len(records) - len(usable):
        warn(f"{left_out:,} of {len(records):,} {part} reports have no frontal image or no labels, and are left out.")
    return usable
