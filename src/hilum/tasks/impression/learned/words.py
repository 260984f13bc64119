"""A sentence's words in a form in which a draft's can be looked for in the findings."""

import re
from functools import cache
from typing import NamedTuple

from msgspec import Struct

from hilum.tasks.impression.phrases import phrases
from hilum.tasks.impression.terms import Words
from hilum.terminology.files import DATA, load
from hilum.terminology.vocabulary import Vocabulary
from hilum.terminology.words import stems, word_set
from hilum.text.assertion import assess
from hilum.text.parse import Parse

DENIED = "-"
"""Opens a word that its sentence denies."""

_QUANTITY = re.compile(
    r"(?i)((?:[<>≤≥±~]=?|(?:less|more|greater) than|at (?:least|most)|up to|under|over) ?)?"
    r"(\d+(?:\.\d+)?[¼½¾]?)(?: ?([cmµμu]?m\b|%))?"
)


class _File(Struct, forbid_unknown_fields=True):
    synonyms: str
    words: dict[str, str]
    compounds: dict[str, str]
    stock: dict[str, str]


class Lists(NamedTuple):
    """The words of grounding.toml, which explains each list."""

    synonyms: dict[str, list[str]]
    stock: dict[str, Words]
    glue: Words
    degrees: Words
    graver: Words
    positions: Words
    dispensable: Words
    exceptions: Words


@cache
def lists() -> Lists:
    file = load(DATA / "grounding.toml", _File)
    synonyms = {word: group[:1] for group in map(stems, file.synonyms.splitlines()) for word in group}
    synonyms |= {word: stems(parts) for word, parts in file.compounds.items()}
    stock, words = ({name: word_set(text) for name, text in table.items()} for table in (file.stock, file.words))
    return Lists(synonyms, stock, **words)


def meanings(word: str) -> list[str]:
    return lists().synonyms.get(word) or [word.removesuffix("ly")]


def content(sentence: Parse, vocabulary: Vocabulary, without: range = range(0)) -> list[Words]:
    """The words of each phrase that carry a fact, apart from those at `without`. Synonyms come out alike."""
    known, words = lists(), sentence.words
    verdicts = assess(sentence, [(at, at + 1) for at in range(len(words))], vocabulary.cues)
    return [
        frozenset(
            DENIED * (verdicts[at].status == "absent") + meaning
            for at in range(first, stop)
            if at not in without and words[at][0].isalnum() and words[at] not in known.glue
            for meaning in meanings(words[at])
        )
        for first, stop in phrases(sentence)
    ]


def quantities(sentence: Parse) -> set[tuple[str, ...]]:
    """Each number with its sign and its unit: "<5 mm" is neither "5 mm" nor "<5 cm"."""
    return {tuple(part.strip().lower() for part in found) for found in _QUANTITY.findall(sentence.text)}
