"""Batched beam search over any decoder. Only the hypotheses that are still open are computed."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch

Step = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
"""From `rows` and `tokens`, both [open], to log-probabilities [open, vocabulary].

Each open hypothesis extends the one at its row of the last step by its token. At the first step, rows are the inputs.
"""


class Hypothesis(NamedTuple):
    """A finished output, without its end mark."""

    tokens: list[int]
    log_probability: float

    @property
    def score(self) -> float:
        """For each token, the end mark included."""
        return self.log_probability / (len(self.tokens) + 1)


def ranked(hypotheses: Iterable[Hypothesis]) -> list[Hypothesis]:
    return sorted(hypotheses, key=lambda hypothesis: -hypothesis.score)


def beam_search(step: Step, count: int, start: int, end: int, width: int, limit: int) -> list[list[Hypothesis]]:
    """Up to `width` outputs for each of `count` inputs, the best score first. A width of one is greedy search.

    An input's beam narrows by one whenever an output ends. Outputs that do not end within `limit` tokens are dropped.
    """
    finished: list[list[Hypothesis]] = [[] for _ in range(count)]
    room = torch.full((count, 1), width)
    rows = owners = torch.arange(count)
    ranks, sums = torch.zeros(count, dtype=torch.long), torch.zeros(count)
    prefixes = torch.full((count, 1), start)
    for _ in range(limit):
        if not len(rows):
            break
        log_probabilities = step(rows, prefixes[:, -1])
        gains, tokens = (part.cpu() for part in log_probabilities.topk(min(width, log_probabilities.shape[1])))
        choices = gains.shape[1]
        table = torch.full((count, width, choices), -torch.inf)
        table[owners, ranks] = sums[:, None] + gains
        row_at = torch.zeros(count, width, dtype=torch.long).index_put((owners, ranks), torch.arange(len(owners)))
        best, places = table.flatten(1).topk(width)
        owners, ranks = ((torch.arange(width) < room) & best.isfinite()).nonzero(as_tuple=True)
        sums, places = best[owners, ranks], places[owners, ranks]
        rows = row_at[owners, places // choices]
        prefixes = torch.cat([prefixes[rows], tokens[rows, places % choices, None]], 1)
        ended = prefixes[:, -1] == end
        for owner, prefix, total in zip(*(part[ended].tolist() for part in (owners, prefixes, sums)), strict=True):
            finished[owner].append(Hypothesis(prefix[1:-1], total))
            room[owner] -= 1
        rows, owners, ranks, sums, prefixes = (part[~ended] for part in (rows, owners, ranks, sums, prefixes))
    return [ranked(found) for found in finished]
