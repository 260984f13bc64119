"""The anatomy hierarchy of 16 parents and 71 children, and the words for each place in the body."""

from functools import cache
from typing import Literal

import msgspec
from msgspec import Struct

from hilum.records import Category
from hilum.terminology.files import DATA, load
from hilum.terminology.lexicon import Lexicon, Phrases, expand

Region = Literal["head", "neck", "chest", "breast", "abdomen", "pelvis", "spine", "limb", "any"]

UNDETERMINED = "Undetermined"
CATEGORIES = {
    f"{parent}/{child}": Category(parent, child)
    for parent, children in msgspec.json.decode((DATA / "categories.json").read_bytes()).items()
    for child in (*children, UNDETERMINED)
}
"""The 87 valid pairs, by "Parent/Child"."""


class Place(Struct, frozen=True):
    """One sense of an anatomical word. Its region is "any" if it occurs all over the body, like "artery"."""

    category: Category
    region: Region


class _Entry(Struct, forbid_unknown_fields=True):
    category: str
    region: Region
    phrases: Phrases

    def __post_init__(self) -> None:
        if self.category not in CATEGORIES:
            raise ValueError(f"Unknown anatomy category {self.category!r}")


class _File(Struct, forbid_unknown_fields=True):
    place: list[_Entry]


@cache
def places() -> Lexicon[tuple[Place, ...]]:
    """Each anatomical phrase with its senses, the usual one first."""
    senses: dict[str, tuple[Place, ...]] = {}
    for path in sorted((DATA / "anatomy").glob("*.toml")):
        for entry in load(path, _File).place:
            place = Place(CATEGORIES[entry.category], entry.region)
            for phrase in expand(entry.phrases):
                senses[phrase] = (*senses.get(phrase, ()), place)
    lexicon: Lexicon[tuple[Place, ...]] = Lexicon()
    for phrase, found in senses.items():
        lexicon.add(phrase, found)
    return lexicon
