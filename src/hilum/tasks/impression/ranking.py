"""How much each sentence of the findings matters to an impression."""

from collections.abc import Sequence
from enum import IntEnum

from msgspec import Struct

from hilum.tasks.findings.rules import document_events
from hilum.tasks.impression.claims import Claim, by_sentence, findings_of
from hilum.tasks.impression.organ_sizes import judge_sizes
from hilum.tasks.impression.terms import terms
from hilum.tasks.impression.unknown import NOT_JUDGED, Reading, read_phrases
from hilum.tasks.impression.usual import asked_about, exam_of
from hilum.terminology.anatomy import places
from hilum.terminology.modifiers import modifiers
from hilum.terminology.vocabulary import Cues
from hilum.text.document import Document
from hilum.text.memo import once
from hilum.text.sentences import Sentence

_WORN = (("spine",), ("limb",))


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


class Line(Struct, frozen=True, gc=False):
    """A sentence under its subheading as written, with what it affirms."""

    sentence: Sentence
    heading: str
    rank: Rank
    claims: Sequence[Claim]
    cues: Cues

    @property
    def readings(self) -> Sequence[Reading]:
        """Of each phrase. Most sentences with a finding that matters are never asked for them."""
        return read_phrases(self.sentence.parse, self.cues, [claim.word for claim in self.claims])


@once
def rank_lines(document: Document) -> list[Line]:
    """Each sentence of the findings, and those of an addendum that name a finding."""
    affirmed, cues = by_sentence(findings_of(document).claims), document.vocabulary.cues
    resolved = {
        event.sentence.start
        for event in document_events(document)
        if event.finding.trend == "disappear" and event.condition.weight != "minor"
    }
    lines, title, heading = [], "", ""
    for sentence in document.observed:
        if own := affirmed.get(sentence.start, ()):
            rank = _rank_claims(document, own)
            if rank == Rank.MINOR:
                rank = min(rank, _rank_words(document, sentence, own, sentence.start in resolved))
        elif sentence.section == "findings":
            rank = _rank_words(document, sentence, own, sentence.start in resolved)
        else:
            continue
        if sentence.heading != heading.lower():
            heading = " ".join(sentence.parse.text.partition(":")[0].strip("*").split()) if sentence.heading else ""
            heading = heading if heading.lower() == sentence.heading else sentence.heading
        if rank == Rank.SILENT and _is_title(sentence):
            title = sentence.parse.text.strip(" :*#") if sentence.parse.find(modifiers().sides) else ""
        lines.append(Line(sentence, title or heading, rank, own, cues))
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
    """Whether a minor finding is what the exam is for: it was asked about, or is more than mild in a spine or limb."""
    words = claim.sentence.parse.words
    marked = "moderate" in words or not terms().severe.isdisjoint(words)
    return claim.concept in asked_about(document) or (marked and exam_of(document).regions[:1] in _WORN)


def _rank_words(document: Document, sentence: Sentence, claims: Sequence[Claim], resolved: bool) -> Rank:
    words, known = sentence.parse.words, terms()
    readings = read_phrases(sentence.parse, document.vocabulary.cues, [claim.word for claim in claims])
    unknown = not NOT_JUDGED.isdisjoint(readings)
    sizes = set(judge_sizes(document, sentence, readings)) if "measured" in readings else ()
    if not known.tubes.isdisjoint(words) and (unknown or sizes or "normal" not in readings):
        tubes = [(at, at + 1) for at, word in enumerate(words) if word in known.tubes]
        if any(verdict.assertion == "present" for verdict in document.assess(sentence, tubes)):
            asked = [sentence, *document.sentences_in(("indication", "exam"))]
            is_news = any(not known.placed.isdisjoint(other.parse.words) for other in asked)
            return Rank.TUBE if is_news or known.lies_well.isdisjoint(words) else Rank.MINOR
    if resolved:
        return Rank.RESOLVED
    if unknown and not known.told.isdisjoint(words) and not (claims or sentence.parse.find(places())):
        return Rank.SILENT
    if unknown or "abnormal" in sizes or "unknown" in sizes:
        return Rank.UNKNOWN
    return Rank.NORMAL if sizes or "normal" in readings or not known.stable.isdisjoint(words) else Rank.SILENT
