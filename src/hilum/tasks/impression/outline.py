"""Which sentences of the findings a draft lists, with those that go on about them, and in what order."""

from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec import Struct

from hilum.tasks.impression.organ_sizes import judge_sizes
from hilum.tasks.impression.ranking import Line, Rank, rank_lines
from hilum.tasks.impression.terms import terms
from hilum.terminology.anatomy import places
from hilum.terminology.modifiers import modifiers
from hilum.text.document import Document
from hilum.text.measurements import find_measurements

Topic = Sequence[Line]
"""A sentence, and those that go on about it."""

_MANY_SIGNS = 3
_GOING_ON = (["a", "second"], ["a", "third"], ["a", "fourth"], ["for", "example"], ["for", "instance"])


class Outline(Struct, frozen=True):
    """Every sentence of the findings, and the topics that a draft lists, the most urgent first."""

    lines: Sequence[Line]
    best: Rank
    listed: Sequence[Topic]

    def may_be_acute(self) -> bool:
        unknown = (line for line in self.lines if line.rank == Rank.UNKNOWN)
        return any(map(_may_be_acute, chain(*self.listed, unknown)))

    def calls_something_normal(self) -> bool:
        return any("normal" in line.readings for line in self.lines)


def outline(document: Document) -> Outline:
    lines = rank_lines(document)
    best = min([line.rank for line in lines], default=Rank.SILENT)
    if best > Rank.RESOLVED:
        return Outline(lines, best, ())
    if len(lines) == 1:
        return Outline(lines, best, [lines])
    return Outline(lines, best, sorted((t for t in _topics(lines) if _is_listed(document, t, best)), key=_order))


def _rank(topic: Topic) -> Rank:
    return min([line.rank for line in topic])


def _order(topic: Topic) -> tuple[Rank, bool, bool]:
    """A misplaced tube is urgent. In a rank, what is severe or has many signs comes first; what is slight, last."""
    rank = _rank(topic)
    if rank == Rank.TUBE and any(not terms().misplaced.isdisjoint(line.sentence.parse.words) for line in topic):
        rank = Rank.URGENT
    weighty = [claim for line in topic for claim in line.claims if claim.weight != "minor"]
    is_benign = any(claim.concept in terms().benign and claim.assertion == "present" for claim in weighty)
    if rank in (Rank.GRAVE, Rank.IMPORTANT) and (is_benign or all(claim.is_slight() for claim in weighty)):
        return Rank.IMPORTANT, True, True
    return rank, False, len(weighty) < _MANY_SIGNS and all(terms().severe.isdisjoint(claim.words) for claim in weighty)


def _topics(lines: Sequence[Line]) -> Iterator[Topic]:
    topic = [lines[0]]
    for line in lines[1:]:
        if (line.heading == topic[0].heading and _goes_on(line, topic)) or _is_in_list(line, topic):
            topic.append(line)
        else:
            yield topic
            topic = [line]
    yield topic


def _is_in_list(line: Line, topic: Topic) -> bool:
    """Whether it is one of the sizes that follow "The target lesions are:"."""
    opens = topic[0].claims and any(old.sentence.parse.words[-1] == ":" for old in topic[:2])
    return bool(opens and find_measurements(line.sentence.parse))


def _goes_on(line: Line, topic: Topic) -> bool:
    """As do "It measures 2 cm.", "The mass abuts the aorta.", "CT is advised.", "PI-RADS 4." and "A third is 4 mm."."""
    sentence, known, lead = line.sentence.parse, terms(), topic[0]
    words = sentence.words
    if words[0] in known.pronouns or (words[0] == "the" and not known.after_the.isdisjoint(words[1:2])):
        return True
    if not line.claims and lead.rank <= Rank.UNKNOWN and not known.advice.isdisjoint(words):
        return True
    if not topic[-1].claims and not lead.claims:
        return line.rank <= Rank.IMPORTANT and _leans_on(line, topic[-1])
    if lead.rank <= Rank.IMPORTANT and (words[:2] in _GOING_ON or _says_more(line)):
        return True
    if line.rank <= Rank.IMPORTANT and _leans_on(line, topic[-1]):
        return True
    named = {old.sentence.parse.words[claim.word] for old in (lead, topic[-1]) for claim in old.claims}
    subject = words[words.index("the") + 1 :][:2] if "the" in words[:3] and words[0] in ("the", "one", "some") else []
    return not {*named, "lesion"}.isdisjoint(subject) or (words[0] in ("one", "some") and words[1:2] == ["of"])


def _says_more(line: Line) -> bool:
    """Whether it names no organ, and gives a sign or a grade that is not understood, or speaks of "its" part."""
    sentence = line.sentence.parse
    if line.rank == Rank.UNKNOWN:
        tells = line.heading or not terms().telling.isdisjoint(sentence.words) or "lacking" in line.readings
    else:
        tells = line.rank <= Rank.IMPORTANT and "its" in sentence.words
    return bool(tells) and all(senses[0].region == "any" for _, _, senses in sentence.find(places()))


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


def _is_listed(document: Document, topic: Topic, best: Rank) -> bool:
    """Beside findings that are known to matter, an unknown statement is listed only if it reads like a finding."""
    rank = _rank(topic)
    if rank != Rank.UNKNOWN or best == Rank.UNKNOWN:
        return rank <= Rank.RESOLVED
    line = next(line for line in topic if line.rank == rank)
    words, readings, known = line.sentence.parse.words, line.readings, terms()
    if "lacking" in readings or "abnormal" in judge_sizes(document, line.sentence, readings):
        return True
    return (words[0] == "there" or not known.telling.isdisjoint(words)) and "normal" not in readings


def _may_be_acute(line: Line) -> bool:
    """What is not understood may be, unless it is unchanged; so may a tube that is not said to lie well."""
    known, words = terms(), line.sentence.parse.words
    if line.rank in (Rank.UNKNOWN, Rank.TUBE):
        return (known.stable if line.rank == Rank.UNKNOWN else known.lies_well).isdisjoint(words)
    return not known.pressing.isdisjoint(words) or any(claim.is_acute() for claim in line.claims)
