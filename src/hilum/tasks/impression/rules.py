"""A checked impression by rules."""

from collections.abc import Sequence

from hilum.records import Impression
from hilum.tasks import Fields
from hilum.tasks.impression.check import check_draft, check_own, findings_of
from hilum.tasks.impression.draft import draft
from hilum.text.document import Document


class ImpressionRules:
    name = "impression-rules"

    def annotate(self, documents: Sequence[Document]) -> list[Fields]:
        return [
            {"impression": checked(document, draft(document, findings_of(document).claims))} for document in documents
        ]


def checked(document: Document, text: str) -> Impression:
    """A draft from any source, with the problems of it and of the report's own impression."""
    if not text:
        return Impression("")
    return Impression(text, check_draft(document, text), check_own(document))
