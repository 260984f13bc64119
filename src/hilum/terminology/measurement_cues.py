"""The words around a measurement that say what it is."""

from collections.abc import Sequence
from functools import cache

from hilum.terminology.files import DATA, load
from hilum.terminology.lexicon import expand
from hilum.terminology.words import stems, word_set

REACH = 10
"""How many words from a measurement its cue may stand."""


class MeasurementCues:
    """The phrases of measurements.toml, looked for outwards from a measurement."""

    def __init__(self) -> None:
        lists = load(DATA / "measurements.toml", dict[str, str])
        self.filler, self.denials = word_set(lists.pop("filler")), word_set(lists.pop("denials"))
        self.planes, self.earlier = word_set(lists.pop("planes")), word_set(lists.pop("earlier"))
        self.months = word_set(lists.pop("months"))
        self._phrases = {name: {tuple(stems(phrase)) for phrase in expand(text)} for name, text in lists.items()}
        self._words = {word for phrases in self._phrases.values() for phrase in phrases for word in phrase}

    def before(self, name: str, words: Sequence[str]) -> bool:
        """Whether `words` end with a phrase of that list, but for fillers and dates."""
        phrases = self._phrases[name]
        for stop in range(len(words), max(len(words) - REACH, 0), -1):
            word = words[stop - 1]
            if word in self._words and any(tuple(words[at:stop]) in phrases for at in range(max(stop - 5, 0), stop)):
                return True
            if word not in self.filler and word != "/" and not word.isdigit():
                break
        return False

    def after(self, name: str, words: Sequence[str], reach: int = REACH) -> bool:
        """Whether `words` begin with a phrase of that list, but for fillers."""
        phrases = self._phrases[name]
        for first, word in enumerate(words[:reach]):
            if word in self._words and any(tuple(words[first : first + length]) in phrases for length in range(1, 6)):
                return True
            if word not in self.filler:
                break
        return False


measurement_cues = cache(MeasurementCues)
