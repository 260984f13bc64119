"""The checker: does an impression say what the findings say?"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from hilum.records import Problem, Report, Span
from hilum.tasks.impression.claims import Claim, find_claims
from hilum.tasks.impression.details import Passage, changed_numbers, swapped_sides
from hilum.tasks.impression.terms import terms
from hilum.terminology.vocabulary import Vocabulary
from hilum.text.document import Document

_FINDINGS = ("findings", "addendum")
_HEADER = "IMPRESSION:\n"


def findings_of(document: Document) -> Passage:
    """The findings and addenda, which an impression must agree with."""
    passage: Passage | None = document.memo.get(findings_of)
    if passage is None:
        passage = document.memo[findings_of] = _passage(document, _FINDINGS)
    return passage


def check_own(document: Document) -> list[Problem]:
    """The problems of the report's own impression, if it has one."""
    impression = _passage(document, ("impression",))
    return _compare(findings_of(document), impression) if impression.sentences else []


def check_draft(document: Document, draft: str) -> list[Problem]:
    """The problems of any draft. Their `in_impression` spans point into `draft`."""
    read = _read_usual if len(draft) < 60 and draft.startswith("No ") else _read
    problems = _compare(findings_of(document), read(draft, document.vocabulary))
    return [replace(p, in_impression=_without_header(p.in_impression)) if p.in_impression else p for p in problems]


def _read(draft: str, vocabulary: Vocabulary) -> Passage:
    return _passage(Document(Report("", _HEADER + draft), vocabulary), ("impression", "findings", "comment"))


_read_usual = lru_cache(maxsize=64)(_read)


def _without_header(span: Span) -> Span:
    return Span(span.start - len(_HEADER), span.end - len(_HEADER), span.text)


def _passage(document: Document, sections: Sequence[str]) -> Passage:
    sentences = [sentence for sentence in document.observed if sentence.section in sections]
    return Passage(document, sentences, find_claims(document, sections) if sentences else [])


def _denials(passage: Passage) -> list[Claim]:
    return find_claims(passage.document, {sentence.section for sentence in passage.sentences}, denied=True)


def _compare(findings: Passage, impression: Passage) -> list[Problem]:
    problems = list(_affirmed_wrongly(findings, impression)) if impression.claims else []
    if findings.claims:
        problems += _denied_wrongly(findings, impression)
        contradicted = {problem.in_findings for problem in problems}
        problems += (problem for problem in _omitted(findings, impression) if problem.in_findings not in contradicted)
    return [*problems, *swapped_sides(findings, impression), *changed_numbers(findings, impression)]


def _affirmed_wrongly(findings: Passage, impression: Passage) -> Iterator[Problem]:
    """What the impression affirms, and the findings deny, only suspect or never mention."""
    doubtful = []
    for claim in impression.claims:
        same = [other for other in findings.claims if claim.is_same(other)]
        if not same:
            doubtful.append(claim)
        elif claim.assertion == "present" and all(other.assertion == "possible" for other in same) and _is_plain(claim):
            yield Problem(
                "assertion", "The impression is sure of what the findings only suspect.", same[0].span, claim.span
            )
    denials = _denials(findings) if doubtful else []
    founded = {claim.sentence.start for claim in impression.claims if claim not in doubtful}
    for claim in doubtful:
        denial = next((other for other in denials if _contradicts(other, claim)), None)
        if claim.concept in terms().unspecific:
            if not findings.claims and claim.assertion == "present" and "chronic" not in claim.words:
                yield Problem(
                    "assertion",
                    "The impression affirms an abnormality and the findings have none.",
                    denial and denial.span,
                    claim.span,
                )
        elif denial and not (claim.assertion == "possible" and claim.sentence.start in founded):
            yield Problem("assertion", "The impression affirms what the findings deny.", denial.span, claim.span)
        elif not any(_supports(other, claim) for other in findings.claims) and not (
            claim.sentence.start in founded and claim.assertion == "possible"
        ):
            yield Problem("unsupported", "Nothing in the findings supports this.", None, claim.span)


def _is_plain(claim: Claim) -> bool:
    return "borderline" not in claim.sentence.parse.words


def _supports(finding: Claim, claim: Claim) -> bool:
    if claim.is_akin(finding):
        return True
    known = terms()
    concluded = claim.concept in known.diagnoses or claim.concept.endswith(("itis", "oma"))
    return concluded and finding.weight != "minor" and claim.is_near(finding)


def _contradicts(denial: Claim, claim: Claim) -> bool:
    """Whether a denial leaves no room for the claim. "No large effusion" and "no left effusion" leave some."""
    if not denial.is_same(claim) or (
        denial.side and claim.side and "bilateral" not in (denial.side, claim.side) and denial.side != claim.side
    ):
        return False
    if denial.side in ("left", "right") and not claim.side:
        return False
    return (terms().limits & denial.words) <= claim.words


def _denied_wrongly(findings: Passage, impression: Passage) -> Iterator[Problem]:
    """What the impression denies and the findings affirm, unless the findings deny it too, as of another place."""
    for denial in _denials(impression):
        if denial.concept in terms().unspecific and not terms().limits.isdisjoint(denial.words):
            continue
        claim = next((other for other in findings.claims if _contradicts(denial, other)), None)
        if claim is None or any(other.is_same(claim) for other in impression.claims):
            continue
        if claim.assertion == "present" or not any(denial.is_same(other) for other in _denials(findings)):
            yield Problem("assertion", "The impression denies what the findings affirm.", claim.span, denial.span)


def _omitted(findings: Passage, impression: Passage) -> Iterator[Problem]:
    """A sign or a mere possibility is covered by any finding of its sentence. One alarm stands for a sentence."""
    weighty = [claim for claim in findings.claims if claim.weight != "minor" and claim.sentence.section == "findings"]
    missing = [claim for claim in weighty if not any(_covers(other, claim) for other in impression.claims)]
    covered = {claim.sentence.start for claim in weighty if claim not in missing}
    reported = set()
    for claim in missing:
        start = claim.sentence.start
        slight = claim.concept in terms().signs or claim.concept in terms().unspecific or claim.assertion == "possible"
        if start not in reported and not (slight and start in covered and claim.weight != "urgent"):
            reported.add(start)
            yield Problem("omitted", f"The impression leaves out an {claim.weight} finding.", claim.span)


def _covers(claim: Claim, finding: Claim) -> bool:
    return claim.is_akin(finding) or (finding.concept in terms().signs and _supports(finding, claim))
