"""Which category an anatomical word has here: a "lobe" may be the lung's, the liver's or the brain's."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from msgspec.structs import replace

from hilum.records import Category
from hilum.tasks.findings.sites import ANY_LEVEL, Senses, Site, narrow
from hilum.tasks.findings.triggers import Trigger
from hilum.terminology.anatomy import CATEGORIES, Place, places
from hilum.terminology.conditions import Condition
from hilum.terminology.grammar import grammar
from hilum.terminology.words import stems
from hilum.text.document import Document
from hilum.text.memo import once
from hilum.text.sentences import Sentence

_NODES = CATEGORIES["Lymphatic/Undetermined"]
_LEVELS = ("Spine Cervical", "Spine Thoracic", "Spine Lumbar", "Spine Sacral")


def site_in_sentence(
    words: Sequence[str], site: Site, trigger: Trigger, sites: Sequence[Site], triggers: Sequence[Trigger]
) -> Site:
    """The site with the senses that its finding, and the sentence's other places and findings, leave."""
    condition = trigger.condition
    owner = trigger
    if site.stop < trigger.first:  # a borrowed place keeps its sense: "a popliteal aneurysm with THROMBUS"
        owner = next((other for other in triggers if other.first == site.stop), trigger)
    if recast := grammar().recast.get(owner.condition.concept):
        names = _naming_words(words, site)
        if len(names) == 1 and names[0] in recast:
            return replace(site, senses=(recast[names[0]],))
    senses = senses_for(condition, site.senses)
    if senses is site.senses and len(senses) == 1 and senses[0].category.child != ANY_LEVEL:
        return site
    if len(senses) > 1:
        sure = [other.senses[0] for other in sites if len(other.senses) == 1 and other.senses[0].region != "any"]
        senses = narrow(senses, sure) if site.is_vague else _in_regions(senses, {place.region for place in sure})
    if len(senses) > 1 and site.is_vague:  # "hydronephrosis with CORTICAL thinning"
        implied = {other.condition.category for other in triggers if other.first < site.first}
        implied |= {_NODES} if "node" in words[: site.first] else set()
        senses = tuple(sense for sense in senses if sense.category in implied) or senses
    if senses[0].category.child == ANY_LEVEL:
        levels = [other for other in sites if other.senses[0].category.child in _LEVELS]
        senses = min(levels, key=lambda other: abs(other.first - site.first)).senses[:1] if levels else senses
    if len(senses) > 1 and all(sense.category == senses[0].category for sense in senses):
        senses = senses[:1]
    return replace(site, senses=senses)


def _naming_words(words: Sequence[str], site: Site) -> list[str]:
    """The site's words without sides, directions and parts."""
    rules = grammar()
    own = words[site.first : site.stop]
    return [word for word in own if not (word in rules.parts or word in rules.sides or word in rules.directions)]


def senses_for(condition: Condition, senses: Senses) -> Senses:
    """The senses that suit a finding: a "frontal fracture" is in a bone, and "cervical nodes" are not in the spine.

    What is usual in one region rules out only that region's other senses, and leaves the rest to the exam.
    """
    category = senses[0].category
    if (recast := grammar().recast.get(condition.concept)) and category in recast:
        return (recast[category],)
    if condition.concept == "lymphadenopathy" and (category.parent == "Cardiovascular" or "Muscle" in category.child):
        regions = grammar().node_regions
        return tuple(regions[sense.region] for sense in senses if sense.region in regions) or senses
    if len(senses) == 1:
        return senses
    usual = grammar().usual.get(condition.concept, ())
    anywhere = [place.category for place in usual if place.region == "any"]
    if suited := tuple(sense for sense in senses if sense.category in anywhere):
        return suited
    if condition.category:
        senses = narrow(senses, [Place(condition.category, condition.region)])
    suited = tuple(sense for sense in senses if sense in usual)
    settled = {sense.region for sense in suited}
    others = tuple(sense for sense in senses if sense.region not in settled)
    return (*others, *suited) if senses[0].region == "any" else (*suited, *others)  # "venous thrombosis"


def _in_regions(senses: Senses, regions: Collection[str]) -> Senses:
    return tuple(sense for sense in senses if sense.region in regions) or senses


def category_in_report(site: Site, document: Document, sentence: Sentence) -> Category:
    """Settle what the sentence left open: by the subheading, the exam, and the organ that the report is most about."""
    senses = _under_heading(site, sentence) if sentence.heading else site.senses
    if len(senses) > 1:
        senses = _in_exam(senses, site.is_vague, document)
    return _with_level(senses[0].category, document, sentence)


def _under_heading(site: Site, sentence: Sentence) -> Senses:
    """A bare part that has no sense in the region of the subheading's organ is that organ's: "Pancreas: … the NECK"."""
    headed = _heading_places(sentence.heading)
    is_elsewhere = len(headed) == 1 and headed[0].region not in ("any", *(sense.region for sense in site.senses))
    return headed if is_elsewhere and not _naming_words(sentence.parse.words, site) else narrow(site.senses, headed)


def _in_exam(senses: Senses, is_vague: bool, document: Document) -> Senses:
    """The usual sense's region if the exam covers it. A vague word moves only to the exam's main region."""
    covered = document.exam.regions
    is_usual = senses[0].region in (document.exam.stated or covered[:1])
    for region in [senses[0].region] if is_usual else covered[:1] if is_vague else covered:
        if within := tuple(sense for sense in senses if sense.region == region):
            if len(within) > 1 and (is_vague or not is_usual):
                named = _titled_categories(document) if is_usual else _named_categories(document)
                return (max(within, key=lambda sense: named[sense.category]),)
            return within
    return senses


def implied_category(condition: Condition, document: Document, sentence: Sentence) -> Category | None:
    """Where a finding is whose sentence does not say: by its own name, by its subheading, or as usual for the exam."""
    if condition.category:
        return _with_level(condition.category, document, sentence)
    headed = _heading_places(sentence.heading)
    for place in grammar().usual.get(condition.concept, ()):
        if place.region == "any" or place.region in (
            [h.region for h in headed] if headed else document.exam.regions[:1]
        ):
            return place.category
    return headed[0].category if headed and all(other.category == headed[0].category for other in headed) else None


@lru_cache(maxsize=1024)
def _heading_places(heading: str) -> tuple[Place, ...]:
    return tuple(senses[0] for _, _, senses in places().find(stems(heading)))


@once
def _titled_categories(document: Document) -> Counter[Category]:
    """How often the title names each category beyond doubt."""
    return _count(document.sentences_in(("exam",)))


@once
def _named_categories(document: Document) -> Counter[Category]:
    """The title's counts or, if it names no category, the whole report's."""
    return _titled_categories(document) or _count(document.sentences)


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
