"""The phrases of a sentence that name a place, such as "upper pole of the left kidney"."""

from collections.abc import Sequence

from msgspec import Struct

from hilum.tasks.findings.triggers import Trigger
from hilum.terminology.anatomy import Place, places
from hilum.terminology.grammar import grammar
from hilum.text.parse import Parse

Senses = tuple[Place, ...]

_ADJECTIVE_ENDINGS = ("al", "ic", "ar", "ary", "ous", "ine", "oid", "ian", "eal", "ory", "o")
_TISSUES = ("Lymphatic", "Miscellaneous")


class Site(Struct, gc=False):
    """Words `first` to `stop - 1`, with the senses of the word that decides its category, the usual one first."""

    first: int
    stop: int
    senses: Senses
    is_adjective: bool


def find_sites(parse: Parse, triggers: Sequence[Trigger]) -> list[Site]:
    """The sentence's places, in order. None overlaps a trigger."""
    words, rules = parse.words, grammar()
    taken = {at for trigger in triggers for at in range(trigger.first, trigger.stop)}
    sites: list[Site] = []
    for first, stop, senses in _names(parse, taken):
        last = sites[-1] if sites else None
        is_adjective = words[stop - 1].endswith(_ADJECTIVE_ENDINGS)
        first = _extend_left(words, first, last.stop if last else 0, taken)
        while stop < len(words) and words[stop] in rules.parts and stop not in taken:
            stop, is_adjective = stop + 1, False
        if last and first <= last.stop:
            sites[-1] = Site(last.first, max(stop, last.stop), _compound(last.senses, senses), is_adjective)
        elif last and words[last.stop : first] in (["of"], ["of", "the"]):
            sites[-1] = Site(last.first, stop, _part_of(last.senses, senses), is_adjective)
        elif last and _shares_noun(words, last, first, stop, senses):
            sites[-1] = Site(last.first, stop, _compound(last.senses, senses), is_adjective)
        else:
            sites.append(Site(first, stop, senses, is_adjective))
    return sites


def narrow(senses: Senses, others: Sequence[Place]) -> Senses:
    """The senses that share a category with one of `others`, else those that share a region, else all."""
    if len(senses) == 1 or not others:
        return senses
    return (
        tuple(sense for sense in senses if any(sense.category == other.category for other in others))
        or tuple(sense for sense in senses if any(sense.region == other.region != "any" for other in others))
        or senses
    )


def _names(parse: Parse, taken: set[int]) -> list[tuple[int, int, Senses]]:
    """The anatomical words outside the triggers. What a trigger leaves of one is looked up again: "hilar NODE"."""
    names = []
    for first, stop, senses in parse.find(places()):
        if first not in taken and stop - 1 not in taken:
            names.append((first, stop, senses))
        elif first not in taken:
            rest = [word for at, word in enumerate(parse.words[first:stop], first) if at not in taken]
            names += [(first + a, first + b, found) for a, b, found in places().find(rest)]
    return names


def _extend_left(words: Sequence[str], first: int, floor: int, taken: set[int]) -> int:
    """Take in sides, directions, numbers and parts: "upper and lower", "left 7th", "distal third of the"."""
    rules, at = grammar(), first
    while at > floor and at - 1 not in taken:
        at -= 1
        word = words[at]
        if word in rules.directions or (word.isdigit() and words[at + 1] in rules.directions):
            first = at
        elif word in rules.parts and words[at + 1] == "of":
            first = at
        elif word in ("and", "or", "/") and at + 1 == first and words[at - 1] in rules.directions:
            continue
        elif not (word == "the" and words[at - 1] == "of") and not (word == "of" and words[at - 1] in rules.parts):
            break
    return first


def _compound(first: Senses, second: Senses) -> Senses:
    """The senses of two names in a row. The last decides, unless it is found all over the body or depends on the first."""
    agreed = narrow(second, first)
    if any(sense.category == other.category for sense in agreed for other in first):
        return agreed
    if (
        second[0].category.parent in _TISSUES
        or _is_any_spine(second[0], first)
        or (len(second) > 1 and agreed == second and second[0].region != "any")
    ):
        return narrow(first, second)
    if len(second) > 1 and second[0].region != "any" and len(first) == 1:
        return first
    return agreed


def _part_of(part: Senses, whole: Senses) -> Senses:
    """The senses of "X of Y". The part decides, unless it is one that many organs have."""
    agreed = narrow(part, whole)
    if any(sense.category == other.category for sense in agreed for other in whole):
        return agreed
    if (len(part) > 1 and part[0].region != "any") or _is_any_spine(part[0], whole):
        return narrow(whole, part)
    return agreed


def _is_any_spine(sense: Place, others: Senses) -> bool:
    """Whether a part that every level has, like "disc", stands with the name of a level."""
    return sense.category.child == "Spine Unspecified" and any(o.category.child.startswith("Spine") for o in others)


def _shares_noun(words: Sequence[str], last: Site, first: int, stop: int, senses: Senses) -> bool:
    """Whether two places are one phrase of one category: "periventricular and deep white matter"."""
    return (
        last.is_adjective
        and stop - first > 1
        and words[last.stop : first] == ["and"]
        and len(senses) == 1
        and any(sense.category == senses[0].category for sense in last.senses)
    )
