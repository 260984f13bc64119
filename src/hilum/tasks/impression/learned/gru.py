"""The GRU summarizer as a drafter: its words, its images, and beam search by one network or by several together."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple

import torch
from msgspec import Meta

from hilum.errors import require
from hilum.nn.batching import map_batches
from hilum.nn.beam import beam_search
from hilum.nn.network import Labels, Saved
from hilum.nn.recipe import Share
from hilum.records import Analysis, Report
from hilum.tasks import Annotator
from hilum.tasks.impression.learned.cgru import END, PAD, START, UNKNOWN, ConditionalGru, Fusion
from hilum.tasks.impression.learned.drafter import Drafter, DraftOptions, Joint
from hilum.tasks.impression.learned.grounds import Grounds
from hilum.tasks.impression.learned.texts import source_text, tidy
from hilum.tasks.impression.score import reference
from hilum.text.document import Document

MAX_WORDS = 200
"""In a draft. One that does not end by then is no candidate."""

_MARKS = ["<pad>", "<start>", "<end>", "<unknown>"]
_WORD = re.compile(r"\w+(?:(?:[-/']|(?<=\d)[.:](?=\d))\w+)*|\S")
_OPENING = re.compile(r"(?:^|\. )[A-Z](?![A-Z\d])")
_WORDS_IN_BATCH = 2048

Width = Annotated[int, Meta(ge=1, le=4096)]


class Options(DraftOptions, frozen=True):
    fusion: Fusion = "none"
    checkpoint: str = "torchxrayvision:densenet121-res224-all"
    """The image encoder, which only a fusion needs."""
    embedding: Width = 200
    width: Width = 320
    dropout: tuple[Share, Share, Share] = (0.4, 0.5, 0.5)
    """Of the source embeddings, the annotations and the bottleneck."""
    image_dropout: Share = 0.1
    """The share of training steps in which a report is shown without its image."""
    beams: Annotated[int, Meta(ge=1, le=64)] = 8


class Example(NamedTuple):
    source: list[int]
    target: list[int]
    image: torch.Tensor | None


class GruDrafter(Drafter[Example]):
    Options = Options

    def __init__(self, options: Any, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self._ids = {side: {word.lower(): at for at, word in enumerate(words)} for side, words in labels.items()}
        self._features, features = None, 0
        if options.fusion != "none":
            self.vision = require("hilum.nn.vision", "xray").ImageEncoder(options.checkpoint, saved)
            self._features = require("hilum.tasks.impression.learned.features", "xray").ImageFeatures(self.vision)
            features = self.vision.width
        sizes = len(labels["source"]), len(labels["target"])
        self.gru = ConditionalGru(sizes, options.embedding, options.width, options.dropout, options.fusion, features)

    @classmethod
    def find_labels(cls, options: Any, records: Sequence[Analysis]) -> Labels:
        """Every word of the findings, and every word of the impressions."""
        sources = (source_text(Document(Report(record.id, record.text))) or record.text for record in records)
        return {"source": _vocabulary(sources), "target": _vocabulary(tidy(reference(r) or "") for r in records)}

    def _encode(self, side: str, text: str) -> list[int]:
        return [*(self._ids[side].get(word, UNKNOWN) for word in _WORD.findall(text.lower())), END]

    def _image(self, document: Document) -> torch.Tensor | None:
        return self._features.of(document) if self._features else None

    def example(self, document: Document, source: str, target: str) -> Example:
        return Example(self._encode("source", source), self._encode("target", target), self._image(document))

    def length(self, example: Example) -> int:
        return len(example.source)

    def forward(self, examples: Sequence[Example]) -> torch.Tensor:
        sources, targets, images = zip(*examples, strict=True)
        shown = [image if random.random() >= self.options.image_dropout else None for image in images]
        loss: torch.Tensor = self.gru(sources, targets, shown)
        return loss

    def propose(self, reports: Sequence[Grounds], members: Sequence["GruDrafter"] = ()) -> list[list[str]]:
        return search(members or [self], [grounds.document for grounds in reports], self.options.beams)

    def joined(self, members: Sequence[Annotator]) -> Joint | None:
        """`members` as one decoder, if all are GRUs with this one's words."""
        alike = [member for member in members if isinstance(member, GruDrafter) and member.labels == self.labels]
        return Joint(self, partial(self.propose, members=alike)) if len(alike) == len(members) else None


def search(members: Sequence[GruDrafter], documents: Sequence[Document], beams: int) -> list[list[str]]:
    """Each report's drafts, the best first. The members' log-probabilities are summed at each step."""
    words = members[0].labels["target"]

    def work(batch: list[tuple[list[int], Document]]) -> Iterator[list[str]]:
        sources = [source for source, _ in batch]
        decoders = [m.gru.decoder(sources, [m._image(document) for _, document in batch]) for m in members]

        def step(rows: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
            summed = torch.stack([decoder(rows, tokens) for decoder in decoders]).sum(0)
            summed[:, [PAD, START, UNKNOWN]] = -torch.inf
            return summed

        for beam in beam_search(step, len(batch), START, END, beams, MAX_WORDS):
            yield [" ".join(words[token] for token in found.tokens) for found in beam]

    jobs = [(members[0]._encode("source", source_text(document)), document) for document in documents]
    return map_batches(work, jobs, lambda job: len(job[0]), _WORDS_IN_BATCH)


def _vocabulary(texts: Iterable[str]) -> list[str]:
    """Each word in its commonest spelling inside a sentence, so that "COPD" and "Bochdalek" keep their capitals."""
    counts = Counter(word for text in texts for word in _WORD.findall(_OPENING.sub(lambda a: a[0].lower(), text)))
    spellings = {word.lower(): word for word, _ in reversed(counts.most_common())}
    return [*_MARKS, *sorted(spellings.values())]
