"""Sections as reports really have them: inline, without colons, decorated, damaged, reordered or unheaded."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache

from hilum.records import Section
from hilum.terminology.words import stems
from hilum.text.boundaries import WORDS
from hilum.text.unheaded import assign_unheaded

OBSERVED = frozenset({"findings", "impression", "comment", "addendum"})
"""The sections in which the radiologist says what the images show."""

_MAIN = ("findings", "impression", "conclusion", "indication", "comparison", "technique", "history", "addendum")
_DECORATION = r"(?:</?\w{1,6}>|[ \t\xa0\ufeff\u200b*#=_\[<>•-])*+"
_LINE_HEAD = re.compile(
    rf"(?m)(?:^|(?<=\r)){_DECORATION}(?:(?:\d|[IVX]{{1,3}})[.)-] *)?\**"
    r"([^\W\d_](?:[^\W\d_]|[ ,/&'’\xa0]|(?:-|[01]|\([sS]\) )(?=[^\W\d_])){0,64}+)( ?#?\d\b| ?\([^()\n]{1,80}\))?[ \t*#=_\]>]*+"
    r"(:(?!\d\d)(?:[:*_-]|</\w{1,6}>)*|[-–—;]+(?=\s)|--+|[–—]|\.?(?=[ \t\xa0]*(?:[\r\n]|\Z))|(?<=[A-Z]{6})\.(?= )|(?<=[\]*] ))?"
)
_LABEL_BEFORE = re.compile(r"(?:[^\W\d_]+[ /&\xa0]{1,3}){0,4}[^\W\d_]+(?=(?:\([sS]\))?[ *]{0,3}$)")
_AFTER_COLON = re.compile(r":(?:[:*_-]|</\w{1,6}>)*")
_WORD = re.compile(r"[^\W\d_]+")
_SHOUTED = re.compile(
    r"(?:FINDINGS|IMPRESSION|CONCLUSION|INDICATION|COMPARISON|TECHNIQUE|HISTORY|ADDENDUM)S?(?= +[A-Z\d])"
)
_FOOTER = re.compile(
    r"(?i)[ \t*(\[-]*(?:(?:this|the) (?:report|document|study|exam\w*) (?:was|has been|is) (?:electronically|produced|"
    r"generated|dictated|created|transcribed|signed|verified)|(?:report )?(?:electronically|digitally|e-)\s?(?:signed|"
    r"verified|authenticated|approved|reviewed)|(?:signed|dictated|reported|read|interpreted|verified|approved|"
    r"authori[sz]ed|transcribed|finali[sz]ed)(?: and \w+)? by\b|i,? (?:have |the attending\b.{0,40})?personally|"
    r"by my electronic signature|page \d+ of \d+|end of report|thank you for|yours (?:sincerely|faithfully)|kind regards)"
)
_INLINE_FOOTER = re.compile(
    r"(?<=[.!] )(?:Electronically (?:[Ss]igned|[Vv]erified)|ELECTRONICALLY SIGNED|(?:Dictated|Signed) by\b)"
)
_ADDENDUM = re.compile(r"(?i)addendum\b(?:[^\n:]{0,60}?(?::(?!\d)|\*+|$)|)", re.M)
_PADDING = " \u200b\t\r\n\xa0\ufeff\x0b\x0c\u2028\u2029\x85"
_LOOK_ALIKES = str.maketrans("01()", "oi  ")
_RULE = re.compile(r"\s[-_=*~]{4,}$")

_Header = tuple[int, int, str]
"""Where the header starts, where its body starts, and the section's name."""


def find_sections(text: str, headers: dict[str, str]) -> list[Section]:
    """The non-empty sections, in order. Text that has no header is placed by what it says."""
    marks = sorted([*_line_headers(text, headers), *_inline_headers(text, headers)])
    sections = []
    name, start = "", 0
    for at, body, following in (*marks, (len(text), len(text), "")):
        if at < start or (name == following and name in ("signature", "findings") and text[start:at].strip(_PADDING)):
            continue  # "Other findings:" is a subheading
        if name == "addendum" and following in ("findings", "impression") and not text[start:at].strip(_PADDING):
            start = body
            continue
        if section := _trimmed(text, name, start, at):
            sections.append(section)
        name, start = following, body
    return assign_unheaded(text, sections)


def _trimmed(text: str, name: str, start: int, end: int) -> Section | None:
    body = text[start:end].rstrip(_PADDING)
    if body.endswith(("--", "__", "==", "**", "~~")) and (rule := _RULE.search(body, max(len(body) - 200, 0))):
        body = body[: rule.start()].rstrip(_PADDING)
    end = start + len(body)
    body = body.lstrip(_PADDING)
    if body.startswith(("---", "===")):
        body = body.lstrip("-=").lstrip(_PADDING)
    return Section(name, end - len(body), end) if body else None


@lru_cache(maxsize=2048)
def _key(label: str) -> str:
    letters = label.split()
    spaced_out = len(letters) > 5 and all(len(letter) == 1 for letter in letters)
    return " ".join(stems(("".join(letters) if spaced_out else label).translate(_LOOK_ALIKES)))


@lru_cache(maxsize=2048)
def _misspelt(key: str) -> str:
    """The main header that `key` is a slip for, as in "NDICATION" or "IMPRESION"."""
    if not 6 <= len(key) <= 12 or key in ("compression", "depression", "expression", "binding", "winding"):
        return ""
    return next(iter(get_close_matches(key, stems(" ".join(_MAIN)), 1, 0.85)), "")


def _line_headers(text: str, headers: dict[str, str]) -> Iterator[_Header]:
    for line in _LINE_HEAD.finditer(text):
        label, mark, at = line[1], line[3], line.start()
        key = _key(label)
        name = headers.get(key) or (_near_header(key, headers) if mark else None)
        if name == "administrative" and (line[2] or not (mark or "").startswith(":")):
            continue  # "Patient 1: ..." is a caption
        if name and name != "signature" and mark is not None:
            if mark.startswith(":") or _stands_alone(text, at, label, mark):
                yield at, line.end(), name
        elif name == "signature" and mark or _FOOTER.match(text, at):
            yield at, at, "signature"
        elif key.startswith("addendum") and label[0] == "A" and (found := _ADDENDUM.match(text, line.start(1))):
            yield at, found.end(), "addendum"
        elif (word := _SHOUTED.match(text, line.start(1))) and _opens_body(text, word.end()) and _after_break(text, at):
            yield at, word.end(), headers[_key(word[0])]


def _near_header(key: str, headers: dict[str, str]) -> str | None:
    """The section of a misspelt header, or of one like "Clinical information, question, justification"."""
    first, comma, _ = key.partition(" , ")
    return "indication" if comma and headers.get(first) == "indication" else headers.get(_misspelt(key))


def _stands_alone(text: str, at: int, label: str, mark: str) -> bool:
    """Whether a header word without a colon is a header, and not the tail of a wrapped sentence."""
    return _after_break(text, at) or (label[0].isupper() and mark != "." and not label.isupper())


def _after_break(text: str, at: int) -> bool:
    """Whether the line before the one at `at` is finished, or would not run on into capitals."""
    before = text[max(at - 100, 0) : at].rstrip(" \t\r\xa0")[:-1].rstrip(" \t\r\xa0")
    if not before or before[-1] in "\n.:?!)":
        return True
    last = before.rsplit(None, 1)[-1]
    return text[at : at + 8].isupper() and not (last.isupper() and last.lower() in WORDS["dangling"])


def _opens_body(text: str, at: int) -> bool:
    """Whether a capitalised header word is followed by a body, as in "FINDINGS The lungs are clear"."""
    following = text[at : at + 40].split()
    goes_on = (
        "OF",
        "FOR",
        "ARE",
        "IS",
        "WERE",
        "WAS",
        "WITH",
        "TO",
        "AS",
        "MAY",
        "IN",
        "ON",
        "CONSISTENT",
        "COMPATIBLE",
    )
    return following[0] not in goes_on and not following[0].startswith(("SUGGEST", "CONCERN", "SUSPIC", "DISCUSS"))


def _inline_headers(text: str, headers: dict[str, str]) -> Iterator[_Header]:
    """Headers within a line. One in the middle of a sentence must be a main one, and capitalised."""
    colon = -1
    while (colon := text.find(":", colon + 1)) >= 0:
        window = max(colon - 48, 0)
        line = max(text.rfind("\n", window, colon) + 1, window)
        if (line > window or not line) and text[line:colon].isalpha():
            continue
        if found := _LABEL_BEFORE.search(text, line, colon):
            for word in _WORD.finditer(text, found.start(), found.end()):
                label = text[word.start() : found.end()]
                if name := headers.get(_key(label)):
                    before = text[max(word.start() - 8, 0) : word.start()].rstrip(" *\t\xa0")
                    shouted = label.isupper() and not before.isupper()
                    main = label[0].isupper() and (_key(label) in _MAIN_STEMS or " " in label)
                    if before.endswith((".", "?", "!", ";", "|", ":")) or shouted or main:
                        body = _AFTER_COLON.match(text, colon).end()  # type: ignore[union-attr]
                        at = word.start() - 2 * text.endswith("**", 0, word.start())
                        yield at, at if name == "signature" else body, name
                        break
    for word in _SHOUTED.finditer(text):
        if text.endswith((". ", ".  "), 0, word.start()) and _opens_body(text, word.end()):
            yield word.start(), word.end(), headers[_key(word[0])]
    if "Electronically" in text or "Signed" in text or "IGNED" in text or "Dictated" in text:
        for footer in _INLINE_FOOTER.finditer(text):
            yield footer.start(), footer.start(), "signature"


_MAIN_STEMS = frozenset(stems(" ".join(_MAIN)))
