"""How much each sentence of the findings matters to an impression."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from hilum.tasks.findings.rules import document_events
from hilum.tasks.impression.claims import Claim, by_sentence
from hilum.tasks.impression.terms import terms
from hilum.tasks.impression.unknown import Reading, read_phrases
from hilum.tasks.impression.usual import exam_of
from hilum.terminology.anatomy import places
from hilum.terminology.modifiers import modifiers
from hilum.text.document import Document
from hilum.text.sentences import Sentence


class Rank(IntEnum):
    """The order of a draft. What ranks after RESOLVED is left to the findings section."""

    URGENT = 0
    GRAVE = 1
    """A tumour or an injury."""
    IMPORTANT = 2
    UNKNOWN = 3
    TUBE = 4
    RESOLVED = 5
    MINOR = 6
    NORMAL = 7
    SILENT = 8
    """States nothing, as a title or a word on technique."""


class Line(NamedTuple):
    """A sentence under its subheading as written, with what it affirms and a reading of each of its phrases."""

    sentence: Sentence
    heading: str
    rank: Rank
    claims: Sequence[Claim]
    readings: Sequence[Reading]


def rank_lines(document: Document, claims: Sequence[Claim]) -> list[Line]:
    """Each sentence of the findings, and those of an addendum that name a finding."""
    affirmed = by_sentence(claims)
    resolved = {
        event.sentence.start
        for event in document_events(document)
        if event.finding.trend == "disappear" and event.condition.weight != "minor"
    }
    lines, title, heading = [], "", ""
    for sentence in document.observed:
        own = affirmed.get(sentence.start, ())
        if sentence.section != "findings" and not own:
            continue
        readings = read_phrases(document, sentence, [claim.word for claim in own] if own else ())
        rank = _rank_claims(document, own) if own else Rank.SILENT
        if rank > Rank.IMPORTANT:
            rank = min(rank, _rank_words(document, sentence, readings, sentence.start in resolved))
        if sentence.heading != heading.lower():
            heading = " ".join(sentence.parse.text.partition(":")[0].strip("*").split()) if sentence.heading else ""
            heading = heading if heading.lower() == sentence.heading else sentence.heading
        if rank == Rank.SILENT and _is_title(sentence):
            title = sentence.parse.text.strip(" :*#") if sentence.parse.find(modifiers().sides) else ""
        lines.append(Line(sentence, title or heading, rank, own, readings))
    return lines


def _is_title(sentence: Sentence) -> bool:
    """Whether a line that states nothing names a place, as "RIGHT KNEE" does."""
    return sentence.parse.text[-1] != "." and len(sentence.parse.words) < 7 and bool(sentence.parse.find(places()))


def _rank_claims(document: Document, claims: Sequence[Claim]) -> Rank:
    weighty = [claim for claim in claims if claim.weight != "minor" or _is_the_point(document, claim)]
    if not weighty:
        return Rank.MINOR
    if any(claim.weight == "urgent" for claim in weighty):
        return Rank.URGENT
    return Rank.GRAVE if any(claim.grave for claim in weighty) else Rank.IMPORTANT


def _is_the_point(document: Document, claim: Claim) -> bool:
    """Whether wear and tear is more than mild, and what the exam is for."""
    words = claim.sentence.parse.words
    marked = "moderate" in words or not terms().severe.isdisjoint(words)
    return marked and exam_of(document).regions[:1] in (("spine",), ("limb",))


def _rank_words(document: Document, sentence: Sentence, readings: Sequence[Reading], resolved: bool) -> Rank:
    words, known = sentence.parse.words, terms()
    if not known.tubes.isdisjoint(words) and ("unknown" in readings or "normal" not in readings):
        tubes = [(at, at + 1) for at, word in enumerate(words) if word in known.tubes]
        if any(verdict.assertion == "present" for verdict in document.assess(sentence, tubes)):
            asked = [sentence, *document.sentences_in(("indication", "exam"))]
            is_news = any(not known.placed.isdisjoint(other.parse.words) for other in asked)
            return Rank.TUBE if is_news or known.lies_well.isdisjoint(words) else Rank.MINOR
    if "unknown" in readings and not resolved:
        return Rank.UNKNOWN
    if resolved:
        return Rank.RESOLVED
    return Rank.NORMAL if "normal" in readings or not known.stable.isdisjoint(words) else Rank.SILENT
