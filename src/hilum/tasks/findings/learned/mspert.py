"""mSpERT (Lybarger et al. 2023, after Eberts and Ulges 2019): spans, their subtypes, and relations between them.

A span is [CLS], the maximum over its pieces, and its width. A pair is the maximum over the pieces strictly between
its spans, both spans' maxima and both widths. Each subtype head reads a span and its entity logits.
"""

import random
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple

import torch
from msgspec import Meta, Struct
from torch import nn
from torch.nn import functional

from hilum.nn.batching import map_batches
from hilum.nn.encoder import Encoder
from hilum.nn.network import Labels, Saved
from hilum.nn.recipe import Count, Share
from hilum.records import Analysis
from hilum.tasks import Fields
from hilum.tasks.findings.learned.graph import NONE, Entity, Graph, graph_labels, to_findings, to_graph
from hilum.tasks.findings.learned.words import Pieces, RangeMaximum, Words, by_sentence, columns, overlap, to_pieces
from hilum.tasks.learned import LearnedModel
from hilum.terminology.anatomy import CATEGORIES
from hilum.text.document import Document

WIDTHS = 100
PAIRS_AT_ONCE = 1000
SPANS_AT_ONCE = 256
"""Few enough for their vectors to stay in the processor's cache."""


class Options(Struct, frozen=True, forbid_unknown_fields=True):
    checkpoint: str = "emilyalsentzer/Bio_ClinicalBERT"
    longest_span: Annotated[int, Meta(ge=1, lt=WIDTHS)] = 10
    """In words."""
    width_size: Count = 25
    dropout: Share = 0.1
    negative_spans: Count = 100
    negative_pairs: Count = 100
    relation_threshold: Share = 0.4


class Example(NamedTuple):
    pieces: Pieces
    graph: Graph


class Spans(NamedTuple):
    """Spans of a batch: the sentence of each, its range of pieces, and its width in words."""

    rows: torch.Tensor
    firsts: torch.Tensor
    stops: torch.Tensor
    widths: torch.Tensor

    def take(self, indices: torch.Tensor) -> "Spans":
        return Spans(*(column[indices] for column in self))


class MSpERT(LearnedModel[Example]):
    Options = Options

    def __init__(self, options: Any, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels)
        self.encoder = Encoder(options.checkpoint, saved)
        width, entities = self.encoder.width, len(labels["entity"])
        span_size = 2 * width + options.width_size
        self.widths = nn.Embedding(WIDTHS, options.width_size)
        self.dropout = nn.Dropout(options.dropout)
        self.entity = nn.Linear(span_size, entities)
        self.subtypes = nn.ModuleDict(
            {name: nn.Linear(span_size + entities, len(labels[name])) for name in labels if name != "entity"}
        )
        self.relation = nn.Linear(3 * width + 2 * options.width_size, 1)
        nn.init.normal_(self.widths.weight, std=0.02)

    @classmethod
    def find_labels(cls, options: Any, records: Sequence[Analysis]) -> Labels:
        return graph_labels([finding for record in records for finding in record.findings or ()])

    def examples(self, document: Document, gold: Analysis) -> Iterator[Example]:
        placed = by_sentence(document, gold.findings or ())
        for sentence in document.sentences:
            if sentence.parse.tokens:
                graph = to_graph(document, sentence, placed[sentence.start], self.labels["entity"])
                yield Example(to_pieces(self.encoder, sentence.parse), graph)

    def length(self, example: Example) -> int:
        return len(example.pieces.ids)

    def forward(self, examples: Sequence[Example]) -> torch.Tensor:
        """Cross-entropy of the spans and of each subtype head, plus binary cross-entropy of the pairs."""
        sampled: list[tuple[int, Entity]] = []
        pairs = []
        for row, (pieces, graph) in enumerate(examples):
            indices = range(len(graph.entities))
            unrelated = [(a, b) for a in indices for b in indices if a != b and (a, b) not in graph.links]
            chosen = [*graph.links, *_at_most(unrelated, self.options.negative_pairs)]
            pairs += [(len(sampled) + a, len(sampled) + b, (a, b) in graph.links) for a, b in chosen]
            marked = {entity.words for entity in graph.entities}
            negatives = [words for words in self._candidates(pieces) if words not in marked]
            sampled += [(row, entity) for entity in graph.entities]
            sampled += [(row, Entity(words, {})) for words in _at_most(negatives, self.options.negative_spans)]
        batch = [example.pieces for example in examples]
        states = self.encoder([pieces.ids for pieces in batch])
        maximum = RangeMaximum(states)
        spans = self._spans(batch, [(row, entity.words) for row, entity in sampled])
        loss: torch.Tensor = states.new_zeros(())
        for name, logits in self._classify(states, maximum, spans).items():
            targets = [self.labels[name].index(entity.classes.get(name, NONE)) for _, entity in sampled]
            loss = loss + functional.cross_entropy(logits, torch.tensor(targets, device=states.device))
        if pairs:
            heads, tails, linked = columns(pairs, 3, states.device)
            logits = self._relate(maximum, spans.take(heads), spans.take(tails))
            loss = loss + functional.binary_cross_entropy_with_logits(logits, linked.float())
        return loss

    def predict(self, documents: Sequence[Document]) -> list[Fields]:
        parses = {s.parse.text: s.parse for document in documents for s in document.sentences if s.parse.tokens}
        batch = [to_pieces(self.encoder, parse) for parse in parses.values()]
        graphs = dict(zip(parses, map_batches(self._graphs, batch, lambda pieces: len(pieces.ids)), strict=True))
        return [{"findings": to_findings(document, graphs, self.labels)} for document in documents]

    def _graphs(self, batch: list[Pieces]) -> list[Graph]:
        states = self.encoder([pieces.ids for pieces in batch])
        maximum = RangeMaximum(states)
        candidates = [(row, words) for row, pieces in enumerate(batch) for words in self._candidates(pieces)]
        spans = self._spans(batch, candidates)
        chunks = map(spans.take, torch.split(torch.arange(len(candidates)), SPANS_AT_ONCE))
        logits = torch.cat([self.entity(self._span_vectors(states, maximum, chunk)) for chunk in chunks])
        confidence, kinds = logits.softmax(1).max(1)
        found = kinds.nonzero()[:, 0]
        found = found[confidence[found].argsort(descending=True, stable=True)]
        spans = spans.take(found)
        graphs = [Graph([], []) for _ in batch]
        kept: list[list[int]] = [[] for _ in batch]
        for index, (candidate, classes) in enumerate(
            zip(found.tolist(), self._decode(self._classify(states, maximum, spans)), strict=True)
        ):
            row, words = candidates[candidate]
            entity = Entity(words, classes | {"entity": self.labels["entity"][kinds[candidate]]})
            # Of overlapping spans in one role, the surest stands.
            if not any(other.role == entity.role and overlap(other.words, words) for other in graphs[row].entities):
                graphs[row].entities.append(entity)
                kept[row].append(index)
        pairs = [(row, a, b) for row, graph in enumerate(graphs) for a, b in graph.possible_links()]
        for at in range(0, len(pairs), PAIRS_AT_ONCE):
            chunk = pairs[at : at + PAIRS_AT_ONCE]
            heads, tails = columns([(kept[row][a], kept[row][b]) for row, a, b in chunk], 2, states.device)
            chances = self._relate(maximum, spans.take(heads), spans.take(tails)).sigmoid().tolist()
            for (row, a, b), chance in zip(chunk, chances, strict=True):
                if chance >= self.options.relation_threshold:
                    graphs[row].links.append((a, b))
        return graphs

    def _decode(self, logits: dict[str, torch.Tensor]) -> list[dict[str, str]]:
        """Each span's subtypes. A trigger always has an assertion, and parent and child are the best valid pair."""
        best: dict[str, list[str]] = {}
        for name in self.subtypes.keys() - {"parent", "child"}:
            skip = name == "assertion"
            best[name] = [self.labels[name][skip + index] for index in logits[name][:, skip:].argmax(1).tolist()]
        if "parent" in self.subtypes:
            valid = list(CATEGORIES.values())
            parents = logits["parent"][:, [self.labels["parent"].index(pair.parent) for pair in valid]]
            children = logits["child"][:, [self.labels["child"].index(pair.child) for pair in valid]]
            chosen = [valid[index] for index in (parents + children).argmax(1).tolist()]
            best |= {"parent": [pair.parent for pair in chosen], "child": [pair.child for pair in chosen]}
        return [{name: values[index] for name, values in best.items()} for index in range(len(logits["entity"]))]

    def _candidates(self, pieces: Pieces) -> list[Words]:
        count, longest = len(pieces.firsts), self.options.longest_span
        return [(first, stop) for first in range(count) for stop in range(first + 1, min(first + longest, count) + 1)]

    def _spans(self, batch: Sequence[Pieces], spans: Sequence[tuple[int, Words]]) -> Spans:
        rows = [(row, batch[row].firsts[a], batch[row].stops[b - 1], b - a) for row, (a, b) in spans]
        sentences, firsts, stops, widths = columns(rows, 4, self.widths.weight.device)
        return Spans(sentences, firsts, stops, widths.clamp(max=WIDTHS - 1))

    def _span_vectors(self, states: torch.Tensor, maximum: RangeMaximum, spans: Spans) -> torch.Tensor:
        parts = states[:, 0].index_select(0, spans.rows), maximum(*spans[:3]), self.widths(spans.widths)
        vectors: torch.Tensor = self.dropout(torch.cat(parts, 1))
        return vectors

    def _classify(self, states: torch.Tensor, maximum: RangeMaximum, spans: Spans) -> dict[str, torch.Tensor]:
        vectors = self._span_vectors(states, maximum, spans)
        entity = self.entity(vectors)
        with_entity = torch.cat([vectors, entity], 1).to(entity.dtype)
        return {"entity": entity} | {name: head(with_entity) for name, head in self.subtypes.items()}

    def _relate(self, maximum: RangeMaximum, heads: Spans, tails: Spans) -> torch.Tensor:
        """One logit for each pair. The argument's entity type says which. Spans that touch have zeros between."""
        firsts, stops = heads.stops.minimum(tails.stops), heads.firsts.maximum(tails.firsts)
        filled = stops > firsts
        between = maximum(heads.rows, firsts * filled, torch.where(filled, stops, 1)) * filled[:, None]
        parts = between, maximum(*heads[:3]), maximum(*tails[:3]), self.widths(heads.widths), self.widths(tails.widths)
        logits: torch.Tensor = self.relation(self.dropout(torch.cat(parts, 1)))[:, 0]
        return logits


def _at_most(items: list[Words], count: int) -> list[Words]:
    return random.sample(items, min(count, len(items)))
