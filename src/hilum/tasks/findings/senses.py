"""Which category an anatomical word has here: a "lobe" may be the lung's, the liver's or the brain's."""

from collections.abc import Sequence
from functools import lru_cache

from hilum.records import Category
from hilum.tasks.findings.sites import ANY_LEVEL, Senses, Site, narrow
from hilum.terminology.anatomy import CATEGORIES, Place, places
from hilum.terminology.conditions import Condition
from hilum.terminology.grammar import grammar
from hilum.terminology.words import stems
from hilum.text.document import Document
from hilum.text.sentences import Sentence

_BONE = Place(CATEGORIES["Musculo-Skeletal/Bone and or Joint"], "any")
_LEVELS = ("Spine Cervical", "Spine Thoracic", "Spine Lumbar", "Spine Sacral")


def senses_in_sentence(site: Site, condition: Condition, sites: Sequence[Site]) -> Senses:
    """The senses that the finding and the sentence's other places leave. One is left if no more context is needed."""
    senses = _senses_for(condition, site.senses)
    if len(senses) > 1:
        others = [other.senses for other in sites if other is not site and not other.is_vague]
        sure = [found[0] for found in others if len(found) == 1 and found[0].region != "any"]
        senses = narrow(senses, sure) if site.is_vague else _same_region(senses, sure)
    if senses[0].category.child == ANY_LEVEL:
        levels = [other for other in sites if other.senses[0].category.child in _LEVELS]
        if levels:
            return min(levels, key=lambda other: abs(other.first - site.first)).senses[:1]
    return senses[:1] if all(sense.category == senses[0].category for sense in senses) else senses


def _senses_for(condition: Condition, senses: Senses) -> Senses:
    """The senses that suit a finding: a "frontal fracture" is in a bone, and "cervical nodes" are not in the spine."""
    if condition.concept == "fracture" and (
        senses[0].category.child == "Brain" or senses[0].category.parent == "Body Regions"
    ):
        return (_BONE,)
    if len(senses) == 1:
        return senses
    usual = [place.category for place in grammar().usual.get(condition.concept, ()) if place.region in ("any", "chest")]
    implied = [Place(condition.category, condition.region)] if condition.category else []
    return tuple(sense for sense in senses if sense.category in usual) or narrow(senses, implied)


def _same_region(senses: Senses, others: Sequence[Place]) -> Senses:
    regions = {other.region for other in others}
    return tuple(sense for sense in senses if sense.region in regions) or senses


def category_in_report(senses: Senses, document: Document, sentence: Sentence) -> Category:
    """Settle what the sentence left open by the subheading, then by the exam."""
    if len(senses) > 1:
        senses = narrow(senses, _heading_places(sentence.heading))
    if len(senses) > 1:
        for region in document.exam.regions:
            if within := tuple(sense for sense in senses if sense.region == region):
                senses = narrow(within, _named_places(document))
                break
    category = senses[0].category
    if category.child == ANY_LEVEL:
        return _level(_heading_places(sentence.heading)) or _level(_named_places(document)) or category
    return category


def implied_category(condition: Condition, document: Document, sentence: Sentence) -> Category | None:
    """Where a finding is whose sentence does not say: by its own name, by its subheading, or as usual for the exam."""
    if condition.category:
        if condition.category.child == ANY_LEVEL:
            return category_in_report((Place(condition.category, "spine"),), document, sentence)
        return condition.category
    for place in grammar().usual.get(condition.concept, ()):
        if place.region == "any" or document.exam.regions[:1] == (place.region,):
            return place.category
    headed = {place.category for place in _heading_places(sentence.heading)}
    return headed.pop() if len(headed) == 1 else None


@lru_cache(maxsize=1024)
def _heading_places(heading: str) -> tuple[Place, ...]:
    return tuple(senses[0] for _, _, senses in places().find(stems(heading)))


def _named_places(document: Document) -> list[Place]:
    """The places that the title names or, if it names none, those that the report names unambiguously."""
    found: list[Place] | None = document.memo.get(_named_places)
    if found is None:
        titles = [sentence for sentence in document.sentences if sentence.section == "exam"]
        for sentences in (titles, document.sentences):
            named = (senses for sentence in sentences for _, _, senses in sentence.parse.find(places()))
            if found := list({senses[0] for senses in named if len(senses) == 1}):
                break
        document.memo[_named_places] = found
    return found or []


def _level(named: Sequence[Place]) -> Category | None:
    """The one level of the spine that is named. S1 comes with the lumbar spine."""
    levels = {place.category.child: place.category for place in named if place.category.child in _LEVELS}
    if len(levels) > 1:
        levels.pop("Spine Sacral", None)
    return next(iter(levels.values())) if len(levels) == 1 else None
