"""Batches of like length, so that little work goes into padding, and windows for what is too long."""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import NamedTuple, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_BATCHES_IN_POOL = 16


def shuffled_batches(lengths: Sequence[int], size: int, random: Random) -> list[list[int]]:
    """One epoch's batches of indices. Sorting within random pools keeps them different in every epoch."""
    order = random.sample(range(len(lengths)), len(lengths))
    pool = size * _BATCHES_IN_POOL
    order = [i for at in range(0, len(order), pool) for i in sorted(order[at : at + pool], key=lengths.__getitem__)]
    batches = [order[at : at + size] for at in range(0, len(order), size)]
    random.shuffle(batches)
    return batches


def map_batches(
    work: Callable[[list[T]], Iterable[R]], items: Sequence[T], length: Callable[[T], int], budget: int = 768
) -> list[R]:
    """`work`'s result for each item, in order. Batches hold items of like length, `budget` in all with padding."""
    lengths = [length(item) for item in items]
    batches: list[list[int]] = []
    for index in sorted(range(len(items)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > budget:
            batches.append([])
        batches[-1].append(index)
    results: dict[int, R] = {}
    for batch in batches:
        results.update(zip(batch, work([items[index] for index in batch]), strict=True))
    return [results[index] for index in range(len(items))]


class Window(NamedTuple):
    """Positions `start` to `stop - 1` are read together, and answer for `keep_start` to `keep_stop - 1`."""

    start: int
    stop: int
    keep_start: int
    keep_stop: int


def windows(length: int, size: int) -> list[Window]:
    """Overlapping windows that answer for each position once, with a quarter of a window of context either side."""
    margin = size // 4
    found: list[Window] = []
    done = 0
    while not found or done < length:
        start = max(min(done - margin, length - size), 0)
        stop = min(start + size, length)
        found.append(Window(start, stop, done, stop if stop == length else stop - margin))
        done = found[-1].keep_stop
    return found
