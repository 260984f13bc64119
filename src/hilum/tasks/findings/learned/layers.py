"""The tagger's small layers, which lie on top of the encoder."""

from collections.abc import Iterable, Sequence, Sized
from itertools import accumulate

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from hilum.tasks.findings.learned.hints import BY_RULES, PAIRS, PRIORS, Hints


def by_length(rows: torch.Tensor, like: Iterable[Sized]) -> list[torch.Tensor]:
    """Part the rows of all sentences into those of each."""
    return list(torch.split(rows, [len(item) for item in like]))


class WordTagger(nn.Module):
    """A bidirectional LSTM over word vectors and their hints, and a tag for each word."""

    def __init__(self, width: int, hints: Sequence[int], tags: int, dropout: float) -> None:
        super().__init__()
        self.first_rows = [0, *accumulate(hints[:-1])]
        self.hints = nn.Embedding(sum(hints), width)
        self.onward, self.back = (nn.LSTM(width, width // 2, batch_first=True) for _ in range(2))
        self.dropout = nn.Dropout(dropout)
        self.tags = nn.Linear(width, tags)
        nn.init.normal_(self.hints.weight, std=0.3)

    def forward(
        self, words: Sequence[torch.Tensor], hints: Sequence[Hints], head_start: float | None
    ) -> tuple[list[torch.Tensor], torch.Tensor]:
        """Each sentence's states, and the tag logits of all words, one sentence after another."""
        device = words[0].device
        given = pad_sequence([torch.from_numpy(rows) for rows in hints], batch_first=True).to(device)
        inputs = pad_sequence(list(words), batch_first=True) + self.hints(
            given + given.new_tensor(self.first_rows)
        ).sum(2)
        # Each sentence is reversed within its own length, so that padding reaches no word. Packing is slower.
        lengths = torch.tensor([len(rows) for rows in hints], device=device)[:, None]
        positions = torch.arange(inputs.shape[1], device=device)
        reverse = torch.arange(len(words), device=device)[:, None], (lengths - 1 - positions).clamp(min=0)
        context = torch.cat([self.onward(inputs)[0], self.back(inputs[reverse])[0][reverse]], 2)
        filled = positions < lengths
        states = (inputs + context)[filled]
        by_rules = nn.functional.one_hot(given[filled][:, BY_RULES], self.tags.out_features)
        return by_length(states, hints), self.tags(self.dropout(states)).float() + (head_start or 0) * by_rules


class CategoryHead(nn.Module):
    """A place's category from its own vector, plus each prior, trusted as far as that vector says."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.own = nn.Linear(width, len(PAIRS))
        self.from_context = nn.Linear(len(PAIRS), len(PAIRS), bias=False)
        self.trust = nn.Linear(width, PRIORS)
        nn.init.zeros_(self.from_context.weight)
        nn.init.zeros_(self.trust.weight)
        nn.init.constant_(self.trust.bias, 2.0)

    def forward(self, vectors: torch.Tensor, priors: torch.Tensor) -> torch.Tensor:
        vectors = self.dropout(vectors)
        favoured = (self.trust(vectors)[:, :, None] * priors).sum(1)
        logits: torch.Tensor = self.own(vectors) + self.from_context(priors[:, -1]) + favoured
        return logits.float()
