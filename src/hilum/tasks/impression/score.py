"""Scoring drafts against radiologists' impressions: by their words, and by the labels that both give."""

from collections import Counter
from collections.abc import Sequence

from hilum.metrics.classification import count_bags, precision_recall_f1
from hilum.metrics.overlap import TABLE, overlap_figures, tally_overlap
from hilum.metrics.scores import Figures, Key, Mistake, Scores, Tally
from hilum.records import Analysis, Report
from hilum.text.document import Document

HEADLINE: Key = (TABLE, "ROUGE-2", "score")
SCALE = 100
"""The headline's full marks."""

_AGREEMENT = "label agreement"


def reference(gold: Analysis) -> str | None:
    """The `impression` field, or else the report's own impression if it also has findings to draft from."""
    if gold.impression is not None:
        return gold.impression.text.strip() or None
    document = Document(Report(gold.id, gold.text))
    return (document.section_text("findings").strip() and document.section_text("impression").strip()) or None


def judges(gold: Analysis) -> bool:
    return reference(gold) is not None


def score(gold: Sequence[Analysis], predicted: Sequence[Analysis]) -> Scores:
    """A missing draft scores zero. The mistakes are the drafts whose labels differ from their reference's."""
    tallies, mistakes = [], []
    for record, prediction in zip(gold, predicted, strict=True):
        wanted, draft = reference(record) or "", _draft(prediction)
        agreement: Counter[Key] = Counter()
        if not count_bags(agreement, _AGREEMENT, _flagged(wanted), _flagged(draft)) or not draft:
            mistakes.append(Mistake(record.id, _AGREEMENT, wanted, draft or None))
        tallies.append({**tally_overlap(wanted, draft), **agreement})
    return Scores(tallies, _summarize, HEADLINE, mistakes)


def _draft(prediction: Analysis) -> str:
    return prediction.impression.text if prediction.impression else ""


def _flagged(impression: str) -> set[str]:
    """The classes that the label rules find present or possible. No Finding would only reward normal studies."""
    from hilum.tasks.labels.rules import document_evidence

    evidence = document_evidence(Document(Report("", f"IMPRESSION:\n{impression}")))
    return {item.label for item in evidence if item.assertion != "absent"} - {"No Finding"}


def _summarize(summed: Tally) -> Figures:
    return overlap_figures(summed) | precision_recall_f1(summed)
