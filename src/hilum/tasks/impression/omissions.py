"""What the findings affirm, and an impression leaves out."""

from collections.abc import Iterator, Sequence

from hilum.records import Problem
from hilum.tasks.impression.claims import Claim, Passage, by_sentence
from hilum.tasks.impression.terms import terms


def omitted(findings: Passage, impression: Passage, is_draft: bool) -> Iterator[Problem]:
    """One alarm for a sentence. A sign or a mere possibility is covered if anything else in its sentence is.

    A radiologist who reports something that matters may leave out what is slight, and mere signs in that place.
    """
    weighty = [claim for claim in findings.claims if claim.weight != "minor" and claim.sentence.section == "findings"]
    reported = [] if is_draft else [claim for claim in impression.claims if claim.weight != "minor"]
    for claims in by_sentence(weighty).values():
        left = [claim for claim in claims if not _is_covered(claim, impression.claims, is_draft)]
        if len(left) < len(claims):
            left = [claim for claim in left if not _only_adds(claim, is_draft)]
        if claim := next((claim for claim in left if not (reported and _may_go(claim, claims, reported))), None):
            yield Problem("omitted", f"The impression leaves out the {claim.name}.", claim.span)


def _is_covered(finding: Claim, claims: Sequence[Claim], is_draft: bool) -> bool:
    """By a relative, or by a diagnosis that it shows."""
    if any(claim.is_akin(finding) or claim.repeats(finding) for claim in claims):
        return True
    if finding.weight == "urgent":
        return False
    if finding.is_sign() or (not is_draft and finding.concept in terms().effects):
        return any(claim.accounts_for(finding) for claim in claims)
    return not is_draft and any(finding.concept in terms().shows.get(claim.concept, ()) for claim in claims)


def _only_adds(claim: Claim, is_draft: bool) -> bool:
    is_effect = not is_draft and claim.concept in terms().effects
    return claim.weight != "urgent" and (claim.assertion == "possible" or claim.is_sign() or is_effect)


def _may_go(claim: Claim, beside: Sequence[Claim], reported: Sequence[Claim]) -> bool:
    """`beside` are the findings of its sentence, and `reported` those of the impression that matter."""
    known = terms()
    if claim.weight == "urgent":
        return False
    if claim.is_slight() or any(other.concept in known.benign and other.assertion == "present" for other in beside):
        return True
    only_describes = claim.is_sign() and len(claim.names) == 1 and claim.concept != "lesion" and not claim.grave
    return (only_describes or claim.concept in known.vague) and any(map(claim.is_near, reported))
