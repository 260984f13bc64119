"""What a sentence says of each finding's size, uptake, number and look."""

from collections.abc import Sequence

from hilum.tasks.findings.attach import Links
from hilum.terminology.grammar import grammar
from hilum.text.measurements import Measurement, find_measurements, find_uptakes
from hilum.text.parse import Parse

Words = tuple[int, int]
"""A first word, and one past the last."""

_SECONDARY = ("enhancement", "hypermetabolism", "diffusion restriction", "edema", "mass effect", "necrosis")
"""Features of another finding, which the measurement after them is not about."""


def assign_sizes(parse: Parse, links: Sequence[Links]) -> dict[tuple[int, bool], Measurement]:
    """Each finding's first current and first prior size, by its index and by whether the size is prior."""
    sizes: dict[tuple[int, bool], Measurement] = {}
    owner = None
    for size in find_measurements(parse):
        if size.is_size and size.mm:
            if owner is None or not size.prior or (owner, True) in sizes:
                owner = _owner(size.first, links)
            sizes.setdefault((owner, size.prior), size)
    return sizes


def assign_uptakes(parse: Parse, links: Sequence[Links]) -> dict[int, float]:
    """Each finding's current SUVmax, by its index."""
    values: dict[int, float] = {}
    for uptake in find_uptakes(parse):
        if not uptake.prior:
            values.setdefault(_owner(uptake.first, links), uptake.value)
    return values


def _owner(at: int, links: Sequence[Links]) -> int:
    """The finding whose noun phrase holds word `at`, else the last one before it, else the first."""
    earlier = [index for index, link in enumerate(links) if link.start <= at]
    if not earlier or at < links[earlier[-1]].trigger.first:
        return earlier[-1] if earlier else 0
    main = [index for index in earlier if links[index].trigger.condition.concept not in _SECONDARY]
    owner = (main or earlier)[-1]
    while owner and links[owner].tie in ("inside", "follows") and _renames(links[owner], links[owner - 1]):
        owner -= 1
    return owner


def _renames(link: Links, last: Links) -> bool:
    """Whether a lesion is the one before it by another name: "a mass, likely a cyst, measuring 2 cm"."""
    alike = link.trigger.condition.type == last.trigger.condition.type == "Lesion"
    return alike and not link.before and not link.after and link.start == link.trigger.first


def is_diagnosis(parse: Parse, link: Links) -> bool:
    """Whether the trigger's noun phrase follows words like "in a patient with"."""
    articles = grammar().articles
    return any(
        stop <= link.trigger.first and articles.issuperset(parse.words[stop : link.start])
        for _, stop, _ in parse.find(grammar().patients)
    )


def find_count(parse: Parse, link: Links) -> Words | None:
    """The number that opens the trigger's noun phrase: "two", "multiple", "3"."""
    words, counts = parse.words, grammar().counts
    start = link.start - 2 if words[max(link.start - 2, 0) : link.start][1:] == ["of"] else link.start
    for at in range(start, link.trigger.first):
        if words[at] in counts:
            return at, at + 1
    if (
        words[link.start].isdigit()
        and len(words[link.start]) < 3
        and parse.tokens[link.trigger.stop - 1] != words[link.trigger.stop - 1]
    ):
        measured = any(size.first <= link.start < size.stop for size in find_measurements(parse))
        if not measured and not any(site.first == link.start for site in link.before):
            return link.start, link.start + 1
    return None


def find_characteristics(parse: Parse, link: Links, floor: int) -> list[Words]:
    """The describing words in the trigger's noun phrase, which may begin at `floor`, and in what follows it."""
    words, rules, trigger = parse.words, grammar(), link.trigger
    matches = parse.find(rules.characteristics)
    start = link.start
    for first, stop, _ in reversed(matches):  # "spiculated, solid nodule"
        if floor <= first and stop + 1 == start and words[stop] in rules.joints:
            start = first
    found = []
    for first, stop, _ in matches:
        inside = start <= first and stop <= trigger.first
        follows = (
            trigger.stop <= first
            and stop <= link.end
            and not any(site.first - 1 <= stop <= site.stop for site in link.after)
        )
        if (inside or follows) and words[first - 1] not in ("not", "non"):
            found.append((first, stop))
    return found
