"""What all learned drafters share: a model proposes, and the first proposal that passes the gate goes out."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from msgspec import Struct

from hilum.nn.network import Example, Labels, Saved
from hilum.records import Analysis
from hilum.tasks import Fields
from hilum.tasks.impression.check import checked
from hilum.tasks.impression.draft import draft
from hilum.tasks.impression.learned.grounds import Grounds
from hilum.tasks.impression.learned.scope import Scope
from hilum.tasks.impression.learned.texts import MAX_FINDINGS, as_draft, source_text, tidy
from hilum.tasks.impression.ranking import Rank
from hilum.tasks.impression.score import reference
from hilum.tasks.learned import LearnedModel
from hilum.text.document import Document

NEXT_CANDIDATE = "The model's first draft failed the checks against the findings, so a later one was taken."
NONE_PASSED = "The draft is the rules': none of the model's drafts passed the checks against the findings."
UNLIKE_TRAINING = "The draft is the rules': the report is unlike those that the model was trained on."
TOO_LONG = f"The draft is the rules': the model does not read more than {MAX_FINDINGS:,} characters."
NOT_LEARNED = f"The findings are missing, or they or the impression have over {MAX_FINDINGS:,} characters: left out."

Proposer = Callable[[Sequence[Grounds]], Sequence[Iterable[str]]]


class DraftOptions(Struct, frozen=True, forbid_unknown_fields=True):
    gate: bool = True
    """Without it the model's first draft goes out as it is, with the checker's alarms."""


class Drafter(LearnedModel[Example]):
    def __init__(self, options: Any, labels: Labels, saved: Saved | None = None) -> None:
        super().__init__(options, labels, saved)
        self.scope = Scope(saved)

    @classmethod
    def find_labels(cls, options: Any, records: Sequence[Analysis]) -> Labels:
        return {}

    def source(self, document: Document) -> str:
        """What the model reads."""
        return source_text(document)

    def remember(self, documents: Iterable[Document], gold: Sequence[Analysis]) -> None:
        self.lessons(documents, gold)

    def lessons(self, documents: Iterable[Document], gold: Sequence[Analysis]) -> list[tuple[str, str]]:
        """Of all training reports, which on the way set the model's scope."""
        found = []
        for document, record in zip(documents, gold, strict=True):
            if lesson := self.lesson(document, record):
                self.scope.learn(document)
                found.append(lesson)
        return found

    def lesson(self, document: Document, gold: Analysis) -> tuple[str, str] | None:
        """What the model should read and write, if the report can teach that."""
        source, target = self.source(document), tidy(reference(gold) or "")
        fits = source_text(document) and target and max(len(source), len(target)) <= MAX_FINDINGS
        return (source, target) if fits else None

    def examples(self, document: Document, gold: Analysis) -> Iterator[Example]:
        if lesson := self.lesson(document, gold):
            yield self.example(document, *lesson)
        else:
            document.warnings.append(NOT_LEARNED)

    @abstractmethod
    def example(self, document: Document, source: str, target: str) -> Example: ...

    @abstractmethod
    def propose(self, reports: Sequence[Grounds]) -> Sequence[Iterable[str]]:
        """Each report's candidates, the best first."""

    def predict(self, documents: Sequence[Document]) -> list[Fields]:
        return self.choose(documents, self.propose)

    def choose(self, documents: Sequence[Document], propose: Proposer) -> list[Fields]:
        reports = [Grounds(document) for document in documents]
        asked = [grounds for grounds in reports if self._can_read(grounds)]
        drafts = {grounds: self._first(grounds, found) for grounds, found in zip(asked, propose(asked), strict=True)}
        return [{"impression": checked(g.document, drafts.get(g) or draft(g.document, g.outline))} for g in reports]

    def _can_read(self, grounds: Grounds) -> bool:
        document = grounds.document
        if grounds.outline.best == Rank.SILENT:
            return False
        if len(self.source(document)) > MAX_FINDINGS:
            document.warnings.append(TOO_LONG)
        elif self.options.gate and not self.scope.admits(document):
            document.warnings.append(UNLIKE_TRAINING)
        else:
            return True
        return False

    def _first(self, grounds: Grounds, candidates: Iterable[str]) -> str | None:
        for rank, text in enumerate(map(as_draft, candidates)):
            if text and (not self.options.gate or grounds.judge(text).passes):
                grounds.document.warnings += [NEXT_CANDIDATE] * (rank > 0)
                return text
        grounds.document.warnings.append(NONE_PASSED)
        return None


class Joint(NamedTuple):
    """Several models that propose together, under the scope and the gate of one."""

    leader: Drafter[Any]
    propose: Proposer

    def __call__(self, documents: Sequence[Document]) -> list[Fields]:
        with torch.inference_mode():
            return self.leader.choose(documents, self.propose)
