"""Which sentences say something that the vocabulary cannot judge. A study with one is never called normal."""

from collections.abc import Sequence
from itertools import chain
from typing import Literal

from hilum.tasks.impression.phrases import phrase_at, phrases
from hilum.tasks.impression.terms import terms
from hilum.terminology.anatomy import places
from hilum.terminology.conditions import conditions
from hilum.terminology.grammar import grammar
from hilum.terminology.vocabulary import Cues
from hilum.terminology.words import word_set
from hilum.text.assertion import Status, word_verdicts
from hilum.text.measurements import find_measurements
from hilum.text.parse import Parse

Reading = Literal["finding", "normal", "plain", "measured", "lacking", "unknown"]
"""Of a phrase: it names a finding; it calls something normal or denies it; its words state nothing; it only gives a
size; it denies what ought to be there; none of these."""

NOT_JUDGED = frozenset(("lacking", "unknown"))

_PLURAL_VERBS = frozenset(("are", "were", "appear", "remain", "show", "demonstrate", "have"))
_SCALES = frozenset(("range", "limit", "position", "location"))
_OTHERWISE = word_set("otherwise")
_STATED = ("present", "possible")
_DESCRIBED = word_set("variant sequence artifact")
_LOSSES = word_set("loss lack absence")
_THINGS = frozenset(("structure", "area"))
"""A thin wall is harmless in a gallbladder, but not in one of these."""
_REDACTED = "xxxx"
_OPERATIONS = ("ectomy", "otomy", "ostomy", "plasty", "desis")


def read_phrases(parse: Parse, cues: Cues, findings: Sequence[int]) -> list[Reading]:
    """A reading of each phrase. `findings` are the words at which the sentence affirms or suspects one."""
    key = (read_phrases, cues, *findings)
    readings: list[Reading] | None = parse.memo.get(key)
    if readings is None:
        named = [phrase_at(parse, word) for word in findings]
        statuses = [verdict.status for verdict in word_verdicts(parse, cues)]
        readings = parse.memo[key] = [
            "finding" if phrase in named else _read(parse, cues, statuses, *phrase, bool(findings))
            for phrase in phrases(parse)
        ]
        if "unknown" in readings and "normal" in readings:
            _share_normal(parse.words, phrases(parse), readings)
    return readings


def _read(parse: Parse, cues: Cues, statuses: Sequence[Status], first: int, stop: int, has_finding: bool) -> Reading:
    words, known = parse.words, terms()
    own, said = words[first:stop], statuses[first:stop]
    if "absent" in own and "surgically" not in words and not parse.find(conditions()):
        return "lacking"  # it is a part of the body that is missing
    if "absent" in said:
        if any(statuses[at] == "absent" and _is_wanted(parse, at) for at in range(first, stop)):
            return "lacking"
        if known.small.issuperset(own[: said.index("absent")]) and (said[-1] == "absent" or "no" in own):
            return "normal"
    if not known.praise.isdisjoint(own):
        praise = [at for at in range(first, stop) if words[at] in known.praise]
        if any(at > first and words[at - 1] in known.faint and words[at] in known.normal for at in praise):
            return "lacking"
        if any(_calls_normal(words, first, at) for at in praise):
            return "normal"
    for at in range(first, stop):
        if statuses[at] in _STATED and not _is_ordinary(words, at) and not _is_explained(parse, cues, at, has_finding):
            return "unknown"
    if any(first <= size.first < stop and statuses[size.first] in _STATED for size in find_measurements(parse)):
        return "measured"
    return "normal" if "absent" in said or "resolved" in said else "plain"


def _is_wanted(parse: Parse, at: int) -> bool:
    """Whether the word names what ought to be there, as "flow" does and the first word of "flow artifact" does not."""
    known, words = terms(), parse.words
    if words[at] not in known.expected and words[at] not in known.normal:
        return False
    describes = any(first <= at + 1 < stop for first, stop, _ in parse.find(conditions()))
    return not describes and _DESCRIBED.isdisjoint(words[at + 1 : at + 2])


def _is_explained(parse: Parse, cues: Cues, at: int, has_finding: bool) -> bool:
    """Whether the word is part of a place, a cue, a harmless phrase or a size, or only says more about a finding."""
    known, word = terms(), parse.words[at]
    harmless = parse.find(known.harmless) if _THINGS.isdisjoint(parse.tokens) else ()
    for first, stop, _ in chain(parse.find(places()), parse.find(cues.lexicon), harmless):
        if first <= at < stop:
            return True
    if any(size.first <= at < size.stop for size in find_measurements(parse)):
        return True
    if word in known.qualifiers and (has_finding or harmless):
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
    if at and words[at - 1] == "of" and not known.aspects.isdisjoint(words[at + 1 : at + 2]):
        return _LOSSES.isdisjoint(words[first:at])  # "is of normal size"
    if words[at] in known.normal_as_predicate:
        subject = 0 if at == first + 1 and words[first] == "and" else first
        said = not rules.copulas.isdisjoint(words[subject:at]) or ":" in words[:at]
        return said and "there" not in words[subject:at] and words[at - 1] not in rules.articles
    lead = [word for word in words[max(at - 3, first) : at] if word not in rules.articles | _OTHERWISE]
    if lead and lead[-1] in rules.locatives and not rules.articles.isdisjoint(words[max(at - 2, first) : at]):
        return not _SCALES.isdisjoint(words[at:])  # "X in the normal liver", but "in the normal range"
    return not lead or lead[-1] not in ("of", "outside", "beyond", "above", "than") or "within" in words[first:at]


def _share_normal(words: Sequence[str], bounds: Sequence[tuple[int, int]], readings: list[Reading]) -> None:
    """Let one "normal" cover a list: "the hila, X and Y are normal", "normal in size, shape and X"."""
    rules = grammar()

    def is_item(index: int) -> bool:
        item = words[slice(*bounds[index])]
        has_verb = not (rules.copulas.isdisjoint(item) and rules.verbs.isdisjoint(item))
        return readings[index] not in ("finding", "lacking") and not has_verb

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
