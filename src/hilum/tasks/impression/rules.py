"""A checked impression by rules."""

from collections.abc import Sequence

from hilum.records import Impression
from hilum.tasks import Fields
from hilum.tasks.impression.check import check_draft, check_own, findings_of
from hilum.tasks.impression.draft import draft, outline
from hilum.text.document import Document


class ImpressionRules:
    name = "impression-rules"

    def annotate(self, documents: Sequence[Document]) -> list[Fields]:
        drafts = (draft(document, outline(document, findings_of(document).claims)) for document in documents)
        return [{"impression": checked(document, text)} for document, text in zip(documents, drafts, strict=True)]


def checked(document: Document, text: str) -> Impression:
    """A draft from any source, with the problems of it and of the report's own impression."""
    if not text:
        return Impression("")
    return Impression(text, check_draft(document, text), check_own(document))
