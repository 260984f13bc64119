"""What an impression says of an exam with nothing to report."""

from functools import lru_cache

from hilum.tasks.impression.terms import Usual, Words, terms
from hilum.terminology.anatomy import Region
from hilum.terminology.words import word_set
from hilum.text.document import Document
from hilum.text.exam import Exam
from hilum.text.sentences import Sentence


def exam_of(document: Document) -> Exam:
    """The exam as the report tells it without its own impression."""
    exam: Exam | None = document.memo.get(exam_of)
    if exam is None:
        findings = [sentence for sentence in document.observed if sentence.section == "findings"]
        exam = document.memo[exam_of] = Exam(document.report.modality, _front(document), findings)
    return exam


def usual_statement(document: Document) -> str:
    exam = exam_of(document)
    regions = exam.regions
    if not exam.stated and "chest" in regions and "pelvis" not in regions and regions[0] in ("chest", "spine"):
        regions = ("chest",)  # a chest study also shows the spine and the upper abdomen, and describes them
    title = frozenset(word for sentence in _front(document) for word in sentence.parse.words)
    return _statement(regions, exam.modality, title)


@lru_cache(maxsize=256)
def _statement(regions: tuple[Region, ...], modality: str | None, title: Words) -> str:
    def fits(usual: Usual) -> bool:
        covered = usual.regions == regions[:1] if len(usual.regions) == 1 else set(usual.regions) <= set(regions)
        return (
            covered
            and usual.modality in (None, modality)
            and not (usual.words and title.isdisjoint(word_set(usual.words)))
        )

    return next(filter(fits, terms().usual)).text


def _front(document: Document) -> list[Sentence]:
    return [sentence for sentence in document.sentences if sentence.section in ("exam", "technique")]
