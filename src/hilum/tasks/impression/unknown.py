"""Which sentences say something that the vocabulary cannot judge. A study with one is never called normal."""

from collections.abc import Sequence
from typing import Any, Literal

from hilum.tasks.impression.phrases import phrases
from hilum.tasks.impression.terms import Words, terms
from hilum.terminology.anatomy import places
from hilum.terminology.conditions import conditions
from hilum.terminology.grammar import grammar
from hilum.terminology.lexicon import Lexicon
from hilum.terminology.words import word_set
from hilum.text.document import Document
from hilum.text.measurements import find_measurements
from hilum.text.sentences import Sentence

Reading = Literal["finding", "normal", "plain", "measured", "unknown"]
"""Of a phrase: it names a finding; it calls something normal or denies it; its words state nothing; it only
gives a size of something that is called normal; none of these."""

_PLURAL_VERBS = frozenset(("are", "were", "appear", "remain", "show", "demonstrate", "have"))
_SCALES = frozenset(("range", "limit", "position", "location"))
_OTHERWISE = word_set("otherwise")
_REDACTED = "xxxx"
_OPERATIONS = ("ectomy", "otomy", "ostomy", "plasty", "desis")


def read_phrases(document: Document, sentence: Sentence, findings: Sequence[int]) -> list[Reading]:
    """A reading of each phrase. `findings` are the words at which the sentence affirms or suspects one."""
    parse, key = sentence.parse, (read_phrases, document.vocabulary, *findings)
    readings: list[Reading] | None = parse.memo.get(key)
    if readings is None:
        also = terms().qualifiers if findings or parse.find(terms().harmless) else frozenset()
        if findings and any(term and term.concept in terms().wear for _, _, term in parse.find(conditions())):
            also |= terms().severe
        readings = parse.memo[key] = [
            "finding"
            if any(first <= word < stop for word in findings)
            else _read(document, sentence, first, stop, also)
            for first, stop in phrases(parse)
        ]
        if "normal" not in readings and "finding" not in readings:
            readings[:] = ["unknown" if reading == "measured" else reading for reading in readings]
        if "unknown" in readings and "normal" in readings:
            _share_normal(parse.words, phrases(parse), readings)
    return readings


def _read(document: Document, sentence: Sentence, first: int, stop: int, also: Words) -> Reading:
    """`also` are further words that count as ordinary."""
    parse, known = sentence.parse, terms()
    words = parse.words
    verdicts = document.assess(sentence, [(at, at + 1) for at in range(first, stop)])
    said = [(at, verdict.status) for at, verdict in enumerate(verdicts, first)]
    denied = [words[at] for at, status in said if status == "absent"]
    if not known.normal.isdisjoint(denied) or not known.expected.isdisjoint(denied):
        return "unknown"
    if "absent" in words[first:stop] and "surgically" not in words and not parse.find(conditions()):
        return "unknown"  # it is a part of the body that is missing
    if said[-1][1] == "absent" and known.small.issuperset([words[at] for at, status in said if status != "absent"]):
        return "normal"
    praise = [at for at in range(first, stop) if words[at] in known.normal or words[at] in known.normal_as_predicate]
    if any(_calls_normal(words, first, at) for at in praise):
        return "normal"
    lexicons: tuple[Lexicon[Any], ...] = places(), known.harmless, document.vocabulary.cues.lexicon
    explained = {at for lexicon in lexicons for low, high, _ in parse.find(lexicon) for at in range(low, high)}
    denies = any(status in ("absent", "resolved") for _, status in said)
    stated = [at for at, status in said if status in ("present", "possible") and at not in explained]
    if not all(words[at] in also or _is_ordinary(words, at) for at in stated):
        return "unknown"
    if any(first <= size.first < stop and size.is_size for size in find_measurements(parse)) and not denies:
        return "measured"
    return "normal" if denies else "plain"


def _is_ordinary(words: Sequence[str], at: int) -> bool:
    word = words[at]
    if word == _REDACTED and words[at - 1] in ("a", "an") and terms().small.issuperset(words[at + 1 : at + 2]):
        return False
    return word in terms().ordinary or not word[0].isalpha() or word.endswith(_OPERATIONS)


def _calls_normal(words: Sequence[str], first: int, at: int) -> bool:
    """Whether a word like "normal" is meant so, and not said in passing: "loss of the normal curve"."""
    rules, known = grammar(), terms()
    if words[at] in known.normal_as_predicate:
        said = not rules.copulas.isdisjoint(words[first:at]) or ":" in words[:at]
        return said and "there" not in words[first:at] and words[at - 1] not in rules.articles
    lead = [word for word in words[max(at - 3, first) : at] if word not in rules.articles | _OTHERWISE]
    if lead and lead[-1] in rules.locatives and not rules.articles.isdisjoint(words[max(at - 2, first) : at]):
        return not _SCALES.isdisjoint(words[at:])  # "X in the normal liver", but "in the normal range"
    return not lead or lead[-1] not in ("of", "outside", "beyond", "above", "than") or "within" in words[first:at]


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
