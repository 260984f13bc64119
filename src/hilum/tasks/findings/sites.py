"""The phrases of a sentence that name a place, such as "upper pole of the left kidney"."""

from collections.abc import Iterator, Sequence
from functools import cache

from msgspec import Struct

from hilum.tasks.findings.phrases import find_phrases
from hilum.tasks.findings.triggers import ADJECTIVE_ENDINGS, Trigger
from hilum.terminology.anatomy import UNDETERMINED, Place, places
from hilum.terminology.grammar import grammar
from hilum.terminology.words import Memo
from hilum.text.measurements import find_measurements
from hilum.text.parse import Parse
from hilum.text.side import OPPOSITE

Senses = tuple[Place, ...]
"""What an anatomical word may mean, the usual sense first."""

ANY_LEVEL = "Spine Unspecified"

_Name = tuple[int, int, Senses]


class Site(Struct, frozen=True, gc=False):
    """Words `first` to `stop - 1`, with the senses of the word that decides their category.

    A site `is_vague` if it could be in many organs, like "cortical" or "soft tissue".
    """

    first: int
    stop: int
    senses: Senses
    is_adjective: bool
    is_vague: bool

    @property
    def is_broad(self) -> bool:
        """Whether it is a tissue of the whole body, or a region with many organs."""
        place = self.senses[0]
        return place.region == "any" or place.category.child == UNDETERMINED or place.category.parent == "Body Regions"

    def shares_category(self, other: "Site") -> bool:
        return any(sense.category == another.category for sense in self.senses for another in other.senses)


def find_sites(parse: Parse, triggers: Sequence[Trigger]) -> list[Site]:
    """The sentence's places, in order. None overlaps a trigger."""
    words, rules = parse.words, grammar()
    taken: set[int] = set()
    for trigger in triggers:
        taken.update(range(trigger.first, trigger.stop))
    for first, stop in find_phrases(parse, "not_places"):
        taken.update(range(first, stop))
    sites: list[Site] = []
    names = _names(parse, taken)
    for first, stop, senses in names if rules.joints.isdisjoint(words) else _with_shared_nouns(words, names, taken):
        if sites and stop <= sites[-1].stop:
            continue  # the "head" of "hippocampal head"
        is_vague = rules.vague.issuperset(words[first + (words[first] in rules.sides) : stop])
        first = _extend_left(words, first, sites[-1].stop if sites else 0, taken)
        while stop < len(words) and words[stop] in rules.parts and stop not in taken:
            stop += 1
        if not rules.numbered.isdisjoint(words[max(first, stop - 3) : stop]):
            stop = _past_numerals(parse, stop)
        site = Site(first, stop, senses, words[stop - 1].endswith(ADJECTIVE_ENDINGS), is_vague)
        if sites and words[sites[-1].stop : first] == ["("] and stop == first + 1 and site.shares_category(sites[-1]):
            continue  # an abbreviation
        if sites and (joined := _joined(words, sites[-1], site)):
            last = sites.pop()
            site = Site(last.first, max(stop, last.stop), joined, site.is_adjective, is_vague and last.is_vague)
        sites.append(site)
    if "the" in words and not rules.sides.isdisjoint(words):
        taken.update(at for site in sites for at in range(site.first, site.stop))
        sites = sorted(
            [*sites, *_unlisted(words, taken), *_other_sides(words, sites, taken)], key=lambda site: site.first
        )
    return sites


def _unlisted(words: Sequence[str], taken: set[int]) -> Iterator[Site]:
    """Places that the vocabulary lacks, known by their form: "in the left X"."""
    rules = grammar()
    for first in range(2, len(words) - 1):
        if words[first] in rules.sides and words[first - 1] == "the" and words[first - 2] in ("in", "of", "within"):
            stop = next((at for at in range(first, len(words)) if words[at] in rules.stops), len(words))
            names = [word for word in words[first + 1 : stop] if word not in rules.directions | rules.parts]
            if names and stop - first <= 4 and "xxxx" not in names and taken.isdisjoint(range(first, stop)):
                yield Site(first, stop, rules.unlisted, is_adjective=False, is_vague=True)


def _other_sides(words: Sequence[str], sites: Sequence[Site], taken: set[int]) -> Iterator[Site]:
    """The second of a pair, named by its side alone: "the right kidney is normal and the LEFT has a cyst"."""
    if "left" not in words or "right" not in words:
        return
    rules = grammar()
    for at in range(3, len(words)):
        if words[at] in OPPOSITE and words[at - 1] == "the" and at not in taken:
            is_subject = any(word in rules.verbs or word in rules.copulas for word in words[at + 1 : at + 2])
            if (is_subject and words[at - 2] not in rules.locatives) or (words[at - 2], at + 1) == ("of", len(words)):
                pair = [site for site in sites if site.stop < at and words[site.first] == OPPOSITE[words[at]]]
                yield from (Site(at, at + 1, site.senses, False, False) for site in pair[-1:])


def narrow(senses: Senses, others: Sequence[Place]) -> Senses:
    """The senses that share a category with one of `others`, else those that share a region, else all."""
    if len(senses) == 1 or not others:
        return senses
    categories, regions = {other.category for other in others}, {other.region for other in others} - {"any"}
    return (
        tuple(sense for sense in senses if sense.category in categories)
        or tuple(sense for sense in senses if sense.region in regions)
        or senses
    )


def _names(parse: Parse, taken: set[int]) -> list[_Name]:
    """The anatomical words outside `taken`. What a trigger leaves of one is looked up again."""
    names = []
    for first, stop, senses in parse.find(places()):
        if first not in taken and stop - 1 not in taken:
            names.append((first, stop, senses))
        elif first not in taken:
            rest = [word for at, word in enumerate(parse.words[first:stop], first) if at not in taken]
            names += [(first + start, first + end, found) for start, end, found in places().find(rest)]
    if any(map(_DERIVED.__getitem__, parse.words)):
        named = taken.union(*(range(first, stop) for first, stop, _ in names))
        names += [
            (at, at + 1, _DERIVED[word]) for at, word in enumerate(parse.words) if _DERIVED[word] and at not in named
        ]
        names.sort(key=lambda name: name[0])
    return names


def _derive(word: str) -> Senses:
    """The senses of a word that is made from a known one: "perimediastinal", "supratentorially"."""
    prefixes = _prefixes()
    if not (word.endswith("ly") or word.startswith(prefixes)) or places().find([word]):
        return ()
    stems = [word[len(prefix) :] for prefix in prefixes if word.startswith(prefix)]
    for stem in (word.removesuffix("ly"), *stems):
        if len(stem) > 4 and stem != word and (found := places().find([stem])):
            return found[0][2]
    return ()


@cache
def _prefixes() -> tuple[str, ...]:
    return tuple(sorted(grammar().prefixes))


_DERIVED = Memo(_derive)


def _with_shared_nouns(words: Sequence[str], names: list[_Name], taken: set[int]) -> list[_Name]:
    """Read the first word of "splenic and renal veins" or "small or large bowel" with the noun that it leaves out."""
    rules, found = grammar(), {name[1]: name for name in names}
    for first, stop, senses in names:
        at = first - 2
        while stop - first > 1 and at >= 0 and words[at + 1] in rules.joints and at not in taken:
            at -= words[at] == ","
            whole = places().find([words[at], *words[first + 1 : stop]])
            inside_another = at + 1 in found and found[at + 1][0] < at
            if not whole or whole[0][:2] != (0, stop - first) or inside_another:
                break
            is_direction = words[at] in rules.sides or words[at] in rules.directions
            if is_direction and whole[0][2][0].category == senses[0].category:
                break  # "upper and lower lobes" is one place
            found[at + 1] = (at, at + 1, whole[0][2])
            at -= 2
    return sorted(found.values(), key=lambda name: name[0])


def _extend_left(words: Sequence[str], first: int, floor: int, taken: set[int]) -> int:
    """Take in sides, directions, numbers and parts: "upper and lower", "left 5th to 7th", "distal third of the"."""
    rules, at = grammar(), first
    while at > floor and at - 1 not in taken:
        at -= 1
        word, following = words[at], words[at + 1]
        if (
            word in rules.sides
            or word in rules.directions
            or (word.isdigit() and following in ("st", "nd", "rd", "th"))
            or (word in rules.parts and following in ("of", "and"))
        ):
            first = at
        elif (
            word in rules.series
            and not rules.ordinals.isdisjoint(words[max(at - 2, 0) : at])
            and (words[first].isdigit() or words[first] in rules.ordinals)
        ):
            continue
        elif word in ("and", "or", "/", "to"):
            if at + 1 != first or not (
                following in rules.sides or following in rules.directions or following in rules.parts
            ):
                break
        elif not (word == "the" and words[at - 1] == "of") and not (word == "of" and words[at - 1] in rules.parts):
            break
    return first


def _past_numerals(parse: Parse, stop: int) -> int:
    """Where a place ends that goes on with numbers: "segments 4a and 7", "ribs 3-7", but "segment 4, 8 mm"."""
    words, rules = parse.words, grammar()
    limit = next((size.first for size in find_measurements(parse) if size.first >= stop), len(words))
    for at in range(stop, limit):
        if _is_numeral(words, at):
            stop = at + 1
        elif words[at] not in rules.series or not _is_numeral(words, stop - 1):
            break
    return stop


def _is_numeral(words: Sequence[str], at: int) -> bool:
    return words[at] in grammar().numerals or (words[at] in ("a", "b", "l", "r") and words[at - 1].isdigit())


def _joined(words: Sequence[str], last: Site, site: Site) -> Senses | None:
    """The senses of two sites that make one phrase, or None if they are two places."""
    between = words[last.stop : site.first]
    if not between or between == ["-"]:
        return None if words[last.stop - 1] == "pleuro" else _compound(last, site)  # "pleuro-pericardial" is two
    if between in (["of"], ["of", "the"]):
        return _part_of(words, last, site)
    if between in (["/"], ["to"], ["over"]) and last.shares_category(site):
        return narrow(site.senses, last.senses)
    return None


def _compound(first: Site, second: Site) -> Senses:
    """Of two names in a row the last decides, unless it needs the first: "hilar NODE", "L4 DISC", "renal CORTEX"."""
    if first.shares_category(second) or first.is_vague:
        return narrow(second.senses, first.senses)
    usual = second.senses[0]
    is_tissue = usual.category.parent == "Lymphatic" or usual.category.child in ("Adipose Tissue", "Connective Tissue")
    if (is_tissue and usual.region == "any") or _is_part(second, first):
        return narrow(first.senses, second.senses)
    if first.senses[0].category.child == "Spine Lumbar" and usual.category.child == "Spine Sacral":
        return first.senses
    return narrow(second.senses, first.senses)


def _part_of(words: Sequence[str], part: Site, whole: Site) -> Senses:
    """In "X of Y" the part decides, unless it needs the whole: "NECK of the femur", "petrous PORTION of the artery"."""
    if part.shares_category(whole):
        return narrow(part.senses, whole.senses)
    if _is_part(part, whole) or (words[part.stop - 1] in grammar().parts and not whole.is_broad):
        return narrow(whole.senses, part.senses)
    return narrow(part.senses, whole.senses)


def _is_part(site: Site, whole: Site) -> bool:
    """Whether a word that many organs or levels share takes its category from the name beside it."""
    if site.senses[0].category.child == ANY_LEVEL:
        return any(sense.category.child.startswith("Spine") for sense in whole.senses) or len(site.senses) > 1
    return site.is_vague and site.senses[0].region != "any"
