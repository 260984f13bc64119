"""A sentence of the findings as an impression words it. Words are taken away, but none that carries a fact."""

import re

from hilum.tasks.impression.terms import terms

_SEEN = r"(?:seen|noted|present|identified|demonstrated|observed|visuali[sz]ed|appreciated|evident|detected|found)"
_LINK = r"(?:additionally|in addition|also|furthermore|moreover|otherwise|however|of note|but|and|with|while|whereas)"
_OPENINGS = (
    rf"there (?:is|are|has been|have been) (?!not?\b)(?:also |again )?(?:{_SEEN} )?(?:evidence of |presence of )?",
    rf"(?:also|again) {_SEEN},? (?:is |are )?",
    r"(?:note is (?:also |again )?made|presence|evidence|redemonstration|background) of (?:the )?",
    r"(?:the |this )?(?:images?|study|exam|examination|scan|ct|mri) (?:show|demonstrate|reveal)s? (?!no\b)",
)
_LEAD_IN = re.compile(rf"(?i)(?:{_LINK}\b,? )*(?P<opening>{'|'.join(_OPENINGS)})?")
_ARTICLE = re.compile(r"(?i)an? (?!few\b|number\b)")
_IS_SEEN = re.compile(
    rf"(?i) (?:(?:is|are) (?:also |again )?{_SEEN}\b(?! to\b| as\b)|(?:is|are)(?= project(?:ed|ing) ))"
)
_PRONOUN_SEEN = re.compile(r"(?i)(?:it|this|these|they) (?:is|are)\b")
_BARE_SEEN = re.compile(rf" (?<=\w )(?i:(?:again )?{_SEEN})$")
_OTHER_VERB = re.compile(
    r"(?i)\b(?:is|are|was|were|has|have|be|been|not?|nor|which|that|may|might|could|(?:measure|appear|extend|show|become|remain)s?)\b"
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


def reword(text: str) -> str:
    """On one line, without its lead-in and its image references, with a capital and a full stop."""
    text = " ".join(text.replace("**", "").split()).strip(" ,;.*").rstrip(" -•")
    if "[[" in text:
        text = _BOOKMARK.sub(r"\1", text)
    heading, colon, body = text.partition(": ")
    heading, body = (heading + colon, body) if colon and heading.count(" ") < 6 else ("", text)
    folded = body.lower()
    lead_in: re.Match[str] = _LEAD_IN.match(body)  # type: ignore[assignment]
    short = body[lead_in.end() :]
    body = (_IMAGE.sub("", short) if "(" in short or "series" in folded else short) or body
    body = _without_seen(body)
    if (article := _ARTICLE.match(body)) and (lead_in["opening"] or not _OTHER_VERB.search(body)):
        body = body[article.end() :]
    if "large" in folded:
        body = _with_megaly(body)
    if "stable" in folded or "unchanged" in folded:
        body = _with_stable_first(body)
    return heading + body[:1].upper() + body[1:] + "." * (not body.endswith(("?", ":")))


def _without_seen(text: str) -> str:
    """A sentence such as "a nodule is seen in the lingula" needs no verb, unless it has another."""
    plain = _BARE_SEEN.sub("", _IS_SEEN.sub("", text, 1))
    return text if plain == text or _OTHER_VERB.search(plain) or _PRONOUN_SEEN.match(text) else plain


def _with_megaly(text: str) -> str:
    for pattern in _ENLARGED:
        if (found := pattern.match(text)) and (name := terms().enlarged.get(found["organ"].lower())):
            trend = (found["trend"] or "").lower()
            lead = f"{'persistent' if trend.startswith(('remains', 'is')) else trend} {found['degree'] or ''}".lower()
            return " ".join([*lead.split(), name]) + text[found.end() :]
    return text


def _with_stable_first(text: str) -> str:
    text = _COMPARISON.sub("", text)
    if (found := _STABLE.fullmatch(text)) and not _OTHER_VERB.search(subject := found[1]):
        text = "Stable " + (subject[0].lower() + subject[1:] if subject[1:2].islower() else subject)
    return text.replace("Stable persistent", "Stable")
