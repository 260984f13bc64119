"""A draft by rules, and the check of the report's own impression."""

from collections.abc import Sequence

from hilum.records import Impression
from hilum.tasks import Fields
from hilum.tasks.impression.check import check_own
from hilum.tasks.impression.draft import draft
from hilum.tasks.impression.outline import outline
from hilum.text.document import Document


class ImpressionRules:
    name = "impression-rules"

    def annotate(self, documents: Sequence[Document]) -> list[Fields]:
        return [{"impression": _drafted(document)} for document in documents]


def _drafted(document: Document) -> Impression:
    """The draft is made of the findings' own sentences, so it is not parsed again to be checked against them."""
    text = draft(document, outline(document))
    return Impression(text, [], check_own(document)) if text else Impression("")
