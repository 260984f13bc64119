"""The places that stand around each trigger, sorted by how the sentence ties them to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from hilum.tasks.findings.sites import Site
from hilum.tasks.findings.triggers import Trigger, phrase_start
from hilum.terminology.grammar import grammar
from hilum.text.parse import Parse

Tie = Literal["apart", "listed", "inside", "follows"]
"""How a finding is tied to the one before it: not at all; in a list ("A or B"); as its place ("A in the B"); or as its
feature, cause or interpretation ("A with B", "A, likely B")."""


@dataclass(slots=True)
class Links:
    """The words around one trigger. Its noun phrase begins at word `start`, and what is said of it runs up to `end`.

    Places stand `before` it ("pleural effusion"), `after` it ("mass in the liver"), `nearby` ("abutting the aorta"),
    or as the `subject` of its clause ("the liver has a cyst").
    """

    trigger: Trigger
    start: int
    end: int
    before: list[Site]
    after: Sequence[Site] = ()
    nearby: Sequence[Site] = ()
    subject: Sequence[Site] = ()
    tie: Tie = "apart"
    sites: list[Site] = field(default_factory=list)
    """The places that it is given in the end."""


def link_triggers(parse: Parse, triggers: Sequence[Trigger], sites: Sequence[Site]) -> list[Links]:
    words = parse.words
    links: list[Links] = []
    for trigger in triggers:
        links.append(_leading(words, trigger, sites, links[-1].trigger if links else None))
    if sites and not grammar().exams.isdisjoint(words):
        sites = _without_exams(words, sites)
    subject = _subject(words, [site for site in sites if site.stop <= links[0].start])
    for link, later in zip(links, [*links[1:], None], strict=True):
        limit = max(later.start, link.trigger.stop) if later else len(words)
        following = [site for site in sites if link.trigger.stop <= site.first < limit]
        link.subject, link.end = subject, _clause_end(words, link.trigger.stop, limit, following)
        if following:
            link.after, link.nearby = _trailing(parse, link, [site for site in following if site.first < link.end])
        if link.end < limit:
            subject = _subject(words, [site for site in following if site.first >= link.end]) or (
                subject if not following and words[link.end] != "while" else []
            )
        elif later:
            later.tie = _tie(words, link, later)
    return links


def _leading(words: Sequence[str], trigger: Trigger, sites: Sequence[Site], last: Trigger | None) -> Links:
    """The trigger's noun phrase, with the list of places that may open it: "hilar or mediastinal adenopathy"."""
    rules, floor = grammar(), last.stop if last else 0
    if trigger.is_adjective:
        return Links(trigger, trigger.first, trigger.stop, [])
    start = phrase_start(words, trigger.first, floor)
    before: list[Site] = []
    for site in reversed(sites):
        if site.first >= trigger.first:
            continue
        if site.first < floor:
            break
        opening = phrase_start(words, site.first, floor)
        if site.stop <= start:
            between = words[site.stop : start]
            if not before or not between or not rules.joints.issuperset(between):
                break
            lead = words[opening - 1] if opening else ""
            belongs_to_last = last and (lead in rules.locatives or (opening == floor and last.is_adjective))
            if (belongs_to_last and (opening == floor or not site.is_adjective)) or (
                not site.is_adjective and (lead in rules.articles or between == [","])
            ):
                break
        before.insert(0, site)
        start = min(start, opening)
    return Links(trigger, start, trigger.stop, before)


def _without_exams(words: Sequence[str], sites: Sequence[Site]) -> list[Site]:
    """Leave out the places that only say what was examined: "chest CT", "MRI of the brain and orbits"."""
    rules, kept = grammar(), []
    exam_stop = -1
    for site in sites:
        at = site.first
        while at > 0 and (words[at - 1] in rules.exam_links or (words[at - 1] in rules.joints and exam_stop >= at - 3)):
            at -= 1
        if (
            at == exam_stop
            or (at and words[at - 1] in rules.exams)
            or not rules.exams.isdisjoint(words[site.stop : site.stop + 1])
        ):
            exam_stop = site.stop
        else:
            kept.append(site)
    return kept


def _clause_end(words: Sequence[str], first: int, limit: int, sites: Sequence[Site]) -> int:
    """Where a new statement begins, as in "no effusion, and the heart is enlarged"."""
    clause_ends = grammar().clause_ends
    end = next((at for at in range(first, limit) if words[at] in clause_ends), limit)
    for index, site in enumerate(sites):
        if site.first < end and _opens_clause(words, site, in_list=index > 0):
            return site.first
    return end


def _opens_clause(words: Sequence[str], site: Site, in_list: bool) -> bool:
    """Whether a place is the subject of a verb. The end of a list is not: "cysts in the liver and spleen are stable"."""
    rules = grammar()
    at = phrase_start(words, site.first)
    at -= 2 if at and words[at - 1] in rules.articles else 1
    if at < 0 or words[at] not in (",", "and"):
        return False
    verb = site.stop + (words[site.stop : site.stop + 1] == ["size"])
    if verb + 1 >= len(words) or not (
        words[verb] in rules.copulas or words[verb] in ("show", "has", "have", "contain", "demonstrate")
    ):
        return False
    earlier = words[:at]
    return words[verb + 1] not in rules.verbs and (
        not in_list or not rules.copulas.isdisjoint(earlier) or "no" in earlier
    )


def _subject(words: Sequence[str], sites: list[Site]) -> list[Site]:
    """Of the places before a clause's findings, the last list that opens a statement, up to its verb."""
    rules = grammar()
    subject, ended = sites[:1], False
    for last, site in zip(sites, sites[1:], strict=False):
        between = words[last.stop : site.first]
        has_verb = not rules.copulas.isdisjoint(between) or not rules.verbs.isdisjoint(between)
        if (
            ":" in between
            or not rules.clause_ends.isdisjoint(between)
            or ((ended or has_verb) and _opens_clause(words, site, False))
        ):
            subject, ended = [site], False
        elif has_verb or "with" in between or "from" in between:
            ended = True
        elif not ended:
            subject.append(site)
    return subject


def _trailing(parse: Parse, link: Links, sites: Sequence[Site]) -> tuple[list[Site], list[Site]]:
    """The places that a trigger is in, and those that it is near, by the words that lead to each."""
    words, rules, start = parse.words, grammar(), link.trigger.stop
    relations = {at for first, stop, _ in parse.find(rules.nearby) for at in range(first, stop)}
    after: list[Site] = []
    nearby: list[Site] = []
    into: list[Site] | None = after
    at = start
    for site in sites:
        for index in range(at, site.first):
            word = words[index]
            if index in relations:
                into = nearby
            elif word in rules.asides:
                return after, nearby
            elif word in rules.locatives:
                into = into if word in ("of", "to") and (into is nearby or words[index - 1] in rules.verbs) else after
            elif word in rules.verbs or (
                word in ("with", "without", "no", "-", "a")
                and index > start
                and words[index - 1] not in rules.locatives
            ):
                into = None
        at = site.stop
        if into is not None:
            into.append(site)
    return after, nearby


def _tie(words: Sequence[str], link: Links, later: Links) -> Tie:
    rules = grammar()
    at = later.start - 1
    while at >= link.trigger.stop and (
        words[at] in rules.articles or (later.trigger.is_adjective and words[at] not in rules.stops)
    ):
        at -= 1
    if at < link.trigger.stop:
        return "inside"
    if words[at] in rules.joints or words[at] in ("no", "as"):
        return "listed" if words[at] != "no" else "apart"
    return "inside" if words[at] in rules.locatives and at == link.trigger.stop else "follows"
