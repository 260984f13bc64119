"""A report's sections: the bodies between its headers, and whatever stands without one."""

import re

from hilum.records import Section
from hilum.text.boundaries import SPACES
from hilum.text.headers import find_headers
from hilum.text.unheaded import assign_unheaded

OBSERVED = frozenset({"findings", "impression", "comment", "addendum"})
"""The sections in which the radiologist says what the images show."""

_PADDING = SPACES + "\u200b\ufeff"
_RULE = re.compile(r"\s[-_=*~]{2,}$")


def find_sections(text: str, headers: dict[str, str]) -> list[Section]:
    """The non-empty sections, in order. Text that has no header is placed by what it says."""
    sections = []
    name, start = "", 0
    for at, body, following in (*find_headers(text, headers), (len(text), len(text), "")):
        if at < start or (name == following and name in ("signature", "findings") and text[start:at].strip(_PADDING)):
            continue  # "Other findings:" is a subheading
        if name == "addendum" and following in ("findings", "impression") and not text[start:at].strip(_PADDING):
            start = body
            continue
        if section := _trimmed(text, name, start, at):
            sections.append(section)
        name, start = following, body
    return assign_unheaded(text, sections)


def _trimmed(text: str, name: str, start: int, end: int) -> Section | None:
    body = text[start:end].rstrip(_PADDING)
    if body.endswith(("--", "__", "==", "**", "~~")) and (rule := _RULE.search(body, max(len(body) - 200, 0))):
        body = body[: rule.start()].rstrip(_PADDING)
    end = start + len(body)
    body = body.lstrip(_PADDING)
    if body.startswith(("---", "===")):
        body = body.lstrip("-=").lstrip(_PADDING)
    return Section(name, end - len(body), end) if body else None
