"""T5's training pass over a batch laid end to end. Only attention sees padding."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional

_ROUND = 16
"""Counts of pieces are filled up to a multiple of this, because a CPU compiles a bf16 kernel for each new shape."""


class _Rows:
    """Sequences end to end, and the way to and from their padded form."""

    def __init__(self, sequences: Sequence[Sequence[int]], device: torch.device) -> None:
        pieces = [piece for ids in sequences for piece in ids]
        self.size, self._filling = len(pieces), -len(pieces) % _ROUND
        self.ids = torch.tensor(pieces + [0] * self._filling, device=device)
        lengths = torch.tensor([len(ids) for ids in sequences], device=device)
        self.longest = max(map(len, sequences))
        filled = torch.arange(self.longest, device=device) < lengths[:, None]
        self.count = len(sequences)
        self.positions = filled.flatten().nonzero()[:, 0]
        self.padding = torch.where(filled, 0.0, -torch.inf)[:, None, None, :]

    def spread(self, states: torch.Tensor, heads: int) -> torch.Tensor:
        """From [piece, width] to [sequence, head, position, width of a head]."""
        padded = states.new_zeros(self.count * self.longest, states.shape[1])
        padded = padded.index_copy(0, self.positions, states[: self.size])
        return padded.view(self.count, self.longest, heads, -1).transpose(1, 2)

    def gather(self, padded: torch.Tensor) -> torch.Tensor:
        positions = functional.pad(self.positions, (0, self._filling))
        return padded.transpose(1, 2).reshape(self.count * self.longest, -1).index_select(0, positions)


def decoder_states(network: Any, sources: Sequence[Sequence[int]], inputs: Sequence[Sequence[int]]) -> torch.Tensor:
    """The decoder's last state for every piece of `inputs`, end to end, as transformers' T5 would give it."""
    torch.set_flush_denormal(True)  # T5's sharp attention gives many, and a CPU is slow with them.
    source, target = _Rows(sources, network.device), _Rows(inputs, network.device)
    memory = _stack(network.encoder, source, source.padding)
    future = torch.full((target.longest, target.longest), -torch.inf, device=network.device).triu(1)
    return _stack(network.decoder, target, future, (memory, source))[: target.size]


def _stack(
    stack: Any, rows: _Rows, mask: torch.Tensor, encoded: tuple[torch.Tensor, _Rows] | None = None
) -> torch.Tensor:
    bias = stack.block[0].layer[0].SelfAttention.compute_bias(rows.longest, rows.longest) + mask
    states = stack.dropout(stack.embed_tokens(rows.ids))
    for block in stack.block:
        own, *cross, feed_forward = block.layer
        normed = own.layer_norm(states)
        states = states + own.dropout(_attend(own.SelfAttention, normed, rows, normed, rows, bias))
        if encoded:
            [layer], (memory, source) = cross, encoded
            attended = _attend(layer.EncDecAttention, layer.layer_norm(states), rows, memory, source, source.padding)
            states = states + layer.dropout(attended)
        states = feed_forward(states)
    last: torch.Tensor = stack.dropout(stack.final_layer_norm(states))
    return last


def _attend(
    layer: Any, queries: torch.Tensor, asking: _Rows, keys: torch.Tensor, asked: _Rows, bias: torch.Tensor
) -> torch.Tensor:
    query = asking.spread(layer.q(queries), layer.n_heads)
    key, value = (asked.spread(project(keys), layer.n_heads) for project in (layer.k, layer.v))
    # In fp32: these products are small, and of ever new shapes.
    with torch.autocast(query.device.type, enabled=False):
        weights = (query.float() @ key.float().transpose(2, 3) + bias).softmax(-1)
        mixed = functional.dropout(weights, layer.dropout, layer.training) @ value.float()
    output: torch.Tensor = layer.o(asking.gather(mixed))
    return output
