"""Which places each finding is given: its own, its subject's, or those of a finding that it is tied to."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from hilum.tasks.findings.attach import Links
from hilum.tasks.findings.senses import senses_for
from hilum.tasks.findings.sites import ANY_LEVEL, Site
from hilum.terminology.conditions import Condition
from hilum.terminology.grammar import grammar

_LEADS_ON = frozenset(("in", "at", "into", "through"))
_HAVE_NODES = ("Neck", "Mediastinal", "Retroperitoneal", "Mesentery", "Peritoneal Sac")


def give_sites(words: Sequence[str], links: Sequence[Links]) -> None:
    """Set each link's `sites`."""
    for link in links:
        link.sites = _most_specific(words, link) if link.after else link.before
    for later, link in pairwise(reversed(links)):
        if later.sites and not link.sites:
            link.sites = _borrowed(link, _from_later(words, link, later), later.tie == "listed")
    last = None
    for link in links:
        if last and not link.sites:
            link.sites = _borrowed(link, _from_last(words, link, last), link.tie == "listed")
        elif last and link.tie == "follows":
            link.sites = _borrowed(link, _repeated(link, last), False) or link.sites
        if not link.sites:
            link.sites = _borrowed(link, link.subject, True) or link.nearby
        elif link.subject and link.sites[0] not in link.subject:
            link.sites = _with_subject(words, link)
        last = link


def _are_vague(sites: Sequence[Site]) -> bool:
    return all(site.is_vague for site in sites)


def _repeated(link: Links, last: Links) -> list[Site]:
    """The places to which its own adds nothing: "lesions in the RIBS, consistent with bone metastases"."""
    if link.after or not _are_vague(link.sites):
        return []
    is_tissue = link.sites[0].senses[0].region == "any"
    alike = [site for site in last.sites if site.shares_category(link.sites[0])]
    return list(last.sites) if alike and is_tissue else alike


def _most_specific(words: Sequence[str], link: Links) -> list[Site]:
    """Its own places, without one that another makes more exact: "LUNG nodule in the left upper lobe"."""
    if link.trigger.is_adjective and link.subject and link.after[0].first > link.trigger.stop + 3:
        return []  # "the liver is enlarged, measuring 16 cm along the renal axis"
    after = [site for site in link.after[:-1] if not _only_introduces(words, site)] + [link.after[-1]]
    after[1:] = [site for last, site in pairwise(after) if not _only_surrounds(words, last, site)]
    if not _are_vague(after):
        after = [site for site in after if not (site.is_vague and site.is_adjective)]
    before = [replace(site, senses=senses_for(link.trigger.condition, site.senses)) for site in link.before]
    lead = words[link.trigger.stop : after[0].first]
    if len(before) > 1 or "to" in lead or "into" in lead:  # "a SPLENIC laceration extending to the hilum"
        return before + after
    return [site for site in before if not any(_says_more(other, site) for other in after)] + after


def _says_more(site: Site, general: Site) -> bool:
    if site.is_vague or site.senses[0].region == "any":
        return site.shares_category(general) and site.is_vague and not site.is_adjective
    is_level = general.senses[0].category.child == ANY_LEVEL and site.senses[0].region == "spine"
    return general.is_vague or is_level or site.shares_category(general)


def _only_introduces(words: Sequence[str], site: Site) -> bool:
    """Whether a broad place leads to exact ones: "the BONES: ribs and sternum", "NODES in the neck"."""
    following = words[site.stop : site.stop + 2]
    opens = following[0] in (":", "(") or following[-1] in ("particularly", "including")
    return site.senses[0].category.parent == "Lymphatic" or (site.is_broad and opens)


def _only_surrounds(words: Sequence[str], organ: Site, site: Site) -> bool:
    """Whether a region only says where an organ lies: "dilated bowel in the LEFT FLANK"."""
    leads = words[organ.stop : site.first]
    return site.is_broad and not organ.is_broad and not organ.is_vague and leads in (["in", "the"], ["within", "the"])


def _from_later(words: Sequence[str], link: Links, later: Links) -> Sequence[Site]:
    """What "thickening and dilation of the colon" or "a mass with necrosis in the liver" says of the first finding."""
    trailing = [site for site in later.sites if site.first > later.trigger.first]
    if later.trigger.is_adjective and later.trigger.condition.concept in ("compression", "displacement"):
        return ()  # what a mass pushes aside is not where it is
    if later.tie == "inside":
        return later.sites
    if later.tie == "listed":
        is_close = later.start - link.trigger.stop < 4
        has_own = link.subject if link.trigger.is_adjective else later.trigger.is_adjective
        return trailing if is_close and not has_own else ()
    if later.tie == "apart" or link.subject or link.tie == "follows":
        return ()
    if not trailing and {"with", "without"}.isdisjoint(words[link.trigger.stop : link.trigger.stop + 2]):
        return [site for site in later.sites if not site.is_vague]
    # "In the liver" says where both are; "of the liver" says only what the second affects.
    shared = [site for site in trailing if {"of", "on"}.isdisjoint(words[max(site.first - 2, 0) : site.first])]
    return () if later.is_denied and shared != trailing else shared


def _from_last(words: Sequence[str], link: Links, last: Links) -> Sequence[Site]:
    """What "hepatic cysts or masses" or "a mass in the liver, likely a cyst" says of the second finding."""
    if link.tie != "listed":
        return last.sites if link.tie != "apart" else ()
    is_bare = link.start == link.trigger.first and link.start - last.trigger.stop < 3
    is_bare = is_bare and words[link.start - 2 : link.start] not in (["and", "a"], ["and", "an"])
    both_follow = last.tie == "follows" and not last.before and not last.after
    return last.sites if is_bare or both_follow else ()


def _borrowed(link: Links, sites: Sequence[Site], is_listed: bool) -> list[Site]:
    condition = link.trigger.condition
    if (
        not sites
        or condition.concept in grammar().placeless
        or (condition.type == "Indication" and link.tie != "apart")
    ):
        return []
    return [site for site in sites if _can_be_in(condition, site, is_listed)]


def _can_be_in(condition: Condition, site: Site, is_listed: bool) -> bool:
    """A finding with a place of its own does not borrow another: "no pleural effusion or PNEUMONIA"."""
    own, categories = condition.category, [sense.category for sense in site.senses]
    if own is None:
        if not is_listed or site.senses[0].region != "chest":
            return True
        usual = [place.category for place in grammar().usual.get(condition.concept, ()) if place.region == "chest"]
        return not usual or usual[0] in categories
    if own.parent == "Lymphatic":
        return site.is_broad or categories[0].parent == "Cardiovascular" or categories[0].child in _HAVE_NODES
    if own.parent == "Musculo-Skeletal" or condition.region == "spine":
        return any(s.region in ("spine", "limb") or s.category.parent == "Musculo-Skeletal" for s in site.senses)
    if own.child == "Arterial":
        return any(other.parent == own.parent or other.child == "Cerebrovascular System" for other in categories)
    return own in categories


def _with_subject(words: Sequence[str], link: Links) -> Sequence[Site]:
    """Add the subject where it says more than the finding's own places: "L4-L5: disc bulge"."""
    subject, own = link.subject, link.sites
    if _are_vague(own) and len(own[0].senses) > 1 and own[0].shares_category(subject[0]):
        return subject
    in_spine = (
        all(site.senses[0].category.child == ANY_LEVEL for site in own) and subject[0].senses[0].region == "spine"
    )
    is_fronted = words[0] in ("in", "within") and link.tie == "apart" and subject[0].shares_category(own[0])
    is_said_of_it = link.trigger.is_adjective and not _LEADS_ON.isdisjoint(words[link.trigger.stop : own[0].first])
    return [*subject, *own] if in_spine or is_fronted or is_said_of_it else own
