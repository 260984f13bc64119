"""The places that stand around each trigger, sorted by how the sentence ties them to it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from hilum.tasks.findings.phrases import find_phrases, phrase_start, word_before
from hilum.tasks.findings.sites import Site
from hilum.tasks.findings.triggers import Trigger
from hilum.terminology.grammar import grammar
from hilum.text.parse import Parse

Tie = Literal["apart", "listed", "inside", "follows"]
"""How a finding is tied to the one before it: not at all; in a list ("A or B"); as its place ("A in the B"); or as its
feature, cause or interpretation ("A with B", "A, likely B")."""


class Links(Struct, gc=False):
    """The words around one trigger. Its noun phrase begins at word `start`, and what is said of it runs up to `end`.

    Places stand `before` it ("pleural effusion"), `after` it ("mass in the liver"), `nearby` ("abutting the aorta"),
    or as the `subject` of its clause ("the liver has a cyst"). `sites` are those that it is given in the end.
    """

    trigger: Trigger
    start: int
    end: int
    before: Sequence[Site] = ()
    after: Sequence[Site] = ()
    nearby: Sequence[Site] = ()
    subject: Sequence[Site] = ()
    tie: Tie = "apart"
    sites: Sequence[Site] = ()
    is_denied: bool = False
    is_diagnosis: bool = False


def link_triggers(parse: Parse, triggers: Sequence[Trigger], sites: Sequence[Site]) -> list[Links]:
    """The links of each trigger, of which there is at least one."""
    words = parse.words
    if sites and (likened := find_phrases(parse, "likened")):
        sites = _without_yardsticks(words, [stop for _, stop in likened], triggers, sites)
    links, last = [], None
    for trigger in triggers:
        links.append(_leading(parse, trigger, sites, last))
        last = trigger
    if sites and not grammar().exams.isdisjoint(words):
        sites = _without_exams(words, sites)
    subject = _subject(words, [site for site in sites if site.stop <= links[0].start]) if sites else []
    for index, link in enumerate(links, 1):
        stop, later = link.trigger.stop, links[index] if index < len(links) else None
        limit = max(later.start, stop) if later else len(words)
        following = [site for site in sites if stop <= site.first < limit] if sites and stop < limit else []
        link.subject, link.end = subject, _clause_end(words, stop, limit, following) if stop < limit else limit
        if following:
            link.after, link.nearby = _trailing(parse, link, [site for site in following if site.first < link.end])
        if link.end < limit:
            subject = _subject(words, [site for site in following if site.first >= link.end]) or subject
        elif later:
            later.tie = _tie(words, link, later)
    _mark_diagnoses(parse, links)
    return links


def _without_yardsticks(
    words: Sequence[str], stops: Sequence[int], triggers: Sequence[Trigger], sites: Sequence[Site]
) -> list[Site]:
    """Drop the place in "denser than the LIVER", but not in "left more than RIGHT BASE" or a finding's phrase."""
    sides = grammar().sides
    leads = {stop + (words[stop : stop + 1] == ["the"]) for stop in stops if sides.isdisjoint(words[stop : stop + 1])}
    leads -= {phrase_start(words, trigger.first) for trigger in triggers}
    return [site for site in sites if phrase_start(words, site.first) not in leads]


def _mark_diagnoses(parse: Parse, links: Sequence[Links]) -> None:
    """Mark the triggers after words like "in a patient with", and set them apart from what the exam then shows."""
    rules, words = grammar(), parse.words
    if links[-1].start < 2 or not (leads := find_phrases(parse, "patients")):
        return
    for last, link in zip([None, *links], links, strict=False):
        link.is_diagnosis = any(
            stop <= link.trigger.first and rules.articles.issuperset(words[stop : link.start]) for _, stop in leads
        )
        if last and last.is_diagnosis:
            between = [word for word in words[last.trigger.stop : link.start] if word not in rules.articles]
            link.is_diagnosis = link.is_diagnosis or between in (["and"], ["or"])
            link.tie = "apart" if _has_verb(between) else link.tie


def _leading(parse: Parse, trigger: Trigger, sites: Sequence[Site], last: Trigger | None) -> Links:
    """The trigger's noun phrase, with the list of places that may open it: "hilar or mediastinal adenopathy"."""
    if trigger.is_adjective:
        return Links(trigger, trigger.first, trigger.stop)
    words, floor = parse.words, last.stop if last else 0
    start = phrase_start(words, trigger.first, floor)
    if start > floor + 1 and words[start - 1] in grammar().joints:
        for first, stop, _ in reversed(parse.find(grammar().characteristics)):
            if stop + 1 == start and first >= floor and words[stop] in grammar().joints:
                start = phrase_start(words, first, floor)  # "two spiculated, solid nodules"
    before: list[Site] = []
    for site in reversed(sites):
        if not floor <= site.first < trigger.first:
            continue
        opening = phrase_start(words, site.first, floor)
        if site.stop <= start and not (before and _is_listed(words, site, opening, start, last)):
            break
        before.insert(0, site)
        start = min(start, opening)
    return Links(trigger, start, trigger.stop, before)


def _past_bracket(words: Sequence[str], at: int, limit: int) -> int:
    """The word after an aside like "(arrow)" that opens at `at` and closes before `limit`, or else `at`."""
    return words.index(")", at) + 1 if at < limit and words[at] == "(" and ")" in words[at:limit] else at


def _is_listed(words: Sequence[str], site: Site, opening: int, start: int, last: Trigger | None) -> bool:
    """Whether a place, whose phrase begins at `opening`, is listed with the one whose phrase begins at `start`."""
    rules, between = grammar(), words[_past_bracket(words, site.stop, start) : start]
    if not between or not rules.joints.issuperset(between) or (last and last.is_adjective and opening == last.stop):
        return False
    lead = words[opening - 1] if opening else ""
    is_apart = between == [","] or (last and between == [",", "and"])
    return site.is_adjective or not (is_apart or lead in rules.articles or (last and lead in rules.locatives))


def _without_exams(words: Sequence[str], sites: Sequence[Site]) -> list[Site]:
    """Leave out the places that only say what was examined: "chest CT", "MRI of the brain and orbits"."""
    rules, kept = grammar(), []
    exam_stop = -9
    for site in sites:
        at = site.first
        while at and (words[at - 1] in rules.exam_links or (words[at - 1] in rules.joints and at - exam_stop <= 3)):
            at -= 1
        neighbours = [*words[max(at - 1, 0) : at], *words[site.stop : site.stop + 1]]
        if at == exam_stop or not rules.exams.isdisjoint(neighbours):
            exam_stop = site.stop
        else:
            kept.append(site)
    return kept


def _clause_end(words: Sequence[str], first: int, limit: int, sites: Sequence[Site]) -> int:
    """Where a new statement begins, as in "no effusion, and the heart is enlarged"."""
    rules, end = grammar(), limit
    if not rules.clause_ends.isdisjoint(words[first:limit]):
        end = next(at for at in range(first, limit) if words[at] in rules.clause_ends)
    for index, site in enumerate(sites):
        # The end of a list is no subject while the list still lacks its verb: "cysts in liver and spleen are stable".
        if site.first < end and _is_subject(words, site) and (not index or _has_verb(words[: site.first])):
            return site.first
    return end


def _is_subject(words: Sequence[str], site: Site) -> bool:
    """Whether a place stands between "and" or a comma and a verb of its own."""
    rules = grammar()
    verb = site.stop + (words[site.stop : site.stop + 1] == ["size"])
    if verb + 1 >= len(words) or words[verb + 1] in rules.verbs:
        return False
    is_verb = words[verb] in rules.copulas or words[verb] in rules.having
    return is_verb and word_before(words, site.first) in (",", "and")


def _has_verb(words: Sequence[str]) -> bool:
    return not (grammar().copulas.isdisjoint(words) and grammar().verbs.isdisjoint(words))


def _subject(words: Sequence[str], sites: list[Site]) -> list[Site]:
    """Of the places before a clause's findings, the last list that opens a statement, up to its verb."""
    if len(sites) < 2:
        return sites
    subject, ended = sites[:1], False
    for last, site in pairwise(sites):
        between = words[last.stop : site.first]
        ended = ended or _has_verb(between) or "with" in between or "from" in between
        if (
            (":" in between and not site.is_broad)
            or not grammar().clause_ends.isdisjoint(between)
            or (ended and _is_subject(words, site))
        ):
            subject, ended = [site], False
        elif not ended:
            subject.append(site)
    return subject


def _trailing(parse: Parse, link: Links, sites: Sequence[Site]) -> tuple[list[Site], list[Site]]:
    """The places that a trigger is in, and those that it is near, by the words that lead to each."""
    words, rules, at = parse.words, grammar(), link.trigger.stop
    relations = {index for first, stop in find_phrases(parse, "nearby") for index in range(first, stop)}
    after: list[Site] = []
    nearby: list[Site] = []
    into: list[Site] | None = after
    for site in sites:
        for index in range(at, site.first):
            word, previous = words[index], words[index - 1]
            if index in relations:
                into = nearby
            elif word in rules.asides or (word == "with" and link.subject and _is_described(link)):
                return after, nearby
            elif word in rules.locatives:
                if word not in ("of", "to") or not (into is nearby or previous in rules.verbs):
                    into = after
            elif (
                word == "and"
                and (index == link.trigger.stop or (previous in (",", ")") and not after + nearby))
                and not link.trigger.is_adjective
            ):
                into = None
            elif word in rules.verbs or (word in rules.openers and previous not in rules.locatives):
                is_object = index == link.trigger.stop and link.trigger.condition.concept in rules.relational
                into = after if is_object else None
        at = site.stop
        if into is not None:
            into.append(site)
    return after, nearby


def _is_described(link: Links) -> bool:
    """Whether what follows "with" has a place of its own: "a tear with a fragment in the notch"."""
    return link.trigger.condition.type != "Lesion" and link.trigger.condition.concept not in grammar().relational


def _tie(words: Sequence[str], link: Links, later: Links) -> Tie:
    rules, stop = grammar(), link.trigger.stop
    start = phrase_start(words, later.start, stop)
    at = start - 1 - (words[start - 1] in rules.articles)
    stop = _past_bracket(words, stop, at)
    if at < stop or (at == stop and words[at] in rules.locatives):
        return "inside"
    if words[at] == "no" or not rules.restarts.isdisjoint(words[stop:start]):
        return "apart"
    is_listed = words[at] in rules.joints or words[at - 1 : at + 1] == ["well", "as"]
    if words[at] == "and" and "with" in words[stop:at] and "," not in words[stop:at]:
        is_listed = later.trigger.condition.type == "Lesion"  # "a cyst with septa and CALCIFICATION" is a feature
    return "listed" if is_listed and rules.glosses.isdisjoint(words[start : later.trigger.first]) else "follows"
