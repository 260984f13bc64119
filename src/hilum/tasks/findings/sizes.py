"""Which finding each size and SUVmax of a sentence belongs to."""

from collections.abc import Sequence

from hilum.tasks.findings.attach import Links
from hilum.tasks.findings.phrases import phrase_start, word_before
from hilum.tasks.findings.sites import Site
from hilum.terminology.grammar import grammar
from hilum.text.measurements import Measurement, find_measurements, find_uptakes, with_priors
from hilum.text.parse import Parse

Sizes = tuple[Measurement | None, Measurement | None]
"""A current size and a prior one."""

_AMOUNTS = [["of"], *([noun, "of"] for noun in ("focus", "area", "region", "segment", "rim"))]
"""What may stand between a size and the finding after it: "a 5 mm focus of extravasation"."""


def assign_sizes(parse: Parse, links: Sequence[Links], sites: Sequence[Site]) -> dict[int, Sizes]:
    """Each measured finding's sizes, by its index. One that stands for several things has those of the largest."""
    owned = _owned_sizes(parse, links, sites)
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


def _owned_sizes(parse: Parse, links: Sequence[Links], sites: Sequence[Site]) -> dict[int, list[Measurement]]:
    """Every size of each finding. A prior size stays with the finding before it while that one lacks some."""
    of_organs = _words_on_organs(parse.words, links, sites)
    owned: dict[int, list[Measurement]] = {}
    owner: int | None = None
    for size in find_measurements(parse):
        if not (size.is_size and size.mm):
            continue
        earlier = [] if owner is None else owned[owner]
        if size.first in of_organs:
            owner = next(
                (at for at in range(_owner(size.first, links), len(links)) if _is_of_whole_organ(links[at])), None
            )
        elif size.prior and len(alike := _of_same_shape(owned, size)) == 1:
            owner = alike[0]
        elif not size.prior or 2 * sum(other.prior for other in earlier) >= len(earlier):
            measured = (at for at, link in enumerate(links) if parse.words[size.stop : link.start] in _AMOUNTS)
            owner = next(measured, _size_owner(parse.words, size, links))
        if owner is not None:
            owned.setdefault(owner, []).append(size)
    return owned


def _of_same_shape(owned: dict[int, list[Measurement]], prior: Measurement) -> list[int]:
    """The findings whose last size is a current one with as many dimensions."""
    return [at for at, sizes in owned.items() if not sizes[-1].prior and len(sizes[-1].mm) == len(prior.mm)]


def _size_owner(words: Sequence[str], size: Measurement, links: Sequence[Links]) -> int:
    """A size set off by a comma passes over a lesion's features: "a mass with calcification, measuring 4 cm"."""
    owner = at = _owner(size.stop - 1, links)
    if "," not in words[links[owner].trigger.stop : size.first]:
        return owner
    while at and links[at].tie != "apart" and links[at].trigger.condition.type != "Lesion":
        at -= 1
    is_feature = not {"with", "show", "containing"}.isdisjoint(words[links[at].trigger.stop : links[owner].start])
    return at if is_feature and links[at].trigger.condition.type == "Lesion" and not links[at].is_denied else owner


def _words_on_organs(words: Sequence[str], links: Sequence[Links], sites: Sequence[Site]) -> set[int]:
    """The words that are said of a place, and of no finding: "the kidney MEASURES 11 CM and has a cyst"."""
    rules, said = grammar(), set[int]()
    for last, site in zip([None, *sites], sites, strict=False):
        start, verb = phrase_start(words, site.first), "".join(words[site.stop : site.stop + 1])
        if site.is_adjective or not (verb.startswith("measur") or verb in rules.copulas):
            continue
        lead = words[max(start - 3, 0) : start]
        is_listed = last is not None and start - last.stop <= 3
        follows = not is_listed and (lead == [",", "with", "the"] or lead[-2:] in (["and", "the"], [",", "the"]))
        opens = word_before(words, start) in ("", ":", ";")
        if (opens or follows) and not any(start <= link.trigger.first < site.first for link in links):
            ends = [
                at for at in range(site.stop, len(words)) if words[at] in rules.openers or words[at] in rules.having
            ]
            ends += [link.start for link in links if link.start >= site.stop]
            said.update(range(site.stop, min(ends, default=len(words))))
    return said


def _is_of_whole_organ(link: Links) -> bool:
    concept = link.trigger.condition.concept
    return link.trigger.is_adjective or concept in grammar().extents or concept.endswith("megaly")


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
    return is_plural(parse, link) or len(link.sites) > 1 or link.trigger.condition.concept in grammar().collective


def is_plural(parse: Parse, link: Links) -> bool:
    last = link.trigger.stop - 1
    return parse.tokens[last][-1] in "si" and parse.tokens[last] != parse.words[last]


def _owner(at: int, links: Sequence[Links]) -> int:
    """The finding whose noun phrase holds word `at`, else the last one before it, else the first."""
    earlier = [index for index, link in enumerate(links) if link.start <= at]
    if not earlier or at < links[earlier[-1]].trigger.first:
        return earlier[-1] if earlier else 0
    while len(earlier) > 1 and links[earlier[-1]].is_denied and links[earlier[-1]].tie != "apart":
        earlier.pop()  # "a mass without calcification, measuring 4 cm"
    main = [index for index in earlier if links[index].trigger.condition.concept not in grammar().features]
    owner = (main or earlier)[-1]
    while owner and links[owner].tie in ("inside", "follows") and _renames(links[owner], links[owner - 1]):
        owner -= 1
    return owner


def _renames(link: Links, last: Links) -> bool:
    """Whether a lesion is the one before it by another name: "a mass, likely a cyst, measuring 2 cm"."""
    alike = link.trigger.condition.type == last.trigger.condition.type == "Lesion"
    return alike and not link.before and not link.after and link.trigger.first - link.start < 2
