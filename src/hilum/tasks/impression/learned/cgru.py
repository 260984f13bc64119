"""The network of Delbrouck, Zhang and Rubin (MEDIQA 2021): a bidirectional GRU, and a conditional GRU with attention.

Equations have the paper's numbers. Where it is silent, the authors' code decides.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from hilum.nn.beam import Step

PAD, START, END, UNKNOWN = range(4)

Fusion = Literal["none", "encdecinit", "ctxmul", "trgmul", "allv"]
Features = Sequence[torch.Tensor | None]
"""Each report's image vector v, if it has one."""


class Context(NamedTuple):
    """What the decoder reads, with a row for each report or hypothesis."""

    annotations: torch.Tensor
    keys: torch.Tensor
    padding: torch.Tensor
    gate: torch.Tensor
    """Of the target embeddings."""

    def take(self, rows: torch.Tensor | slice) -> "Context":
        return Context(*(part[rows] for part in self))


class BiGru(nn.Module):
    """One layer, both ways (equation 4). Turning each report round within its padding is cheaper than packing."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.ahead, self.back = (nn.GRU(inputs, width, batch_first=True) for _ in range(2))

    def forward(self, states: torch.Tensor, lengths: torch.Tensor, first: torch.Tensor) -> torch.Tensor:
        steps = torch.arange(states.shape[1], device=states.device)
        places = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
        rows = (places + len(steps) * torch.arange(len(states), device=states.device)[:, None]).flatten()

        def turned(padded: torch.Tensor) -> torch.Tensor:
            return padded.flatten(0, 1).index_select(0, rows).view(padded.shape)

        return torch.cat([self.ahead(states, first[None])[0], turned(self.back(turned(states), first[None])[0])], -1)


class ConditionalGru(nn.Module):
    """`dropout` is that of the source embeddings, the annotations and the bottleneck."""

    def __init__(
        self,
        vocabularies: tuple[int, int],
        embedding: int,
        width: int,
        dropout: tuple[float, float, float],
        fusion: Fusion = "none",
        features: int = 0,
    ) -> None:
        super().__init__()
        self.source = nn.Embedding(vocabularies[0], embedding, PAD)
        self.target = nn.Embedding(vocabularies[1], embedding)
        self.encoder = nn.ModuleList([BiGru(embedding, width), BiGru(2 * width, width)])
        self.first, self.second = nn.GRUCell(embedding, width), nn.GRUCell(width, width)
        self.query, self.energy = nn.Linear(width, width, bias=False), nn.Linear(width, 1, bias=False)
        self.key, self.context = (nn.Linear(2 * width, width, bias=False) for _ in range(2))
        self.bottleneck = nn.Linear(2 * width, embedding)
        self.word_bias = nn.Parameter(torch.zeros(vocabularies[1]))
        self.drop_source, self.drop_annotations, self.drop_bottleneck = map(nn.Dropout, dropout)
        self._sizes = {"encoder": width, "decoder": width, "ctxmul": 2 * width, "trgmul": embedding}
        used = {"none": [], "encdecinit": ["encoder", "decoder"], "allv": list(self._sizes)}.get(fusion, [fusion])
        self.visual = nn.ModuleDict({name: nn.Linear(features, self._sizes[name]) for name in used})
        for name, weight in self.named_parameters():
            if weight.ndim > 1:
                nn.init.kaiming_normal_(weight)
            elif "mul" in name:
                nn.init.ones_(weight)  # The gates start open.
        nn.init.zeros_(self.source.weight[PAD])

    def encode(self, sources: Sequence[Sequence[int]], images: Features) -> tuple[Context, torch.Tensor]:
        """The context, and the decoder's first state."""
        ids = self._padded(sources)
        states, first = self.drop_source(self.source(ids)), self._seen("encoder", images)
        for layer in self.encoder:
            states = layer(states, (ids != PAD).sum(1), first)
        states = self.drop_annotations(states * self._seen("ctxmul", images)[:, None])
        context = Context(states, self.key(states), ids == PAD, self._seen("trgmul", images))
        return context, self._seen("decoder", images)

    def _seen(self, name: str, images: Features) -> torch.Tensor:
        """Equations 10 to 12. Without an image a first state is zero and a gate is one, which keeps the text."""
        result = self.word_bias.new_full((len(images), self._sizes[name]), float(name.endswith("mul")))
        shown = {row: image for row, image in enumerate(images) if image is not None}
        if name in self.visual and shown:
            mapped = self.visual[name](functional.normalize(torch.stack(list(shown.values())).to(result.device)))
            result[list(shown)] = (mapped if name == "trgmul" else mapped.tanh()).to(result.dtype)
        return result

    def _padded(self, rows: Sequence[Sequence[int]]) -> torch.Tensor:
        return pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(self.word_bias.device)

    def _step(self, words: torch.Tensor, state: torch.Tensor, read: Context) -> tuple[torch.Tensor, torch.Tensor]:
        """Equations 7 and 8: from the last words' embeddings and state to the new state and its context."""
        state = self.first(words * read.gate, state)
        energies = self.energy((self.query(state)[:, None] + read.keys).tanh())[..., 0]
        weights = energies.masked_fill(read.padding, -torch.inf).softmax(1)
        context = self.context((weights[:, None] @ read.annotations)[:, 0])
        return self.second(context, state), context

    def _logits(self, states: torch.Tensor, contexts: torch.Tensor) -> torch.Tensor:
        """Equation 9, with the output layer tied to the target embeddings."""
        narrowed = self.drop_bottleneck(self.bottleneck(torch.cat([states, contexts], -1)).tanh())
        return functional.linear(narrowed, self.target.weight, self.word_bias).float()

    def forward(
        self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]], images: Features
    ) -> torch.Tensor:
        """Equation 1, as a mean over the targets' words. A report leaves the batch when its target ends."""
        order = sorted(range(len(targets)), key=lambda row: -len(targets[row]))
        read, state = self.encode([sources[row] for row in order], [images[row] for row in order])
        ids = self._padded([[START, *targets[row]] for row in order]).T
        wanted = ids[1:] != PAD
        steps = []
        for words, count in zip(self.target(ids[:-1]), wanted.sum(1).tolist(), strict=True):
            if count < len(state):
                read, state = read.take(slice(count)), state[:count]
            state, context = self._step(words[:count], state, read)
            steps.append((state, context))
        return functional.cross_entropy(self._logits(*map(torch.cat, zip(*steps, strict=True))), ids[1:][wanted])

    def decoder(self, sources: Sequence[Sequence[int]], images: Features) -> Step:
        """For beam search."""
        read, state = self.encode(sources, images)

        def step(rows: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
            nonlocal read, state
            read = read.take(rows)
            state, context = self._step(self.target(tokens.to(state.device)), state[rows], read)
            return self._logits(state, context).log_softmax(-1)

        return step
