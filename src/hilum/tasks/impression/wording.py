"""A sentence of the findings as an impression words it. Words are taken away, but none that carries a fact."""

import re
from collections.abc import Sequence

from hilum.tasks.impression.phrases import phrases
from hilum.tasks.impression.terms import terms
from hilum.terminology.anatomy import places
from hilum.terminology.grammar import grammar
from hilum.terminology.modifiers import modifiers
from hilum.text.parse import Parse

_SEEN = (
    r"(?:seen|noted|present|identified|demonstrated|observed|visualized|visualised|appreciated|evident|detected|found)"
)
_LEAD_IN = re.compile(
    rf"""(?ix)
    (?:(?:additionally|in\ addition|also|furthermore|moreover|otherwise|however|of\ note|but|and|with|while|whereas|although)
       \b,?\ )*
    (?: there\ (?:is|are|has\ been|have\ been)\ (?!no\b|not\b)(?:also\ |again\ )?(?:{_SEEN}\ )?(?:evidence\ of\ |presence\ of\ )?
      | (?:also|again)\ {_SEEN},?\ (?:is\ |are\ )?
      | (?:note\ is\ (?:also\ |again\ )?made|presence|evidence)\ of\ 
      | (?:the\ |this\ )?(?:images?|study|exam|examination|scan|ct|mri|radiographs?)\ (?:shows?|demonstrates?|reveals?)\ (?!no\b)
    )?
    (?:an?\ (?!few\b|number\b))?"""
)
_IS_SEEN = re.compile(rf"(?i) (?:is|are) (?:also |again )?{_SEEN}\b(?! to\b| as\b)")
_BARE_SEEN = re.compile(rf"(?i)(?<=\w) (?:again )?{_SEEN}$")
_DOUBT = re.compile(
    r"(?i)\b(?:is|are|was|were|has|have|be|been|not|no|nor|which|that|may|might|could|measures?|appears?|extends?|shows?)\b"
)
_IMAGE = re.compile(
    r"(?i) ?\((?:(?:series|ser|se|images?|img|im|slices?)\b[ .:#]*[\d-]+[ ,;/]*)+\)|,? (?:on |in )?series \d+,? images? \d+"
)
_BOOKMARK = re.compile(r"(?i)(?:bookmark ?\d* ?)?\[\[\(?([^\[\]()]{0,120})\)?[^\[\]]{0,120}\]\]")
_ENLARGED = re.compile(
    r"(?i)(?:the )?([a-z ]{4,25}?) (?:is |appears )?(?:(mild|moderate|marked|severe|slight|minimal)ly )?enlarged(?: in size)?"
    r"(?=$|[,;] |,? (?:but|and) (?:stable|unchanged)$| with | measuring )"
)
_CLAUSE_JOINTS = frozenset((";", "but", "however", "whereas", "while", "although"))


def shorten(parse: Parse, wanted: Sequence[bool]) -> str:
    """The sentence without its lead-in, and without the clauses at either end that have no `wanted` phrase."""
    bounds = phrases(parse)
    low, high = wanted.index(True), len(wanted) - 1 - wanted[::-1].index(True)
    first = next((at for at, _ in reversed(bounds[1 : low + 1]) if _can_start(parse, at)), 0)
    stop = next((at for at, _ in bounds[high + 1 :] if _opens_clause(parse, at)), len(parse.words))
    start = parse.offsets[first] if first else 0
    end = parse.offsets[stop] if stop < len(parse.words) else len(parse.text)
    return _reword(" ".join(parse.text[start:end].split()).strip(" ,;.*"))


def _opens_clause(parse: Parse, joint: int) -> bool:
    """Whether a statement of its own begins at the joint: "; ...", ", no ...", "and the lungs are ..."."""
    words, rules = parse.words, grammar()
    if words[:joint].count("(") > words[:joint].count(")"):
        return False
    opening = [
        word for word in words[joint : joint + 3] if word != "," and word != "and" and word not in _CLAUSE_JOINTS
    ]
    if words[joint] == ";" or opening[:1] in (["there"], ["no"], ["otherwise"]):
        return True
    rest = words[joint : next(stop for first, stop in phrases(parse) if first == joint)]
    subject = opening[:1] == ["the"] or (
        len(rest) > 2 and _has_place(parse, joint, joint + 3) and opening[0] not in rules.stops
    )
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
    if not _DOUBT.search(plain := _BARE_SEEN.sub("", _IS_SEEN.sub("", body, 1))):
        body = plain
    if (found := _ENLARGED.match(body)) and (name := terms().enlarged.get(found[1].lower())):
        body = f"{found[2] or ''} {name}".lstrip() + body[found.end() :]
    return heading.replace("*", "") + capitalised(body) + "." * (not body.endswith("?"))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
