"""Pairing gold and predicted items by the overlap of their spans."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")


class Located(Protocol):
    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


def align(gold: Sequence[T], predicted: Sequence[T], span: Callable[[T], Located]) -> list[tuple[T | None, T | None]]:
    """Pair overlapping items one to one, the closest first. An item with no partner is paired with None."""
    partners: dict[int, int] = {}
    taken: set[int] = set()
    for _, wanted, given in sorted(_overlaps(list(map(span, gold)), list(map(span, predicted)))):
        if wanted not in partners and given not in taken:
            partners[wanted] = given
            taken.add(given)
    pairs: list[tuple[T | None, T | None]] = [
        (item, predicted[partners[index]] if index in partners else None) for index, item in enumerate(gold)
    ]
    return pairs + [(None, item) for index, item in enumerate(predicted) if index not in taken]


def _overlaps(gold: list[Located], predicted: list[Located]) -> Iterator[tuple[float, int, int]]:
    """The Jaccard distance and the two indices of every overlapping pair, in one sweep."""
    sides = (gold, predicted)
    still_open: list[list[int]] = [[], []]
    starts = sorted((span.start, side, index) for side in (0, 1) for index, span in enumerate(sides[side]))
    for start, side, index in starts:
        end, others = sides[side][index].end, sides[1 - side]
        if end <= start:
            continue
        still_open[1 - side] = [i for i in still_open[1 - side] if others[i].end > start]
        for i in still_open[1 - side]:
            distance = 1 - (min(end, others[i].end) - start) / (max(end, others[i].end) - others[i].start)
            yield (distance, i, index) if side else (distance, index, i)
        still_open[side].append(index)
