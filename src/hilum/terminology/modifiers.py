"""Words for change and for side."""

from functools import cache
from typing import NamedTuple

from msgspec import Struct

from hilum.records import Side, Trend
from hilum.terminology.files import DATA, load
from hilum.terminology.lexicon import Lexicon
from hilum.terminology.words import word_set


class _File(Struct, forbid_unknown_fields=True):
    clause_ends: str
    denials: str
    not_trend: str
    not_side: str
    trend: dict[Trend, str]
    side: dict[Side, str]


class Modifiers(NamedTuple):
    """A phrase whose value is None only looks like a trend or a side."""

    trends: Lexicon[Trend | None]
    sides: Lexicon[Side | None]
    clause_ends: frozenset[str]
    denials: frozenset[str]


@cache
def modifiers() -> Modifiers:
    file = load(DATA / "modifiers.toml", _File)
    return Modifiers(
        Lexicon([*((phrases, trend) for trend, phrases in file.trend.items()), (file.not_trend, None)]),
        Lexicon([*((phrases, side) for side, phrases in file.side.items()), (file.not_side, None)]),
        word_set(file.clause_ends),
        word_set(file.denials),
    )
