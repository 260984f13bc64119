"""What a sentence says of each finding's trend, side, number and look."""

from bisect import bisect_left
from collections.abc import Sequence

from hilum.records import Side, Trend
from hilum.tasks.findings.attach import Links
from hilum.tasks.findings.phrases import word_before
from hilum.tasks.findings.sites import Site
from hilum.tasks.findings.sizes import is_plural
from hilum.tasks.findings.triggers import Trigger
from hilum.terminology.grammar import grammar
from hilum.terminology.modifiers import modifiers
from hilum.text.measurements import Measurement, find_measurements
from hilum.text.parse import Parse
from hilum.text.side import find_side, other_side, side_within
from hilum.text.trend import find_trend

Words = tuple[int, int]
"""A first word, and one past the last."""

_REACH = 6
"""How many mentions on each side of a finding can claim a cue before it does."""


def _mentions(parse: Parse, links: Sequence[Links], sites: Sequence[Site]) -> list[Words]:
    """All that a word of trend or side may describe: the triggers, and whatever goes with none of them.

    That is a place, or a word after a side: "right hemicolectomy".
    """
    words, rules, sides = parse.words, grammar(), parse.find(modifiers().sides)
    used = {site.first for link in links for site in (*link.sites, *link.before, *link.after, *link.subject)}
    mentions = [(site.first, site.stop) for site in sites if site.first not in used]
    covered = {at for link in links for at in range(link.start, link.trigger.stop)}
    covered.update(at for site in sites for at in range(site.first, site.stop))
    for first, stop, _ in sides:
        if first in covered or stop == len(words) or words[stop] in rules.stops:
            continue
        lead = words[first - 1]
        if lead == "of" or not (lead in rules.locatives or lead in rules.articles):
            mentions.append((first, stop + 1))
    return sorted(mentions + [(link.trigger.first, link.trigger.stop) for link in links])


def _overlaps(trigger: Trigger, first: int, stop: int) -> bool:
    return first < trigger.stop and trigger.first < stop


class Modifiers:
    """The trend and side of a sentence's findings, which most sentences have no word for."""

    def __init__(self, parse: Parse, links: Sequence[Links], sites: Sequence[Site]) -> None:
        self._parse, self._links, self._sites = parse, links, sites
        self._mentions: list[Words] = []

    def trend_of(self, link: Links) -> Trend | None:
        """The trend that the sentence gives. A word of a trigger, as in "increased markings", is none."""
        cues, trigger = self._parse.find(modifiers().trends), link.trigger
        if not cues or any(trend and _overlaps(trigger, first, stop) for first, stop, trend in cues):
            return None
        if all(any(_overlaps(other.trigger, first, stop) for other in self._links) for first, stop, _ in cues):
            return None
        passed = {other.trigger.first for other in self._links if self._is_passed_over(other, link, cues[0][0])}
        rivals = [mention for mention in self._neighbours(link) if mention[0] not in passed]
        return find_trend(self._parse, trigger.first, trigger.stop, rivals)

    def _is_passed_over(self, other: Links, link: Links, cue: int) -> bool:
        """Whether a trend reaches `link` past what is denied or said in passing: "a cyst, likely IPMN, stable"."""
        if other.is_denied:
            return other.tie != "apart"
        is_later = link.trigger.first < other.trigger.first and link.trigger.condition.type == "Lesion"
        is_aside = other.tie == "follows" and other.trigger.condition.concept not in grammar().features
        return is_later and is_aside and "," in self._parse.words[other.trigger.stop : cue]

    def side_of(self, link: Links) -> Side | None:
        """The side of its noun phrase and places, else one that stands near it: "effusion on the left"."""
        parse, trigger = self._parse, link.trigger
        if not parse.find(modifiers().sides):
            return None
        if link is self._links[-1] and (side := other_side(parse.words, trigger.first)):
            return side
        own = [(link.start, trigger.stop)] + [(site.first, site.stop) for site in link.sites]
        return side_within(parse, own) or find_side(parse, trigger.first, trigger.stop, self._neighbours(link))

    def _neighbours(self, link: Links) -> list[Words]:
        self._mentions = self._mentions or _mentions(self._parse, self._links, self._sites)
        index = bisect_left(self._mentions, (link.trigger.first, link.trigger.stop))
        return self._mentions[max(index - _REACH, 0) : index + _REACH + 1]


def find_count(parse: Parse, link: Links) -> Words | None:
    """The number that opens the trigger's noun phrase: "two", "a couple of", "3"."""
    words, start, trigger = parse.words, link.start, link.trigger
    counts = grammar().counts
    for at in range(start - 2 if start > 1 and words[start - 1] == "of" else start, trigger.first):
        if words[at] in counts and not _is_claimed(parse, link, at):
            return at, at + 1
    is_number = words[start].isdigit() and len(words[start]) < 3 and is_plural(parse, link)
    return (start, start + 1) if is_number and not _is_claimed(parse, link, start) else None


def _is_claimed(parse: Parse, link: Links, at: int) -> bool:
    """Whether a number belongs to a size or a place."""
    others: list[Measurement | Site] = [*find_measurements(parse), *link.before]
    return any(other.first <= at < other.stop for other in others)


def find_characteristics(parse: Parse, link: Links) -> list[Words]:
    """The describing words in the trigger's noun phrase, and those after it that describe no place."""
    words, rules, trigger = parse.words, grammar(), link.trigger
    found: list[Words] = []
    if link.start == trigger.first and link.end == trigger.stop:
        return found
    for first, stop, is_one in parse.find(rules.characteristics):
        leads = link.start <= first and stop <= trigger.first
        follows = trigger.stop <= first and stop <= link.end and word_before(words, first) not in rules.locatives
        if is_one and (leads or follows) and words[first - 1] not in ("not", "non"):
            found.append((first, stop))
    return found
