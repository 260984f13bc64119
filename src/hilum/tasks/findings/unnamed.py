"""Lesions that no word of the vocabulary names, known by what is said of them: "a 2 cm observation in segment 8"."""

from collections.abc import Iterator, Sequence

from hilum.tasks.findings.phrases import find_phrases, phrase_around
from hilum.terminology.anatomy import places
from hilum.terminology.conditions import Condition
from hilum.terminology.grammar import grammar
from hilum.text.measurements import find_measurements, find_uptakes
from hilum.text.parse import Parse

UNNAMED = Condition("lesion", "Lesion", True, "non-neoplastic", "important", "generic", None, "any")

_NORMAL = frozenset(("normal", "normally", "unremarkable", "patent", "intact"))


def find_unnamed(parse: Parse, named: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The head of each noun phrase that is measured or described as a lesion is, and holds none of `named`."""
    words, rules = parse.words, grammar()
    if not _NORMAL.isdisjoint(words):
        return
    stop = 0
    for at in [at for at, word in enumerate(words) if word in rules.measuring]:
        if at < stop:
            continue
        start, stop = phrase_around(words, at)
        is_size = start > 1 and words[start - 1] == "of" and words[stop - 1] in ("mm", "cm")
        if is_size and words[start - 2] not in rules.measuring and words[start - 2] not in rules.edges:
            start, stop = phrase_around(words, start - 2)  # "a projection of 15 mm"
        if words[stop - 1] in ("mm", "cm") or any(first < stop and start < end for first, end in named):
            continue
        stop = next((first for first, _ in find_phrases(parse, "nearby") if at < first < stop), stop)
        if words[stop : stop + 1] == ["of"] and not _is_sized(parse, stop) and any(first > stop for first, _ in named):
            continue  # "a 2 cm area of consolidation"
        first = stop - 1 - (words[max(stop - 2, 0) : stop] == ["soft", "tissue"])
        if words[stop - 1] in rules.things or first < stop - 1:
            if _is_telling(parse, start, first, stop, bool(named)):
                yield first, stop
        elif _is_measured_object(parse, start, stop):
            yield first, stop


def _is_sized(parse: Parse, stop: int) -> bool:
    """Whether the phrase that ends at `stop` goes on like "of 9 mm"."""
    sizes = find_measurements(parse)
    return parse.words[stop : stop + 1] == ["of"] and any(size.is_size and size.first == stop + 1 for size in sizes)


def _is_telling(parse: Parse, start: int, first: int, stop: int, has_others: bool) -> bool:
    """Whether a word like "area" is described as a lesion, has a size, or opens a sentence that measures it."""
    words, rules = parse.words, grammar()
    if any(at < first and end >= stop for at, end, _ in parse.find(places())):
        return False  # the end of a place's name
    sizes = [size for size in find_measurements(parse) if size.is_size]
    if not rules.telling.isdisjoint(words[start:first]) or any(start <= size.first < first for size in sizes):
        return True
    if _is_sized(parse, stop) or (words[first] == "soft" and not rules.spreading.isdisjoint(words[stop : stop + 1])):
        return True
    opens = start == first and rules.locatives.isdisjoint(words[:start]) and not has_others
    return opens and words[stop : stop + 1] != ["of"] and bool(sizes or find_uptakes(parse))


def _is_measured_object(parse: Parse, start: int, stop: int) -> bool:
    """Whether the phrase is "a 2 cm X in" or "an avid X in", where X is no place or device."""
    words, rules = parse.words, grammar()
    head = words[stop - 1]
    if (start and words[start - 1] not in ("a", "an", ":")) or (start > 1 and words[start - 2] in rules.locatives):
        return False
    if not head.isalpha() or head.endswith(("ed", "ing", "ly")) or head in rules.parts or head in rules.not_things:
        return False
    if parse.text[parse.offsets[stop - 1]].isupper() and not parse.text.isupper():
        return False  # a device's brand
    rest = words[stop:]
    if not any(word in rules.locatives for word in rest) or not (found := parse.find(places())):
        return False
    if any(first < stop <= end for first, end, _ in found) or found[-1][0] < stop or rest[0] in (",", "and", "or"):
        return False
    is_avid = "avid" in words[start : stop - 1] or "hypermetabolic" in words[start : stop - 1]
    leads = any(size.is_size and start <= size.first and size.stop < stop for size in find_measurements(parse))
    return is_avid or leads
