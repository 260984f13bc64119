"""Gold for X-ray models: frontal images, with the labels that came with them or else the labeler's."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import filterfalse

from hilum.errors import HilumError
from hilum.records import Analysis
from hilum.tasks.xray.score import judges
from hilum.tasks.xray.study import truth, with_labels
from hilum.terminology.vocabulary import Vocabulary

FEW_POSITIVES = 10


def labelled_studies(
    records: Sequence[Analysis], vocabulary: Vocabulary, part: str, warn: Callable[[str], None]
) -> list[Analysis]:
    if records and not any(record.image for record in records):
        raise HilumError(f"No {part} report has an image. Name each in the field 'image', or give --images.")
    labelled, count = with_labels(records, vocabulary)
    if count:
        warn(f"{count:,} {part} reports bring no labels, so Hilum's labeler gives them theirs.")
    left_out: dict[str, list[str]] = {}
    for record in filterfalse(judges, labelled):
        lack = "no image" if not record.image else "no frontal image" if truth(record) else "no labels"
        left_out.setdefault(lack, []).append(record.id)
    for lack, ids in left_out.items():
        warn(f"{len(ids):,} of {len(records):,} {part} reports have {lack}, and are left out. The first is {ids[0]!r}.")
    studies = list(filter(judges, labelled))
    positives = Counter(name for study in studies for name, is_there in truth(study).items() if is_there)
    rare = [f"{name} ({count})" for name, count in positives.most_common() if count < FEW_POSITIVES]
    if rare and part == "training":
        warn(f"These classes have too few positives for their probabilities to be trusted: {', '.join(rare)}.")
    return studies
