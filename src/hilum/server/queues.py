"""Which report to review next, and which reviews make up the random sample.

Each report has a fixed place in one random order. The sample is the start of that order, as far as it has been
reviewed without a gap, by whichever way the reviewers came to its reports. So neither picking reports nor skipping
hard ones can bias it.
"""

import time
from collections.abc import Collection, Iterator
from itertools import filterfalse, takewhile
from typing import Literal, get_args

from hilum.server.corpus import Corpus
from hilum.server.reviews import Task

LEASE_SECONDS = 600

Order = Literal["random", "disagreement"]

_ORDERS: dict[Order, str] = {
    "random": "WHERE draw IS NOT NULL ORDER BY draw",
    "disagreement": "WHERE disagreements > 0 ORDER BY disagreements DESC, draw",
}


class Queues:
    """Hands each report to one reviewer at a time, so that two can work side by side."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._leases: dict[str, tuple[int, float]] = {}

    def next(self, order: Order, tasks: Collection[str], client: str, skipped: Collection[str] = ()) -> str | None:
        """The key of the first report that has a result for one of `tasks` that is not yet accepted."""
        corpus, now = self._corpus, time.monotonic()
        with corpus.database.lock:
            self._leases = {who: lease for who, lease in self._leases.items() if lease[1] > now and who != client}
            held = {number for number, _ in self._leases.values()}
            waiting = corpus.index.mask()
            for task in tasks:
                waiting |= ~(corpus.index.having(f"accepted {task}") | corpus.index.having(f"lacks {task}"))
            shared = None
            for number in filter(waiting.__getitem__, _in_order(corpus, order)):
                key: str = corpus.database.value("SELECT key FROM reports WHERE number = ?", number)
                if key not in skipped:
                    if number not in held:
                        self._leases[client] = number, now + LEASE_SECONDS
                        return key
                    shared = shared or key
            return shared


def samples(corpus: Corpus) -> dict[Task, list[int]]:
    """Each task's sample, as report numbers in order. A report with no result for the task is passed over."""
    found = {}
    with corpus.database.lock:
        for task in get_args(Task):
            accepted, lacking = corpus.index.having(f"accepted {task}"), corpus.index.having(f"lacks {task}")
            judged = filterfalse(lacking.__getitem__, _in_order(corpus, "random"))
            found[task] = list(takewhile(accepted.__getitem__, judged)) if accepted.any() else []
    return found


def _in_order(corpus: Corpus, order: Order) -> Iterator[int]:
    offset, limit = 0, 64
    while rows := corpus.database.rows(f"SELECT number FROM reports {_ORDERS[order]} LIMIT ? OFFSET ?", limit, offset):
        yield from (number for (number,) in rows)
        offset, limit = offset + limit, limit * 4
