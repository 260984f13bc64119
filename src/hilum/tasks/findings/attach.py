"""Which of a sentence's places each finding is in."""

from collections.abc import Sequence

from hilum.tasks.findings.sites import Site
from hilum.tasks.findings.triggers import Trigger, phrase_start
from hilum.terminology.grammar import grammar
from hilum.text.parse import Parse

_OPEN, _NEARBY, _CLOSED = range(3)


class Links:
    """What the words around one trigger say of its place.

    Its noun phrase begins at word `start`, and what follows it runs up to `end`. Places stand `before` it
    ("pleural effusion"), `after` it ("mass in the liver"), `nearby` ("abutting the aorta") or as the `subject` of its
    clause ("the liver has a cyst"). `sites` are the ones that it is given.
    """

    __slots__ = ("after", "before", "end", "nearby", "sites", "start", "subject", "trigger")

    def __init__(self, trigger: Trigger, start: int, before: list[Site]) -> None:
        self.trigger, self.start, self.end, self.before = trigger, start, trigger.stop, before
        self.after: list[Site] = []
        self.nearby: list[Site] = []
        self.subject: list[Site] = []
        self.sites: list[Site] = []


def attach(parse: Parse, triggers: Sequence[Trigger], sites: Sequence[Site]) -> list[Links]:
    words = parse.words
    sites = [site for site in sites if not _names_exam(words, site)]
    links: list[Links] = []
    for trigger in triggers:
        links.append(_leading(words, trigger, sites, links[-1].trigger.stop if links else 0))
    subject = _subject(words, [site for site in sites if site.stop <= links[0].start])
    for index, link in enumerate(links):
        link.subject = subject
        limit = links[index + 1].start if index + 1 < len(links) else len(words)
        link.end = _clause_end(words, link.trigger.stop, limit, sites)
        _trailing(parse, link, [site for site in sites if link.trigger.stop <= site.first < link.end])
        if link.end < limit:
            subject = _subject(words, [site for site in sites if link.end <= site.first < limit])
        link.sites = link.before + link.after
    if sites:
        _share_backward(words, links)
        _share_forward(words, links)
    return links


def _names_exam(words: Sequence[str], site: Site) -> bool:
    """Whether a place only says what was examined: "chest CT", "MRI of the brain"."""
    exams = grammar().exams
    if site.stop < len(words) and words[site.stop] in exams:
        return True
    at = site.first - 1
    while at > 0 and words[at] in ("the", "his", "her", "of", ")", "contrast"):
        at -= 1
    return at >= 0 and words[at] in exams and words[at] not in ("biopsy", "surgery", "tube", "drain")


def _leading(words: Sequence[str], trigger: Trigger, sites: Sequence[Site], floor: int) -> Links:
    """The trigger's noun phrase, with the list of places that may open it: "hilar or mediastinal adenopathy"."""
    rules = grammar()
    start = phrase_start(words, trigger.first, floor)
    before: list[Site] = []
    for site in reversed(sites):
        if site.first >= trigger.first:
            continue
        if site.first < floor:
            break
        if site.stop <= start:
            between = words[site.stop : start]
            if not before or not between or not rules.joints.issuperset(between):
                break
            opening = phrase_start(words, site.first, floor)
            governed = opening > 0 and (
                words[opening - 1] in rules.articles or (floor and words[opening - 1] in rules.locatives)
            )
            if not site.is_adjective and (governed or between == [","]):
                break
        before.insert(0, site)
        start = min(start, phrase_start(words, site.first, floor))
    return Links(trigger, start, before)


def _clause_end(words: Sequence[str], first: int, limit: int, sites: Sequence[Site]) -> int:
    """Where a new statement begins, as in "no effusion, and the heart is enlarged"."""
    rules = grammar()
    end = next((at for at in range(first, limit) if words[at] in rules.clause_ends), limit)
    for site in sites:
        if first <= site.first < end and _opens_clause(words, site):
            return site.first
    return end


def _opens_clause(words: Sequence[str], site: Site) -> bool:
    rules = grammar()
    at = phrase_start(words, site.first)
    at -= 2 if at and words[at - 1] in rules.articles else 1
    if at < 0 or words[at] not in (",", "and", "with"):
        return False
    verb = words[site.stop : site.stop + 2]
    if verb[:1] == ["size"]:
        verb = words[site.stop + 1 : site.stop + 3]
    return len(verb) == 2 and (
        verb[0] in ("show", "has", "have", "contain", "demonstrate")
        or (verb[0] in rules.copulas and verb[1] not in rules.verbs)
    )


def _subject(words: Sequence[str], sites: list[Site]) -> list[Site]:
    """Of the places that come before a clause's findings, those of the last statement."""
    rules = grammar()
    for index in range(len(sites) - 1, 0, -1):
        between = words[sites[index - 1].stop : sites[index].first]
        if _opens_clause(words, sites[index]) and not (rules.copulas | rules.clause_ends).isdisjoint(between):
            return sites[index:]
    return sites


def _trailing(parse: Parse, link: Links, sites: Sequence[Site]) -> None:
    """Sort the places after a trigger by the preposition that leads to each."""
    if not sites:
        return
    words, rules = parse.words, grammar()
    nearby = {at for first, stop, _ in parse.find(rules.nearby) for at in range(first, stop)}
    state, at = _OPEN, link.trigger.stop
    for site in sites:
        for index in range(at, site.first):
            word = words[index]
            if index in nearby:
                state = _NEARBY
            elif word in rules.locatives:
                state = state if word == "of" and index > link.trigger.stop and state != _CLOSED else _OPEN
            elif word in rules.normal or (word in ("with", "without", "no") and index > link.trigger.stop):
                state = _CLOSED
        at = site.stop
        if state != _CLOSED:
            (link.after if state == _OPEN else link.nearby).append(site)


def _share_backward(words: Sequence[str], links: list[Links]) -> None:
    """Give "thickening and dilation of the colon" its place twice."""
    rules = grammar()
    for link, later in zip(reversed(links[:-1]), reversed(links[1:]), strict=True):
        if link.after or link.end < later.start or later.before:
            continue
        between = words[link.trigger.stop : later.start]
        if len(between) < 4 and all(
            word in rules.joints or word in rules.articles or word == "with" for word in between
        ):
            link.after = (
                [site for site in later.after if _may_share(link, site)]
                if not link.before or "with" not in between
                else []
            )
            link.sites = link.before + link.after


def _share_forward(words: Sequence[str], links: list[Links]) -> None:
    """A finding that names no place is in that of its subject, or of the finding that it follows from."""
    for index, link in enumerate(links):
        if link.sites:
            if all(_is_anywhere(site) for site in link.sites):
                link.sites = [site for site in link.subject if not _is_anywhere(site)] + link.sites
            continue
        last = links[index - 1] if index else None
        inherited = last.sites if last and last.end == link.start else []
        if last and _starts_afresh(words, last, link):
            inherited = []
        for candidates in (inherited, link.subject):
            link.sites = link.sites or [site for site in candidates if _may_share(link, site)]
        link.sites = link.sites or link.nearby[:1]


def _starts_afresh(words: Sequence[str], last: Links, link: Links) -> bool:
    """Whether a finding is just the next item of a list, as "ascites" is in "a mass in the liver and ascites"."""
    joint = words[link.start - 1] if words[link.start - 1] not in grammar().articles else words[link.start - 2]
    if joint == "no":
        return True
    return joint in ("and", ",", "or") and bool(last.after)


def _is_anywhere(site: Site) -> bool:
    """Whether a place, like "disc" or "wall", needs another to say where in the body it is."""
    return site.senses[0].category.child == "Spine Unspecified"


def _may_share(link: Links, site: Site) -> bool:
    """A finding with a place of its own, like "pneumothorax", does not borrow a different one."""
    condition = link.trigger.condition
    if condition.category is None:
        return not (condition.concept == "effusion" and site.senses[0].category.child == "Lung")
    if condition.category.parent == "Lymphatic":
        return True
    if condition.category.child.startswith("Spine") or condition.category.child.startswith("Bone"):
        return any(sense.region in ("spine", "limb") or sense.category == condition.category for sense in site.senses)
    return any(sense.category == condition.category for sense in site.senses)
