"""The questions: the paper's (Table 9), and compact ones without the ontology, which is most of the paper's input."""

from bisect import bisect_left
from itertools import groupby
from typing import Literal, NamedTuple, get_args

from hilum.records import FindingType
from hilum.tasks.findings.generative.events import Passage, Range
from hilum.terminology.anatomy import CATEGORIES, UNDETERMINED
from hilum.text.parse import parse

Style = Literal["compact", "paper"]
Task = Literal["triggers", "anatomy", "category", "events", "type", "spans"]
"""The three steps, all of them at once, and the two subtasks that only multitask training asks."""

_WINDOW = 3
"""Tokens quoted on each side of the span that a question is about."""


class Context(NamedTuple):
    """Text from beyond the sentence, for before it and after the question."""

    before: str = ""
    after: str = ""


class Question(NamedTuple):
    """`blocks` asks for the answer in the building-block format. `about` is a trigger or an anatomy span."""

    task: Task
    passage: Passage
    about: Range = (0, 0)
    blocks: bool = False
    context: Context = Context()


_PAPER: dict[Task, str] = {
    "triggers": "Question: What are medical findings in this sentence?",
    "anatomy": 'Consider the medical finding "{span}" in the span "{window}", '
    "Question: What anatomy it occurs in? Where is it located?",
    "category": 'Consider the anatomy "{span}" in the span "{window}", '
    "which anatomy category it belongs to among listed options?",
    "events": "Question: What are medical findings in this sentence? What anatomy they occur in? "
    "which anatomy category they belong to among listed options?",
    "type": 'Consider the medical finding "{span}", Question: What is the type of this medical finding?',
    "spans": 'Consider the medical finding "{span}" in the span "{window}", '
    "Question: Please identify terms that describe the finding's anatomy locations.",
}
_COMPACT: dict[Task, str] = {
    "triggers": "List",
    "anatomy": "Where {span} In {window}",
    "category": "Class {span}",
    "events": "All",
    "type": "Type {span}",
    "spans": "Site {span} In {window}",
}

_TYPES = " | ".join(get_args(FindingType))
_ANATOMY = " ".join(
    f"{parent}: {', '.join(sorted((pair.child for pair in pairs), key=lambda child: child != UNDETERMINED))}"
    for parent, pairs in groupby(CATEGORIES.values(), lambda pair: pair.parent)
)


def write_prompt(question: Question, style: Style) -> str:
    """Compact prompts are in lower case, so that capitals mark their own words."""
    passage, (before, after) = question.passage, question.context
    span, window = passage.text[slice(*question.about)], _window(passage.text, question.about)
    if style == "paper":
        asked = _PAPER[question.task].format(span=span, window=window)
        parts = [before, passage.text, asked, "structured knowledge:", after, _ontology(question)]
    else:
        asked = _COMPACT[question.task].format(span=span.lower(), window=window.lower())
        form = "State" if question.blocks and question.task in ("events", "anatomy", "triggers") else ""
        section = "History" if passage.in_indication else ""
        parts = [before.lower(), section, passage.text.lower(), form, asked, after.lower()]
    return " ".join(" ".join(parts).split())


def _ontology(question: Question) -> str:
    if question.blocks or question.task == "events":
        return f"trigger types: {_TYPES} anatomy categories: {_ANATOMY}"
    return _TYPES if question.task == "triggers" else _ANATOMY


def _window(text: str, span: Range) -> str:
    if span[0] == span[1]:
        return ""
    words = parse(text)
    first, stop = (bisect_left(words.offsets, offset) for offset in span)
    return text[slice(*words.bounds(max(first - _WINDOW, 0), min(stop + _WINDOW, len(words.tokens))))]
