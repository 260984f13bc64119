"""The checker: does an impression say what the findings say?"""

from functools import lru_cache

from msgspec.structs import replace

from hilum.errors import HilumError
from hilum.records import Impression, Problem, Report, Span
from hilum.tasks.impression.assertions import affirmed_wrongly, denied_wrongly
from hilum.tasks.impression.claims import Passage, findings_of, read_passage
from hilum.tasks.impression.numbers import changed_numbers
from hilum.tasks.impression.omissions import omitted
from hilum.tasks.impression.sides import swapped_sides
from hilum.terminology.vocabulary import Vocabulary
from hilum.text.document import Document
from hilum.text.sections import OBSERVED

MAX_IMPRESSION = 10_000
"""Characters. Each claim is compared with every finding, so this keeps the time linear in a report's length."""

TOO_LONG = f"An impression of over {MAX_IMPRESSION:,} characters is not checked."

_HEADER = "IMPRESSION:\n"


def check_impression(report: str | Report, draft: str | None = None) -> list[Problem]:
    """Check `draft`, or else the report's own impression, against the report's findings.

    An empty list means agreement: with nothing to check, or to check it against, this raises `HilumError`.
    """
    document = Document(Report("", report) if isinstance(report, str) else report)
    if not findings_of(document).sentences:
        raise HilumError("The report has no findings to check an impression against.")
    if draft is None and not document.section_text("impression"):
        raise HilumError("The report has no impression. Give a draft to check.")
    problems = check_own(document) if draft is None else check_draft(document, draft)
    if TOO_LONG in document.warnings:
        raise HilumError(TOO_LONG)
    return problems


def checked(document: Document, text: str) -> Impression:
    """A draft from any source, with the problems of it and of the report's own impression."""
    return Impression(text, check_draft(document, text), check_own(document)) if text else Impression("")


def check_own(document: Document) -> list[Problem]:
    """The problems of the report's own impression, if it has one."""
    length = sum([section.end - section.start for section in document.sections if section.name == "impression"])
    if not _can_check(document, length) or not length:
        return []
    return _compare(findings_of(document), read_passage(document, ("impression",)), is_draft=False)


def check_draft(document: Document, draft: str) -> list[Problem]:
    """The problems of any draft. Their `in_impression` spans point into `draft`."""
    if not _can_check(document, len(draft)):
        return []
    problems = _compare(findings_of(document), read_draft(draft, document.vocabulary), is_draft=True)
    return [replace(p, in_impression=_without_header(p.in_impression)) if p.in_impression else p for p in problems]


def _can_check(document: Document, length: int) -> bool:
    if length > MAX_IMPRESSION and TOO_LONG not in document.warnings:
        document.warnings.append(TOO_LONG)
    return length <= MAX_IMPRESSION


@lru_cache(maxsize=1024)
def read_draft(draft: str, vocabulary: Vocabulary) -> Passage:
    """A draft's sentences and claims. A model's candidates recur, and each is asked about several times."""
    return read_passage(Document(Report("", _HEADER + draft), vocabulary), OBSERVED)


def _without_header(span: Span) -> Span:
    return Span(span.start - len(_HEADER), span.end - len(_HEADER), span.text)


def _compare(findings: Passage, impression: Passage, is_draft: bool) -> list[Problem]:
    """A radiologist may conclude, firm up, grade and leave out what is slight. A draft may not."""
    problems = [*affirmed_wrongly(findings, impression, is_draft), *denied_wrongly(findings, impression)]
    contradicted = {problem.in_findings for problem in problems}
    problems += [p for p in omitted(findings, impression, is_draft) if p.in_findings not in contradicted]
    return problems + swapped_sides(findings, impression) + changed_numbers(findings, impression, is_draft)
