"""Which category an anatomical word has here: a "lobe" may be the lung's, the liver's or the brain's."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from msgspec.structs import replace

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


def site_in_sentence(site: Site, condition: Condition, sites: Sequence[Site]) -> Site:
    """The site with the senses that its finding and the sentence's other places leave."""
    senses = senses_for(condition, site.senses)
    if len(senses) > 1:
        sure = [other.senses[0] for other in sites if len(other.senses) == 1 and other.senses[0].region != "any"]
        senses = narrow(senses, sure) if site.is_vague else _in_regions(senses, {place.region for place in sure})
    if senses[0].category.child == ANY_LEVEL:
        levels = [other for other in sites if other.senses[0].category.child in _LEVELS]
        senses = min(levels, key=lambda other: abs(other.first - site.first)).senses[:1] if levels else senses
    if len(senses) > 1 and all(sense.category == senses[0].category for sense in senses):
        senses = senses[:1]
    return site if senses is site.senses else replace(site, senses=senses)


def senses_for(condition: Condition, senses: Senses) -> Senses:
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


def _in_regions(senses: Senses, regions: Collection[str]) -> Senses:
    return tuple(sense for sense in senses if sense.region in regions) or senses


def category_in_report(site: Site, document: Document, sentence: Sentence) -> Category:
    """Settle what the sentence left open: by the subheading, the exam, and the organ that the report is most about."""
    senses = narrow(site.senses, _heading_places(sentence.heading)) if sentence.heading else site.senses
    if len(senses) > 1:
        region = next((r for r in document.exam.regions if any(sense.region == r for sense in senses)), None)
        senses = _in_regions(senses, [region] if region else [])
        if len(senses) > 1 and region and (site.is_vague or senses[0] != site.senses[0]):
            named = _named_categories(document)
            senses = (max(senses, key=lambda sense: named[sense.category]),)
    return _with_level(senses[0].category, document, sentence)


def implied_category(condition: Condition, document: Document, sentence: Sentence) -> Category | None:
    """Where a finding is whose sentence does not say: by its own name, by its subheading, or as usual for the exam."""
    if condition.category:
        return _with_level(condition.category, document, sentence)
    for place in grammar().usual.get(condition.concept, ()):
        if place.region == "any" or document.exam.regions[:1] == (place.region,):
            return place.category
    headed = {place.category for place in _heading_places(sentence.heading)}
    return headed.pop() if len(headed) == 1 else None


@lru_cache(maxsize=1024)
def _heading_places(heading: str) -> tuple[Place, ...]:
    return tuple(senses[0] for _, _, senses in places().find(stems(heading)))


def _named_categories(document: Document) -> Counter[Category]:
    """How often the title names each category beyond doubt or, if it names none, how often the report does."""
    counts: Counter[Category] | None = document.memo.get(_named_categories)
    if counts is None:
        counts = _count([sentence for sentence in document.sentences if sentence.section == "exam"])
        counts = document.memo[_named_categories] = counts or _count(document.sentences)
    return counts


def _count(sentences: Sequence[Sentence]) -> Counter[Category]:
    named = (senses for sentence in sentences for _, _, senses in sentence.parse.find(places()))
    return Counter(senses[0].category for senses in named if len(senses) == 1)


def _with_level(category: Category, document: Document, sentence: Sentence) -> Category:
    """Give a part that every level of the spine has the level of its subheading or report, if that has only one."""
    if category.child != ANY_LEVEL:
        return category
    for named in ([place.category for place in _heading_places(sentence.heading)], _named_categories(document)):
        levels = {level for level in named if level.child in _LEVELS}
        if len(levels) > 1:  # S1 comes with the lumbar spine
            levels = {level for level in levels if level.child != "Spine Sacral"}
        if len(levels) == 1:
            return levels.pop()
    return category
