"""Section headers, assertion cues and label classes: the packaged files, and a user's file of the same form."""

from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from hilum.records import CHEXPERT_CLASSES
from hilum.terminology.anatomy import CATEGORIES, UNDETERMINED
from hilum.terminology.files import DATA, load
from hilum.terminology.lexicon import Lexicon, Phrases, expand, with_choices
from hilum.terminology.words import stems, word_set

Effect = Literal[
    "absent", "resolved", "possible", "history", "hypothetical", "present",
    "pseudo", "stop", "with", "adjunct", "verb", "exists", "reporting",
]  # fmt: skip
Direction = Literal["forward", "backward", "either", "both", "none"]


class Cue(Struct, frozen=True, forbid_unknown_fields=True):
    """Words that set or limit the assertion of what stands near them. cues.toml explains each effect."""

    effect: Effect
    phrases: Phrases
    direction: Direction = "forward"
    links: bool = False
    narrow: bool = False


class Cues(Struct, frozen=True, eq=False):
    """The cues, then the lists of the same names in `[words]`."""

    lexicon: Lexicon[Cue]
    fillers: frozenset[str]
    determiners: frozenset[str]
    descriptors: frozenset[str]
    prepositions: frozenset[str]
    answers: frozenset[str]
    partial: frozenset[str]
    other_images: frozenset[str]
    qualities: frozenset[str]
    wholes: frozenset[str]


class Pair(Struct, frozen=True, forbid_unknown_fields=True):
    """A finding that takes two words, which may stand apart: a `site` and what is said of it."""

    site: Phrases
    abnormal: Phrases
    normal: Phrases = ""
    borderline: Phrases = ""


class LabelClass(Struct, frozen=True, forbid_unknown_fields=True):
    """The words for one label. labels.toml explains each key."""

    name: str
    phrases: Phrases = ""
    ambiguous: Phrases = ""
    anywhere: Phrases = ""
    signs: Phrases = ""
    placed: Phrases = ""
    outside: Phrases = ""
    rivals: Phrases = ""
    denied_by: Phrases = ""
    exclude: Phrases = ""
    unless: Phrases = ""
    pairs: list[Pair] = []
    abnormal: bool = True

    def __post_init__(self) -> None:
        if self.name == "No Finding":
            raise ValueError("No Finding has no phrases; give what should rule it out a class of its own")
        for known in CHEXPERT_CLASSES:
            if known != self.name and stems(known) == stems(self.name):
                raise ValueError(f"The class {self.name!r} is spelt {known!r}")
        for category in expand(self.outside):
            if category not in CATEGORIES and f"{category}/{UNDETERMINED}" not in CATEGORIES:
                raise ValueError(f"Unknown anatomy category {category!r}")


class _Words(Struct, forbid_unknown_fields=True):
    fillers: str = ""
    determiners: str = ""
    descriptors: str = ""
    prepositions: str = ""
    answers: str = ""
    partial: str = ""
    other_images: str = ""
    qualities: str = ""
    wholes: str = ""
    glue: str = ""
    normal: str = ""
    projections: str = ""


class _File(Struct, forbid_unknown_fields=True):
    choices: dict[str, Phrases] = {}
    headers: dict[str, Phrases] = {}
    cue: list[Cue] = []
    label: list[LabelClass] = []
    words: _Words = field(default_factory=_Words)


class Vocabulary:
    """The packaged files, then the user's, whose phrases take precedence."""

    def __init__(self, files: list[_File]) -> None:
        self._files = files
        self.headers = {
            " ".join(stems(phrase)): name
            for file in files
            for name, phrases in file.headers.items()
            for phrase in expand(phrases)
        }
        """Section names, by the stems of a header."""
        self.classes = [label for file in files for label in file.label]
        self.cue_groups = [cue for file in files for cue in file.cue]
        self.choices = {name: f"({'|'.join(expand(words))})" for file in files for name, words in file.choices.items()}

    def words(self, kind: str) -> frozenset[str]:
        """The stems in one list of the files' `[words]` tables."""
        return word_set(" ".join(getattr(file.words, kind) for file in self._files))

    @property
    def class_names(self) -> tuple[str, ...]:
        """CheXpert's classes, and then the user's."""
        return tuple(dict.fromkeys((*CHEXPERT_CLASSES, *(label.name for label in self.classes))))

    @cached_property
    def cues(self) -> Cues:
        entries = ((with_choices(cue.phrases, self.choices), cue) for cue in self.cue_groups)
        lexicon = Lexicon(entries, skip=self.words("fillers"))
        return Cues(lexicon, *map(self.words, Cues.__struct_fields__[1:]))


@cache
def _packaged() -> Vocabulary:
    return Vocabulary([load(DATA / f"{name}.toml", _File) for name in ("headers", "cues", "labels")])


def load_vocabulary(path: Path | None = None) -> Vocabulary:
    """The packaged vocabulary, extended by the user's file at `path`."""
    return _packaged() if path is None else Vocabulary([*_packaged()._files, load(path, _File)])
