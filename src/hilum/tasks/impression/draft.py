"""The draft: the findings that matter, in the radiologist's own words, the most urgent first."""

from collections.abc import Iterator, Sequence

from hilum.tasks.impression.claims import Claim
from hilum.tasks.impression.phrases import phrase_at, phrases
from hilum.tasks.impression.ranking import Line, Rank, rank_lines
from hilum.tasks.impression.terms import terms
from hilum.tasks.impression.usual import exam_of, usual_statement
from hilum.tasks.impression.wording import shorten
from hilum.terminology.anatomy import places
from hilum.terminology.modifiers import modifiers
from hilum.text.document import Document
from hilum.text.measurements import find_measurements
from hilum.text.parse import parse

NO_FINDINGS = "The report has no findings to draft an impression from."
NOT_UNDERSTOOD = "The draft repeats findings that the vocabulary does not know, and so cannot weigh."

_Passage = Sequence[Line]


def draft(document: Document, claims: Sequence[Claim]) -> str:
    """The draft from `claims`, which are what the findings and addenda affirm. Empty if there is nothing to go on."""
    lines = rank_lines(document, claims)
    best = min([line.rank for line in lines], default=Rank.SILENT)
    if best == Rank.SILENT:
        document.warnings.append(NO_FINDINGS)
        return ""
    if best > Rank.RESOLVED:
        return usual_statement(document)
    if best == Rank.UNKNOWN:
        document.warnings.append(NOT_UNDERSTOOD)
    listed = sorted((passage for passage in _passages(lines) if _is_listed(passage, best)), key=_rank)
    items = _items(listed)
    if _can_close(document, lines, listed):
        items.append("Otherwise n" + usual_statement(document)[1:])
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))


def _rank(passage: _Passage) -> Rank:
    return min([line.rank for line in passage])


def _passages(lines: Sequence[Line]) -> Iterator[_Passage]:
    """Sentences together with those that go on about them."""
    passage = [lines[0]]
    for line in lines[1:]:
        if line.heading == passage[0].heading and _goes_on(line, passage):
            passage.append(line)
        else:
            yield passage
            passage = [line]
    yield passage


def _goes_on(line: Line, passage: _Passage) -> bool:
    """As do "It measures 2 cm.", "The mass abuts the aorta.", "CT is advised." and "Metastasis is possible."."""
    sentence, known = line.sentence.parse, terms()
    words = sentence.words
    if words[0] in known.pronouns or (words[0] == "the" and not known.pronouns.isdisjoint(words[1:2])):
        return True
    if not line.claims:
        if passage[0].rank <= Rank.UNKNOWN and not known.advice.isdisjoint(words):
            return True
    elif line.rank <= Rank.IMPORTANT and _leans_on(line, passage[-1]):
        return True
    if not passage[-1].claims and not passage[0].claims:
        return False
    named = {old.sentence.parse.words[claim.word] for old in (passage[0], passage[-1]) for claim in old.claims}
    subject = words[words.index("the") + 1 :][:2] if "the" in words[:3] and words[0] in ("the", "one", "some") else []
    return not {*named, "lesion"}.isdisjoint(subject) or (words[0] in ("one", "some") and words[1:2] == ["of"])


def _leans_on(line: Line, before: Line) -> bool:
    """Whether a finding needs the sentence before it, as "There is a mass." does after "The left breast is dense."."""
    sentence, sides = line.sentence.parse, modifiers().sides
    named = {place.category for _, _, senses in before.sentence.parse.find(places()) for place in senses}
    own = {place for claim in line.claims for place in claim.places}
    if sentence.find(sides):
        return False
    if (
        before.rank <= Rank.IMPORTANT
        and not sentence.find(places())
        and all(c.assertion == "possible" for c in line.claims)
    ):
        return True
    if not named or line.heading:
        return False
    one_sided = {side for _, _, side in before.sentence.parse.find(sides)} in ({"left"}, {"right"})
    return one_sided and own <= named if sentence.find(places()) else not own


def _is_listed(passage: _Passage, best: Rank) -> bool:
    """Beside findings that are known to matter, an unknown statement is listed only if it reads like a finding."""
    rank = _rank(passage)
    if rank != Rank.UNKNOWN or best == Rank.UNKNOWN:
        return rank <= Rank.RESOLVED
    line = next(line for line in passage if line.rank == rank)
    words = line.sentence.parse.words
    telling = words[0] == "there" or "left" in words or "right" in words or not terms().severe.isdisjoint(words)
    return telling and "normal" not in line.readings


def _can_close(document: Document, lines: Sequence[Line], listed: Sequence[_Passage]) -> bool:
    """Whether a draft may add that the rest is normal: what it lists is understood, and no acute process."""
    known = terms()
    if _rank(listed[0]) <= Rank.IMPORTANT and exam_of(document).regions[:1] != ("chest",):
        return False
    for line in (line for passage in listed for line in passage):
        words = line.sentence.parse.words
        if line.rank in (Rank.URGENT, Rank.UNKNOWN, Rank.TUBE) or not known.pressing.isdisjoint(words):
            return False
        for claim in line.claims:
            slight = claim.concept == "opacity" and not known.slight.isdisjoint(words)
            severe = "Cardiomegaly" not in claim.names and not known.severe.isdisjoint(claim.words)
            if claim.weight != "minor" and not slight and (severe or not known.acute.isdisjoint(claim.names)):
                return False
    return any("normal" in line.readings for line in lines)


def _items(listed: Sequence[_Passage]) -> list[str]:
    """One item for each passage, or for all those that need the same subheading."""
    items: dict[str, dict[str, None]] = {}
    for first, *rest in listed:
        heading, text = _headed(first, _worded(first))
        text = " ".join([text, *(_worded(line) for line in rest if line.rank < Rank.NORMAL or _adds_detail(line))])
        items.setdefault(heading or text, {heading: None} if heading else {})[text] = None
    return [" ".join(parts) for parts in items.values()]


def _adds_detail(line: Line) -> bool:
    sentence = line.sentence.parse
    advises = not terms().advice.isdisjoint(sentence.words)
    return advises or bool(find_measurements(sentence) or sentence.find(modifiers().trends))


def _worded(line: Line) -> str:
    sentence = line.sentence.parse
    weighty = {phrase_at(sentence, c.word) for c in line.claims if c.weight != "minor" or c.assertion == "possible"}
    if line.rank > Rank.IMPORTANT or not weighty:
        return shorten(sentence, [True] * len(line.readings))
    pairs = zip(phrases(sentence), line.readings, strict=True)
    return shorten(sentence, [phrase in weighty or reading == "unknown" for phrase, reading in pairs])


def _headed(line: Line, text: str) -> tuple[str, str]:
    """The subheading, if the sentence relies on it for its side, its level or its place, and the text without it."""
    if not line.heading:
        return "", text
    prefix, sides = f"{line.heading}:", modifiers().sides
    inline = text.lower().startswith(prefix.lower())
    text = text[len(prefix) :].lstrip() if inline else text
    heading, body = parse(line.heading), parse(text)
    organs = [] if "window" in heading.words else heading.find(places())
    if inline:
        needed = bool(organs or heading.find(sides)) or not body.find(places())
    else:
        levels = organs and any(word[-1].isdigit() for word in heading.words)
        needed = bool(levels or (heading.find(sides) and not body.find(sides)) or (organs and not body.find(places())))
    return prefix if needed else "", text
