"""What an exam is of and for, and what an impression says of one with nothing to report."""

from functools import lru_cache

from hilum.tasks.findings.rules import document_events
from hilum.tasks.impression.terms import Usual, Words, terms
from hilum.terminology.anatomy import Region
from hilum.terminology.words import word_set
from hilum.text.document import Document
from hilum.text.exam import Exam
from hilum.text.memo import once

_FRONT = ("exam", "technique")


@once
def exam_of(document: Document) -> Exam:
    """The exam as the report tells it without its own impression."""
    findings = [sentence for sentence in document.observed if sentence.section == "findings"]
    if len(findings) == len(document.observed):
        return document.exam
    return Exam(document.report.modality, document.sentences_in(_FRONT), findings)


@once
def asked_about(document: Document) -> Words:
    """The concepts that the indication names, or that the exam is always done to look for."""
    named = {event.condition.concept for event in document_events(document) if event.sentence.section == "indication"}
    for sentence in document.sentences_in(("exam",)):
        named.update(concept for _, _, concept in sentence.parse.find(terms().looks_for))
    return frozenset(named - terms().unspecific - terms().signs)


def is_chest_study(document: Document) -> bool:
    """A chest study also shows the spine and the upper abdomen, and describes them."""
    exam = exam_of(document)
    if exam.stated:
        return exam.stated == ("chest",)
    return "chest" in exam.regions and "pelvis" not in exam.regions and exam.regions[0] in ("chest", "spine")


def usual_statement(document: Document) -> str:
    """A radiologist who writes "no acute bony findings" gets "findings" here too, in place of "abnormality"."""
    exam = exam_of(document)
    regions: tuple[Region, ...] = ("chest",) if is_chest_study(document) else exam.regions
    title = frozenset([word for sentence in document.sentences_in(_FRONT) for word in sentence.parse.words])
    statement = _statement(regions, exam.modality, title)
    said = [s.parse.words for s in document.observed if "finding" in s.parse.words and s.section == "findings"]
    if any("no" in words[: words.index("finding")] for words in said):
        return statement.replace("abnormality", "findings")
    return statement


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
