"""Text from beyond the sentence for the second normalisation pass (section 3.3). Training never sees it."""

from collections.abc import Collection, Sequence
from typing import Literal

from hilum.tasks.findings.generative.events import Placed
from hilum.tasks.findings.generative.prompts import Context
from hilum.tasks.findings.generative.retrieval import SentenceIndex
from hilum.text.document import Document

ContextKind = Literal["adjacent", "header", "retrieval"]


def find_context(
    document: Document, row: Sequence[Placed], at: int, kinds: Collection[ContextKind], index: SentenceIndex | None
) -> Context:
    """For passage `at` of the report's `row`. The exam type, the header and the prior sentence go before it."""
    sentence = row[at].sentence
    before, after = [], []
    if "header" in kinds:
        before += [_exam_type(document), f"{sentence.heading or sentence.section}:"]
    if "adjacent" in kinds:
        before += [f"{prior.passage.text}." for prior in row[max(at - 1, 0) : at]]
        after += [f"{following.passage.text}." for following in row[at + 1 : at + 2]]
    if "retrieval" in kinds and index:
        after.append(index.nearest(row[at].passage.text))
    return Context(" ".join(filter(None, before)), " ".join(filter(None, after)))


def _exam_type(document: Document) -> str:
    """The report's title or, failing that, its modality and the regions that its technique names."""
    if titles := document.sentences_in(("exam",)):
        return titles[0].parse.text
    return " ".join(filter(None, (document.exam.modality, *document.exam.stated)))
