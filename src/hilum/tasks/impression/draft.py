"""The draft: the findings that matter, in the radiologist's own words, the most urgent first."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from hilum.records import Category
from hilum.tasks.impression.claims import Claim
from hilum.tasks.impression.clipping import clip
from hilum.tasks.impression.ranking import Line, Rank, rank_lines
from hilum.tasks.impression.terms import terms
from hilum.tasks.impression.usual import is_chest_study, usual_statement
from hilum.tasks.impression.wording import reword
from hilum.terminology.anatomy import UNDETERMINED, places
from hilum.terminology.conditions import conditions
from hilum.terminology.modifiers import modifiers
from hilum.text.document import Document
from hilum.text.measurements import find_measurements
from hilum.text.parse import Parse, parse

NO_FINDINGS = "The report has no findings to draft an impression from."
NOT_UNDERSTOOD = "The draft repeats findings that the vocabulary does not know, and so cannot weigh."

_Passage = Sequence[Line]


class Outline(NamedTuple):
    """Every sentence of the findings, and the passages that a draft lists, the most urgent first."""

    lines: Sequence[Line]
    best: Rank
    listed: Sequence[_Passage]

    def items(self) -> list[str]:
        """The listed passages as an impression words them."""
        return _items(self.listed)

    def may_be_acute(self) -> bool:
        unknown = (line for line in self.lines if line.rank == Rank.UNKNOWN)
        return any(map(_may_be_acute, chain(*self.listed, unknown)))

    def calls_something_normal(self) -> bool:
        return any("normal" in line.readings for line in self.lines)


def outline(document: Document, claims: Sequence[Claim]) -> Outline:
    """`claims` are what the findings and addenda affirm."""
    lines = rank_lines(document, claims)
    best = min([line.rank for line in lines], default=Rank.SILENT)
    if best > Rank.RESOLVED:
        return Outline(lines, best, ())
    return Outline(lines, best, sorted((p for p in _passages(lines) if _is_listed(p, best)), key=_rank))


def draft(document: Document, outlined: Outline) -> str:
    """Empty if there is nothing to go on."""
    if outlined.best == Rank.SILENT:
        document.warnings.append(NO_FINDINGS)
        return ""
    if not outlined.listed:
        return usual_statement(document)
    if outlined.best == Rank.UNKNOWN:
        document.warnings.append(NOT_UNDERSTOOD)
    items = outlined.items()
    if len(items) > 1:
        items = [f"{number}. {item}" for number, item in enumerate(items, 1)]
    return ("\n" if len(items) > 1 else " ").join(items + _closing(document, outlined))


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


def _closing(document: Document, outlined: Outline) -> list[str]:
    """A chest study with nothing acute ends with the usual statement, after "otherwise" unless all is chronic."""
    if outlined.may_be_acute() or not is_chest_study(document) or not outlined.calls_something_normal():
        return []
    unknown = any(line.rank == Rank.UNKNOWN for line in outlined.lines)
    usual, known = usual_statement(document), terms()
    weighty = [claim for line in chain(*outlined.listed) for claim in line.claims if claim.weight != "minor"]
    chronic = not unknown and all(not known.chronic.isdisjoint(claim.names) for claim in weighty)
    return [usual if chronic else "Otherwise n" + usual[1:]]


def _may_be_acute(line: Line) -> bool:
    """What is not understood may be, unless it is unchanged; so may a tube that is not said to lie well."""
    known, words = terms(), line.sentence.parse.words
    if line.rank in (Rank.UNKNOWN, Rank.TUBE):
        return (known.stable if line.rank == Rank.UNKNOWN else known.lies_well).isdisjoint(words)
    return not known.pressing.isdisjoint(words) or any(claim.is_acute() for claim in line.claims)


def _items(listed: Sequence[_Passage]) -> list[str]:
    """One item for each passage, or for all those that need the same subheading."""
    headed = [_headed(passage[0], _worded(passage[0])) for passage in listed]
    needed = {passage[0].heading for passage, (needs, _) in zip(listed, headed, strict=True) if needs}
    items: dict[str, dict[str, None]] = {}
    for (first, *rest), (_, opening) in zip(listed, headed, strict=True):
        heading = f"{first.heading}:" if first.heading in needed else ""
        text = " ".join([opening, *(_worded(line) for line in rest if line.rank < Rank.NORMAL or _adds_detail(line))])
        items.setdefault(heading or text, {heading: None} if heading else {})[text] = None
    return [" ".join(parts) for parts in items.values()]


def _adds_detail(line: Line) -> bool:
    sentence = line.sentence.parse
    advises = not terms().advice.isdisjoint(sentence.words)
    return advises or bool(find_measurements(sentence) or sentence.find(modifiers().trends))


def _worded(line: Line) -> str:
    return reword(clip(line))


def _headed(line: Line, text: str) -> tuple[bool, str]:
    """Whether the sentence relies on its subheading for its finding, side, level or place, and the text without it."""
    if not line.heading:
        return False, text
    prefix, sides = f"{line.heading}:", modifiers().sides
    inline = text.lower().startswith(prefix.lower())
    text = text[len(prefix) :].lstrip() if inline else text
    heading, body = parse(line.heading), parse(text)
    organs = [] if "window" in heading.words else [senses[0].category for _, _, senses in heading.find(places())]
    if heading.find(sides) and (inline or not body.find(sides)):
        return True, text
    if not organs:
        return inline and (not body.find(places()) or any(term for _, _, term in heading.find(conditions()))), text
    return any(word[-1].isdigit() for word in heading.words) or not _is_placed(body, organs, inline), text


def _is_placed(body: Parse, organs: Sequence[Category], inline: bool) -> bool:
    """Whether a sentence tells by itself where it is, as "gallstones" does and "enlarged, with a cyst" does not."""
    if body.words and body.words[0].endswith(("ed", "al")) and not terms().small.isdisjoint(body.words[1:2]):
        return False
    named = [senses for _, _, senses in body.find(places())]
    sure = [senses[0].category for senses in named if len(senses) == 1]
    sure += [term.category for _, _, term in body.find(conditions()) if term and term.category]
    whole_region = organs[0].child == UNDETERMINED and organs[0].parent != "Lymphatic"
    return any(organ in sure for organ in organs) or bool(sure if whole_region else named and not inline)
