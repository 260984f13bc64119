"""A sentence of the findings as an impression words it. Words are taken away, but none that carries a fact."""

import re
from collections.abc import Sequence

from hilum.tasks.impression.phrases import phrase_at, phrases
from hilum.tasks.impression.terms import terms
from hilum.terminology.anatomy import places
from hilum.terminology.conditions import conditions
from hilum.terminology.grammar import grammar
from hilum.terminology.modifiers import modifiers
from hilum.terminology.words import word_set
from hilum.text.parse import Parse

_SEEN = r"(?:seen|noted|present|identified|demonstrated|observed|visuali[sz]ed|appreciated|evident|detected|found)"
_LINK = r"(?:additionally|in addition|also|furthermore|moreover|otherwise|however|of note|but|and|with|while|whereas)"
_OPENINGS = (
    rf"there (?:is|are|has been|have been) (?!not?\b)(?:also |again )?(?:{_SEEN} )?(?:evidence of |presence of )?",
    rf"(?:also|again) {_SEEN},? (?:is |are )?",
    r"(?:note is (?:also |again )?made|presence|evidence|redemonstration|background) of (?:the )?",
    r"(?:the |this )?(?:images?|study|exam|examination|scan|ct|mri) (?:show|demonstrate|reveal)s? (?!no\b)",
)
_LEAD_IN = re.compile(rf"(?i)(?:{_LINK}\b,? )*(?:{'|'.join(_OPENINGS)})?(?:an? (?!few\b|number\b))?")
_IS_SEEN = re.compile(
    rf"(?i) (?:(?:is|are) (?:also |again )?{_SEEN}\b(?! to\b| as\b)|(?:is|are)(?= project(?:ed|ing) ))"
)
_PRONOUN_SEEN = re.compile(r"(?i)(?:it|this|these|they) (?:is|are)\b")
_BARE_SEEN = re.compile(rf"(?i)(?<=\w) (?:again )?{_SEEN}$")
_OTHER_VERB = re.compile(
    r"(?i)\b(?:is|are|was|were|has|have|be|been|not?|nor|which|that|may|might|could|(?:measure|appear|extend|show)s?)\b"
)
_IMAGE = re.compile(
    r"(?i) ?\((?:(?:series|ser|se|images?|img|im|slices?)\b[ .:#]*[\d-]+[ ,;/]*)+\)"
    r"|,? (?:on |in )?series \d+,? images? \d+"
)
_COMPARISON = re.compile(
    r"(?i)(?:(?<=stable)|(?<=unchanged)) (?:from|since|(?:when |as )?compared (?:to|with)) (?:the )?"
    r"(?:prior|previous|last|comparison)(?: (?:exam|examination|study|radiograph|film|scan)s?)?$"
)
_NOT_A_NAME = r"(?!(?:the|it|this|these|they|both|all|two|three)\b)"
_STABLE = re.compile(
    rf"(?i){_NOT_A_NAME}((?:[\w-]+ ){{0,4}}?[\w-]+)(?:,| is| are| but| appears?| remains?) (?:stable|unchanged)"
)
_BOOKMARK = re.compile(r"(?i)(?:bookmark ?\d* ?)?\[\[\(?([^\[\]()]{0,120})\)?[^\[\]]{0,120}\]\]")
_DEGREE = r"(?:(?P<degree>mild|moderate|marked|severe|slight|minimal|significant|massive|borderline)(?:ly)? )?"
_STILL = r"(?:remains|is again|is persistently) "
_ORGAN = r"(?:the )?(?P<organ>[a-z]+(?: [a-z]+)??)"
_AFTER = r"(?: in size)?(?=$|[,;] | (?:but|and) (?:stable|unchanged)$| with | measuring )"
_ENLARGED = [
    re.compile(rf"(?i){_ORGAN} (?:is |appears |(?P<trend>{_STILL}))?{_DEGREE}(?:enlarged|large){_AFTER}"),
    re.compile(rf"(?i)(?P<trend>stable |unchanged )?{_DEGREE}(?:enlarged|enlargement of) {_ORGAN}{_AFTER}"),
]
_CLAUSE_JOINTS = word_set(", ; and but however whereas while although")
_NEW_STATEMENTS = word_set("there no otherwise")


def shorten(parse: Parse, wanted: Sequence[bool], companions: Sequence[bool]) -> str:
    """The sentence without its lead-in, and without the clauses and companions at either end that are not wanted.

    `wanted` and `companions` say of each phrase whether it must stay, and whether it only names a minor companion.
    """
    bounds = phrases(parse)
    low, high = wanted.index(True), len(wanted) - 1 - wanted[::-1].index(True)
    first = next((at for at, _ in reversed(bounds[1 : low + 1]) if _can_start(parse, at)), 0)
    if low and all(companions[:low]) and _stands_alone(parse, *bounds[low]):
        first = bounds[low][0]
    stop = len(parse.words)
    for index in range(len(bounds) - 1, high, -1):
        joint, end = bounds[index]
        trails = companions[index] and end == stop and grammar().copulas.isdisjoint(parse.words[joint:end])
        stop = joint if trails or _opens_clause(parse, joint) else stop
    start = parse.offsets[first] if first else 0
    end = parse.offsets[stop] if stop < len(parse.words) else len(parse.text)
    return _reword(" ".join(parse.text[start:end].split()).strip(" ,;.*"))


def _stands_alone(parse: Parse, first: int, stop: int) -> bool:
    """Whether a phrase names a finding that implies its place, and owes no side or subheading to the words before."""
    placed = any(first <= at < stop and term and term.category for at, _, term in parse.find(conditions()))
    sided = any(at < first for at, _, _ in parse.find(modifiers().sides))
    return placed and not sided and parse.words[first] in ("with", "and") and ":" not in parse.words[:first]


def _opens_clause(parse: Parse, joint: int) -> bool:
    """Whether a statement of its own begins at the joint: "; ...", ", no ...", "and the lungs are ..."."""
    words, rules = parse.words, grammar()
    if words[:joint].count("(") > words[:joint].count(")"):
        return False
    opening = [word for word in words[joint : joint + 3] if word not in _CLAUSE_JOINTS]
    if words[joint] == ";" or not _NEW_STATEMENTS.isdisjoint(opening[:1]):
        return True
    rest = words[joint : phrase_at(parse, joint)[1]]
    subject = opening[:1] == ["the"] or (
        len(rest) > 2 and _has_place(parse, joint, joint + 3) and opening[0] not in rules.stops
    )
    dismisses = not terms().stable.isdisjoint(opening[:1]) and rules.stops.isdisjoint(opening[1:2])
    if dismisses and _has_place(parse, joint, joint + 3):
        return True  # ", stable mediastinal contours"
    if subject and words[joint] == "," and not terms().normal.isdisjoint(rest):
        return True
    return subject and not rules.copulas.isdisjoint(rest) and not rules.copulas.isdisjoint(words[:joint])


def _can_start(parse: Parse, joint: int) -> bool:
    """Whether the words before the joint can go without taking a place, a side or a subheading from the rest."""
    sides = [first for first, _, side in parse.find(modifiers().sides) if side]
    keeps_side = not sides or sides[0] >= joint or sides[-1] >= joint
    return (
        _opens_clause(parse, joint)
        and keeps_side
        and _has_place(parse, joint, len(parse.words))
        and ":" not in parse.words[:joint]
    )


def _has_place(parse: Parse, first: int, stop: int) -> bool:
    return any(first <= at < stop and senses[0].region != "any" for at, _, senses in parse.find(places()))


def _reword(text: str) -> str:
    if "[[" in text:
        text = _BOOKMARK.sub(r"\1", text)
    heading, colon, body = text.partition(": ")
    heading, body = (heading + colon, body) if colon and heading.count(" ") < 6 else ("", text)
    body = _IMAGE.sub("", body[_LEAD_IN.match(body).end() :]) or body  # type: ignore[union-attr]
    plain = _BARE_SEEN.sub("", _IS_SEEN.sub("", body, 1))
    if not _OTHER_VERB.search(plain) and not _PRONOUN_SEEN.match(body):
        body = plain
    for pattern in _ENLARGED if "large" in body.lower() else ():
        if (found := pattern.match(body)) and (name := terms().enlarged.get(found["organ"].lower())):
            trend = (found["trend"] or "").lower()
            lead = f"{'persistent' if trend.startswith(('remains', 'is')) else trend} {found['degree'] or ''}".lower()
            body = " ".join([*lead.split(), name]) + body[found.end() :]
    body = _COMPARISON.sub("", body)
    if (found := _STABLE.fullmatch(body)) and not _OTHER_VERB.search(subject := found[1]):
        body = "Stable " + (subject[0].lower() + subject[1:] if subject[1:2].islower() else subject)
        body = body.replace("Stable persistent", "Stable")
    return heading.replace("*", "") + body[:1].upper() + body[1:] + "." * (not body.endswith("?"))
