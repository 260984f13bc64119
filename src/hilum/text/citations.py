"""The series and image that a sentence cites for each of its measurements."""

import re
from collections.abc import Sequence
from itertools import pairwise

Citation = tuple[int | None, int | None]
"""A series and an image."""

_SERIES = re.compile(r"\b(?:series|ser|se|s)\b[\s.:#]{0,3}(\d{1,5})\b|\bse?(\d{1,4})(?=[\s,/:]*im?\d)")
_IMAGES = re.compile(
    r"(?<![a-z])(?:images (\d{1,5}(?:(?:,? and|,) \d{1,5})+)\b|(?:images?|img|ima|im|slice|i)[\s.:#]{0,3}(\d{1,5})\b)"
)
_PAIR = r"(\d{1,4}) ?[:/] ?(\d{1,4})(?![\d/])"
_PAIRS = re.compile(rf"(?:\(|\bimages? ){_PAIR}(?:(?:,? and|[,;]) {_PAIR})*")


def find_citations(text: str, starts: Sequence[int]) -> list[Citation]:
    """One citation for each measurement, given where each starts in the folded `text`.

    Citations follow their measurements, unless one leads the first and none follows the last. A list, as in
    "12 and 15 mm (images 88 and 102)", is dealt out to the measurements before it that have none.
    """
    cited = [_cited(text[start:end]) for start, end in pairwise([0, *starts, len(text)])]
    cited = cited[:-1] if cited[0] and not cited[-1] else cited[1:]
    found: list[Citation] = []
    for index, listed in enumerate(cited):
        earlier = index + 1 - len(listed)
        if listed and earlier >= 0 and not any(cited[earlier:index]):
            found[earlier:] = listed
        else:
            found.append(listed[0] if listed else (None, None))
    return found


def _cited(text: str) -> list[Citation]:
    """What `text` cites first: "series 6, image 24", "series 6, images 24 and 31" or "(6:24, 6:31)"."""
    named, images = _SERIES.search(text), _IMAGES.search(text)
    if not named and (pairs := _PAIRS.search(text)):
        return [(int(series), int(image)) for series, image in re.findall(_PAIR, pairs[0])]
    series = int(named[1] or named[2]) if named else None
    if images:
        return [(series, int(image)) for image in re.findall(r"\d+", images[0])]
    return [(series, None)] if named else []
