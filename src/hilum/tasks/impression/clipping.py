"""Which words of a sentence a draft keeps: clauses and minor companions at either end may go."""

from hilum.tasks.impression.phrases import phrase_at, phrases
from hilum.tasks.impression.ranking import Line, Rank
from hilum.tasks.impression.terms import terms
from hilum.tasks.impression.unknown import NOT_JUDGED
from hilum.terminology.anatomy import places
from hilum.terminology.conditions import conditions
from hilum.terminology.grammar import grammar
from hilum.terminology.modifiers import modifiers
from hilum.terminology.words import word_set
from hilum.text.parse import Parse

_KEPT = NOT_JUDGED | {"measured"}
_CLAUSE_JOINTS = word_set(", ; and but however whereas while although")
_NEW_STATEMENTS = word_set("there no otherwise")


def clip(line: Line) -> str:
    """A phrase with a finding that matters, a suspected one, or words that are not understood always stays."""
    parse = line.sentence.parse
    if line.rank > Rank.IMPORTANT or all(claim.weight == "minor" for claim in line.claims):
        return parse.text
    held = [claim.word for claim in line.claims if claim.weight != "minor" or claim.assertion == "possible"]
    first, stop = _start(line, min(held)), _stop(line, max(held))
    return parse.text[parse.offsets[first] if first else 0 : parse.offsets[stop] if stop < len(parse.words) else None]


def _start(line: Line, held: int) -> int:
    """The first word that is kept, which is not after `held`."""
    parse, first, only_companions = line.sentence.parse, 0, True
    for index, (joint, end) in enumerate(phrases(parse)[1:]):
        if joint > held:
            break
        only_companions = only_companions and _is_companion(line, index)
        follows_companions = only_companions and (end > held or line.readings[index + 1] in _KEPT)
        if (follows_companions and _stands_alone(parse, joint, end)) or _can_start(parse, joint):
            if not _KEPT.isdisjoint(line.readings[: index + 1]):
                break
            first = joint
    return first


def _stop(line: Line, held: int) -> int:
    """One past the last word that is kept, which is not before `held`."""
    parse = line.sentence.parse
    stop = len(parse.words)
    for index, (joint, end) in reversed(list(enumerate(phrases(parse)))):
        if joint <= held:
            break
        trails = end == stop and _is_companion(line, index) and grammar().copulas.isdisjoint(parse.words[joint:end])
        if trails or _opens_clause(parse, joint):
            if not _KEPT.isdisjoint(line.readings[index:]):
                break
            stop = joint
    return stop


def _is_companion(line: Line, index: int) -> bool:
    """Whether a phrase only names a minor companion of a sure finding, or only leads to the finding."""
    parse, known = line.sentence.parse, terms()
    first, stop = phrases(parse)[index]
    if own := [claim.concept for claim in line.claims if first <= claim.word < stop]:
        is_spare = known.companions.issuperset(own)
    else:
        is_spare = parse.words[stop - 1] in known.explains and line.readings[index] == "plain"
    return is_spare and all(claim.assertion == "present" for claim in line.claims)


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
