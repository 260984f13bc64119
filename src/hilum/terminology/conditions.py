"""The words for findings, diagnoses and symptoms, with what each says by itself.

In data/conditions, a list has one concept between commas or line breaks. Its synonyms and word forms are joined
by " = ", and the first is its name. "stone: gallstone = cholelithiasis" adds words to a concept that stands elsewhere.
"""

from collections.abc import Iterator
from functools import cache
from typing import Literal, get_args

from msgspec import Struct

from hilum.records import Category, FindingType, IndicationKind
from hilum.terminology.anatomy import CATEGORIES, Region
from hilum.terminology.files import DATA, load
from hilum.terminology.lexicon import Lexicon, expand

Weight = Literal["urgent", "important", "minor"]
"""Minor findings are the chronic or incidental ones that radiologists leave out of an impression."""

Role = Literal["noun", "named", "adjective", "generic", "descriptor", "state", "neutral", "vague", "node"]
"""When a term is a finding's trigger.

- noun: always.
- named: always, but only its last word; the others are its place ("heart failure").
- adjective: unless it describes another trigger ("enlarged", "compressing").
- generic: unless a more telling trigger stands next to it ("lesion", "focus").
- descriptor: only of a named place, when it describes no other finding ("hypointense", "irregular").
- state: as an adjective, unless the sentence calls it normal ("distended").
- neutral: unless the sentence calls it normal ("enhancement", "uptake").
- vague: as neutral, and only with a place of its own ("changes", "air").
- node: only if the sentence calls it enlarged or diseased.
"""


class Condition(Struct, frozen=True, gc=False):
    """What a term means. A word form like `*itis` has that as its concept: the word found is then its name.

    `type` is "Indication" for a symptom or an event, which counts only as a reason for the exam.
    `abnormal` tells whether the term alone, affirmed, states an abnormality on the images.
    `category` and `region` are the place that it implies.
    """

    concept: str
    type: FindingType
    abnormal: bool
    kind: IndicationKind
    weight: Weight
    role: Role
    category: Category | None
    region: Region


class _Group(Struct, forbid_unknown_fields=True):
    type: FindingType = "Medical_Problem"
    kind: IndicationKind = "non-neoplastic"
    role: Role = "noun"
    category: str | None = None
    region: Region = "any"
    urgent: str = ""
    important: str = ""
    minor: str = ""

    def __post_init__(self) -> None:
        if self.category is not None and self.category not in CATEGORIES:
            raise ValueError(f"Unknown anatomy category {self.category!r}")


class _File(Struct, forbid_unknown_fields=True):
    group: list[_Group] = []
    look_alikes: str = ""


@cache
def conditions() -> Lexicon[Condition | None]:
    """Each term's condition, or None for a phrase that only looks like one ("tumor board", "stoma")."""
    lexicon: Lexicon[Condition | None] = Lexicon()
    for phrase, condition in _entries():
        lexicon.add(phrase, condition)
    return lexicon


@cache
def synonyms() -> dict[str, list[str]]:
    """Each concept's phrases, as they are spelt. A word form like `*itis` has none."""
    names: dict[str, list[str]] = {}
    for phrase, condition in _entries():
        if condition:
            names.setdefault(condition.concept, []).extend([phrase] * ("*" not in phrase))
    return names


def _entries() -> Iterator[tuple[str, Condition | None]]:
    for path in sorted((DATA / "conditions").glob("*.toml")):
        file = load(path, _File)
        for group in file.group:
            yield from _group_entries(group)
        yield from ((phrase, None) for phrase in expand(file.look_alikes))


def _group_entries(group: _Group) -> Iterator[tuple[str, Condition]]:
    abnormal = group.type != "Indication" and group.role in ("noun", "named", "adjective", "generic")
    category = CATEGORIES[group.category] if group.category else None
    for weight in get_args(Weight):
        for entry in getattr(group, weight).replace("\n", ",").split(","):
            concept, _, forms = entry.rpartition(":")
            if phrases := list(expand(forms.replace(" = ", ","))):
                name = concept.strip() or phrases[0]
                condition = Condition(
                    name, group.type, abnormal, group.kind, weight, group.role, category, group.region
                )
                for phrase in phrases:
                    yield phrase, condition
