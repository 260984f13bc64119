"""Which of a sentence's measurements are those of an earlier exam."""

from collections.abc import Sequence
from itertools import pairwise

from hilum.terminology.measurement_cues import measurement_cues

_JOINS = frozenset([",", "and", ";"])
_NOW = frozenset(["now", "today", "currently"])
_PRESENT_TENSE = (["measure"], ["is"], ["are"], ["to"])
_ARROWS = ("->", "-->", "=>", "→")


def which_are_prior(gaps: Sequence[list[str]], joints: Sequence[str]) -> list[bool]:
    """`gaps` are the words before, between and after the measurements, and `joints` the characters between them."""
    cues = measurement_cues()
    priors: list[bool] = []
    for index, (before, after) in enumerate(pairwise(gaps)):
        if index and (joints[index - 1].strip() in _ARROWS or (index == 1 and _updates_the_first(gaps))):
            priors[-1], prior = True, False
        elif cues.before("current_before", before) or (index and priors[-1] and _closes_the_past(before)):
            prior = False
        elif index and before and _JOINS.issuperset(before):
            prior = priors[-1] or (
                before == [","] and after[:1] != ["previously"] and _is_called_prior(after, index < len(joints))
            )
        else:
            rest = [word for gap in gaps[index + 1 :] for word in gap]
            prior = _is_prior(before, after, rest, index > 0, index < len(joints))
        priors.append(prior)
    dated = [prior or _is_dated(after) for prior, after in zip(priors, gaps[1:], strict=True)]
    return priors if all(dated) else dated


def _updates_the_first(gaps: Sequence[list[str]]) -> bool:
    """As in "the 8 mm nodule NOW measures 10 mm" and "the PREVIOUSLY seen 8 mm nodule measures 10 mm"."""
    opening, between = gaps[:2]
    if not _JOINS.isdisjoint(between) or "now" in opening:
        return False
    was_seen = "previously" in opening[-3:] or "prior" in between[:-2]
    is_measured = between[-1:] == ["measure"] and "that" not in between
    has_changed = between[-1:] == ["to"] and between[-3:-2] == ["has"]
    return measurement_cues().before("current_before", between) or (was_seen and (is_measured or has_changed))


def _closes_the_past(between: list[str]) -> bool:
    """Whether the words between two sizes date the first: "2 cm ON THE PRIOR STUDY MEASURES 1 cm"."""
    return between[:1] in (["on"], ["in"]) and between[-1:] in _PRESENT_TENSE


def _is_prior(before: list[str], after: list[str], rest: list[str], follows_one: bool, precedes_one: bool) -> bool:
    """`before` and `after` reach to the neighbouring measurements, and `rest` to the end of the sentence."""
    cues = measurement_cues()
    if cues.before("prior_before", before):
        return True
    if cues.before("past_before", before):
        if follows_one and (_is_brief(before) or not cues.earlier.isdisjoint(before + rest)):
            return True
        if precedes_one and not _NOW.isdisjoint(rest) and "," not in after[:-3]:
            return True  # "measured 12 mm in May and is 15 mm today"
        if precedes_one and after == ["to"]:
            return "ranging" not in before and "range" not in before
    return _is_called_prior(after, precedes_one)


def _is_brief(between: list[str]) -> bool:
    """Whether a past tense follows a size too closely to have a subject of its own: "9 mm (image 4), WAS 7 mm"."""
    return len(between) <= 3 or between[-2] in "()" or (between[-3] == ")" and between[-2] == ",")


def _is_called_prior(after: list[str], precedes_one: bool) -> bool:
    """In "8 mm (previously 5 mm)" the cue belongs to the next measurement."""
    cues = measurement_cues()
    is_claimed = precedes_one and cues.before("prior_before", after) and not _closes_the_past(after)
    return not is_claimed and after[:1] != ["("] and cues.after("prior_after", after)


def _is_dated(after: list[str]) -> bool:
    """Whether a size is followed by a month or a year: "in March", "on the CT of 2/3/2021"."""
    if after[:1] not in (["on"], ["in"]):
        return False
    cues = measurement_cues()
    if after[1:2] == ["may"]:
        return True
    for word in after[:9]:
        if word in cues.months or (len(word) == 4 and word.startswith(("19", "20")) and word.isdigit()):
            return True
        if word not in cues.filler and word != "/" and not word.isdigit():
            break
    return False
