"""A sentence that only measures an organ is normal if the size is, for an adult."""

from collections.abc import Iterator, Sequence
from typing import Literal

from hilum.tasks.impression.phrases import phrase_at, phrases
from hilum.tasks.impression.terms import terms
from hilum.tasks.impression.unknown import Reading
from hilum.terminology.anatomy import places
from hilum.terminology.words import stems
from hilum.text.document import Document
from hilum.text.measurements import find_measurements
from hilum.text.sentences import Sentence

Judgement = Literal["normal", "abnormal", "unknown"]


def judge_sizes(document: Document, sentence: Sentence, readings: Sequence[Reading]) -> Iterator[Judgement]:
    """Each size in a phrase that says nothing else. One that the sentence has judged needs no more."""
    parse = sentence.parse
    for size in find_measurements(parse):
        first, stop = phrase = phrase_at(parse, size.first)
        index = phrases(parse).index(phrase)
        if readings[index] != "measured" or size.prior:
            continue
        organs = [at for at, _, _ in parse.find(places())]
        is_judged = "normal" in readings or "finding" in readings[:index]
        if is_judged and (len(organs) == 1 or not any(first <= at < size.first for at in organs)):
            continue
        named = (set(parse.words[first:stop]), parse.words[:first], stems(sentence.heading), _title(document))
        limits = _limits(*named) if size.is_size and size.mm else None
        yield "unknown" if not limits else "normal" if limits[0] <= max(size.mm) <= limits[1] else "abnormal"


def _title(document: Document) -> list[str]:
    return [word for sentence in document.sentences_in(("exam",)) for word in sentence.parse.words]


def _limits(words: set[str], *wider: Sequence[str]) -> tuple[float, float] | None:
    """Of the one organ that the words name, with as little of the wider context as that takes."""
    for more in ((), *wider):
        words.update(more)
        named = [organ for organ in terms().sizes if organ <= words]
        if found := {terms().sizes[organ] for organ in named if not any(organ < other for other in named)}:
            return found.pop() if len(found) == 1 else None
    return None
