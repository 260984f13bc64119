"""Which sentences say something that the vocabulary cannot judge. A study with one is never called normal."""

from collections.abc import Sequence
from typing import Literal

from hilum.tasks.impression.phrases import phrases
from hilum.tasks.impression.terms import terms
from hilum.terminology.anatomy import places
from hilum.terminology.grammar import grammar
from hilum.text.document import Document
from hilum.text.measurements import find_measurements
from hilum.text.sentences import Sentence

Reading = Literal["finding", "normal", "plain", "unknown"]
"""Of a phrase: it names a finding; it calls something normal or denies it; its words state nothing; none of these."""

_PLURAL_VERBS = frozenset(("are", "were", "appear", "remain", "show", "demonstrate", "have"))
_OPERATIONS = ("ectomy", "otomy", "ostomy", "plasty", "desis")


def read_phrases(document: Document, sentence: Sentence, findings: Sequence[int]) -> list[Reading]:
    """A reading of each phrase. `findings` are the words at which the sentence affirms or suspects one."""
    parse, key = sentence.parse, (read_phrases, document.vocabulary, *findings)
    readings: list[Reading] | None = parse.memo.get(key)
    if readings is None:
        readings = parse.memo[key] = [
            "finding" if any(first <= word < stop for word in findings) else _read(document, sentence, first, stop)
            for first, stop in phrases(parse)
        ]
        if "unknown" in readings and "normal" in readings:
            _share_normal(parse.words, phrases(parse), readings)
    return readings


def _read(document: Document, sentence: Sentence, first: int, stop: int) -> Reading:
    parse, known = sentence.parse, terms()
    words = parse.words
    said = [(at, document.assess(sentence, [(at, at + 1)])[0].status) for at in range(first, stop)]
    if any(status == "absent" and (words[at] in known.normal or words[at] in known.expected) for at, status in said):
        return "unknown"
    if any(words[at] in known.normal and not _only_describes(words, first, at) for at, _ in said):
        return "normal"
    explained = {
        at for a, b, _ in (*parse.find(places()), *parse.find(document.vocabulary.cues.lexicon)) for at in range(a, b)
    }
    denies = any(status in ("absent", "resolved") for _, status in said)
    for at, status in said:
        if status in ("present", "possible") and at not in explained and not _is_ordinary(words[at]):
            return "unknown"
    if any(first <= size.first < stop and size.is_size for size in find_measurements(parse)) and not denies:
        return "unknown"
    return "normal" if denies else "plain"


def _is_ordinary(word: str) -> bool:
    return word in terms().ordinary or word in terms().normal or not word[0].isalpha() or word.endswith(_OPERATIONS)


def _only_describes(words: Sequence[str], first: int, at: int) -> bool:
    """Whether a word like "normal" is said in passing: "loss of the normal curve", "a well-defined area"."""
    rules = grammar()
    if words[at] in ("well", "smooth", "homogeneous", "regular", "free", "midline"):
        return rules.copulas.isdisjoint(words[first:at]) or words[first] == "there" or words[at - 1] in rules.articles
    lead = [word for word in words[max(at - 3, first) : at] if word not in rules.articles and word != "otherwise"]
    return len(lead) > 0 and lead[-1] in ("of", "outside", "beyond", "above", "than") and "limit" not in words[first:]


def _share_normal(words: Sequence[str], bounds: Sequence[tuple[int, int]], readings: list[Reading]) -> None:
    """Let one "normal" cover a list: "the hila, X and Y are normal", "normal in size, shape and X"."""
    rules = grammar()

    def is_item(index: int) -> bool:
        item = words[slice(*bounds[index])]
        return readings[index] != "finding" and rules.copulas.isdisjoint(item) and rules.verbs.isdisjoint(item)

    for index in [index for index, reading in enumerate(readings) if reading == "normal"]:
        phrase = words[slice(*bounds[index])]
        if not {"and", "or"}.isdisjoint(phrase[:2]) and not _PLURAL_VERBS.isdisjoint(phrase) and "there" not in phrase:
            for before in range(index - 1, -1, -1):
                if not is_item(before):
                    break
                readings[before] = "normal"
        if phrase[-1] not in terms().normal and phrase[-1] != "limit" and not terms().normal.isdisjoint(phrase):
            for after in range(index + 1, len(bounds)):
                opening = words[bounds[after][0] : bounds[after][0] + 2]
                if not is_item(after) or opening[0] not in rules.joints or opening[-1] in ("a", "an"):
                    break
                if "and" in opening:
                    readings[index : after + 1] = ["normal"] * (after + 1 - index)
