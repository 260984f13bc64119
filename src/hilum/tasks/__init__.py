"""One package a task, each with its rules, models and scorer, and the seam that they all offer."""

from collections.abc import Sequence
from typing import Any, Protocol

from hilum.text.document import Document

Fields = dict[str, Any]
"""Fields of `Analysis`, by name."""


class Annotator(Protocol):
    """Rules, a network or an ensemble, for one task."""

    name: str
    """What the record's `models` says produced the task."""

    def annotate(self, documents: Sequence[Document]) -> list[Fields]:
        """The task's fields for each document, the same in any batch. Warnings go on the document."""
        ...
