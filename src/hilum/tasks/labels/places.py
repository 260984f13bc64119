"""Whether a word like "mass" or "edema" is said of the lungs and pleura, or of something else."""

from typing import Literal

from hilum.tasks.labels.terms import LabelTerms
from hilum.terminology.anatomy import Place, places
from hilum.terminology.lexicon import Match
from hilum.text.document import Document
from hilum.text.exam import sentence_regions
from hilum.text.parse import Parse, parse
from hilum.text.sentences import Sentence

Where = Literal["chest", "elsewhere", "unknown"]

_INSIDE = frozenset(("in", "of", "within", "involving", "throughout", "from", "at"))
_BREAKS = frozenset((",", ";", "and", "or", "with", "but", "no"))
_LUNG_SIDE = frozenset(("hilum", "hilar", "hilus", "perihilar", "suprahilar", "infrahilar", "retrocardiac", "paracardiac"))
_LOOK_BACK = 3


def where_is(sentence: Parse, span: tuple[int, int], label: str, terms: LabelTerms) -> Where:
    """By the places that qualify the mention, else the first that follows it, else any in its sentence."""
    words, (first, stop) = sentence.words, span
    found = [match for match in sentence.find(places()) if match[1] <= first or match[0] >= stop]
    if not found:
        return "unknown"
    outside = terms.outside[label]

    qualifying, edge = [], first
    for match in reversed(found):
        gap = words[match[1] : edge]
        if match[1] <= first and (not gap or (qualifying and len(gap) == 1 and gap[0] in ("and", "or", "/"))):
            qualifying.append(_judge(words, match, outside))
            edge = match[0]
    following = next((match for match in found if match[0] >= stop), None)
    if following and not qualifying:
        gap = words[stop : following[0]]
        if _INSIDE.intersection(gap) and _BREAKS.isdisjoint(gap) and terms.projections.isdisjoint(gap):
            qualifying = [_judge(words, m, outside) for m in found if following[0] <= m[0] <= following[1]]
    if not qualifying:
        qualifying = [
            _judge(words, match, outside if match[1] <= first and _BREAKS.isdisjoint(words[match[1] : first]) else set())
            for match in found
            if terms.projections.isdisjoint(words[max(match[0] - 6, 0) : match[0]]) or match[2][0].region == "chest"
        ]
        if "chest" not in qualifying and "elsewhere" in qualifying:
            return "elsewhere"
    return "chest" if "chest" in qualifying else "elsewhere" if "elsewhere" in qualifying else "unknown"


def _judge(words: list[str], match: Match[tuple[Place, ...]], outside: set[str]) -> Where:
    first, stop, senses = match
    place = senses[0]
    if not _LUNG_SIDE.isdisjoint(words[first:stop]) and place.region == "chest":
        return "chest"
    if len(senses) > 1 and any(sense.region == "chest" for sense in senses):
        return "chest" if words[first] == "pulmonary" else "unknown"
    if place.region not in ("chest", "any"):
        return "elsewhere"
    if place.category.parent in outside or f"{place.category.parent}/{place.category.child}" in outside:
        return "elsewhere"
    return "chest" if place.region == "chest" else "unknown"


def is_about_chest(document: Document, index: int) -> bool:
    """Whether `document.observed[index]`, which names no place, is about the chest: by its heading and its report."""
    sentence: Sentence = document.observed[index]
    if sentence.heading and (regions := sentence_regions(parse(sentence.heading))):
        return "chest" in regions
    exam = document.exam.regions
    if "chest" not in exam:
        return not exam
    if len(exam) > 1:
        for earlier in reversed(document.observed[max(index - _LOOK_BACK, 0) : index]):
            if regions := sentence_regions(earlier.parse):
                return regions[-1] in ("chest", "spine", "limb")
    return True
