"""The one assertion engine: what a sentence says of each thing that it mentions.

Each cue paints the words in its scope, so any task can ask about any span. A later cue paints over an earlier one.
"""

from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import Literal

from msgspec import Struct

from hilum.records import Assertion
from hilum.terminology.vocabulary import Cue, Cues
from hilum.text.clauses import ALTERNATIVES, Clauses
from hilum.text.ellipsis import named_one
from hilum.text.parse import Parse
from hilum.text.scope import scope

Status = Literal["present", "absent", "resolved", "possible", "history", "hypothetical"]


class Verdict(Struct, frozen=True, gc=False):
    """What a sentence says of a mention, and the cue that says it, as its first word and one past its last."""

    status: Status
    assertion: Assertion | None
    """None for history and hypotheticals, which are not observations."""
    cue: tuple[int, int] | None = None
    never_had: bool = False
    """Whether it is a history that is denied: "no history of cancer", "previously there was no effusion"."""


PRESENT = Verdict("present", "present")

_RULED_OUT = ("excluded", "out")
_NOT_EXCLUDED = Cue("possible", "", "backward")
_ASSERTIONS: dict[str, Assertion | None] = {
    "present": "present",
    "absent": "absent",
    "resolved": "absent",
    "possible": "possible",
    "history": None,
    "hypothetical": None,
}


def assess(parse: Parse, mentions: Sequence[tuple[int, int]], cues: Cues) -> list[Verdict]:
    """The verdict on each mention, given in order as its first word and one past its last."""
    painted = word_verdicts(parse, cues)
    verdicts = [painted[stop - 1] if painted[first] is PRESENT else painted[first] for first, stop in mentions]
    if len(mentions) > 1 and ("or" in parse.words or "/" in parse.words):
        _mark_alternatives(parse.words, mentions, verdicts)
    return verdicts


def word_verdicts(parse: Parse, cues: Cues) -> list[Verdict]:
    """The verdict on each word. The list is shared: do not change it."""
    painted: list[Verdict] | None = parse.memo.get(cues)
    if painted is None:
        painted = parse.memo[cues] = _paint(parse, cues)
    return painted


def _paint(parse: Parse, cues: Cues) -> list[Verdict]:
    painted = [PRESENT] * len(parse.words)
    marks = parse.find(cues.lexicon)
    clauses = None
    for first, stop, cue in marks:
        if cue.effect not in _ASSERTIONS:
            continue
        clauses = clauses or Clauses(parse, marks, cues)
        if cue.effect == "absent" and parse.words[stop - 1] in _RULED_OUT and "cannot" in parse.words[:first]:
            cue, first = _NOT_EXCLUDED, parse.words.index("cannot")  # "cannot, on one view, be excluded"
        verdict = Verdict(cue.effect, _ASSERTIONS[cue.effect], (first, stop))  # type: ignore[arg-type]
        governing = painted[first]
        if governing.cue and {governing.status, cue.effect} == {"history", "absent"}:
            if first - governing.cue[1] <= (cue.effect == "history") and not cue.narrow:
                verdict = Verdict("history", None, (governing.cue[0], stop), never_had=True)
        elif governing.assertion is None and cue.direction != "backward" and not clauses.opens_item(first):
            continue  # "if there is no effusion", "to exclude possible pneumonia"
        after_aside = parse.words[first - 1] == "," and governing.cue and parse.words[governing.cue[0]] == "without"
        # In "lack of enhancement concerning for ischemia" it is the lack that is interpreted.
        if cue.links and governing.cue and parse.words[governing.cue[0]] == "lack" and parse.words[first] != "to":
            governing = PRESENT
        if (
            cue.links
            and not after_aside
            and governing.cue
            and (cue.effect == "present" or governing.assertion == "absent")
        ):
            verdict = governing
        elif cue.effect == "resolved" and governing.status == "absent" and not clauses.opens_item(first):
            verdict = PRESENT  # "no sign of resolution of"
        elif cue.effect == "possible" and governing.assertion == "absent" and not clauses.opens_item(first):
            continue  # "no apparent effusion", "no mass and/or nodule"
        for index in scope(clauses, first, stop, cue):
            if index >= stop or _yields(painted[index], verdict, parse.words):
                painted[index] = verdict
    if clauses and "one" in parse.words and (one := named_one(parse.words)):
        _affirm_again(parse.words, painted, one)
    return painted


def _affirm_again(words: list[str], painted: list[Verdict], one: int) -> None:
    """Give the last thing denied the verdict of the word that stands for it."""
    if painted[one].assertion in ("present", "possible"):
        denied = [at for at in reversed(range(one)) if painted[at].assertion == "absent" and words[at] != ","]
        last = painted[denied[0]] if denied else None
        for at in takewhile(lambda at: words[at] not in ALTERNATIVES and painted[at] is last, denied):
            painted[at] = painted[one]


def _yields(earlier: Verdict, later: Verdict, words: list[str]) -> bool:
    """Whether a cue that looks back overrules another. In "a mass without fat is possible" there is still no fat."""
    is_lacking = earlier.cue and words[earlier.cue[0]] == "without" and later.status == "possible"
    return earlier.assertion is not None and not is_lacking


def _mark_alternatives(words: list[str], mentions: Sequence[tuple[int, int]], verdicts: list[Verdict]) -> None:
    """Two things that are affirmed as alternatives, "atelectasis or scarring", are each only possible."""
    for index, ((_, left_stop), (right_first, _)) in reversed(list(enumerate(pairwise(mentions)))):
        between = words[left_stop:right_first]
        if verdicts[index].status != "present" or len(between) > 4 or "no" in words[:left_stop]:
            continue
        if ("or" in between[:2] or between[:1] == ["/"]) and verdicts[index + 1].assertion in ("present", "possible"):
            at = left_stop + (between[0] not in ("or", "/"))
            verdicts[index] = Verdict("possible", "possible", (at, at + 1))
            if verdicts[index + 1].status == "present":
                verdicts[index + 1] = verdicts[index]
        elif between == [","] and (cue := verdicts[index + 1].cue) and cue[0] > right_first and index > 0:
            verdicts[index] = verdicts[index + 1] if words[cue[0]] == "or" else verdicts[index]
