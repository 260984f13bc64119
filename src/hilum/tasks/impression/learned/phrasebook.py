"""How the training impressions word a finding: "Left basilar atelectasis." for "atelectasis at the left base"."""

import re
from collections import Counter
from collections.abc import Iterable

from hilum.tasks.impression.check import read_draft
from hilum.tasks.impression.learned.compose import parts
from hilum.tasks.impression.learned.grounds import Grounds
from hilum.tasks.impression.learned.texts import tidy
from hilum.tasks.impression.learned.words import DENIED, content
from hilum.tasks.impression.phrases import phrases
from hilum.terminology.vocabulary import Vocabulary
from hilum.text.parse import parse

_MOST_IMPRESSIONS = 3000
_OTHER_SIDE = {"left": "right", "right": "left", "Left": "Right", "Right": "Left"}
_SIDE = re.compile(rf"\b(?:{'|'.join(_OTHER_SIDE)})\b")


class Phrasebook:
    """The sentences of the commonest impressions, with their openings, and each for the other side too."""

    def __init__(self, impressions: Iterable[str], vocabulary: Vocabulary) -> None:
        counts = Counter(impressions)
        commonest = sorted(counts, key=lambda text: (-counts[text], len(text)))[:_MOST_IMPRESSIONS]
        said = dict.fromkeys(cut for text in commonest for part in parts(text, vocabulary) for cut in _openings(part))
        self._needs = {
            text: {word for phrase in content(parse(text), vocabulary) for word in phrase if word[0] != DENIED}
            for own in said
            for text in (own, _SIDE.sub(lambda side: _OTHER_SIDE[side[0]], own))
        }

    def offers(self, grounds: Grounds) -> list[str]:
        """Those that name a finding in words that the report has. The gate must still judge them."""
        fitting = (text for text, needs in self._needs.items() if needs and needs <= grounds.words)
        return [text for text in fitting if read_draft(text, grounds.document.vocabulary).claims]


def _openings(text: str) -> list[str]:
    sentence = parse(text)
    return [text, *(tidy(text[: sentence.offsets[first]]) for first, _ in phrases(sentence)[1:])]
