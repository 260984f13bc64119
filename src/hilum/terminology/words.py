"""Words as the vocabularies see them. Phrases and reports pass through the same two steps, so they meet halfway."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")

TOKEN = re.compile(
    r"""no(?=pneumo|effusion|consolid|pleural|focal|acute|evidence)  # a lost space
    | [^\W\d_]++(?:'[a-z]{1,2}\b|\d+)? | (?![ .])(?: [,;:()\[\]/?+<>=&%—] | \d+(?:\.\d+)?
    | (?<![^\s(])[-–]+(?![^\s)]) | –(?![a-z]?\d)  # a dash, but not the one in "l5–s1"
    | \#(?!\s?\d)  # a fracture
    | (?<=[a-z])\t(?=\ *(?:no|yes|none)\b)  # a template's answer in a column
    )""",
    re.VERBOSE,
)
"""A word ("l4" and "doesn't" too), a number or a mark. Hyphens inside words and full stops only separate."""

_SPELT_BREAK = re.compile(r"(?:\\r)?\\n|(?i:<br ?/?>|</(?:p|div|li)>)(?:\r?\n)?")
_BRITISH = re.compile(
    r"ae(?:(?<=\wae)(?=\w{2})|(?=tio))|oe(?=dem|soph|strog|l[io]a?c|t[au][ls]|a$)|our(?<=\w{3}our)(?=s?$|al$|ed$)"
    r"|is(?<=[a-z]{3}is)(?=(?:e[ds]?|ation|ing)$)|re(?<=[ntb]re)(?=s?$)"
)
_AMERICAN = {"ae": "e", "oe": "e", "our": "or", "is": "iz", "re": "er"}
_SINGULAR = {
    "sses": "ss", "ies": "y", "thoraces": "thorax", "pices": "pex", "rtices": "rtex", "dices": "dix", "lyces": "lyx",
    "alices": "alix", "stases": "stasis", "ctases": "ctasis", "oses": "osis", "yses": "ysis", "uses": "us",
    "ches": "ch", "xes": "x", "omata": "oma", "ae": "a", "foci": "focus", "ticula": "ticulum",
    "ss": "ss", "us": "us", "is": "is", "s": "",
}  # fmt: skip
_PLURAL = re.compile(f"(?:{'|'.join(_SINGULAR)})$")
_IRREGULAR = {
    "hila": "hilum", "emboli": "embolus", "thrombi": "thrombus", "calculi": "calculus",
    "bronchi": "bronchus", "sulci": "sulcus", "gyri": "gyrus", "menisci": "meniscus", "rami": "ramus",
    "humeri": "humerus", "thalami": "thalamus", "septa": "septum", "atria": "atrium", "foramina": "foramen",
    "ganglia": "ganglion", "testes": "testis", "pelves": "pelvis", "feet": "foot",
    "teeth": "tooth", "varices": "varix", "phalanges": "phalanx", "causes": "cause", "headaches": "headache",
    "does": "does", "lies": "lie", "grey": "gray", "&": "and", "\t": ":", "–": "-", "—": "-", "--": "-",
}  # fmt: skip
_OFTEN_MISTYPED = """
pneumothorax pneumonia consolidation atelectasis cardiomegaly effusion fracture opacity opacification infiltrate pleural
pulmonary mediastinum catheter pacemaker hemorrhage hematoma metastasis lymphadenopathy hydronephrosis aneurysm embolism
thrombosis stenosis calcification thickening obstruction emphysema evidence without resolved edema nodule
"""


def _slips(word: str) -> Iterator[str]:
    """The word with two letters swapped or, if it is long, with an inner letter lost, doubled or made another vowel."""
    for at in range(1, len(word) - 1):
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        yield head + tail[0] + letter + tail[1:]
        if len(word) > 6:
            yield from (head + wrong + tail for wrong in ("", letter * 2, *("aeiou" if letter in "aeiouy" else "")))


_MEANT = {slip: word for word in _OFTEN_MISTYPED.split() for slip in _slips(word)}


class Memo(dict[str, T], Generic[T]):
    """A function of one word that is called by subscript, at the speed of a dict, and stays bounded."""

    def __init__(self, compute: Callable[[str], T]) -> None:
        self._compute = compute

    def __missing__(self, word: str) -> T:
        value = self._compute(word)
        if len(self) >= 50_000:
            self.clear()
        self[word] = value
        return value


def with_line_breaks(text: str) -> str:
    r"""The same length of text, with a line break for each `\n` or `<br>` that a database export spelt out."""
    if "\\n" not in text and "<" not in text:
        return text
    return _SPELT_BREAK.sub(lambda found: "\n".rjust(len(found[0])), text)


def fold(text: str) -> str:
    """Lower-case `text` without moving any offset."""
    text = with_line_breaks(text)
    return text.lower() if text.isascii() else text.replace("İ", "I").replace("’", "'").lower()


def _stem(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
    word = word.removesuffix("'s")
    if len(word) <= 3:
        return word
    word = _BRITISH.sub(_american, word)
    if word[-1] in "seai" and word not in _MEANT and (plural := _PLURAL.search(word)):
        word = word[: plural.start()] + _SINGULAR[plural[0]]
    return _MEANT.get(word, word)


def _american(british: re.Match[str]) -> str:
    return _AMERICAN[british[0]]


STEMS = Memo(_stem)
"""A folded word's singular in American spelling, without accents or a slip.

Stems are keys, not always real words.
"""


def stems(text: str) -> list[str]:
    return [STEMS[word] for word in TOKEN.findall(fold(text))]


def word_set(text: str) -> frozenset[str]:
    """The stems of the words in `text`, to test `Parse.words` against."""
    return frozenset(stems(text))
