"""The text that a model reads, and the form in which its drafts go out."""

import re

from hilum.tasks.impression.draft import numbered
from hilum.text.document import Document

MAX_FINDINGS = 3000
"""Characters. A model reads findings whole, or not at all."""

_STOPS = re.compile(r"(?:\s*\.)+(?!\d)")
_LOOSE_MARK = re.compile(r"\s+(?=[,;:?)])|(?<=\()\s+")
_MARKER = re.compile(r"(?:^|(?<=[.?] ))\d{1,2}[.)](?: |(?=[A-Za-z]))")
_OPENING = re.compile(r"(?:^|(?<=[.?] ))(?<!\bvs\. )(?<!\b\w\.\w\. )[a-z](?![a-z]*[A-Z])")


def source_text(document: Document, indication: bool = False) -> str:
    """The findings and any addendum, on one line. The report's own impression is never in it."""
    parts = [document.section_text("findings"), document.section_text("addendum")]
    if indication and (asked := document.section_text("indication")):
        parts.append(f"Indication: {asked}")
    return " ".join(" ".join(parts).split())


def tidy(text: str) -> str:
    """On one line, with a capital to open each sentence and one full stop to end it."""
    text = _LOOSE_MARK.sub("", _STOPS.sub(".", " ".join(text.split()))).strip(" .,;:")
    text = _OPENING.sub(lambda first: first[0].upper(), text)
    return text + "." * (bool(text) and not text.endswith("?"))


def as_draft(text: str) -> str:
    """Tidy, with a list's items on lines of their own and numbered from one."""
    first, *items = (part.strip() for part in _MARKER.split(tidy(text)))
    return numbered([item for item in (first, *items) if item]) if items else first
