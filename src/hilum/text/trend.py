"""Whether a sentence calls a finding new, larger, smaller, unchanged or gone."""

from bisect import bisect_left
from collections.abc import Sequence

from hilum.records import Size, Trend
from hilum.terminology.lexicon import Match
from hilum.terminology.modifiers import modifiers
from hilum.text.measurements import Measurement
from hilum.text.memo import once
from hilum.text.parse import Parse

_LEAST_CHANGE_MM = 2
"""Two sizes that differ by less say nothing about a trend."""
_DENIAL_REACH = 4
_CUE_REACH = 3
"""How many cues on each side of a mention may be its own."""
_BREAKS = frozenset([",", ";", "and", "but", "with", "("])


def find_trend(parse: Parse, first: int, stop: int, others: Sequence[tuple[int, int]] = ()) -> Trend | None:
    """The trend of the mention in words `first` to `stop - 1`.

    `others` are the sentence's mentions, which may include this one. A cue that describes one of them, as "new"
    does in "a cyst and a new nodule", is not given to this one.
    """
    if not (cues := _cues(parse)):
        return None
    words, clause_ends = parse.words, modifiers().clause_ends
    rivals = [mention for mention in others if mention[1] <= first or mention[0] >= stop]
    ranked: list[tuple[int, Trend]] = []
    nearest = bisect_left(cues, first, key=lambda cue: cue[0])
    for cue_first, cue_stop, trend in cues[max(nearest - _CUE_REACH, 0) : nearest + _CUE_REACH]:
        low, high = (cue_stop, first) if cue_first < first else (stop, cue_first)
        between = words[low:high]
        if passed := [mention for mention in rivals if low <= mention[0] < high]:
            # A cue is shared along a plain list: "stable cyst and nodule", "the cyst and nodule are stable".
            is_list = words[passed[-1][1] : high] in (["and"], []) if cue_first < first else _is_plural(between)
            if not is_list or not clause_ends.isdisjoint(between):
                continue
        if cue_first < first:
            closes_clause = between[:2] == [",", "and"] or between[:2] in (["and", "the"], ["and", "a"], [",", "the"])
            if clause_ends.isdisjoint(between) and not (closes_clause and any(b <= cue_first for _, b in rivals)):
                ranked.append((len(between) + 5 * len(_BREAKS.intersection(between)), trend))
        elif not any(a >= cue_stop and _BREAKS.isdisjoint(words[cue_stop:a]) for a, _ in rivals):
            ranked.append((len(between) + 4, trend))
    return min(ranked)[1] if ranked else None


def measured_trend(size: Measurement | Size | None, prior: Measurement | Size | None) -> Trend | None:
    """The trend that two sizes show by their longest dimensions: "12 mm, previously 8 mm"."""
    if not size or not prior:
        return None
    change = max(size.mm) - max(prior.mm)
    if len(size.mm) != len(prior.mm) and change * (min(size.mm) - min(prior.mm)) <= 0:
        return None  # It depends on which axis the lone number is.
    if abs(change) >= _LEAST_CHANGE_MM:
        return "increasing" if change > 0 else "decreasing"
    return "no-change" if size.mm == prior.mm else None


def _is_plural(words: Sequence[str]) -> bool:
    """Whether the words go on with a list and end in its shared verb: "and the nodule are"."""
    verb = next((at for at, word in enumerate(words) if word in ("is", "has", "are", "have", "remain")), None)
    return verb is not None and words[verb] not in ("is", "has") and "and" in words[:verb] and "," not in words[verb:]


@once
def _cues(parse: Parse) -> list[Match[Trend]]:
    """The cues that hold: "no new" says nothing, and "has not grown" says that there is no change."""
    words, denials = parse.words, modifiers().denials
    cues: list[Match[Trend]] = []
    floor = 0
    for first, stop, trend in parse.find(modifiers().trends):
        following = words[stop : stop + 2]
        if trend is None or (following[:1] == ["than"] and following[-1][0].isdigit()):
            continue
        lead = words[max(first - _DENIAL_REACH, floor) : first]
        denial = max((index for index, word in enumerate(lead) if word in denials), default=None)
        if words[0] in ("none", "neither") and _BREAKS.isdisjoint(words[:first]):
            lead, denial = words[:first], 0  # "none of the nodules has grown"
        if denial is None or trend == "no-change" or not _BREAKS.isdisjoint(lead[denial:]):
            cues.append((first, stop, trend))
            floor = stop
        elif trend in ("increasing", "decreasing") and "new" not in lead:
            cues.append((first, stop, "no-change"))
    return cues
