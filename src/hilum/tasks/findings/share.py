"""Which places each finding is given: its own, its subject's, or those of a finding that it is tied to."""

from collections.abc import Sequence

from hilum.tasks.findings.attach import Links
from hilum.tasks.findings.sites import ANY_LEVEL, Site
from hilum.terminology.conditions import Condition
from hilum.terminology.grammar import grammar


def give_sites(words: Sequence[str], links: Sequence[Links]) -> None:
    """Set each link's `sites`."""
    for link in links:
        link.sites = _most_specific(words, link)
    for link, later in zip(reversed(links[:-1]), reversed(links[1:]), strict=True):
        if not link.sites:
            link.sites = _borrowed(link, _from_later(words, link, later), listed=later.tie == "listed")
    for last, link in zip([None, *links], links, strict=False):
        if not link.sites and last:
            link.sites = _borrowed(link, _from_last(link, last), listed=link.tie == "listed")
        if not link.sites:
            link.sites = _borrowed(link, link.subject, listed=True) or list(link.nearby)
        elif link.subject and link.sites[0] not in link.subject:
            link.sites = _with_subject(words, link)


def _most_specific(words: Sequence[str], link: Links) -> list[Site]:
    """Its own places, without one that another makes more exact: "LUNG nodule in the left upper lobe"."""
    after = [site for site in link.after if not _is_explained(words, site, link.after)]
    if link.trigger.is_adjective and link.subject and after and after[0].first > link.trigger.stop + 3:
        return []
    if any(not site.is_vague for site in after):
        after = [site for site in after if not (site.is_vague and site.is_adjective)]
    before = [site for site in link.before if not any(_says_more(other, site) for other in after)]
    return before + after


def _says_more(site: Site, general: Site) -> bool:
    if site.is_vague:
        return site.shares_category(general) and not site.is_adjective
    is_level = general.senses[0].category.child == ANY_LEVEL and site.senses[0].category.child.startswith("Spine")
    return general.is_vague or is_level or site.shares_category(general)


def _is_explained(words: Sequence[str], site: Site, sites: Sequence[Site]) -> bool:
    """Whether a broad place only introduces exact ones: "the bones: ribs and sternum", "nodes in the neck"."""
    is_broad = site.senses[0].region == "any" or site.senses[0].category.child == "Undetermined"
    opens = words[site.stop : site.stop + 1] in ([":"], ["("]) or words[site.stop + 1 : site.stop + 2] in (
        ["particularly"],
        ["including"],
    )
    return site is not sites[-1] and is_broad and (opens or site.senses[0].category.parent == "Lymphatic")


def _from_later(words: Sequence[str], link: Links, later: Links) -> Sequence[Site]:
    """What "thickening and dilation of the colon" or "a mass with necrosis in the liver" says of the first finding."""
    if later.tie == "inside":
        return later.sites
    if later.tie == "listed" and later.start - link.trigger.stop < 4:
        if link.trigger.is_adjective and link.subject:
            return ()
        return [site for site in later.sites if site not in later.before]
    if later.tie == "follows" and not link.subject and link.tie != "follows":
        return [site for site in later.sites if _is_where(words, site) or not later.after]
    return ()


def _is_where(words: Sequence[str], site: Site) -> bool:
    """Whether a place says where something lies ("in the liver"), and not what is affected ("of the liver")."""
    return not {"of", "on"} & set(words[max(site.first - 2, 0) : site.first])


def _from_last(link: Links, last: Links) -> Sequence[Site]:
    """What "hepatic cysts or masses" or "a mass in the liver, likely a cyst" says of the second finding."""
    if link.tie == "listed":
        is_bare = link.start == link.trigger.first and link.start - last.trigger.stop < 3
        return last.sites if is_bare or last.tie == "follows" and not last.before and not last.after else ()
    return last.sites if link.tie != "apart" and link.trigger.condition.type != "Indication" else ()


def _borrowed(link: Links, sites: Sequence[Site], listed: bool) -> list[Site]:
    condition = link.trigger.condition
    if not sites or condition.concept in grammar().placeless:
        return []
    return [site for site in sites if _can_be_in(condition, site, listed)]


def _can_be_in(condition: Condition, site: Site, listed: bool) -> bool:
    """A finding with a place of its own does not borrow another: "no pleural effusion or PNEUMONIA"."""
    if condition.category is None:
        usual = [
            place.category
            for place in grammar().usual.get(condition.concept, ())
            if place.region == site.senses[0].region == "chest"
        ]
        return not (listed and usual) or any(sense.category in usual for sense in site.senses)
    if condition.category.parent == "Lymphatic":
        return True
    if condition.category.parent == "Musculo-Skeletal" or condition.region == "spine":
        return any(
            sense.region in ("spine", "limb") or sense.category.parent == "Musculo-Skeletal" for sense in site.senses
        )
    return any(sense.category == condition.category for sense in site.senses)


def _with_subject(words: Sequence[str], link: Links) -> list[Site]:
    """Add the subject where it says more than the finding's own places: "L4-L5: disc bulge", "the spleen has parenchymal cysts"."""
    subject = link.subject
    if all(site.is_vague and len(site.senses) > 1 for site in link.sites):
        return list(subject)
    in_spine = all(site.senses[0].category.child == ANY_LEVEL for site in link.sites)
    is_fronted = words[0] in ("in", "within") and link.tie == "apart" and subject[0].shares_category(link.sites[0])
    return [*subject, *link.sites] if in_spine or is_fronted else link.sites
