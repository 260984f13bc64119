"""Answers as text, in the vanilla and building-block formats (Table 9), and the way back from text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple, TypeVar, get_args

from hilum.records import Category, FindingType
from hilum.tasks.findings.generative.events import Event, Range, Site
from hilum.tasks.findings.generative.prompts import Question, Style
from hilum.terminology.anatomy import CATEGORIES, UNDETERMINED

T = TypeVar("T")

State = Literal["triggers", "type", "spans", "category"]
"""Trigger detection, trigger classification, span detection and anatomy classification."""

NONE = "none"
_RESERVED = re.compile(r"[\[\]|,:=]")


class Notation(NamedTuple):
    """The words that open each state in either format, and the names of the labels."""

    blocks: Mapping[State, str]
    vanilla: Mapping[State, str]
    labelled: str
    types: Mapping[FindingType, str]
    categories: Mapping[Category, str]


def _short_name(pair: Category) -> str:
    """A child names its parent, unless it is undetermined. "Bone and or Joint" is "bone"."""
    return (pair.parent if pair.child == UNDETERMINED else pair.child).lower().partition(" and or ")[0]


NOTATIONS: dict[Style, Notation] = {
    "paper": Notation(
        blocks={
            "triggers": "state: trigger detection answer:",
            "type": "state: trigger classification answer:",
            "spans": "state: span detection answer:",
            "category": "state: classification answer:",
        },
        vanilla={"type": "trigger:", "category": "anatomies:"},
        labelled="{} [ {} ]",
        types={kind: kind for kind in get_args(FindingType)},
        categories={pair: f"{pair.parent} | {pair.child}" for pair in CATEGORIES.values()},
    ),
    "compact": Notation(
        blocks={"triggers": "Find", "type": "Type", "spans": "Site", "category": "Class"},
        vanilla={"type": "Type", "category": "Class"},
        labelled="{} = {}",
        types={"Indication": "indication", "Lesion": "mass", "Medical_Problem": "problem"},
        categories={pair: _short_name(pair) for pair in CATEGORIES.values()}
        | {
            CATEGORIES["Skin/Skin and or Mucous Membrane"]: "skin surface",
            CATEGORIES["Musculo-Skeletal/Skeletal and or Smooth Muscle"]: "muscle",
            CATEGORIES["Neurological/Spine Unspecified"]: "spine",
            CATEGORIES["Neurological/Cerebrospinal Fluid Pathway"]: "fluid pathway",
            CATEGORIES["Neurological/Cerebrovascular System"]: "cerebral vessel",
            CATEGORIES["Respiratory/Pleural Membrane"]: "pleura",
            CATEGORIES["Thoracic/Undetermined"]: "chest",
        },
    ),
}


def write_answer(question: Question, events: Sequence[Event], style: Style) -> str:
    """The target. For a question about a trigger or a span, `events` is that one event, with that one site."""
    notation = NOTATIONS[style]
    openers = notation.blocks if question.blocks else notation.vanilla

    def quote(span: Range) -> str:
        words = " ".join(_RESERVED.sub(" ", question.passage.text[slice(*span)]).split())
        return words.lower() if style == "compact" else words

    def state(name: State, items: Sequence[str]) -> list[str]:
        return [f"{openers[name]} {', '.join(items) or NONE}"] if name in openers else []

    def categories(sites: Sequence[Site]) -> list[str]:
        items = [notation.labelled.format(quote(site.span), notation.categories[site.category]) for site in sites]
        groups = [[item] for item in items] if question.blocks else [items]
        return [text for group in groups if group for text in state("category", group)]

    task, parts = question.task, []
    if task in ("triggers", "events"):
        parts += state("triggers", [quote(event.trigger) for event in events])
    for event in events:
        if task in ("type", "events") or (task == "triggers" and not question.blocks):
            parts += state("type", [notation.labelled.format(quote(event.trigger), notation.types[event.type])])
        if task in ("spans", "anatomy", "events"):
            parts += state("spans", [quote(site.span) for site in event.sites])
        if task in ("category", "anatomy", "events"):
            parts += categories(event.sites)
    return " ".join(parts) or NONE


class Item(NamedTuple):
    """A phrase of an answer, with its label as written. `state` is None for text that stands before any state."""

    state: State | None
    phrase: str
    label: str


def read_answer(text: str, style: Style, blocks: bool) -> Iterator[Item]:
    notation = NOTATIONS[style]
    states = {opener: state for state, opener in (notation.blocks if blocks else notation.vanilla).items()}
    parts = ["", *re.split(f"({'|'.join(states)})", text)]
    for opener, body in zip(parts[::2], parts[1::2], strict=True):
        for item in body.split(","):
            phrase, _, label = item.replace("[", "=").partition("=")
            if item.strip() not in ("", NONE):
                yield Item(states.get(opener), phrase.strip(), label.strip(" ]"))


def read_label(written: str, names: Mapping[T, str]) -> T | None:
    """The label of that name or, for a slip of spelling, the nearest. None if nothing is near."""
    labels = {name: label for label, name in names.items()}
    if written in labels:
        return labels[written]
    return next((labels[name] for name in get_close_matches(written, labels, 1, 0.75)), None)
