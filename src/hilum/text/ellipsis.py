"""Sentences that deny or doubt one of two things, and affirm the other without naming it again."""

from itertools import pairwise, product

from hilum.terminology.vocabulary import Cue
from hilum.text.clauses import ALTERNATIVES
from hilum.text.side import AMOUNTS, OPPOSITE, other_side

_NOT_ALONE = frozenset(("of", "mm", "cm", "centimeter", "millimeter"))
_JOINTS = (",", ";", "and", "but")
_WHICH = ("new", "left", "right", "other", "second", "upper", "lower")
_STAYS = ("one", "is", "remain", "persist", "unchanged", "worsened", "increased")
_THE_OTHER = frozenset((*product(_WHICH, _STAYS), ("one", "remain"), ("but", "that")))
_CHANGES = AMOUNTS | {"increased", "decreased", "improved", "persistent", "residual", "stable"}
_SOME_OF = [[some, "of"] for some in ("one", "two", "three", "some")]


def is_of_one_side(words: list[str], first: int, stop: int, cue: Cue) -> bool:
    """Whether a cue is about one side of a thing that the sentence affirms on the other.

    As in "large right and PROBABLE small left effusions", "a left effusion, NONE on the right" and
    "NO effusion on the right, small on the left".
    """
    if cue.effect == "absent" and other_side(words, stop):
        return True
    if first < 3 or words[first - 1] not in _JOINTS or cue.effect not in ("absent", "resolved", "possible"):
        return False
    if words[stop : stop + 2] == ["on", "the"]:
        return OPPOSITE.get("".join(words[stop + 2 : stop + 3])) in words[:first]
    return (
        words[first - 1] == "and"
        and words[first - 3] in _CHANGES
        and OPPOSITE.get(words[first - 2]) in words[stop : stop + 2]
    )


def leaves_some(words: list[str], stop: int) -> bool:
    """Whether the cue that ends at `stop` is about only a part: "cleared on the left but not on the right"."""
    rest = words[stop:]
    if words[:2] in _SOME_OF or (words[0] == "all" and "except" in words[:stop]):
        return True
    # In "the effusion on the left is small" the side is not a subject.
    subjects = [word for at, word in enumerate(rest) if rest[max(at - 2, 0) : at] != ["on", "the"] and word != "has"]
    if "another" in rest or not _THE_OTHER.isdisjoint(pairwise(subjects)):
        return True
    names_both = rest[:2] == ["on", "the"] and OPPOSITE.get(rest[-1]) in rest[2:3]
    return names_both and rest[3] not in ALTERNATIVES and rest[3:-1] not in (["and"], ["and", "the"])


def named_one(words: list[str]) -> int | None:
    """Where "one" stands for the last thing denied: "no large effusion, but a small ONE may be present"."""
    at = words.index("one")
    if at < 5 or words[at - 2] != "a" or not _NOT_ALONE.isdisjoint(words[at + 1 : at + 2]):
        return None
    return at if words[at - 3] in ("but", "although", "though") or words[at - 4 : at - 2] == ["there", "is"] else None
