"""Reports that arrive in parts: one column, segment or element for each section."""

import re
from collections.abc import Iterable, Sequence

from hilum.io.read.values import squeeze_name

# Each header, with the column names, HL7 suffixes and LOINC codes that stand for it.
_NAMES = {
    "EXAMINATION": "examination",
    "INDICATION": "indication indications clinicalindication reasonforexam reasonforstudy 18785-6",
    "HISTORY": "history clinicalhistory clinicalinformation clinicaldetails 11329-0 55752-0",
    "TECHNIQUE": "technique 55111-9",
    "COMPARISON": "comparison comparisons 18834-2",
    "FINDINGS": "findings finding findingstext reportfindings sectionfindings narrative 18782-3 59776-5",
    "IMPRESSION": """impression impressions impressiontext reportimpression sectionimpression conclusion conclusions
        imp 19005-8 55110-1""",
    "RECOMMENDATION": "recommendation recommendations 18783-1",
    "ADDENDUM": "addendum addenda adt 55107-7",
}
_HEADERS = {squeeze_name(name): header for header, names in _NAMES.items() for name in names.split()}
_OWN_HEADER = re.compile(r"\s*+([A-Za-z ]{3,30}?) *+(?::|[\r\n])")

REQUESTED = ("INDICATION", "HISTORY")
OBSERVED = ("FINDINGS", "IMPRESSION")


def header_for(name: str) -> str | None:
    return _HEADERS.get(squeeze_name(name))


def reading_order(name: str) -> int:
    """A sort key that leaves the opening sections as they come, and puts the rest in their usual order."""
    closing = (*OBSERVED, "RECOMMENDATION", "ADDENDUM")
    return closing.index(header) if (header := header_for(name)) in closing else -1


def join_sections(parts: Iterable[tuple[str | None, str]]) -> str:
    """The parts that are not blank, one to a line, each under its header unless it begins with its own.

    A part with no header that follows one with a header is called findings, lest it pass for more of an indication.
    """
    joined: list[str] = []
    previous = None
    for header, text in parts:
        if not text or text.isspace():
            continue
        header = header or (previous and "FINDINGS")
        if header and header != previous and header not in _written_headers(text, joined):
            text = f"{header}: {text}"
        joined.append(text)
        previous = header
    return "\n".join(joined)


def join_parts(parts: Sequence[tuple[str | None, str]]) -> str:
    """As `join_sections`, but a lone part is the report as it was written."""
    return parts[0][1] if len(parts) == 1 else join_sections(parts)


def _written_headers(text: str, before: list[str]) -> tuple[str | None, str | None]:
    """The header that begins a part, and the one that ends the part before it."""
    own = _OWN_HEADER.match(text)
    last_line = before[-1].rstrip().rpartition("\n")[2] if before else ""
    return own and header_for(own[1]), header_for(last_line) if len(last_line) < 30 else None
