"""A fine-tuned T5 that writes the impression from the findings and, if asked, the indication."""

from collections.abc import Sequence
from typing import Annotated, Any

import torch
from msgspec import Meta

from hilum.nn.network import Labels, Saved
from hilum.nn.recipe import Share
from hilum.nn.seq2seq import Pair, Seq2Seq
from hilum.tasks.impression.learned.drafter import Drafter, DraftOptions
from hilum.tasks.impression.learned.grounds import Grounds
from hilum.tasks.impression.learned.texts import source_text
from hilum.text.document import Document

PROMPT = "summarize: "
MAX_PIECES = 200
"""In a draft. One that does not end by then is no candidate."""

_SPELLED = {
    "<": " less than ", "≤": " at most ", "≥": " at least ", "±": " plus or minus ", "×": " by ", "~": " circa ",
    "µ": "micro-", "μ": "micro-", "→": " going to ", "½": " 1/2", "¼": " 1/4", "¾": " 3/4",
}  # fmt: skip
"""Signs that T5's tokenizer would drop, or turn into digits."""


class Options(DraftOptions, frozen=True):
    checkpoint: str = "google/flan-t5-small"
    indication: bool = False
    beams: Annotated[int, Meta(ge=1, le=64)] = 4
    dropout: Share = 0.1
    lean: bool = True
    """Train with frozen embeddings and a sampled softmax."""


class T5Drafter(Drafter[Pair]):
    Options = Options

    def __init__(self, options: Any, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self.t5 = Seq2Seq(options.checkpoint, saved, dropout=options.dropout)
        self._written: set[int] = set()
        if options.lean and not saved:
            self.t5.freeze_vocabulary()

    def source(self, document: Document) -> str:
        return source_text(document, self.options.indication)

    def encode(self, source: str) -> list[int]:
        return self.t5.encode(PROMPT + spell(source))

    def example(self, document: Document, source: str, target: str) -> Pair:
        pair = Pair(self.encode(source), self.t5.encode(spell(target)))
        self._written.update(pair.target)
        self.t5.shortlist.update(*pair)
        return pair

    def length(self, example: Pair) -> int:
        return len(example.source)

    def forward(self, examples: Sequence[Pair]) -> torch.Tensor:
        loss: torch.Tensor = self.t5(examples, self._written if self.options.lean else None)
        return loss

    def propose(self, reports: Sequence[Grounds]) -> list[list[str]]:
        return self.write([self.source(grounds.document) for grounds in reports])

    def write(self, sources: Sequence[str]) -> list[list[str]]:
        """Each source's drafts, the best first. Findings that recur are decoded once."""
        distinct = list(dict.fromkeys(sources))
        found = self.t5.search([self.encode(source) for source in distinct], self.options.beams, MAX_PIECES)
        beams = dict(zip(distinct, found, strict=True))
        return [[unspell(self.t5.tokenizer.decode(h.tokens), source) for h in beams[source]] for source in sources]


def spell(text: str) -> str:
    return " ".join(text.translate(str.maketrans(_SPELLED)).split())


def unspell(text: str, source: str) -> str:
    """With the source's signs again, where their words stand before a number or a unit."""
    for sign, words in _SPELLED.items():
        if sign in source:
            text = text.replace(
                words if sign in "½¼¾" else words.lstrip(), sign + " " * (f"{sign} " in source and words[-1] == " ")
            )
    return text
