"""The checker: does an impression say what the findings say?"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from hilum.errors import HilumError
from hilum.records import Impression, Problem, Report, Span
from hilum.tasks.impression.claims import Claim, Passage, read_passage
from hilum.tasks.impression.numbers import changed_numbers
from hilum.tasks.impression.phrases import phrase_at
from hilum.tasks.impression.sides import swapped_sides
from hilum.tasks.impression.terms import terms
from hilum.tasks.impression.usual import is_chest_study
from hilum.terminology.anatomy import places
from hilum.terminology.vocabulary import Vocabulary
from hilum.text.document import Document
from hilum.text.sections import OBSERVED
from hilum.text.sentences import Sentence
from hilum.text.side import find_side

MAX_IMPRESSION = 10_000
"""Characters. Each claim is compared with every finding, so this keeps the time linear in a report's length."""

TOO_LONG = f"An impression of over {MAX_IMPRESSION:,} characters is not checked."

_ANY_SIDE = (None, "left", "right", "bilateral")
_LEAVES_ROOM = frozenset(("large", "upper", "top"))
"""As in "no large effusion" and "upper limits of normal"."""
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


def findings_of(document: Document) -> Passage:
    """The findings and addenda, which an impression must agree with."""
    passage: Passage | None = document.memo.get(findings_of)
    if passage is None:
        passage = document.memo[findings_of] = read_passage(document, ("findings", "addendum"))
    return passage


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


def read_draft(draft: str, vocabulary: Vocabulary) -> Passage:
    """A draft's sentences and claims. Short drafts recur, and are read once."""
    return (_read_again if len(draft) < 80 else _read)(draft, vocabulary)


def _read(draft: str, vocabulary: Vocabulary) -> Passage:
    return read_passage(Document(Report("", _HEADER + draft), vocabulary), OBSERVED)


_read_again = lru_cache(maxsize=256)(_read)


def _without_header(span: Span) -> Span:
    return Span(span.start - len(_HEADER), span.end - len(_HEADER), span.text)


def _compare(findings: Passage, impression: Passage, is_draft: bool) -> list[Problem]:
    """A radiologist may conclude, firm up and grade. A draft may not."""
    problems = list(_affirmed_wrongly(findings, impression, is_draft)) if impression.claims else []
    if findings.claims:
        problems += _denied_wrongly(findings, impression)
        contradicted = {problem.in_findings for problem in problems}
        problems += [problem for problem in _omitted(findings, impression) if problem.in_findings not in contradicted]
    return problems + swapped_sides(findings, impression) + changed_numbers(findings, impression, is_draft)


def _affirmed_wrongly(findings: Passage, impression: Passage, is_draft: bool) -> Iterator[Problem]:
    """What the impression affirms, and the findings deny, only suspect or never mention."""
    doubtful, founded = [], set()
    for claim in impression.claims:
        same = [other for other in findings.claims if claim.is_same(other, exactly=True) or _repeats(claim, other)]
        if not same:
            doubtful.append(claim)
            continue
        founded.add(claim.sentence.start)
        if is_draft and claim.assertion == "present" and all(other.assertion == "possible" for other in same):
            message = f"The draft is sure of the {claim.name}, which the findings only suspect."
            yield Problem("assertion", message, same[0].span, claim.span)
        elif not any(_same_side(claim, other) for other in same):
            denials = [other for other in findings.denials() if other.side == claim.side and _contradicts(other, claim)]
            yield from (_affirms(claim, denial.span) for denial in denials[:1])
    for claim in doubtful:
        interprets = not is_draft and claim.assertion == "possible" and claim.sentence.start in founded
        if not interprets and (problem := _unfounded(claim, findings, is_draft)):
            yield problem


def _unfounded(claim: Claim, findings: Passage, is_draft: bool) -> Problem | None:
    """The problem, if any, with a claim that the findings do not make."""
    denials = [d for d in findings.denials() if _same_side(d, claim) and _LEAVES_ROOM & d.words <= claim.words]
    same = [denial for denial in denials if denial.is_same(claim)]
    if claim.concept in terms().unspecific:
        return _affirms(claim, same[0].span if same else None) if _is_alarming(claim, findings) else None
    denial = next((other for other in same if _contradicts(other, claim) and (claim.side or not other.side)), None)
    if not denial and any(claim.is_akin(other) for other in findings.claims):
        return None
    concluded = not is_draft and any(_may_conclude(other, claim) for other in findings.claims)
    if denial := denial or (same[0] if same and not concluded else None):
        return _affirms(claim, denial.span)
    if where := _ruled_out(claim, findings, denials):
        return _affirms(claim, where)
    if concluded:
        return None
    return Problem("unsupported", f"Nothing in the findings supports the {claim.name}.", None, claim.span)


def _affirms(claim: Claim, denial: Span | None) -> Problem:
    return Problem(
        "assertion", f"The impression affirms the {claim.name} that the findings rule out.", denial, claim.span
    )


def _ruled_out(claim: Claim, findings: Passage, denials: Sequence[Claim]) -> Span | None:
    """Where a relative is denied or the organ is called normal ("lungs are clear"), if nothing is wrong with it."""
    if claim.weight == "minor" or claim.assertion != "present" or not terms().chronic.isdisjoint(claim.names):
        return None
    if any(place in other.places for other in findings.claims if other.weight != "minor" for place in claim.places):
        return None
    related = (denial.span for denial in denials if denial.is_akin(claim))
    return next(related, None) or next(_called_normal(claim, findings.sentences), None)


def _called_normal(claim: Claim, sentences: Sequence[Sentence]) -> Iterator[Span]:
    for sentence in sentences:
        parse = sentence.parse
        for first, stop, senses in parse.find(places()):
            if (
                senses[0].category in claim.places
                and not terms().normal.isdisjoint(parse.words[slice(*phrase_at(parse, first))])
                and {claim.side, find_side(parse, first, stop)} != {"left", "right"}
            ):
                yield sentence.span(first, stop)


def _repeats(claim: Claim, finding: Claim) -> bool:
    """Whether the words are the same, wherever each sentence was thought to put them."""
    return claim.concept == finding.concept and claim.words - terms().small <= finding.words


def _is_alarming(claim: Claim, findings: Passage) -> bool:
    """Whether "disease" or "abnormality" means more than the findings that there are."""
    if claim.assertion != "present":
        return False
    if "acute" in claim.words or "active" in claim.words:
        weighty = [other for other in findings.claims if other.weight != "minor"]
        return not any(map(Claim.is_acute, weighty)) if is_chest_study(findings.document) else not weighty
    return claim.weight != "minor" and not findings.claims


def _may_conclude(finding: Claim, claim: Claim) -> bool:
    """Whether the claim is a diagnosis that the finding may lead a radiologist to."""
    concluded = claim.concept in terms().diagnoses or claim.concept.endswith(("itis", "oma", "osis", "pathy"))
    return concluded and finding.weight != "minor" and claim.is_near(finding)


def _contradicts(denial: Claim, claim: Claim) -> bool:
    """Whether a denial leaves no room for the claim. "No large effusion" and "no left effusion" leave some."""
    limits = terms().limits & denial.words
    return (
        denial.is_same(claim, exactly=True)
        and _same_side(denial, claim)
        and limits.issubset(claim.sentence.parse.words)
    )


def _denied_wrongly(findings: Passage, impression: Passage) -> Iterator[Problem]:
    """What the impression denies and the findings affirm, unless it affirms it too, as of another place."""
    denials = impression.denials()
    claims, affirmed = (_distinct(findings.claims), _distinct(impression.claims)) if denials else ((), ())
    for denial in denials:
        unspecific = denial.concept in terms().unspecific
        if unspecific and not terms().limits.isdisjoint(denial.words):
            continue  # "no acute abnormality"; what it hides is reported as left out
        akin = [c for c in claims if c.is_akin(denial) and _same_side(c, denial)]
        akin = [claim for claim in akin if not unspecific or claim.weight != "minor"]
        echoed = bool(akin) and any(denial.is_same(d, True) and (d.side or not denial.side) for d in findings.denials())
        if claim := next((claim for claim in akin if _is_denied(claim, denial, affirmed, echoed)), None):
            message = f"The impression denies the {claim.name} that the findings affirm."
            yield Problem("assertion", message, claim.span, denial.span)


def _distinct(claims: Sequence[Claim]) -> list[Claim]:
    """The first of each that is repeated."""
    return list({(c.names, c.side, c.assertion, c.words, *c.places): c for c in reversed(claims)}.values())[::-1]


def _is_denied(claim: Claim, denial: Claim, affirmed: Sequence[Claim], echoed: bool) -> bool:
    """By its own name or, unless the findings deny the same (`echoed`), a relative's: "no LEFT pneumonia"."""
    sides = (claim.side,) if denial.side and claim.side else (None, claim.side) if claim.side else _ANY_SIDE
    kept = [other for other in affirmed if other.side in sides]
    if any(other.is_same(claim, exactly=True) for other in kept):
        return False
    if _contradicts(denial, claim):
        return claim.assertion == "present" or not echoed
    plain = terms().limits.isdisjoint(denial.words) and terms().acute.isdisjoint(denial.names)
    return not echoed and (denial.side is not None or (plain and not any(other.is_akin(claim) for other in kept)))


def _same_side(one: Claim, other: Claim) -> bool:
    return {one.side, other.side} != {"left", "right"}


def _omitted(findings: Passage, impression: Passage) -> Iterator[Problem]:
    """One alarm for a sentence. A sign or a mere possibility is covered if anything else in its sentence is."""
    weighty = [claim for claim in findings.claims if claim.weight != "minor" and claim.sentence.section == "findings"]
    covered = [_is_covered(claim, impression.claims) for claim in weighty]
    if all(covered):
        return
    touched = {claim.sentence.start for claim, is_covered in zip(weighty, covered, strict=True) if is_covered}
    reported = set()
    for claim, is_covered in zip(weighty, covered, strict=True):
        start = claim.sentence.start
        slight = claim.weight != "urgent" and (claim.assertion == "possible" or is_sign(claim))
        if not is_covered and start not in reported and not (slight and start in touched):
            reported.add(start)
            yield Problem("omitted", f"The impression leaves out the {claim.name}.", claim.span)


def is_sign(claim: Claim) -> bool:
    return claim.concept in terms().signs or claim.concept in terms().unspecific


def _is_covered(finding: Claim, claims: Sequence[Claim]) -> bool:
    if any(claim.is_akin(finding) or _repeats(claim, finding) for claim in claims):
        return True
    return is_sign(finding) and finding.weight != "urgent" and any(_may_conclude(finding, c) for c in claims)
