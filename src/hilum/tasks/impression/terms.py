"""The words of impression.toml, which explains each list."""

from functools import cache

from msgspec import Struct

from hilum.terminology.anatomy import Region
from hilum.terminology.files import DATA, load
from hilum.terminology.grammar import grammar
from hilum.terminology.lexicon import Lexicon, expand
from hilum.terminology.words import word_set

Words = frozenset[str]


class Usual(Struct, frozen=True, forbid_unknown_fields=True):
    """What an impression says of an exam with nothing to report."""

    text: str
    regions: tuple[Region, ...] = ()
    modality: str | None = None
    words: str = ""


class Terms(Struct, frozen=True):
    kin: dict[str, Words]
    """Each concept's relatives."""
    signs: Words
    diagnoses: Words
    unspecific: Words
    can_settle: Words
    wear: Words
    acute: Words
    harmless: Lexicon[bool]
    enlarged: dict[str, str]
    """By the organ's phrase."""
    usual: list[Usual]
    small: Words
    """Articles, prepositions and the like."""
    settled: Words
    slight: Words
    severe: Words
    qualifiers: Words
    explains: Words
    artifacts: Words
    lies_well: Words
    pressing: Words
    limits: Words
    pronouns: Words
    advice: Words
    tubes: Words
    normal: Words
    normal_as_predicate: Words
    expected: Words
    ordinary: Words


class _File(Struct, forbid_unknown_fields=True):
    kin: str
    signs: str
    diagnoses: str
    unspecific: str
    can_settle: str
    wear: str
    acute: str
    harmless: str
    words: dict[str, str]
    enlarged: dict[str, str]
    usual: list[Usual]


@cache
def terms() -> Terms:
    file, rules = load(DATA / "impression.toml", _File), grammar()
    kin: dict[str, Words] = {}
    for group in (frozenset(expand(line)) for line in file.kin.splitlines()):
        kin.update({concept: group.union(kin.get(concept, ())) for concept in group})
    small = rules.stops | rules.articles
    words = {name: word_set(text) for name, text in file.words.items()}
    words["ordinary"] |= (
        small | rules.sides | (rules.directions - {"high", "low"}) | rules.parts | rules.exams | words["normal"]
    )
    return Terms(
        kin,
        frozenset(expand(file.signs)),
        frozenset(expand(file.diagnoses)),
        frozenset(expand(file.unspecific)),
        frozenset(expand(file.can_settle)),
        frozenset(expand(file.wear)),
        frozenset(expand(file.acute)),
        Lexicon([(file.harmless, True)]),
        {organ: word for word, organs in file.enlarged.items() for organ in expand(organs)},
        file.usual,
        small,
        **words,
    )
