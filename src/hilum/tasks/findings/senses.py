"""Which category an anatomical word has here: a "lobe" may be the lung's, the liver's or the brain's."""

from collections.abc import Sequence
from functools import lru_cache

from hilum.records import Category
from hilum.tasks.findings.sites import Senses, Site, narrow
from hilum.terminology.anatomy import Place, places
from hilum.terminology.conditions import Condition
from hilum.terminology.grammar import grammar
from hilum.terminology.words import stems
from hilum.text.document import Document
from hilum.text.sentences import Sentence

_ANY_LEVEL = "Spine Unspecified"
_LEVELS = ("Spine Cervical", "Spine Thoracic", "Spine Lumbar", "Spine Sacral")


def senses_in_sentence(site: Site, condition: Condition, sites: Sequence[Site]) -> Senses:
    """The senses that the finding and the sentence's other places leave. One is left if no more context is needed."""
    senses = site.senses
    if len(senses) > 1:
        if condition.category and condition.category.parent == "Lymphatic":
            senses = tuple(sense for sense in senses if sense.region != "spine") or senses
        usual = [
            place.category
            for place in grammar().usual.get(condition.concept, ())
            if place.category.child in ("Pulmonary Artery", "Bone and or Joint")
        ]
        senses = tuple(sense for sense in senses if sense.category in (condition.category, *usual)) or senses
        senses = narrow(
            senses, [other.senses[0] for other in sites if len(other.senses) == 1 and other.senses[0].region != "any"]
        )
    if senses[0].category.child == _ANY_LEVEL:
        levels = [other for other in sites if other.senses[0].category.child in _LEVELS]
        if levels:
            return min(levels, key=lambda other: abs(other.first - site.first)).senses[:1]
    return senses[:1] if all(sense.category == senses[0].category for sense in senses) else senses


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
    if category.child == _ANY_LEVEL:
        return _level(_heading_places(sentence.heading)) or _level(_named_places(document)) or category
    return category


def implied_category(condition: Condition, document: Document, sentence: Sentence) -> Category | None:
    """Where a finding is whose sentence does not say: by its own name, by its subheading, or as usual for the exam."""
    if condition.category:
        if condition.category.child == _ANY_LEVEL:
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
