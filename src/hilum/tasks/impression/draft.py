"""The draft: the findings that matter, in the radiologist's own words, the most urgent first."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from hilum.tasks.findings.rules import document_events
from hilum.tasks.impression.claims import Claim
from hilum.tasks.impression.phrases import phrase_at, phrases
from hilum.tasks.impression.terms import terms
from hilum.tasks.impression.unknown import Reading, read_phrases
from hilum.tasks.impression.wording import capitalised, shorten
from hilum.terminology.anatomy import places
from hilum.terminology.modifiers import modifiers
from hilum.terminology.words import word_set
from hilum.text.document import Document
from hilum.text.exam import Exam
from hilum.text.measurements import find_measurements
from hilum.text.parse import Parse, parse
from hilum.text.sections import OBSERVED
from hilum.text.sentences import Sentence

NO_FINDINGS = "The report has no findings to draft an impression from."
NOT_UNDERSTOOD = "The draft repeats findings that the vocabulary does not know, and so cannot weigh."


class Rank(IntEnum):
    """The order of a draft. What ranks after RESOLVED is left to the findings section."""

    URGENT = 0
    GRAVE = 1
    IMPORTANT = 2
    UNKNOWN = 3
    TUBE = 4
    RESOLVED = 5
    MINOR = 6
    NORMAL = 7
    SILENT = 8


class _Line(NamedTuple):
    sentence: Sentence
    heading: str
    rank: Rank
    claims: Sequence[Claim]
    readings: Sequence[Reading]


def draft(document: Document, claims: Sequence[Claim]) -> str:
    """The draft from `claims`, which are what the findings and addenda affirm. Empty if there is nothing to go on."""
    lines = list(_lines(document, claims))
    best = min((line.rank for line in lines), default=Rank.SILENT)
    if best == Rank.SILENT:
        document.warnings.append(NO_FINDINGS)
        return ""
    if best > Rank.RESOLVED:
        return _usual_statement(document)
    ranked = [(min(line.rank for line in passage), passage) for passage in _passages(lines)]
    kept = [
        (rank, passage) for rank, passage in ranked if rank <= Rank.RESOLVED and _is_worth_listing(rank, best, passage)
    ]
    items = list(dict.fromkeys(_item(passage) for _, passage in sorted(kept, key=lambda pair: pair[0])))
    if best == Rank.UNKNOWN:
        document.warnings.append(NOT_UNDERSTOOD)
    elif best == Rank.RESOLVED:
        items.append(_usual_statement(document))
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))


def _lines(document: Document, claims: Sequence[Claim]) -> Iterator[_Line]:
    """Each sentence of the findings with its rank, and those of an addendum that name a finding."""
    by_sentence: dict[int, list[Claim]] = {}
    for claim in claims:
        by_sentence.setdefault(claim.sentence.start, []).append(claim)
    resolved = {
        event.sentence.start
        for event in document_events(document)
        if event.finding.trend == "disappear" and event.condition.weight != "minor"
    }
    title = ""
    for sentence in document.observed:
        own = by_sentence.get(sentence.start, ())
        if sentence.section != "findings" and not own:
            continue
        readings = read_phrases(document, sentence, [claim.word for claim in own])
        rank = _rank(document, sentence, own, readings, sentence.start in resolved)
        if rank == Rank.SILENT and sentence.parse.text[-1] != "." and sentence.parse.find(places()):
            title = sentence.parse.text.strip(" :*#") if sentence.parse.find(modifiers().sides) else ""
        yield _Line(sentence, title or sentence.heading, rank, own, readings)


def _rank(
    document: Document, sentence: Sentence, claims: Sequence[Claim], readings: Sequence[Reading], resolved: bool
) -> Rank:
    if weighty := [claim for claim in claims if claim.weight != "minor" or _is_the_point(document, claim)]:
        if any(claim.weight == "urgent" for claim in weighty):
            return Rank.URGENT
        return Rank.GRAVE if any(claim.grave for claim in weighty) else Rank.IMPORTANT
    if not terms().tubes.isdisjoint(sentence.parse.words) and _places_a_tube(document, sentence, readings):
        return Rank.TUBE
    if resolved:
        return Rank.RESOLVED
    if "unknown" in readings and not (claims and _only_qualifies(sentence.parse, readings)):
        return Rank.UNKNOWN
    return Rank.MINOR if claims else Rank.NORMAL if "normal" in readings or _is_stable(sentence.parse) else Rank.SILENT


def _is_the_point(document: Document, claim: Claim) -> bool:
    """Whether wear and tear is what the exam is for, and is more than mild."""
    return "moderate" in claim.words and _exam(document).regions[:1] in (("spine",), ("limb",))


def _is_stable(sentence: Parse) -> bool:
    return "stable" in sentence.words or "unchanged" in sentence.words


def _places_a_tube(document: Document, sentence: Sentence, readings: Sequence[Reading]) -> bool:
    words = sentence.parse.words
    tubes = [(at, at + 1) for at, word in enumerate(words) if word in terms().tubes]
    there = any(verdict.assertion == "present" for verdict in document.assess(sentence, tubes))
    return there and ("unknown" in readings or "normal" not in readings)


def _only_qualifies(sentence: Parse, readings: Sequence[Reading]) -> bool:
    """Whether the unknown phrases beside a minor finding are single words: "tortuous, unwound aorta"."""
    pairs = zip(phrases(sentence), readings, strict=True)
    return all(
        stop - first <= 2 and sentence.words[first] != "with"
        for (first, stop), reading in pairs
        if reading == "unknown"
    )


def _passages(lines: Sequence[_Line]) -> Iterator[list[_Line]]:
    """Sentences with those that go on about them: "It measures 2 cm.", "The mass abuts the aorta."."""
    passage: list[_Line] = []
    for line in lines:
        if passage and not (line.heading == passage[0].heading and _goes_on(line, passage)):
            yield passage
            passage = []
        passage.append(line)
    yield passage


def _goes_on(line: _Line, passage: Sequence[_Line]) -> bool:
    words, known = line.sentence.parse.words, terms()
    if words[0] in known.pronouns or (words[0] == "the" and not known.pronouns.isdisjoint(words[1:2])):
        return True
    if line.rank >= Rank.UNKNOWN and not known.advice.isdisjoint(words):
        return passage[0].rank <= Rank.UNKNOWN
    named = {
        earlier.sentence.parse.words[claim.word] for earlier in (passage[0], passage[-1]) for claim in earlier.claims
    }
    return words[0] == "the" and bool(named) and not {*named, "lesion"}.isdisjoint(words[1:3])


def _is_worth_listing(rank: Rank, best: Rank, passage: Sequence[_Line]) -> bool:
    """Beside findings that are known to matter, an unknown statement is listed only if it reads like a finding."""
    if rank != Rank.UNKNOWN or best == Rank.UNKNOWN:
        return True
    sentence = passage[0].sentence.parse
    return bool(
        sentence.words[0] == "there"
        or sentence.find(modifiers().sides)
        or not terms().pressing.isdisjoint(sentence.words)
    )


def _item(passage: Sequence[_Line]) -> str:
    first, *rest = passage
    texts = [_worded(first), *(_worded(line) for line in rest if line.rank < Rank.NORMAL or _adds_detail(line))]
    return _heading(first) + " ".join(texts)


def _adds_detail(line: _Line) -> bool:
    sentence = line.sentence.parse
    return bool(
        find_measurements(sentence)
        or sentence.find(modifiers().trends)
        or not terms().advice.isdisjoint(sentence.words)
    )


def _worded(line: _Line) -> str:
    sentence = line.sentence.parse
    if line.rank > Rank.IMPORTANT:
        return shorten(sentence, [True] * len(line.readings))
    weighty = {phrase_at(sentence, c.word) for c in line.claims if c.weight != "minor" or c.assertion == "possible"}
    pairs = zip(phrases(sentence), line.readings, strict=True)
    return shorten(sentence, [not weighty or phrase in weighty or reading == "unknown" for phrase, reading in pairs])


def _heading(line: _Line) -> str:
    """The subheading above a sentence, if the sentence relies on it for its side, its level or its place."""
    sentence = line.sentence.parse
    if not line.heading or sentence.text.lower().lstrip("*").startswith(line.heading.lower()):
        return ""
    heading, sides = parse(line.heading), modifiers().sides
    levels = any(word[0].isalpha() and word[-1].isdigit() for word in heading.words) and heading.find(places())
    if levels or (heading.find(sides) and not sentence.find(sides)):
        needed = True
    else:
        organs = heading.find(places())
        needed = (
            len(organs) == 1
            and not sentence.find(places())
            and not any(claim.places and "Cardiomegaly" in claim.names for claim in line.claims)
        )
    if not needed:
        return ""
    words = [word.upper() if any(map(str.isdigit, word)) else word for word in line.heading.lower().split()]
    return capitalised(" ".join(words)) + ": "


def _exam(document: Document) -> Exam:
    """The exam as all but the report's own impression tells it."""
    exam: Exam | None = document.memo.get(_exam)
    if exam is None:
        sentences = [s for s in document.sentences if s.section == "findings" or s.section not in OBSERVED]
        exam = document.memo[_exam] = Exam(document.report.modality, sentences)
    return exam


def _usual_statement(document: Document) -> str:
    exam = _exam(document)
    regions = exam.regions if exam.stated else _main_regions(exam.regions)
    for usual in terms().usual:
        if not all(region in regions for region in usual.regions) or (
            len(usual.regions) == 1 and usual.regions[0] != regions[0]
        ):
            continue
        if usual.words and word_set(usual.words).isdisjoint(
            word for s in document.sentences if s.section in ("exam", "technique") for word in s.parse.words
        ):
            continue
        if usual.modality in (None, exam.modality):
            return usual.text
    raise AssertionError("impression.toml must end with a statement for any exam")


def _main_regions(regions: Sequence[str]) -> Sequence[str]:
    """A chest study also shows the spine and the upper abdomen, and describes them."""
    return (
        ("chest",) if "chest" in regions and "pelvis" not in regions and regions[0] in ("chest", "spine") else regions
    )
