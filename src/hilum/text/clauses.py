"""A sentence's cues, and the small words that tell where its lists and clauses end."""

from collections.abc import Sequence

from hilum.terminology.lexicon import Match
from hilum.terminology.vocabulary import Cue, Cues
from hilum.text.parse import Parse

JOINTS = (",", "and")
ALTERNATIVES = ("or", "nor")
FINITE = frozenset(("is", "are", "was", "were", "has", "have", "do", "does", "did"))
DEFINITE = frozenset(("the", "this", "these"))
HOLDERS = frozenset(("in", "into", "within", "around", "from"))
VERBS = ("verb", "reporting", "exists")
FRAMES = ("history", "hypothetical")
STATUSES = ("absent", "resolved", "possible", "present", *FRAMES)


class Clauses:
    """A sentence's words, and by index the cue that starts at each with the index that follows it."""

    __slots__ = ("cues", "first_verb", "marks", "words")

    def __init__(self, parse: Parse, marks: Sequence[Match[Cue]], cues: Cues) -> None:
        self.words = parse.words
        self.cues = cues
        self.marks = {first: (stop, cue) for first, stop, cue in marks}
        self.first_verb = next((first for first, _, cue in marks if cue.effect in VERBS), len(self.words))

    def opens_item(self, index: int) -> bool:
        return index == 0 or self.words[index - 1] in (",", "and", ";", ":", "(", "-")

    def effect(self, index: int) -> str | None:
        return self.marks[index][1].effect if index in self.marks else None

    def looks_back(self, first: int) -> bool:
        """Whether the cue comes after its target: "is not seen", "pneumonia likely", "effusion resolved since May"."""
        stop, cue = self.marks[first]
        if self.words[stop - 1] == "longer":
            return self.cues.fillers.issuperset(self.words[stop : stop + 2])  # "is no longer appreciable"
        if cue.direction != "either":
            return cue.direction == "backward"
        if self.words[first - 1 - (self.words[first - 1] == ",")] in ("and", "or") and stop < len(self.words) - 1:
            return self.words[stop] in self.cues.prepositions  # "abscess or, less likely, tumor"
        if stop == len(self.words) or self.effect(stop) in ("stop", "adjunct", "with", "absent"):
            return True
        return self.words[stop] in (",", "and", ")") or self.words[stop] in self.cues.prepositions
