"""The biomedical terms in an indication, each with its other names: by Hilum's vocabulary, or by a user's UMLS."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hilum.errors import HilumError
from hilum.terminology.anatomy import places
from hilum.terminology.conditions import conditions, synonyms
from hilum.terminology.lexicon import Lexicon, Match
from hilum.terminology.words import stems
from hilum.text.parse import Parse, parse

_LONGEST = 5
_FIELDS = 18
_PLAIN = re.compile(r"[A-Za-z][A-Za-z' -]{2,59}")
_COMMON = frozenset(
    stems("and are for from had has her his not the was were with without year old male female man woman")
)


class Term(NamedTuple):
    start: int
    end: int
    synonyms: Sequence[str]


Terms = Callable[[str], list[Term]]


def vocabulary_terms() -> Terms:
    """Conditions, whose synonyms are the other phrases of their concept, and anatomy, which has none."""

    def find(text: str) -> list[Term]:
        parsed = parse(text)
        found = [(first, stop, synonyms()[c.concept] if c else []) for first, stop, c in parsed.find(conditions())]
        taken = {at for first, stop, _ in found for at in range(first, stop)}
        found += [(first, stop, []) for first, stop, _ in parsed.find(places()) if taken.isdisjoint(range(first, stop))]
        return _terms(parsed, sorted(found))

    return find


def umls_terms(path: Path, indications: Iterable[str]) -> Terms:
    """The English names in an MRCONSO.RRF that occur in the indications. It is read twice, and little of it is kept."""
    runs = {
        tuple(words[at : at + size])
        for words in map(stems, indications)
        for size in range(1, _LONGEST + 1)
        for at in range(len(words))
    }
    concepts: dict[str, str] = {}
    for concept, name in _umls_names(path):
        if (words := tuple(stems(name))) in runs and not _COMMON.issuperset(words):
            concepts.setdefault(name, concept)
    names: dict[str, list[str]] = {concept: [] for concept in concepts.values()}
    for concept, name in _umls_names(path):
        if concept in names and name not in names[concept]:
            names[concept].append(name)
    if not names:
        raise HilumError(f"{path} has none of the indications' terms. Give UMLS's MRCONSO.RRF.")
    lexicon = Lexicon((name, names[concept]) for name, concept in concepts.items())
    return lambda text: _terms(parsed := parse(text), lexicon.find(parsed.words))


def _umls_names(path: Path) -> Iterator[tuple[str, str]]:
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for line in lines:
            cells = line.split("|")
            if len(cells) >= _FIELDS and cells[1] == "ENG" and cells[16] == "N" and _PLAIN.fullmatch(cells[14]):
                yield cells[0], cells[14].lower()


def _terms(parsed: Parse, matches: Iterable[Match[list[str]]]) -> list[Term]:
    return [
        Term(*parsed.bounds(first, stop), [name for name in names if stems(name) != parsed.words[first:stop]])
        for first, stop, names in matches
    ]
