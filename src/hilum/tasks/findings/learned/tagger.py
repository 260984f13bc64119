"""A tagger that reads the words and the rules' answers. It tags triggers, then each trigger's places, and names those.

The rules are right more often on the text that they were written from than on new text, so a network that always
sees them learns only to copy. Each head therefore also answers blind, and the two answers are averaged.
Assertion, size, trend and the rest come from the rules' engine.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from msgspec import Meta, Struct
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from hilum.nn.batching import map_batches
from hilum.nn.encoder import Encoder
from hilum.nn.network import Labels, Saved
from hilum.nn.recipe import Share
from hilum.records import Analysis, Anatomy, Finding
from hilum.tasks import Fields
from hilum.tasks.findings.learned import hints
from hilum.tasks.findings.learned.hints import PAIRS, TYPES, Hints, Site
from hilum.tasks.findings.learned.layers import HIDDEN, CategoryHead, WordTagger
from hilum.tasks.findings.learned.tags import to_spans
from hilum.tasks.findings.learned.words import Pieces, Words, by_sentence, place, to_pieces
from hilum.tasks.findings.rules import Mention, describe_mentions, document_findings
from hilum.tasks.learned import LearnedModel
from hilum.terminology.anatomy import CATEGORIES
from hilum.text.document import Document
from hilum.text.sentences import Sentence

_WORDS_AT_ONCE = 4096


class Options(Struct, frozen=True, forbid_unknown_fields=True):
    checkpoint: str = "sentence-transformers/all-MiniLM-L6-v2"
    width: Annotated[int, Meta(ge=2, le=4096, multiple_of=2)] = 192
    dropout: Share = 0.2
    forgetting: Annotated[float, Meta(ge=0)] = 1.0
    """In training, a term that was seen n times loses its hints with chance forgetting / (forgetting + n)."""
    blind_share: Annotated[float, Meta(ge=0, le=1)] = 0.5
    """The weight of the answer without the rules, against that with them."""
    threshold: Share = 0.45


class Link(NamedTuple):
    """One trigger whose places are to be found. `sites` are the rules' answer."""

    document: Document
    sentence: Sentence
    trigger: Words
    hints: Hints
    sites: list[Site]


class Event(NamedTuple):
    trigger: Words
    hints: Hints
    sites: list[Site]
    priors: list[NDArray[np.float32]]


class Example(NamedTuple):
    pieces: Pieces
    hints: Hints
    terms: list[tuple[Words, str]]
    tags: list[int]
    events: list[Event]


class Tagger(LearnedModel[Example]):
    Options = Options

    def __init__(self, options: Any, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels)
        self.encoder = Encoder(options.checkpoint, saved)
        width, dropout = options.width, options.dropout
        self.project = nn.Sequential(nn.Dropout(dropout), nn.Linear(self.encoder.width, width), nn.LayerNorm(width))
        self.triggers = WordTagger(width, hints.WORD_HINTS, 2 * len(TYPES) + 1, dropout)
        self.of_trigger = nn.Linear(width, width)
        self.links = WordTagger(width, hints.LINK_HINTS, 3, dropout)
        self.categories = CategoryHead(2 * width, dropout)
        self._seen: Counter[str] = Counter()

    @classmethod
    def find_labels(cls, options: Any, records: Sequence[Analysis]) -> Labels:
        return {"trigger": list(TYPES), "anatomy": list(CATEGORIES)}

    def examples(self, document: Document, gold: Analysis) -> Iterator[Example]:
        by_rules, marked = (
            by_sentence(document, found or ()) for found in (document_findings(document), gold.findings)
        )
        mentions = [Mention(f.trigger.start, f.trigger.end, f.type) for found in marked.values() for _, f in found]
        links = {(link.sentence.start, link.trigger): link for link in _links(document, mentions)}
        for sentence in _sentences(document):
            events = []
            for trigger, finding in marked[sentence.start]:
                link, sites = links[sentence.start, trigger], hints.sites(document, sentence, finding.anatomy)
                priors = [hints.category_priors(document, sentence, site.words, link.sites) for site in sites]
                events.append(Event(trigger, link.hints, sites, priors))
            terms = [(words, " ".join(sentence.parse.words[slice(*words)])) for words, _ in by_rules[sentence.start]]
            self._seen.update(term for _, term in terms)
            yield Example(
                to_pieces(self.encoder, sentence.parse),
                hints.word_hints(sentence, by_rules[sentence.start]),
                terms,
                hints.trigger_tags(sentence, marked[sentence.start]),
                events,
            )

    def length(self, example: Example) -> int:
        return len(example.pieces.ids)

    def forward(self, examples: Sequence[Example]) -> torch.Tensor:
        """Cross-entropy of trigger tags, anatomy tags and categories, with the rules' answers and blind."""
        words = self._words([example.pieces for example in examples])
        states, logits = self._tag_triggers(words, [self._forget(example) for example in examples])
        loss = _loss(logits, [tag for example in examples for tag in example.tags], 20 * len(examples))
        events = [(rows, event) for rows, example in zip(states, examples, strict=True) for event in example.events]
        if events:
            logits = self._tag_places([(rows, event.trigger, event.hints) for rows, event in events])
            tags = [tag for rows, event in events for tag in hints.site_tags(event.sites, len(rows))]
            loss = loss + _loss(logits, tags, 20 * len(examples))
        named = [(rows, e, site, priors) for rows, e in events for site, priors in zip(e.sites, e.priors, strict=True)]
        if named:
            logits = self._name_places([(rows, e.trigger, site.words, priors) for rows, e, site, priors in named])
            loss = loss + _loss(logits, [site.pair for _, _, site, _ in named], 40 * len(examples))
        return loss

    def _forget(self, example: Example) -> Hints:
        """Hints as they would be if the vocabulary lacked some terms, the rare ones above all."""
        kept, forgetting = example.hints.copy(), self.options.forgetting
        for (first, stop), term in example.terms:
            if random.random() * (forgetting + self._seen[term]) < forgetting:
                kept[first:stop, [hints.RULES_TRIGGER, hints.TERM]] = 0
        return kept

    def predict(self, documents: Sequence[Document]) -> list[Fields]:
        parses = {sentence.parse.text: sentence.parse for document in documents for sentence in _sentences(document)}
        pieces = [to_pieces(self.encoder, parse) for parse in parses.values()]
        words = dict(zip(parses, map_batches(self._words, pieces, lambda item: len(item.ids)), strict=True))
        asked = []
        for document in documents:
            by_rules = by_sentence(document, document_findings(document))
            asked += [(words[s.parse.text], hints.word_hints(s, by_rules[s.start])) for s in _sentences(document)]
        tagged = iter(map_batches(self._find_triggers, asked, lambda item: len(item[1]), _WORDS_AT_ONCE))
        mentions: list[list[Mention]] = []
        links: list[tuple[torch.Tensor, Link]] = []
        for document in documents:
            states, found = {}, []
            for sentence in _sentences(document):
                states[sentence.start], triggers = next(tagged)
                spans = [(sentence.span(*trigger), TYPES[kind]) for trigger, kind in triggers]
                found += [Mention(span.start, span.end, kind) for span, kind in spans]
            mentions.append(found)
            links += [(states[link.sentence.start], link) for link in _links(document, found)]
        anatomy = iter(map_batches(self._find_places, links, lambda item: len(item[0]), _WORDS_AT_ONCE))
        return [
            {"findings": describe_mentions(document, [mention._replace(anatomy=next(anatomy)) for mention in found])}
            for document, found in zip(documents, mentions, strict=True)
        ]

    def _find_triggers(
        self, batch: list[tuple[torch.Tensor, Hints]]
    ) -> Iterator[tuple[torch.Tensor, list[tuple[Words, int]]]]:
        states, logits = self._tag_triggers([words for words, _ in batch], [rows for _, rows in batch])
        for rows, chances in zip(states, self._chances(logits).split([len(rows) for rows in states]), strict=True):
            yield rows, to_spans(chances.numpy(), self.options.threshold)

    def _find_places(self, batch: list[tuple[torch.Tensor, Link]]) -> list[list[Anatomy]]:
        logits = self._tag_places([(rows, link.trigger, link.hints) for rows, link in batch])
        found = [
            (index, words)
            for index, chances in enumerate(self._chances(logits).split([len(rows) for rows, _ in batch]))
            for words, _ in to_spans(chances.numpy(), self.options.threshold)
        ]
        asked = []
        for index, words in found:
            rows, link = batch[index]
            asked.append(
                (rows, link.trigger, words, hints.category_priors(link.document, link.sentence, words, link.sites))
            )
        pairs = self._chances(self._name_places(asked)).argmax(1).tolist() if asked else []
        anatomy: list[list[Anatomy]] = [[] for _ in batch]
        for (index, words), pair in zip(found, pairs, strict=True):
            anatomy[index].append(place(batch[index][1].sentence, words, PAIRS[pair]))
        return anatomy

    def _words(self, batch: Sequence[Pieces]) -> Sequence[torch.Tensor]:
        """For each sentence, a vector for each word, from its first and last pieces."""
        states = self.encoder([pieces.ids for pieces in batch])
        longest, flat = states.shape[1], states.flatten(0, 1)
        firsts = [row * longest + first for row, pieces in enumerate(batch) for first in pieces.firsts]
        lasts = [row * longest + stop - 1 for row, pieces in enumerate(batch) for stop in pieces.stops]
        vectors: torch.Tensor = self.project(flat[firsts] + flat[lasts])
        return vectors.split([len(pieces.firsts) for pieces in batch])

    # The logits of each head are [2, item, class]: with the rules' answers, and blind.

    def _tag_triggers(
        self, words: Sequence[torch.Tensor], given: list[Hints]
    ) -> tuple[Sequence[torch.Tensor], torch.Tensor]:
        """The blind states of each sentence's words, and the logits."""
        states, logits = self.triggers([*words, *words], given + _hidden(given, [hints.RULES_TRIGGER, hints.TERM]))
        return states.chunk(2)[1].split([len(rows) for rows in given]), logits.unflatten(0, (2, -1))

    def _tag_places(self, batch: Sequence[tuple[torch.Tensor, Words, Hints]]) -> torch.Tensor:
        triggers = self.of_trigger(torch.stack([rows[stop - 1] for rows, (_, stop), _ in batch]))
        words = [rows + trigger for (rows, _, _), trigger in zip(batch, triggers, strict=True)]
        given = [rows for _, _, rows in batch]
        logits: torch.Tensor = self.links(words + words, given + _hidden(given, [hints.RULES_ANATOMY]))[1]
        return logits.unflatten(0, (2, -1))

    def _name_places(self, batch: Sequence[tuple[torch.Tensor, Words, Words, NDArray[np.float32]]]) -> torch.Tensor:
        vectors = torch.stack(
            [torch.cat([rows[a:b].mean(0), rows[trigger[1] - 1]]) for rows, trigger, (a, b), _ in batch]
        )
        priors = torch.from_numpy(np.stack([priors for *_, priors in batch])).to(vectors.device)
        blind = priors.clone()
        blind[:, :3] = 0
        return torch.stack([self.categories(vectors, priors), self.categories(vectors, blind)])

    def _chances(self, logits: torch.Tensor) -> torch.Tensor:
        informed, blind = logits.softmax(2).cpu()
        return torch.lerp(informed, blind, self.options.blind_share)


def _sentences(document: Document) -> list[Sentence]:
    return [sentence for sentence in document.sentences if sentence.parse.tokens]


def _links(document: Document, mentions: Sequence[Mention]) -> Iterator[Link]:
    """Each trigger in order, with the places that the rules would give it."""
    placed: dict[int, list[tuple[Words, Finding]]] = by_sentence(document, describe_mentions(document, mentions))
    for sentence in document.sentences:
        triggers = [trigger for trigger, _ in placed[sentence.start]]
        for trigger, finding in placed[sentence.start]:
            sites = hints.sites(document, sentence, finding.anatomy)
            yield Link(
                document,
                sentence,
                trigger,
                hints.link_hints(len(sentence.parse.words), trigger, triggers, sites),
                sites,
            )


def _hidden(given: Sequence[Hints], columns: list[int]) -> list[Hints]:
    blind = [rows.copy() for rows in given]
    for rows in blind:
        rows[:, columns] = HIDDEN
    return blind


def _loss(logits: torch.Tensor, targets: list[int], scale: int) -> torch.Tensor:
    """Summed, so that a word counts the same in a batch of short sentences as in one of long ones."""
    wanted = torch.tensor(targets * 2, device=logits.device)
    return functional.cross_entropy(logits.flatten(0, 1), wanted, reduction="sum") / scale
