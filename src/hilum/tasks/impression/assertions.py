"""What an impression affirms or denies, and the findings do not."""

from collections.abc import Iterator, Sequence

from hilum.records import Category, Problem, Span
from hilum.tasks.impression.claims import Claim, Passage
from hilum.tasks.impression.phrases import phrase_at, phrases
from hilum.tasks.impression.ranking import Rank, rank_lines
from hilum.tasks.impression.terms import terms
from hilum.tasks.impression.usual import is_chest_study
from hilum.terminology.anatomy import UNDETERMINED, places
from hilum.terminology.words import word_set
from hilum.text.document import Document
from hilum.text.memo import once
from hilum.text.parse import parse
from hilum.text.sentences import Sentence
from hilum.text.side import find_side

_ANY_SIDE = (None, "left", "right", "bilateral")
_VESSELS = word_set("vascularity vasculature")
_LEAVES_ROOM = word_set("large upper top new other additional further")
"""As in "no large effusion" and "upper limits of normal"."""


def affirmed_wrongly(findings: Passage, impression: Passage, is_draft: bool) -> Iterator[Problem]:
    """What the impression affirms, and the findings deny, only suspect or never mention."""
    doubtful, founded = [], set()
    for claim in impression.claims:
        same = [other for other in findings.claims if claim.is_same(other, exactly=True) or claim.repeats(other)]
        if not same:
            doubtful.append(claim)
            continue
        founded.add(claim.sentence.start)
        if is_draft and claim.assertion == "present" and all(other.assertion == "possible" for other in same):
            message = f"The draft is sure of the {claim.name}, which the findings only suspect."
            yield Problem("assertion", message, same[0].span, claim.span)
        elif not any(claim.may_share_side(other) for other in same):
            denials = [other for other in findings.denials() if other.side == claim.side and _contradicts(other, claim)]
            yield from (_affirms(claim, denial.span) for denial in denials[:1])
    for claim in doubtful:
        interprets = not is_draft and claim.assertion == "possible" and claim.sentence.start in founded
        if (claim.weight == "urgent" or not interprets) and (problem := _unfounded(claim, findings, is_draft)):
            yield problem


def _unfounded(claim: Claim, findings: Passage, is_draft: bool) -> Problem | None:
    """The problem, if any, with a claim that the findings do not make."""
    denials = [d for d in findings.denials() if d.may_share_side(claim) and _LEAVES_ROOM & d.words <= claim.words]
    same = [denial for denial in denials if denial.is_same(claim)]
    if claim.concept in terms().unspecific:
        return _affirms(claim, same[0].span if same else None) if _is_alarming(claim, findings) else None
    akin = [other for other in findings.claims if claim.is_akin(other)]
    if claim.concept in terms().airspace and claim.assertion == "present":
        akin = [other for other in akin if other.weight != "minor" or other.concept in terms().signs]
    denial = next((other for other in same if _contradicts(other, claim) and (claim.side or not other.side)), None)
    if denial := denial or _denied_by_another_name(claim, denials, akin):
        is_elsewhere = not is_draft and any(_shared(claim, other) > _shared(claim, denial) + 1 for other in akin)
        return None if is_elsewhere else _affirms(claim, denial.span)
    if akin:
        return None
    concluded = not is_draft and any(claim.accounts_for(other) for other in findings.claims)
    if same and not concluded:
        return _affirms(claim, same[0].span)
    if not (is_draft or concluded) and _is_described(claim, findings):
        return None
    if where := _has_normal_vessels(claim, findings) or _ruled_out(claim, findings, denials):
        return _affirms(claim, where)
    if concluded:
        return None
    return Problem("unsupported", f"Nothing in the findings supports the {claim.name}.", None, claim.span)


def _denied_by_another_name(claim: Claim, denials: Sequence[Claim], akin: Sequence[Claim]) -> Claim | None:
    """A denied consolidation rules out a pneumonia that is sure, unless a shadow in the same words may be it."""
    names = terms().airspace
    if claim.assertion != "present" or claim.concept not in names:
        return None
    if any(other.concept in names or (other.weight != "minor" and _shared(claim, other)) for other in akin):
        return None
    return next((d for d in denials if d.concept in names and (claim.side or not d.side) and d.is_near(claim)), None)


def _shared(claim: Claim, other: Claim) -> int:
    """How many words their sentences share, apart from small ones and those that name the two."""
    own, theirs = claim.sentence.parse.words, other.sentence.parse.words
    return len(set(own).intersection(theirs) - terms().small - {own[claim.word], theirs[other.word], "there"})


def _is_described(claim: Claim, findings: Passage) -> bool:
    """Whether the findings give a sign, a size or words that are not understood for its organ, to conclude it from.

    If it is a sign itself, any finding there will do. In the lung, which has many signs, none will.
    """
    organs = _described_organs(findings.document)
    own = [place for place in claim.places if place in organs and place.child not in (UNDETERMINED, "Lung")]
    return any(organs[place] or claim.is_sign() for place in own)


@once
def _described_organs(document: Document) -> dict[Category, bool]:
    """Those of which something is affirmed or not understood, and whether that is open to interpretation."""
    organs: dict[Category, bool] = {}
    for line in rank_lines(document):
        is_open = line.rank == Rank.UNKNOWN or any(claim.is_sign() for claim in line.claims)
        if is_open or line.claims:
            for _, _, senses in [*line.sentence.parse.find(places()), *parse(line.heading).find(places())]:
                organs.update({place.category: is_open or organs.get(place.category, False) for place in senses})
    return organs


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
    related = (d.span for d in denials if d.is_akin(claim) or (d.concept in terms().unspecific and _covers(d, claim)))
    return next(related, None) or next(_called_normal(claim, findings.sentences), None)


def _has_normal_vessels(claim: Claim, findings: Passage) -> Span | None:
    """Where the findings rule out a pulmonary edema by calling the vessels normal."""
    if "Edema" not in claim.names or claim.assertion != "present":
        return None
    for sentence in findings.sentences:
        for first, stop in phrases(sentence.parse):
            words = sentence.parse.words[first:stop]
            if not _VESSELS.isdisjoint(words) and not terms().normal.isdisjoint(words):
                return sentence.span(first, stop)
    return None


def _covers(denial: Claim, claim: Claim) -> bool:
    """Whether a denial such as "no acute bony abnormality" speaks of the claim's organs."""
    return any(own.parent == place.parent for own in denial.places for place in claim.places)


def _called_normal(claim: Claim, sentences: Sequence[Sentence]) -> Iterator[Span]:
    for sentence in sentences:
        words, named = sentence.parse.words, sentence.parse.find(places())
        for first, stop, senses in named:
            said = words[slice(*phrase_at(sentence.parse, first))] if len(named) > 1 else words
            whole = terms().aspects.isdisjoint(said) or not claim.names.isdisjoint(terms().kin["enlargement"])
            is_normal = whole and not terms().normal.isdisjoint(said)
            is_here = senses[0].category in claim.places
            if is_normal and is_here and {claim.side, find_side(sentence.parse, first, stop)} != {"left", "right"}:
                yield sentence.span(first, stop)


def _is_alarming(claim: Claim, findings: Passage) -> bool:
    """Whether "disease" or "abnormality" means more than the findings that there are."""
    if claim.assertion != "present":
        return False
    if "acute" in claim.words or "active" in claim.words:
        weighty = [other for other in findings.claims if other.weight != "minor"]
        return not any(map(Claim.is_acute, weighty)) if is_chest_study(findings.document) else not weighty
    return claim.weight != "minor" and not findings.claims


def _contradicts(denial: Claim, claim: Claim) -> bool:
    """Whether a denial leaves no room for the claim. "No large effusion" and "no left effusion" leave some."""
    limits = terms().limits & denial.words
    return (
        denial.is_same(claim, exactly=True)
        and denial.may_share_side(claim)
        and limits.issubset(claim.sentence.parse.words)
    )


def denied_wrongly(findings: Passage, impression: Passage) -> Iterator[Problem]:
    """What the impression denies and the findings affirm, unless it affirms it too, as of another place."""
    denials = impression.denials() if findings.claims else ()
    claims, affirmed = (_distinct(findings.claims), _distinct(impression.claims)) if denials else ((), ())
    for denial in denials:
        unspecific = denial.concept in terms().unspecific
        if unspecific and not terms().limits.isdisjoint(denial.words):
            continue  # "no acute abnormality"; what it hides is reported as left out
        akin = [c for c in claims if c.is_akin(denial) and c.may_share_side(denial)]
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
    shared = _shared(denial, claim)
    kept = [other for other in affirmed if other.side in sides and (shared < 2 or _shared(other, claim) + 1 >= shared)]
    by_name = denial.concept == claim.concept
    if any(other.is_same(claim, True) and (other.concept == claim.concept or not by_name) for other in kept):
        return False
    if _contradicts(denial, claim):
        return claim.assertion == "present" or not echoed
    is_kept = any(other.is_akin(claim) and other.weight != "minor" for other in kept)
    if claim.weight != "minor" and not is_kept and shared > 1:
        return not echoed
    plain = terms().limits.isdisjoint(denial.words) and terms().acute.isdisjoint(denial.names)
    return not echoed and (denial.side is not None or (plain and not any(other.is_akin(claim) for other in kept)))
