"""A tagger that reads the words and the rules' answers. It tags triggers, then each trigger's places, and names those.

Rules are right more often on the text that they were written from than on new text, so a network that always sees
them learns only to copy. In training, rare words therefore lose their hints at random, as new words will.
A few dozen reports are too few for that: there the network starts from the rules' answer, and learns only corrections.
Assertion, size, trend and the rest come from the rules' engine.
"""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from msgspec import Meta, Struct, structs
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from hilum.errors import HilumError
from hilum.nn.batching import map_batches
from hilum.nn.encoder import Encoder
from hilum.nn.network import Labels, Saved
from hilum.nn.recipe import Share
from hilum.records import Analysis, Anatomy
from hilum.tasks import Fields
from hilum.tasks.findings.learned import hints
from hilum.tasks.findings.learned.hints import BY_RULES, BY_VOCABULARY, PAIRS, TYPES, Hints, Link, Priors, Site
from hilum.tasks.findings.learned.layers import CategoryHead, WordTagger, by_length
from hilum.tasks.findings.learned.tags import to_spans
from hilum.tasks.findings.learned.words import Pieces, Words, by_sentence, place, to_pieces
from hilum.tasks.findings.rules import Mention, describe_mentions, document_findings
from hilum.tasks.learned import LearnedModel
from hilum.terminology.anatomy import CATEGORIES
from hilum.text.document import Document
from hilum.text.sentences import Sentence

_FEW_FINDINGS = 5000
_HEAD_START = 5.0
_WORDS_AT_ONCE = 2048
_LABELS = {"trigger": [*map(str, TYPES)], "anatomy": list(CATEGORIES)}


class Options(Struct, frozen=True, forbid_unknown_fields=True):
    checkpoint: str = "google-bert/bert-base-uncased"
    width: Annotated[int, Meta(ge=2, le=4096, multiple_of=2)] = 192
    dropout: Share = 0.2
    forgetting: Annotated[float, Meta(ge=0)] = 1.0
    """In training, a word that was seen n times loses its hints with chance forgetting / (forgetting + n)."""
    trigger_deference: Share = 0.45
    """The rules' share of the vote on each word. Near 0.5, the network overrules them only when it is very sure."""
    anatomy_deference: Share = 0.3
    head_start: Annotated[float, Meta(ge=0)] | None = None
    """Added to the logit of the rules' tag, and then the last stage forgets nothing. By default, on little data."""


class Event(NamedTuple):
    """A gold trigger with its gold places."""

    trigger: Words
    hints: Hints
    sites: list[Site]
    priors: list[Priors]


class Example(NamedTuple):
    pieces: Pieces
    words: list[str]
    hints: Hints
    tags: list[int]
    events: list[Event]


class Tagger(LearnedModel[Example]):
    Options = Options

    def __init__(self, options: Any, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels)
        if labels != _LABELS:
            raise HilumError("This tagger was trained with other types or anatomy categories. Train it again.")
        self.encoder = Encoder(options.checkpoint, saved)
        self.encoder.freeze_vocabulary()
        width, dropout = options.width, options.dropout
        self.project = nn.Sequential(nn.Dropout(dropout), nn.Linear(self.encoder.width, width), nn.LayerNorm(width))
        self.triggers = WordTagger(width, hints.WORD_HINTS, 2 * len(TYPES) + 1, dropout)
        self.of_trigger = nn.Linear(width, width)
        self.places = WordTagger(width, hints.LINK_HINTS, 3, dropout)
        self.categories = CategoryHead(2 * width, dropout)
        self._seen: Counter[str] = Counter()
        self._forgetting = 0.0

    @classmethod
    def find_labels(cls, options: Any, records: Sequence[Analysis]) -> Labels:
        return _LABELS

    def remember(self, documents: Iterable[Document], gold: Sequence[Analysis]) -> None:
        if self.options.head_start is None and sum(len(record.findings or ()) for record in gold) < _FEW_FINDINGS:
            deference = max(self.options.anatomy_deference, self.options.trigger_deference)
            self.options = structs.replace(self.options, head_start=_HEAD_START, anatomy_deference=deference)

    def begin_stage(self, name: str) -> None:
        self._forgetting = 0.0 if self.options.head_start and name == "training" else self.options.forgetting

    def examples(self, document: Document, gold: Analysis) -> Iterator[Example]:
        by_rules = by_sentence(document, document_findings(document))
        marked = by_sentence(document, gold.findings or ())
        mentions = [Mention(f.trigger.start, f.trigger.end, f.type) for found in marked.values() for _, f in found]
        links = {(link.sentence.start, link.trigger): link for link in hints.links(document, mentions)}
        for sentence in _sentences(document):
            events = []
            for trigger, finding in marked[sentence.start]:
                link, sites = links[sentence.start, trigger], hints.sites(document, sentence, finding.anatomy)
                priors = [hints.category_priors(link, site.words) for site in sites]
                events.append(Event(trigger, hints.link_hints(link), sites, priors))
            self._seen.update(sentence.parse.words)
            given = hints.word_hints(sentence, by_rules[sentence.start])
            tags = hints.trigger_tags(sentence, marked[sentence.start])
            yield Example(to_pieces(self.encoder, sentence.parse), sentence.parse.words, given, tags, events)

    def length(self, example: Example) -> int:
        return len(example.pieces.ids)

    def forward(self, examples: Sequence[Example]) -> torch.Tensor:
        """Cross-entropy of trigger tags, anatomy tags and categories.

        It is summed over words, so that one counts the same in a batch of short sentences as in one of long ones.
        """
        examples = [self._forget(example) for example in examples]
        words = self._words([example.pieces for example in examples])
        states, logits = self.triggers(words, [example.hints for example in examples], self.options.head_start)
        loss = _summed_loss(logits, [tag for example in examples for tag in example.tags])
        events = [(rows, event) for rows, example in zip(states, examples, strict=True) for event in example.events]
        if events:
            logits = self._tag_places([(rows, e.trigger) for rows, e in events], [e.hints for _, e in events])
            loss += _summed_loss(logits, [tag for rows, e in events for tag in hints.site_tags(e.sites, len(rows))])
        if named := [(rows, event.trigger, site.words) for rows, event in events for site in event.sites]:
            logits = self._name_places(named, np.stack([priors for _, event in events for priors in event.priors]))
            loss += _summed_loss(logits, [site.pair for _, event in events for site in event.sites]) / 2
        return loss / len(examples)

    def _forget(self, example: Example) -> Example:
        """The example as it would be if the vocabulary lacked some of its words, the rare ones above all."""
        rate = self._forgetting
        lost = np.array([random.random() * (rate + self._seen[word]) < rate for word in example.words])
        events = [
            event._replace(
                hints=_without(event.hints, (lost, BY_RULES)),
                priors=[
                    _without(priors, BY_VOCABULARY) if lost[slice(*site.words)].any() else priors
                    for site, priors in zip(event.sites, event.priors, strict=True)
                ],
            )
            for event in example.events
        ]
        return example._replace(hints=_without(example.hints, (lost, BY_VOCABULARY)), events=events)

    def predict(self, documents: Sequence[Document]) -> list[Fields]:
        parses = {sentence.parse.text: sentence.parse for document in documents for sentence in _sentences(document)}
        pieces = [to_pieces(self.encoder, parse) for parse in parses.values()]
        words = dict(zip(parses, map_batches(self._words, pieces, lambda item: len(item.ids)), strict=True))
        asked = []
        for document in documents:
            by_rules = by_sentence(document, document_findings(document))
            asked += [(words[s.parse.text], hints.word_hints(s, by_rules[s.start])) for s in _sentences(document)]
        tagged = iter(map_batches(self._find_triggers, asked, lambda item: len(item[0]), _WORDS_AT_ONCE))
        mentions: list[list[Mention]] = []
        links: list[tuple[torch.Tensor, Link]] = []
        for document in documents:
            states, found = {}, []
            for sentence in _sentences(document):
                states[sentence.start], triggers = next(tagged)
                spans = [(sentence.span(*trigger), TYPES[kind]) for trigger, kind in triggers]
                found += [Mention(span.start, span.end, kind) for span, kind in spans]
            mentions.append(found)
            links += [(states[link.sentence.start], link) for link in hints.links(document, found)]
        anatomy = iter(map_batches(self._find_places, links, lambda item: len(item[0]), _WORDS_AT_ONCE))
        return [
            {"findings": describe_mentions(document, [mention._replace(anatomy=next(anatomy)) for mention in found])}
            for document, found in zip(documents, mentions, strict=True)
        ]

    def _find_triggers(
        self, batch: list[tuple[torch.Tensor, Hints]]
    ) -> Iterator[tuple[torch.Tensor, list[tuple[Words, int]]]]:
        """Each sentence's word states, and its triggers with their types."""
        given = [rows for _, rows in batch]
        states, logits = self.triggers([words for words, _ in batch], given, self.options.head_start)
        return zip(states, _vote_on_spans(logits, given, self.options.trigger_deference), strict=True)

    def _find_places(self, batch: list[tuple[torch.Tensor, Link]]) -> list[list[Anatomy]]:
        deference = self.options.anatomy_deference
        given = [hints.link_hints(link) for _, link in batch]
        logits = self._tag_places([(rows, link.trigger) for rows, link in batch], given)
        spans = _vote_on_spans(logits, given, deference)
        found = [(rows, link, words) for (rows, link), own in zip(batch, spans, strict=True) for words, _ in own]
        if not found:
            return [[] for _ in batch]
        priors = np.stack([hints.category_priors(link, words) for _, link, words in found])
        logits = self._name_places([(rows, link.trigger, words) for rows, link, words in found], priors)
        pairs = iter(_vote(logits, priors[:, BY_RULES], deference).argmax(1).tolist())
        return [
            [place(link.sentence, words, PAIRS[next(pairs)]) for words, _ in own]
            for (_, link), own in zip(batch, spans, strict=True)
        ]

    def _words(self, batch: Sequence[Pieces]) -> list[torch.Tensor]:
        """For each sentence, a vector for each word, from its first and last pieces."""
        states = self.encoder([pieces.ids for pieces in batch])
        longest, flat = states.shape[1], states.flatten(0, 1)
        firsts = [row * longest + first for row, pieces in enumerate(batch) for first in pieces.firsts]
        lasts = [row * longest + stop - 1 for row, pieces in enumerate(batch) for stop in pieces.stops]
        return by_length(self.project(flat[firsts] + flat[lasts]), (pieces.firsts for pieces in batch))

    def _tag_places(self, batch: Sequence[tuple[torch.Tensor, Words]], given: Sequence[Hints]) -> torch.Tensor:
        """Anatomy tag logits, for each pair of a sentence's states and a trigger."""
        triggers = self.of_trigger(torch.stack([rows[stop - 1] for rows, (_, stop) in batch]))
        words = [rows + trigger for (rows, _), trigger in zip(batch, triggers, strict=True)]
        logits: torch.Tensor = self.places(words, given, self.options.head_start)[1]
        return logits

    def _name_places(self, batch: Sequence[tuple[torch.Tensor, Words, Words]], priors: Priors) -> torch.Tensor:
        """Category logits, for each triple of a sentence's states, a trigger and one of its places."""
        vectors = torch.stack([torch.cat([rows[a:b].mean(0), rows[stop - 1]]) for rows, (_, stop), (a, b) in batch])
        logits: torch.Tensor = self.categories(vectors, torch.from_numpy(priors).to(vectors.device))
        return logits


def _sentences(document: Document) -> list[Sentence]:
    return [sentence for sentence in document.sentences if sentence.parse.tokens]


def _without(values: NDArray[Any], where: Any) -> NDArray[Any]:
    kept = values.copy()
    kept[where] = 0
    return kept


def _summed_loss(logits: torch.Tensor, targets: list[int]) -> torch.Tensor:
    return functional.cross_entropy(logits, torch.tensor(targets, device=logits.device), reduction="sum")


def _vote(logits: torch.Tensor, by_rules: NDArray[np.float32], deference: float) -> torch.Tensor:
    return torch.lerp(logits.softmax(1).cpu(), torch.from_numpy(by_rules), deference)


def _vote_on_spans(logits: torch.Tensor, given: Sequence[Hints], deference: float) -> list[list[tuple[Words, int]]]:
    by_rules = np.eye(logits.shape[1], dtype=np.float32)[np.concatenate(given)[:, BY_RULES]]
    return [to_spans(chances.numpy()) for chances in by_length(_vote(logits, by_rules, deference), given)]
