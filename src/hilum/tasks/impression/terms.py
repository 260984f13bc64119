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
    can_explain: Words
    benign: Words
    vague: Words
    effects: Words
    airspace: Words
    injuries: Words
    incidental: Words
    wear: Words
    acute: Words
    chronic: Words
    companions: Words
    minor_beside: dict[str, Words]
    matters_beside: dict[str, Words]
    shows: dict[str, Words]
    """The findings that show each diagnosis."""
    harmless: Lexicon[bool]
    enlarged: dict[str, str]
    """By the organ's phrase."""
    sizes: dict[Words, tuple[float, float]]
    """By the words that name the organ."""
    looks_for: Lexicon[str]
    usual: list[Usual]
    small: Words
    """Articles, prepositions and the like."""
    settled: Words
    stable: Words
    slight: Words
    severe: Words
    mild: Words
    lesser: Words
    faint: Words
    telling: Words
    qualifiers: Words
    explains: Words
    artifacts: Words
    innocent: Words
    lies_well: Words
    misplaced: Words
    placed: Words
    pressing: Words
    limits: Words
    pronouns: Words
    after_the: Words
    advice: Words
    told: Words
    tubes: Words
    devices: Words
    normal: Words
    normal_as_predicate: Words
    praise: Words
    """Both of those."""
    aspects: Words
    expected: Words
    ordinary: Words


class _File(Struct, forbid_unknown_fields=True):
    kin: str
    harmless: str
    concepts: dict[str, str]
    words: dict[str, str]
    minor_beside: dict[str, str]
    matters_beside: dict[str, str]
    enlarged: dict[str, str]
    sizes: dict[str, tuple[float, float]]
    looks_for: dict[str, str]
    shows: dict[str, str]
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
    words["qualifiers"] |= words["artifacts"] | words["innocent"] | words["explains"]
    words["praise"] = words["normal"] | words["normal_as_predicate"]
    words["lesser"] |= words["mild"] | words["stable"]
    words["telling"] |= words["severe"]
    words["after_the"] = words["pronouns"] - {"previously"}
    concepts = {name: frozenset(expand(text)) for name, text in file.concepts.items()}
    concepts["can_explain"] |= concepts["signs"]
    words["devices"] |= words["tubes"]
    return Terms(
        kin=kin,
        minor_beside={concept: word_set(text) for concept, text in file.minor_beside.items()},
        matters_beside={concept: word_set(text) for concept, text in file.matters_beside.items()},
        harmless=Lexicon([(file.harmless, True)]),
        enlarged={organ: word for word, organs in file.enlarged.items() for organ in expand(organs)},
        sizes={word_set(name): limits for names, limits in file.sizes.items() for name in expand(names)},
        looks_for=Lexicon([(titles, concept) for concept, titles in file.looks_for.items()]),
        shows={name: frozenset(expand(signs)) for names, signs in file.shows.items() for name in expand(names)},
        usual=file.usual,
        small=small,
        **concepts,
        **words,
    )
