"""The three-step, two-step and one-step pipelines (section 3.1), and the pass that normalises anatomy again."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from hilum.nn.seq2seq import Generation, Seq2Seq
from hilum.tasks.findings.generative.align import Aligner
from hilum.tasks.findings.generative.answers import NOTATIONS, Item, read_answer, read_label
from hilum.tasks.findings.generative.events import Event, Passage, Range, Site
from hilum.tasks.findings.generative.prompts import Context, Question, Style, Task, write_prompt

Pipeline = Literal["blocks", "one-step", "two-step", "three-step", "normaliser"]
"""All but "blocks" are in the vanilla format. "normaliser" is the third step alone, on the rules' spans."""

Fault = Literal["unfinished", "unparsed", "unaligned", "unlabelled"]

_MOST_WRITTEN = 512
_MOST_REMEMBERED = 100_000


@dataclass
class Extraction:
    """A passage's events so far, what went wrong on the way, and the cost as Table 4 counts it."""

    passage: Passage
    events: list[Event] = field(default_factory=list)
    faults: Counter[Fault] = field(default_factory=Counter)
    passes: int = 0
    tokens: int = 0


class Reader:
    """Asks a T5 a pipeline's questions. With `remember`, for weights that no longer change, it keeps its answers."""

    def __init__(self, t5: Seq2Seq, style: Style, remember: bool = False) -> None:
        self._t5, self._style, self._notation = t5, style, NOTATIONS[style]
        self._room = _MOST_REMEMBERED if remember else 0
        self._answers: dict[str, Generation] = {}

    def in_one_step(self, found: Sequence[Extraction], blocks: bool) -> None:
        self._find("events", found, blocks)

    def in_two_steps(self, found: Sequence[Extraction]) -> None:
        """Triggers, then the anatomy of each. With `normalise` after it, this is the three-step pipeline."""
        self._find("triggers", found, blocks=False)
        asked = [(each, Question("anatomy", each.passage, event.trigger)) for each in found for event in each.events]
        answers = iter(self._ask(asked))
        for each in found:
            aligner = Aligner(each.passage.text)
            each.events = [e._replace(sites=self._sites(each, aligner, e.trigger, next(answers))) for e in each.events]

    def normalise(self, found: Sequence[Extraction], contexts: Sequence[Context], blocks: bool) -> None:
        """Ask for each span's category by itself. Where that gives none, the span keeps the one that it had."""
        asked = [
            (each, Question("category", each.passage, span, blocks, context))
            for each, context in zip(found, contexts, strict=True)
            for span in dict.fromkeys(site.span for event in each.events for site in event.sites)
        ]
        for (each, question), items in zip(asked, self._ask(asked), strict=True):
            if category := read_label(items[0].label if items else "", self._notation.categories):
                new = Site(question.about, category)
                each.events = [
                    event._replace(sites=[new if site.span == new.span else site for site in event.sites])
                    for event in each.events
                ]
            else:
                each.faults["unlabelled"] += 1

    def _find(self, task: Task, found: Sequence[Extraction], blocks: bool) -> None:
        answers = self._ask([(each, Question(task, each.passage, blocks=blocks)) for each in found])
        for each, items in zip(found, answers, strict=True):
            each.events = self._events(each, items)

    def _ask(self, asked: Sequence[tuple[Extraction, Question]]) -> list[list[Item]]:
        """The items of each answer. Equal prompts are decoded once."""
        answers = self._answers = self._answers if len(self._answers) <= self._room else {}
        prompts = [write_prompt(question, self._style) for _, question in asked]
        new = {p: self._limit(question) for p, (_, question) in zip(prompts, asked, strict=True) if p not in answers}
        answers.update(zip(new, self._t5.generate(list(new), list(new.values())), strict=True))
        read = []
        for prompt, (each, question) in zip(prompts, asked, strict=True):
            answer = answers[prompt]
            each.passes += 1
            each.tokens += answer.read + answer.written
            items = list(read_answer(answer.text, self._style, question.blocks))
            if not answer.finished:
                each.faults["unfinished"] += 1
                del items[-1:]  # It may be cut in the middle.
            elif not answer.text.strip() or any(item.state is None for item in items):
                each.faults["unparsed"] += 1
            read.append([item for item in items if item.state])
        return read

    def _limit(self, question: Question) -> int:
        """Room for any real answer, and little for a loop. The paper's labels and states are long."""
        if self._style == "paper":
            return _MOST_WRITTEN
        letters = len(" ".join(question.passage.text.lower().split()))
        return min(48 + letters * (2 if question.task == "events" else 1), _MOST_WRITTEN)

    def _events(self, each: Extraction, items: Sequence[Item]) -> list[Event]:
        """Each classified trigger opens an event, and the anatomy up to the next one is its own."""
        if not items:
            return []
        aligner = Aligner(each.passage.text)
        opened = [index for index, item in enumerate(items) if item.state == "type"]
        _count_unclassified(each, items, "triggers", len(opened))
        if any(item.state != "triggers" for item in items[: opened[0] if opened else None]):
            each.faults["unparsed"] += 1
        events: dict[Range, Event] = {}
        for first, stop in zip(opened, [*opened[1:], None], strict=False):
            trigger = aligner.trigger(items[first].phrase, events)
            kind = read_label(items[first].label, self._notation.types)
            if not trigger or not kind:
                each.faults["unlabelled" if trigger else "unaligned"] += 1
                continue
            event = events.get(trigger, Event(trigger, kind))
            sites = [*event.sites, *self._sites(each, aligner, trigger, items[first + 1 : stop])]
            events[trigger] = event._replace(sites=list({site.span: site for site in sites}.values()))
        return list(events.values())

    def _sites(self, each: Extraction, aligner: Aligner, trigger: Range, items: Sequence[Item]) -> list[Site]:
        classified = [item for item in items if item.state == "category"]
        _count_unclassified(each, items, "spans", len(classified))
        sites: dict[Range, Site] = {}
        for item in classified:
            span = aligner.anatomy(item.phrase, trigger, sites)
            category = read_label(item.label, self._notation.categories)
            if span and category:
                sites.setdefault(span, Site(span, category))
            else:
                each.faults["unlabelled" if span else "unaligned"] += 1
        return list(sites.values())


def _count_unclassified(each: Extraction, items: Sequence[Item], detection: str, classified: int) -> None:
    if (missing := sum(item.state == detection for item in items) - classified) > 0:
        each.faults["unlabelled"] += missing
