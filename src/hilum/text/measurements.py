"""Sizes and SUVmax values in a sentence, and what the words around them say that they measure."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hilum.terminology.measurement_cues import REACH, measurement_cues
from hilum.text.citations import find_citations
from hilum.text.memo import once
from hilum.text.parse import Parse
from hilum.text.priors import which_are_prior

Axis = Literal["short", "long"]


class Measurement(Struct, frozen=True):
    """Words `first` to `stop - 1`, which are characters `start` to `end` of the sentence.

    `mm` has the dimensions in the order written; a range gives its upper end. `is_size` is false for a distance
    ("3 cm above the carina") or a threshold ("none over 1 cm"). `axis` is the one that the sentence names.
    A `bookmark`, as in `Bookmark1[[(2.8 cm x 1.3 cm) (series 6, image 24)]]`, spans the whole mark,
    and so does the same form without the name and the square brackets.
    """

    first: int
    stop: int
    start: int
    end: int
    mm: tuple[float, ...]
    is_size: bool = True
    prior: bool = False
    axis: Axis | None = None
    bookmark: bool = False
    series: int | None = None
    image: int | None = None


class Uptake(Struct, frozen=True):
    """A standardised uptake value, in words `first` to `stop - 1`."""

    first: int
    stop: int
    value: float
    prior: bool = False


_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_NUMERALS = {word: value for value, word in enumerate(f"{_ONES} eighteen nineteen twenty".split(), 1)}
_SPELLED = rf"\b(?<!ty[ -])(?<!point )(?:{'|'.join(_NUMERALS)})(?=[ -](?:[cm]m|centi|milli|(?:to|by|x) \w+[ -][cm]))"
_NUMBER = rf"(?:\d{{1,4}} ?[½¼¾]|[½¼¾]|\d{{1,4}}(?:\.\d+|,\d{{1,2}}(?!\d))?|\.\d+|{_SPELLED})"
_UNIT = r"(?:[cm]ms?|(?:centi|milli)met(?:er|re)s?)(?![a-wyz²³]|[23]\b|\s?hg|\s?/\s?s(?:ec)?\b)"
_VALUE = rf"{_NUMBER}(?:(?:\s?{_UNIT})?(?:\s?[-–]\s?|\sto\s){_NUMBER})?"
_PLANE = r"(?:\s?\(?(?:ap|tr|tv|cc|si|ml|ll|transverse|craniocaudal|anteroposterior)\b\)?)?"
_DIMENSIONS = rf"(?:{_VALUE}(?:\s{{0,3}}{_UNIT})?{_PLANE}\s{{0,3}}(?:[x×*∗]|by)\s{{0,3}}){{0,2}}{_VALUE}"
_SIZE = re.compile(
    rf"(?<![\d.])(?<![a-z](?=\d(?![\d.]* ?[cm]m)))(?:(?<![-=])[<>≤≥~]\s?)?{_DIMENSIONS}[\s-]{{0,3}}{_UNIT}"
)
_ANY_UNIT = re.compile(_UNIT)
_PART = re.compile(rf"({_NUMBER})[\s-]*({_UNIT})?|([x×*∗]|by)")
_LISTED = re.compile(rf"(?<![\w./:#-])({_DIMENSIONS})(?:,?\s(?:and|&)\s|,\s)$")
_NUMBERED = re.compile(r"(?:image|series|segment|level|station|zone|grade|slice|[\d,] and|#)s? $")
_BOOKMARK = re.compile(
    r"(?:bookmark\s?\d*\s?)?\[\[[^\[\]]{0,120}\]\]|bookmark\d+|\([^()]{3,40}m\) ?\(series[^()]{1,30}\)"
)
_SUV = re.compile(
    r"\b(?:suv(?![\s_-]?(?:mean|peak))|standardi[sz]ed uptake value)[^\d;]{0,30}?"
    r"(?:(\d+(?:[.,]\d+)?) to )?(\d+(?:[.,]\d+)?)((?:(?:, \d+\.\d+)*,? and \d+\.\d+)?)(?![\d.,]*\s?(?:[cm]m|x))"
)


def with_priors(sizes: Sequence[Measurement]) -> list[tuple[Measurement, Measurement | None]]:
    """Each current size with its prior one: the same item of a list as long, else the one that follows it."""
    current, prior = [size for size in sizes if not size.prior], [size for size in sizes if size.prior]
    if prior and len(current) in (1, len(prior)):
        return list(zip(current, prior, strict=False))
    following = {size.first: later for size, later in pairwise(sizes) if later.prior}
    return [(size, following.get(size.first)) for size in current]


def find_uptakes(parse: Parse) -> list[Uptake]:
    """The sentence's SUVmax values, in order. A bare "SUV" is taken for the maximum."""
    text = parse.folded
    if "suv" not in text and "uptake value" not in text:
        return []
    cues, found = measurement_cues(), []
    for match in _SUV.finditer(text):
        first, stop = _words(parse, *match.span())
        lead = [word for word in parse.words[max(first - 2 * REACH, 0) : first] if word != "with"]
        # "(previously 3 cm, SUV 9)" is all of the earlier exam.
        bracket = next((at for at in reversed(range(len(lead))) if lead[at] in "()"), None)
        is_aside = bracket is not None and lead[bracket] == "(" and not cues.earlier.isdisjoint(lead[bracket:])
        prior = is_aside or cues.before("prior_before", lead) or "previous" in match[0]
        found += [Uptake(first, stop, _number(value), prior) for value in (match[2], *re.findall(r"[\d.]+", match[3]))]
    return found


@once
def find_measurements(parse: Parse) -> Sequence[Measurement]:
    """The sentence's measurements, in order."""
    text = parse.folded
    has_mark = "[[" in text or "bookmark" in text
    if not (has_mark or (("mm" in text or "cm" in text or "imet" in text) and _ANY_UNIT.search(text))):
        return ()
    marks = [mark.span() for mark in _BOOKMARK.finditer(text)] if has_mark or "(series" in text else []
    sizes = list(_sizes(text))
    found = [
        Measurement(*_words(parse, start, end), start, end, mm)
        for start, end, mm in sizes
        if not any(low <= start < high for low, high in marks)
    ]
    for low, high in marks:
        mm = tuple(value for start, _, values in sizes if low <= start < high for value in values)
        if not mm and text[low] == "(":
            continue
        found.append(Measurement(*_words(parse, low, high), low, high, mm, bookmark=text[low] != "("))
    found.sort(key=lambda measurement: measurement.start)
    return _in_context(parse, text, _join_planes(parse.words, found)) if found else ()


def _sizes(text: str) -> Iterator[tuple[int, int, tuple[float, ...]]]:
    """Each size's characters and dimensions. In "12 and 8 mm" and "from 5 to 8 mm" both numbers are sizes."""
    floor = 0
    for match in _SIZE.finditer(text):
        start, end = match.span()
        unit = _ANY_UNIT.findall(match[0])[-1]
        earlier, to, later = match[0].partition(" to ")
        if to and (text.endswith("from ", 0, start) or _ANY_UNIT.search(earlier)):
            yield start, start + len(earlier), _millimetres(earlier, unit)
            yield end - len(later), end, _millimetres(later, unit)
        else:
            listed: list[re.Match[str]] = []
            at = start
            while (item := _LISTED.search(text, max(floor, at - 30), at)) and (listed or item[0][-2] != ","):
                at = item.start()
                if _NUMBERED.search(text, max(at - 12, 0), at):
                    break
                listed.append(item)
            yield from ((*item.span(1), _millimetres(item[1], unit)) for item in reversed(listed))
            yield start, end, _millimetres(match[0], unit)
        floor = end


def _millimetres(size: str, unit: str) -> tuple[float, ...]:
    """Read from the right, since a number without a unit takes the next one's."""
    values: list[float] = []
    wanted = True
    for number, own_unit, times in reversed(_PART.findall(size)):
        if number and wanted:
            unit = own_unit or unit
            values.append(round(_number(number) * (10 if unit[0] == "c" else 1), 3))
        wanted = bool(times)
    return tuple(reversed(values))


def _number(text: str) -> float:
    if text in _NUMERALS:
        return float(_NUMERALS[text])
    if text[-1] in "½¼¾":
        return float(text[:-1].strip() or 0) + unicodedata.numeric(text[-1])
    return float(text.replace(",", "."))


def _words(parse: Parse, start: int, end: int) -> tuple[int, int]:
    offsets = parse.offsets
    first = max(bisect_right(offsets, start) - 1, 0)
    if offsets[first] + len(parse.tokens[first]) <= start:
        first += 1
    return first, bisect_left(offsets, end)


def _join_planes(words: list[str], found: list[Measurement]) -> list[Measurement]:
    """One size for "8 cm in length, 4 cm in width and 3 cm in depth"."""
    joined: list[Measurement] = []
    planes: list[str] = []
    for this in found:
        plane = next((word for word in words[this.stop : this.stop + 3] if word in measurement_cues().planes), "")
        if joined and plane and planes[0] and plane not in planes and len(joined[-1].mm + this.mm) <= 3:
            last = joined[-1]
            gap = set(words[last.stop : this.first]) - measurement_cues().filler - {planes[-1], "axis", "plane"}
            if gap and gap <= {",", "and", "by", "x"} and not (last.bookmark or this.bookmark):
                joined[-1] = replace(last, stop=this.stop, end=this.end, mm=last.mm + this.mm)
                planes.append(plane)
                continue
        joined.append(this)
        planes = [plane]
    return joined


def _in_context(parse: Parse, text: str, found: list[Measurement]) -> list[Measurement]:
    words, read = parse.words, []
    citations = find_citations(text, [this.start for this in found])
    gaps = [words[: found[0].first], *(words[one.stop : other.first] for one, other in pairwise(found))]
    gaps.append(words[found[-1].stop :])
    priors = which_are_prior(gaps, [text[one.end : other.start] for one, other in pairwise(found)])
    for this, (before, after), prior, (series, image) in zip(found, pairwise(gaps), priors, citations, strict=True):
        is_size = this.bookmark or _is_size(words[: this.first], words[this.first], after)
        axis = _axis(before, after) if len(this.mm) == 1 else None
        read.append(replace(this, is_size=is_size, prior=prior, axis=axis, series=series, image=image))
    return read


def _is_size(before: list[str], opening: str, after: list[str]) -> bool:
    cues = measurement_cues()
    if cues.before("distance_before", before[-4:]) and "within" not in before[-4:-1]:
        return False
    if cues.after("distance_after", after, 2 if after[:1] == ["of"] else 1):
        # "Grown to 2 cm from 1 cm" and "2 cm from the prior study" give no distance.
        return after[0] == "from" and (cues.filler.issuperset(after[1:]) or cues.after("prior_after", after[1:]))
    if cues.after("threshold_after", after, 1) or cues.before("threshold_before", before[-4:]):
        return "normal" in before[-2:] and opening not in "<>"
    bounded = opening in "<>" or cues.before("bound_before", before)
    return not bounded or cues.denials.isdisjoint(before) or cues.before("ceiling_before", before)


def _axis(before: list[str], after: list[str]) -> Axis | None:
    cues = measurement_cues()
    for look, words in ((cues.after, after), (cues.before, before)):
        if look("short_axis", words):
            return "short"
        if look("long_axis", words):
            return "long"
    return None
