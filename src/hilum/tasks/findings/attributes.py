"""What a sentence says of each finding's size, uptake, trend, side, number and look."""

from bisect import bisect_left
from collections.abc import Sequence

from hilum.records import Side, Trend
from hilum.tasks.findings.attach import Links
from hilum.tasks.findings.sites import Site
from hilum.tasks.findings.triggers import word_before
from hilum.terminology.grammar import grammar
from hilum.terminology.modifiers import modifiers
from hilum.text.measurements import Measurement, find_measurements, find_uptakes, with_priors
from hilum.text.parse import Parse
from hilum.text.side import find_side, side_within
from hilum.text.trend import find_trend

Words = tuple[int, int]
"""A first word, and one past the last."""
Sizes = tuple[Measurement | None, Measurement | None]
"""A current size and a prior one."""

_REACH = 6
"""How many mentions on each side of a finding can claim a cue before it does."""


def assign_sizes(parse: Parse, links: Sequence[Links]) -> dict[int, Sizes]:
    """Each measured finding's sizes, by its index. One that stands for several things has those of the largest."""
    owned: dict[int, list[Measurement]] = {}
    owner = None
    for size in find_measurements(parse):
        if size.is_size and size.mm:
            sizes = owned[owner] if owner is not None else []
            if owner is None or not size.prior or 2 * sum(other.prior for other in sizes) >= max(len(sizes), 1):
                owner = _owner(size.stop - 1, links)
            owned.setdefault(owner, []).append(size)
    assigned: dict[int, Sizes] = {}
    for owner, sizes in owned.items():
        pairs, link = with_priors(sizes), links[owner]
        listed = range(owner + 1 - len(pairs), owner + 1)
        is_list = listed.start >= 0 and all(links[at].tie == "listed" and at - 1 not in owned for at in listed[1:])
        is_several = _is_several(parse, link)
        if (
            pairs
            and is_list
            and sizes[0].first > link.trigger.first
            and (not is_several or "respectively" in parse.words)
        ):
            assigned.update(zip(listed, pairs, strict=True))  # "the cyst and the mass measure 2 cm and 4 cm"
        else:
            assigned[owner] = pairs[0] if pairs and not is_several else largest(sizes)
    return assigned


def largest(sizes: Sequence[Measurement]) -> Sizes:
    """The largest current size with its prior one, or else a prior one alone."""
    pairs = with_priors(sizes)
    return max(pairs, key=lambda pair: max(pair[0].mm)) if pairs else (None, sizes[0] if sizes else None)


def assign_uptakes(parse: Parse, links: Sequence[Links]) -> dict[int, float]:
    """Each finding's current SUVmax, by its index. One that stands for several things has the highest."""
    values: dict[int, float] = {}
    for uptake in find_uptakes(parse):
        if not uptake.prior:
            owner = _owner(uptake.first, links)
            if owner not in values or (uptake.value > values[owner] and _is_several(parse, links[owner])):
                values[owner] = uptake.value
    return values


def _is_several(parse: Parse, link: Links) -> bool:
    return _is_plural(parse, link) or len(link.sites) > 1 or link.trigger.condition.concept in grammar().collective


def _is_plural(parse: Parse, link: Links) -> bool:
    last = link.trigger.stop - 1
    return parse.tokens[last][-1] in "si" and parse.tokens[last] != parse.words[last]


def _owner(at: int, links: Sequence[Links]) -> int:
    """The finding whose noun phrase holds word `at`, else the last one before it, else the first."""
    earlier = [index for index, link in enumerate(links) if link.start <= at]
    if not earlier or at < links[earlier[-1]].trigger.first:
        return earlier[-1] if earlier else 0
    main = [index for index in earlier if links[index].trigger.condition.concept not in grammar().features]
    owner = (main or earlier)[-1]
    while owner and links[owner].tie in ("inside", "follows") and _renames(links[owner], links[owner - 1]):
        owner -= 1
    return owner


def _renames(link: Links, last: Links) -> bool:
    """Whether a lesion is the one before it by another name: "a mass, likely a cyst, measuring 2 cm"."""
    alike = link.trigger.condition.type == last.trigger.condition.type == "Lesion"
    return alike and not link.before and not link.after and link.trigger.first - link.start < 2


def find_mentions(parse: Parse, links: Sequence[Links], sites: Sequence[Site]) -> list[Words]:
    """All that a word of trend or side may describe: the triggers, and whatever goes with none of them.

    That is a place, or a word after a side: "right hemicolectomy".
    """
    words, rules, sides = parse.words, grammar(), parse.find(modifiers().sides)
    if not sides and not parse.find(modifiers().trends):
        return []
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


def trend_of(parse: Parse, link: Links, mentions: list[Words]) -> Trend | None:
    """The trend that the sentence gives. A word of the trigger, as in "increased markings", is none."""
    cues, trigger = parse.find(modifiers().trends), link.trigger
    if not cues or any(trend and first < trigger.stop and trigger.first < stop for first, stop, trend in cues):
        return None
    return find_trend(parse, trigger.first, trigger.stop, _neighbours(link, mentions))


def side_of(parse: Parse, link: Links, mentions: list[Words]) -> Side | None:
    """The side of its noun phrase and places, else one that stands near it: "effusion on the left"."""
    if not parse.find(modifiers().sides):
        return None
    trigger = link.trigger
    own = [(link.start, trigger.stop), *((site.first, site.stop) for site in link.sites)]
    return side_within(parse, own) or find_side(parse, trigger.first, trigger.stop, _neighbours(link, mentions))


def _neighbours(link: Links, mentions: list[Words]) -> list[Words]:
    index = bisect_left(mentions, (link.trigger.first, link.trigger.stop))
    return mentions[max(index - _REACH, 0) : index + _REACH + 1]


def is_diagnosis(parse: Parse, link: Links) -> bool:
    """Whether the trigger's noun phrase follows words like "in a patient with"."""
    rules = grammar()
    for _, stop, _ in parse.find(rules.patients):
        if stop <= link.trigger.first and rules.articles.issuperset(parse.words[stop : link.start]):
            return True
    return False


def find_count(parse: Parse, link: Links) -> Words | None:
    """The number that opens the trigger's noun phrase: "two", "a couple of", "3"."""
    words, start, trigger = parse.words, link.start, link.trigger
    for at in range(start - 2 if start > 1 and words[start - 1] == "of" else start, trigger.first):
        is_size = words[at + 1] in ("mm", "cm", "millimeter", "centimeter")
        if words[at] in grammar().counts and not is_size and not any(s.first <= at < s.stop for s in link.before):
            return at, at + 1
    if not (words[start].isdigit() and len(words[start]) < 3 and _is_plural(parse, link)):
        return None
    claimed: list[Measurement | Site] = [*find_measurements(parse), *link.before]
    return None if any(other.first <= start < other.stop for other in claimed) else (start, start + 1)


def find_characteristics(parse: Parse, link: Links) -> list[Words]:
    """The describing words in the trigger's noun phrase, and those after it that describe no place."""
    words, rules, trigger = parse.words, grammar(), link.trigger
    found: list[Words] = []
    for first, stop, is_one in parse.find(rules.characteristics):
        leads = link.start <= first and stop <= trigger.first
        follows = trigger.stop <= first and stop <= link.end and word_before(words, first) not in rules.locatives
        if is_one and (leads or follows) and words[first - 1] not in ("not", "non"):
            found.append((first, stop))
    return found
