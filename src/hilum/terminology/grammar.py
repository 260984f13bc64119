"""The small words that tie a finding to its places and attributes. data/findings.toml explains each list."""

from functools import cache
from typing import Literal, get_args

from msgspec import Struct

from hilum.records import Category
from hilum.terminology.anatomy import CATEGORIES, Place, Region
from hilum.terminology.files import DATA, load
from hilum.terminology.lexicon import Lexicon, expand
from hilum.terminology.words import word_set

Words = frozenset[str]
PhraseKind = Literal["nearby", "likened", "not_places", "patients", "remarks"]


class Grammar(Struct, frozen=True):
    """`Words` are stems. `stops` has every word that ends a noun phrase, and `edges` the articles too."""

    locatives: Words
    breaks: Words
    clause_ends: Words
    joints: Words
    articles: Words
    copulas: Words
    verbs: Words
    having: Words
    openers: Words
    glosses: Words
    asides: Words
    prefixes: Words
    sides: Words
    directions: Words
    vague: Words
    exam_links: Words
    parts: Words
    exams: Words
    normal: Words
    diseased: Words
    harmless: Words
    counts: Words
    ordinals: Words
    numbered: Words
    numerals: Words
    series: Words
    pronouns: Words
    things: Words
    not_things: Words
    telling: Words
    measuring: Words
    spreading: Words
    predicates: Words
    restarts: Words
    stops: Words
    edges: Words
    characteristics: Lexicon[bool]
    phrases: Lexicon[PhraseKind]
    placeless: frozenset[str]
    features: frozenset[str]
    relational: frozenset[str]
    collective: frozenset[str]
    extents: frozenset[str]
    node_regions: dict[Region, Place]
    unlisted: tuple[Place, ...]
    usual: dict[str, list[Place]]
    """By concept."""
    recast: dict[str, dict[str | Category, Place]]
    """By concept, then by the word or category that it replaces."""


class _Usual(Struct, forbid_unknown_fields=True):
    category: str
    region: Region
    concepts: str


class _Recast(_Usual):
    words: str = ""
    categories: str = ""


class _File(Struct, forbid_unknown_fields=True):
    characteristics: str
    nearby: str
    likened: str
    not_places: str
    patients: str
    remarks: str
    placeless: str
    features: str
    relational: str
    collective: str
    extents: str
    node_regions: dict[Region, str]
    not_characteristics: str
    words: dict[str, str]
    unlisted: dict[Region, str]
    usual: list[_Usual]
    recast: list[_Recast]


@cache
def grammar() -> Grammar:
    file = load(DATA / "findings.toml", _File)
    words = {name: word_set(text) for name, text in file.words.items()}
    words["verbs"] |= words["having"]
    words["directions"] |= words["ordinals"]
    words["measuring"] |= words["things"]
    stops = words["locatives"] | words["breaks"] | words["clause_ends"] | words["copulas"] | words["verbs"]
    usual: dict[str, list[Place]] = {}
    for entry in file.usual:
        for concept in expand(entry.concepts):
            usual.setdefault(concept, []).append(Place(CATEGORIES[entry.category], entry.region))
    recast: dict[str, dict[str | Category, Place]] = {}
    for rule in file.recast:
        replaced: list[str | Category] = [
            *word_set(rule.words),
            *(CATEGORIES[name] for name in expand(rule.categories)),
        ]
        for concept in expand(rule.concepts):
            recast.setdefault(concept, {}).update(
                dict.fromkeys(replaced, Place(CATEGORIES[rule.category], rule.region))
            )
    return Grammar(
        **words,
        stops=stops,
        edges=stops | words["articles"],
        characteristics=Lexicon([(file.characteristics, True), (file.not_characteristics, False)]),
        phrases=Lexicon((getattr(file, kind), kind) for kind in get_args(PhraseKind)),
        placeless=frozenset(expand(file.placeless)),
        features=frozenset(expand(file.features)),
        relational=frozenset(expand(file.relational)),
        collective=frozenset(expand(file.collective)),
        extents=frozenset(expand(file.extents)),
        node_regions={region: Place(CATEGORIES[name], region) for region, name in file.node_regions.items()},
        unlisted=tuple(Place(CATEGORIES[name], region) for region, name in file.unlisted.items()),
        usual=usual,
        recast=recast,
    )
