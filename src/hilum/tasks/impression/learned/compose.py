"""A draft put together from the sound sentences of several candidates."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product
from typing import NamedTuple

from hilum.tasks.impression import draft as rules
from hilum.tasks.impression.check import read_draft
from hilum.tasks.impression.learned.grounds import Grounds, Verdict
from hilum.tasks.impression.learned.risk import References, words_of
from hilum.tasks.impression.learned.texts import as_draft, tidy
from hilum.tasks.impression.ranking import Rank
from hilum.tasks.impression.terms import Words, terms
from hilum.terminology.vocabulary import Vocabulary
from hilum.text.parse import parse

_OMISSION = 10.0
"""What a missing finding costs. No overlap is worth more than 1, so none can pay for it."""
_STOCK_FIRST = 0.01
"""What it costs to put a stock statement before a finding."""


class Item(NamedTuple):
    """A sentence that the findings support, with any that go on about it. Items sort by urgency, then by position."""

    place: tuple[int, int]
    text: str
    words: Words
    verdict: Verdict

    @property
    def is_stock(self) -> bool:
        return not self.verdict.sources

    def repeats(self, other: "Item") -> bool:
        if self.verdict.has_stock and other.verdict.has_stock:
            return True
        return bool(self.verdict.sources & other.verdict.sources and self.words & other.words)


def compose(grounds: Grounds, candidates: Iterable[str], references: References) -> list[str]:
    """Drafts that leave out nothing, the best first. The search adds, swaps or drops one item at a time."""
    own = _items(grounds, rules.items(grounds.outline.listed))
    said = dict.fromkeys(part for text in candidates for part in parts(text, grounds.document.vocabulary))
    # Beside what may be acute, a stock statement is true only after "otherwise".
    closings = (f"Otherwise n{text[1:]}" for text in said if own and text.startswith(("No ", "Negative ")))
    offered = [*_items(grounds, said), *(item for item in _items(grounds, closings) if item.is_stock)]
    pool = list(dict.fromkeys([*own, *(item for item in offered if _belongs(item, grounds))]))
    tried: dict[frozenset[Item], tuple[float, str]] = {}

    def value(items: frozenset[Item]) -> tuple[float, str]:
        if items not in tried:
            missing = grounds.required.intersection(*(item.verdict.missing for item in items))
            worth, text = max(_layouts(sorted(items), references), default=(-_OMISSION, ""))
            tried[items] = worth - _OMISSION * len(missing), text
        return tried[items]

    for chosen in dict.fromkeys([frozenset(own), frozenset[Item]()]):
        while value(better := max(_changes(chosen, pool), key=value)) > value(chosen):
            chosen = better
    return [text for worth, text in sorted(tried.values(), reverse=True) if worth > -1]


def _changes(chosen: frozenset[Item], pool: Sequence[Item]) -> Iterator[frozenset[Item]]:
    yield chosen
    for item in pool:
        yield chosen - {item} if item in chosen else frozenset([item, *(c for c in chosen if not c.repeats(item))])


def parts(text: str, vocabulary: Vocabulary) -> Iterator[str]:
    """Each sentence, alone and with those after it that lean on it, as "This may be a scar." does."""
    so_far = ""
    for sentence in read_draft(as_draft(text), vocabulary).sentences:
        if not _leans(sentence.parse.words):
            yield (so_far := sentence.parse.text)
        elif so_far:
            yield (so_far := f"{so_far} {sentence.parse.text}")


def _leans(words: Sequence[str]) -> bool:
    return not terms().pronouns.isdisjoint(words[: 1 + (words[0] == "the")]) or words[0] in ("specifically", "also")


def _items(grounds: Grounds, texts: Iterable[str]) -> list[Item]:
    ranks = {line.sentence.start: line.rank for line in grounds.outline.lines}
    items = []
    for text in dict.fromkeys(map(tidy, texts)):
        if (verdict := grounds.judge(text)).supported:
            place = min(((ranks[start], start) for start in verdict.sources), default=(Rank.SILENT + 1, 0))
            items.append(Item(place, text, frozenset(parse(text).words) - terms().small, verdict))
    return items


def _belongs(item: Item, grounds: Grounds) -> bool:
    """Beside findings that matter, "Clear lungs." could only mislead. A bare "Chest." says nothing anywhere."""
    draft = read_draft(item.text, grounds.document.vocabulary)
    if item.verdict.has_stock or draft.claims or item.verdict.missing != grounds.required:
        return True
    return not grounds.outline.listed and bool(draft.denials() or item.words & terms().normal)


def _layouts(items: Sequence[Item], references: References) -> Iterator[tuple[float, str]]:
    """Numbered or not. A stock statement may come first, unless an urgent finding, a tumour or an injury does."""
    orders = [(items, 0.0)]
    if len(items) > 1 and items[-1].is_stock and items[0].place[0] >= Rank.IMPORTANT:
        orders.append(([items[-1], *items[:-1]], _STOCK_FIRST))
    for (order, cost), is_list in product(orders, (False, True)):
        texts = [item.text for item in order]
        if texts and not texts[0].startswith("Otherwise"):
            words = chain(*((str(number),) * is_list + words_of(text) for number, text in enumerate(texts, 1)))
            yield references.worth(list(words)) - cost, rules.numbered(texts) if is_list else " ".join(texts)
