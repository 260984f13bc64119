"""Which sentences say something that the vocabulary cannot judge. A study with one is never called normal."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal

from hilum.tasks.impression.phrases import phrase_at, phrases
from hilum.tasks.impression.terms import terms
from hilum.terminology.anatomy import places
from hilum.terminology.conditions import conditions
from hilum.terminology.grammar import grammar
from hilum.terminology.lexicon import Lexicon
from hilum.terminology.vocabulary import Cues
from hilum.terminology.words import word_set
from hilum.text.assertion import Status, assess
from hilum.text.measurements import find_measurements
from hilum.text.parse import Parse

Reading = Literal["finding", "normal", "plain", "measured", "unknown"]
"""Of a phrase: it names a finding; it calls something normal or denies it; its words state nothing; it only
gives a size of something that is called normal; none of these."""

_PLURAL_VERBS = frozenset(("are", "were", "appear", "remain", "show", "demonstrate", "have"))
_SCALES = frozenset(("range", "limit", "position", "location"))
_OTHERWISE = word_set("otherwise")
_STATED = ("present", "possible")
_REDACTED = "xxxx"
_OPERATIONS = ("ectomy", "otomy", "ostomy", "plasty", "desis")


def read_phrases(parse: Parse, cues: Cues, findings: Sequence[int]) -> list[Reading]:
    """A reading of each phrase. `findings` are the words at which the sentence affirms or suspects one."""
    key = (read_phrases, cues, *findings)
    readings: list[Reading] | None = parse.memo.get(key)
    if readings is None:
        named = [phrase_at(parse, word) for word in findings]
        statuses = [verdict.status for verdict in assess(parse, list(pairwise(range(len(parse.words) + 1))), cues)]
        readings = parse.memo[key] = [
            "finding" if phrase in named else _read(parse, cues, statuses, *phrase, bool(findings))
            for phrase in phrases(parse)
        ]
        if "measured" in readings and "normal" not in readings and not findings:
            readings[:] = ["unknown" if reading == "measured" else reading for reading in readings]
        if "unknown" in readings and "normal" in readings:
            _share_normal(parse.words, phrases(parse), readings)
    return readings


def _read(parse: Parse, cues: Cues, statuses: Sequence[Status], first: int, stop: int, has_finding: bool) -> Reading:
    words, known = parse.words, terms()
    own, said = words[first:stop], statuses[first:stop]
    if "absent" in own and "surgically" not in words and not parse.find(conditions()):
        return "unknown"  # it is a part of the body that is missing
    if "absent" in said:
        denied = [word for word, status in zip(own, said, strict=True) if status == "absent"]
        if not known.normal.isdisjoint(denied) or not known.expected.isdisjoint(denied):
            return "unknown"
        if said[-1] == "absent" and known.small.issuperset(set(own).difference(denied)):
            return "normal"
    if not known.praise.isdisjoint(own):
        for at in range(first, stop):
            if words[at] in known.praise and _calls_normal(words, first, at):
                return "normal"
    for at in range(first, stop):
        if statuses[at] in _STATED and not _is_ordinary(words, at) and not _is_explained(parse, cues, at, has_finding):
            return "unknown"
    if "absent" in said or "resolved" in said:
        return "normal"
    return "measured" if any(first <= s.first < stop and s.is_size for s in find_measurements(parse)) else "plain"


def _is_explained(parse: Parse, cues: Cues, at: int, has_finding: bool) -> bool:
    """Whether the word is part of a place, a cue or a harmless phrase, or only says more about a finding."""
    known, word = terms(), parse.words[at]
    lexicons: tuple[Lexicon[Any], ...] = places(), cues.lexicon, known.harmless
    for lexicon in lexicons:
        for first, stop, _ in parse.find(lexicon):
            if first <= at < stop:
                return True
    if word in known.qualifiers and (has_finding or parse.find(known.harmless)):
        return True
    is_severe = has_finding and word in known.severe
    return is_severe and any(term and term.concept in known.wear for _, _, term in parse.find(conditions()))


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
