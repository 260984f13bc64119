"""Whether a word like "mass" or "edema" is said of the lungs and pleura, or of something else."""

from collections.abc import Collection
from itertools import takewhile
from typing import Literal

from hilum.tasks.labels.terms import LabelTerms, Term
from hilum.terminology.anatomy import Place
from hilum.terminology.lexicon import Match
from hilum.text.document import Document
from hilum.text.exam import named_places, sentence_regions
from hilum.text.parse import Parse, parse

Where = Literal["chest", "elsewhere", "unknown"]
_Found = list[Match[tuple[Place, ...]]]

_INSIDE = frozenset(("in", "of", "within", "involving", "throughout", "from", "at"))
_BREAKS = frozenset((",", ";", "and", "or", "with", "but", "no", "versus", "vs"))
_LEADS_ON = frozenset(("by", "for", "around", "across", "after", "following", "post", "fixation"))
_BESIDE_THE_HEART = frozenset(
    ("hilum", "hilar", "perihilar", "suprahilar", "infrahilar", "retrocardiac", "paracardiac")
)
_SEEN_ON_A_CHEST_FILM = ("chest", "spine", "limb")
_SIDES = frozenset(("left", "right", "bilateral", "sided", "basal"))
_TUMOURS = ("carcinoma", "malignan", "metasta", "tumo")
_LOOK_BACK = 3


def where_is(sentence: Parse, span: tuple[int, int], term: Term, terms: LabelTerms) -> Where:
    """By the places that qualify the mention or, failing those, by the others in its sentence."""
    words, (first, stop) = sentence.words, span
    found = [m for m in named_places(sentence) if (m[1] <= first or m[0] >= stop) and words[m[1] - 1] != "nipple"]
    outside = terms.outside[term.label]
    own = (
        _modifiers(words, found, first)
        or _complement(words, found, stop, terms)
        or _subject(words, found, first, terms.projections)
    )
    if term.role == "placed":
        in_lung = any(senses[0].category.parent == "Respiratory" and len(senses) == 1 for _, _, senses in own)
        return "chest" if in_lung else "elsewhere"
    if term.role == "anywhere":
        if _is_said_of(words, span, terms.rivals[term.label], bool(own), terms.projections):
            return "elsewhere"
        return "elsewhere" if own and all(_is_in(senses[0], outside) for _, _, senses in own) else "chest"
    if (
        not own
        and not terms.rivals[term.label].isdisjoint(words)
        and _SIDES.isdisjoint(words[max(first - 2, 0) : first])
    ):
        return "chest" if "pleural" in words else "elsewhere"
    verdicts = {_judge(words, match, outside) for match in own}
    if verdicts <= {"unknown"}:
        in_view = [m for m in found if terms.projections.isdisjoint(words[max(m[0] - 6, 0) : m[0]])]
        verdicts = {_judge(words, match, ()) for match in in_view if match[2][0].region not in ("spine", "limb")}
        if verdicts <= {"unknown"} and any(_is_in(senses[0], outside) for _, _, senses in in_view):
            return "unknown" if _BREAKS.intersection(words) else "elsewhere"
    return "chest" if "chest" in verdicts else "elsewhere" if "elsewhere" in verdicts else "unknown"


def _is_said_of(
    words: list[str], span: tuple[int, int], things: set[str], is_placed: bool, projections: frozenset[str]
) -> bool:
    """Whether the mention is said of one of `things`: "fracture of the pacing LEAD", "the top WIRE is fractured"."""
    if things.isdisjoint(words):
        return False
    (first, stop), ends = span, _BREAKS | _INSIDE | _LEADS_ON | projections
    is_participle = words[first].endswith("ed")
    has_object = stop < len(words) and words[stop] in ("of", "in", "through")
    following = list(takewhile(lambda word: word not in ends, words[stop + has_object :]))
    if following and (is_participle or has_object):
        return not things.isdisjoint(following)
    if is_participle:
        return not is_placed and not things.isdisjoint(words[:first])
    ends = (ends | {"the", "a"}) - {"or"}
    leading = takewhile(lambda word: word not in ends and not word.endswith(("ed", "ing")), reversed(words[:first]))
    return not is_placed and not things.isdisjoint(leading)


def _modifiers(words: list[str], found: _Found, first: int) -> _Found:
    """The places just before the mention: "PLEURAL and PERICARDIAL effusions"."""
    own: _Found = []
    for match in reversed(found):
        gap = words[match[1] : first]
        if match[1] <= first and (not gap or (own and gap in (["and"], ["or"], ["/"]))):
            own.append(match)
            first = match[0]
    return own


def _complement(words: list[str], found: _Found, stop: int, terms: LabelTerms) -> _Found:
    """The places that the mention is in: "a mass in the LIVER", "fluid in the PERICARDIUM and both PLEURAL SPACES"."""
    own: _Found = []
    for match in found:
        if match[0] >= stop:
            gap = words[stop : match[0]]
            shared = gap[:1] == ["and"] and "are" in gap  # "edema and stranding are seen in the axilla"
            if own:
                belongs = len(gap) <= 3 and (not gap or gap[0] in ("and", "of"))
            else:
                belongs = (
                    not _INSIDE.isdisjoint(gap)
                    and _BREAKS.isdisjoint(gap[shared:])
                    and terms.projections.isdisjoint(gap)
                )
            if not belongs:
                break
            own.append(match)
            stop = match[1]
    return own


def _subject(words: list[str], found: _Found, first: int, projections: frozenset[str]) -> _Found:
    """The place that the clause is about: "the THYROID contains a nodule", "LIVER: 2 cm mass"."""
    before = [match for match in found if match[1] <= first]
    gap = words[before[-1][1] : first] if before else []
    is_subject = gap[:1] in (["wall"], ["is"], ["are"], [":"], ["contain"], ["show"], ["demonstrate"], ["has"])
    return before[-1:] if is_subject and _BREAKS.isdisjoint(gap) and projections.isdisjoint(gap) else []


def _is_in(place: Place, categories: Collection[str]) -> bool:
    return place.category.parent in categories or f"{place.category.parent}/{place.category.child}" in categories


def _judge(words: list[str], match: Match[tuple[Place, ...]], outside: Collection[str]) -> Where:
    first, stop, senses = match
    place = senses[0]
    if place.region == "chest" and (words[first] == "pulmonary" or not _BESIDE_THE_HEART.isdisjoint(words[first:stop])):
        return "chest"
    if words[stop - 1] in ("chest", "thorax", "hemithorax"):
        return "chest"
    if len(senses) > 1 and any(sense.region == "chest" for sense in senses):
        return "unknown"
    if place.region not in ("chest", "any") or _is_in(place, outside):
        return "elsewhere"
    return "chest" if place.region == "chest" else "unknown"


def is_about_chest(document: Document, index: int, mention: str) -> bool:
    """Whether `document.observed[index]`, which names no place, is about the chest: by its heading and its report."""
    sentence = document.observed[index]
    if sentence.heading and (regions := sentence_regions(parse(sentence.heading))):
        return "chest" in regions
    exam = document.exam.regions
    if "chest" not in exam:
        return document.exam.may_be_chest
    if len(exam) > 1 and document.exam.modality not in ("XR", None):
        if sentence.section != "findings" and mention.lower().startswith(_TUMOURS):
            return False  # A summary names no place only for a tumour that the reader knows, and that may be anywhere.
        for earlier in reversed(document.observed[max(index - _LOOK_BACK, 0) : index]):
            if regions := sentence_regions(earlier.parse):
                return regions[-1] in _SEEN_ON_A_CHEST_FILM
    return True
