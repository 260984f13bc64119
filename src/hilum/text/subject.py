"""What a cue governs that comes after its target: "the effusion HAS RESOLVED", "atelectasis VERSUS scar"."""

from collections.abc import Iterator

from hilum.terminology.vocabulary import Cue
from hilum.terminology.words import word_set
from hilum.text.clauses import ALTERNATIVES, DEFINITE, FINITE, HOLDERS, JOINTS, STATUSES, VERBS, Clauses

_BETWEEN_SUBJECT_AND_CUE = word_set(", ; - : ( it they this these that which but and now since also completely fully")


def item_before(clauses: Clauses, first: int) -> range:
    stop = first - (clauses.words[first - 1] == ",")
    limits = [end for at, (end, _) in clauses.marks.items() if at < first]
    limits += [index + 1 for index in range(stop) if clauses.words[index] in (",", ":", "(", ";", "and")]
    return range(max(limits, default=0), stop)


def subject_of(clauses: Clauses, first: int, cue: Cue) -> Iterator[int]:
    """The cue's subject: back to the start of the clause, without what merely describes the subject."""
    words = clauses.words
    end = first
    while end > 0 and words[end - 1] in _BETWEEN_SUBJECT_AND_CUE:
        end -= 1
    if words[end] == "," and (words[first] in FINITE or words[first] == "cannot") and "," in words[:end]:
        end = max(index for index in range(end) if words[index] == ",")  # "the edema, marked before, is now absent"
    start = _clause_start(
        clauses, end, lone=words[first] in ("is", "was", "has") or (cue.effect == "possible" and words[first] != "are")
    )
    if cue.effect == "hypothetical" and words[start] in DEFINITE:
        return  # "the effusion cannot be assessed"
    is_fronted = words[start] in clauses.cues.prepositions or words[start] in ("compared", "since", "when", "as")
    has_holders = not is_fronted and words[end] not in ("which", "that", ",")
    suspended = held = False
    for index in range(start, end):
        if words[index] in JOINTS or words[index] in ALTERNATIVES:
            suspended = held = False
        elif words[index] in DEFINITE and has_holders and index > start + 1 and (held or not suspended):
            suspended = held = _holds_the_subject(clauses, index) or (held and words[index - 1] == "of")
        elif index > start and clauses.effect(index) == "adjunct":
            suspended = True
        if not suspended:
            yield index


def _holds_the_subject(clauses: Clauses, article: int) -> bool:
    """Whether a phrase only says where the subject was: "the edema around THE MASS has resolved"."""
    subject, preposition = clauses.words[article - 2 : article]
    return preposition in HOLDERS - {"from"} or (preposition == "of" and subject not in clauses.cues.wholes)


def _clause_start(clauses: Clauses, end: int, lone: bool) -> int:
    """Where the subject that ends at `end` begins. A `lone` subject is not a list joined by "and"."""
    words = clauses.words
    nearest_joint, listed = None, False
    for index in range(end - 1, -1, -1):
        word = words[index]
        if index in clauses.marks:
            stop, mark = clauses.marks[index]
            if mark.effect in ("stop", "with") or mark.direction == "backward":
                return stop
            if mark.effect == "adjunct":
                nearest_joint = nearest_joint or stop
            elif nearest_joint and (mark.effect in VERBS or mark.effect in STATUSES) and word != "which":
                return nearest_joint  # all before the joint belongs to an earlier statement
        elif word in ALTERNATIVES:
            listed = True
        elif word in JOINTS:
            closes_pair = words[index - 1 : index + 1] == [",", "and"] and "," not in words[: index - 1]
            if (word == "," and (not listed or words[index + 1] in DEFINITE)) or (
                word == "and" and (lone or closes_pair)
            ):
                return index + 1
            nearest_joint, listed = nearest_joint or index + 1, True
        elif word == ":" or (word == "(" and ")" not in words[index:end]):
            return index + 1
    return 0
