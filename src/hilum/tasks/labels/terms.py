"""The label classes of a vocabulary, compiled into one lexicon."""

from functools import lru_cache
from typing import Literal, NamedTuple

from hilum.terminology.lexicon import Lexicon, Phrases, expand
from hilum.terminology.vocabulary import Vocabulary
from hilum.terminology.words import stems

Role = Literal[
    "phrases", "ambiguous", "anywhere", "signs", "placed", "denied_by", "site", "abnormal", "normal", "borderline"
]

_SINGLE: tuple[Role, ...] = ("phrases", "ambiguous", "anywhere", "signs", "placed", "denied_by")
_PAIRED: tuple[Role, ...] = ("site", "abnormal", "normal", "borderline")
_INSIDE_PHRASES = frozenset(("xxxx",))


class Term(NamedTuple):
    """One thing that a phrase means. A site and what is said of it have the same `pair`."""

    label: str
    role: Role
    pair: int = -1


class LabelTerms:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.cues = vocabulary.cues
        self.glue = vocabulary.words("glue")
        self.normal = vocabulary.words("normal")
        self.projections = vocabulary.words("projections")
        self.harmless = frozenset(label.name for label in vocabulary.classes if not label.abnormal)
        self.outside: dict[str, set[str]] = {}
        """The anatomy parents and "Parent/Child" pairs in which a class's ambiguous words mean something else."""
        self.unless: dict[str, set[str]] = {}
        self.rivals: dict[str, set[str]] = {}
        self._meanings: dict[str, tuple[Term, ...]] = {}
        pairs = 0
        for label in vocabulary.classes:
            self.outside.setdefault(label.name, set()).update(expand(label.outside))
            self.unless.setdefault(label.name, set()).update(stems(" ".join(expand(label.unless))))
            self.rivals.setdefault(label.name, set()).update(stems(" ".join(expand(label.rivals))))
            for role in _SINGLE:
                self._add(getattr(label, role), Term(label.name, role))
            for pair in label.pairs:
                pairs += 1
                for role in _PAIRED:
                    self._add(getattr(pair, role), Term(label.name, role, pairs))
            for key in map(_key, expand(label.exclude)):
                self._meanings[key] = tuple(term for term in self._meanings.get(key, ()) if term.label != label.name)
        self.lexicon: Lexicon[tuple[Term, ...]] = Lexicon(skip=_INSIDE_PHRASES)
        for key, terms in self._meanings.items():
            self.lexicon.add(key, terms)

    def _add(self, phrases: Phrases, term: Term) -> None:
        for key in map(_key, expand(phrases)):
            if term not in (known := self._meanings.get(key, ())):
                self._meanings[key] = (*known, term)


def _key(phrase: str) -> str:
    return phrase.lower() if "*" in phrase else " ".join(stems(phrase))


label_terms = lru_cache(maxsize=8)(LabelTerms)
