"""Section headers as reports really have them: inline, without colons, in any case, decorated or damaged."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache

from hilum.terminology.words import stems
from hilum.text.boundaries import WORDS

Header = tuple[int, int, str]
"""Where the header starts, where its body starts, and the section's name. A signature's body includes its header."""

_MAIN = ("finding", "impression", "conclusion", "indication", "comparison", "technique", "history", "addendum")
_COLON = r":(?:[:*_-]|</\w{1,6}>)*"
_LINE = re.compile(r"[\r\n][\r\n]*")  # Unlike `+`, this form lets the engine skip to the next break.
_LINE_HEAD = re.compile(
    rf"""(?:</?\w{{1,6}}>|[ \t\xa0\ufeff\u200b*\#=_\[<>•-])*+ (?:(?:\d|[IVX]{{1,3}})[.)-][ ]*\**)?
    (?P<label> [A-Za-z] (?:[A-Za-z ,/&'’\xa0]{{1,64}}+ | (?:[-01]|\([sS]\)[ ])(?=[A-Za-z])){{0,4}}+ )
    (?P<aside> \#?\d\b | \([^()\n]{{1,80}}\) )? [ \t*\#=_\]>]*+
    (?P<mark> (?!:\d\d){_COLON} | [-;]+(?=\s) | --+ | [–—]+ | \r?\n: | (?<=[a-z]{{6}}\t)(?=[A-Z][a-z])
        | \.?(?=[ \t\xa0]*(?:[\r\n]|\Z))  # alone on its line
        | (?<=[A-Z]{{6}})\.(?=[ ]) | (?<=[\]*][ ])  # "FINDINGS. The", "[FINDINGS] The"
    )?""",
    re.VERBOSE,
)
_LABEL_BEFORE_COLON = re.compile(r"(?<![A-Za-z])(?:[A-Za-z]++[ /&\xa0]{1,3}){0,4}[A-Za-z]++(?=(?:\([sS]\))?[ *]{0,3}$)")
_AFTER_LABEL = re.compile(_COLON)
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+")
_SHOUTED = (
    rf"(?P<word>(?:{'|'.join(_MAIN).upper()})S?)(?= +[A-Z\d])"
    r"(?! +(?:(?:OF|FOR|ARE|IS|WERE|WAS|WITH|TO|AS|MAY|IN|ON)\b|CONSISTENT|COMPATIBLE|SUGGEST|CONCERN|SUSPIC|DISCUSS))"
)
"""A header in capitals that runs straight into its body: "FINDINGS The lungs are clear"."""
_SHOUTED_HERE = re.compile(_SHOUTED)
_SHOUTED_OR_SIGNED = re.compile(
    rf"\. (?=[ A-Z][A-Z ]|[EDS][li]) ?(?:{_SHOUTED}|(?P<signed>(?i:electronically (?:signed|verified)|"
    r"(?:dictated|signed) by\b)))"
)
_FOOTER = re.compile(
    r"""[ \t*(\[-]* (?:
    (?:this|the)\ (?:report|document|study|exam\w*)\ (?:was|has\ been|is)
        \ (?:electronically|produced|generated|dictated|created|transcribed|signed|verified)
    | (?:report\ )?(?:electronically|digitally|e-)\s?(?:signed|verified|authenticated|approved|reviewed)
    | (?:report\ )?
        (?:signed|dictated|reported|read|interpreted|verified|approved|authori[sz]ed|transcribed|finali[sz]ed)
        (?:\ and\ \w+)?\ by\b
    | i,?\ (?:have\ |the\ attending\b.{0,40})?personally | by\ my\ electronic\ signature
    | (?:this|the)\ (?:report|document|message)\ (?:is|may\ contain)\ (?:confidential|intended)
    | workstation | transcribed\b | /es/ | (?:report\ )?dictated\ on\b | d[dt]?:\ ?\d\d?/\d\d?/\d
    | this\ is\ an\ electronically | by\ electronically\ signing
    | the\ study\ and\ the\ report\ were\ reviewed\ by
    | page\ \d+\ of\ \d+ | end\ (?:of\ )?(?:report|impression)
    | thank\ you\ for | yours\ (?:sincerely|faithfully) | kind\ regards
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_DATED_ADDENDUM = re.compile(r"(?im)addendum\b(?:[^\n:]{0,60}?(?::(?!\d)|\*+|$)|)")
_LONGEST_BARE = 50
"""Characters. A longer line with no colon is a sentence."""
_OCR_SLIPS = str.maketrans("01()", "oi  ")
_REAL_WORDS = ("compression", "depression", "expression", "binding", "winding", "occlusion", "contusion")


def find_headers(text: str, names: dict[str, str]) -> list[Header]:
    """In order. `names` gives each section's name by the stems of its header."""
    starts = (0, *(gap.end() for gap in _LINE.finditer(text)))
    headers = [header for start in starts if (header := _at_line_start(text, start, names))]
    headers += _within_lines(text, names)
    return sorted(headers)


@lru_cache(maxsize=2048)
def _key(label: str) -> str:
    letters = label.split()
    spaced_out = len(letters) > 5 and all(len(letter) == 1 for letter in letters)
    return " ".join(stems(("".join(letters) if spaced_out else label).translate(_OCR_SLIPS)))


@lru_cache(maxsize=2048)
def _misspelt(key: str) -> str:
    """The main header that `key` is a slip for, as in "NDICATION" or "IMPRESION"."""
    if not 6 <= len(key) <= 12 or key in _REAL_WORDS:
        return ""
    return next(iter(get_close_matches(key, _MAIN, 1, 0.85)), "")


def _at_line_start(text: str, at: int, names: dict[str, str]) -> Header | None:
    if not (line := _LINE_HEAD.match(text, at)):
        return None
    label, aside, mark = line.groups()
    name = None
    if mark is not None and (len(label) < _LONGEST_BARE or mark not in "."):
        name = names.get(key := _key(label)) or names.get(_misspelt(key))
        if not name and names.get(key.partition(" , ")[0]) == "indication":
            name = "indication"  # "Clinical information, question, justification:"
    if name == "signature" or (not name and _FOOTER.match(text, at)):
        return at, at, "signature"
    if name:
        if mark.startswith(":"):
            return None if name == "administrative" and aside else (at, line.end(), name)  # "Patient 1:" is a caption
        is_header = _after_break(text, at) or (label.istitle() and mark != ".")
        return (at, line.end(), name) if is_header and name != "administrative" else None
    if label[0] == "A" and (dated := _DATED_ADDENDUM.match(text, line.start(1))):
        return at, dated.end(), "addendum"
    if (shouted := _SHOUTED_HERE.match(text, line.start(1))) and _after_break(text, at):
        return at, shouted.end(), names[_key(shouted[0])]
    return None


def _after_break(text: str, at: int) -> bool:
    """Whether a header word at the start of a line is not just the tail of a wrapped sentence."""
    before = text[max(at - 100, 0) : at].rstrip(" \t\r\xa0")[:-1].rstrip(" \t\r\xa0")
    if not before.strip() or before[-1] in "\n.:?!)":
        return True
    last = before.rsplit(None, 1)[-1]
    return text[at : at + 8].isupper() and not (last.isupper() and last.lower() in WORDS["dangling"])


def _within_lines(text: str, names: dict[str, str]) -> Iterator[Header]:
    colon = -1
    while (colon := text.find(":", colon + 1)) >= 0:
        window = max(colon - 48, 0)
        line = text.rfind("\n", window, colon) + 1 or window
        is_line_head = (line > window or not line) and text[line:colon].isalpha()
        if not is_line_head and (header := _before_colon(text, line, colon, names)):
            yield header
    for found in _SHOUTED_OR_SIGNED.finditer(text):
        if found["signed"]:
            yield found.start("signed"), found.start("signed"), "signature"
        else:
            yield found.start("word"), found.end(), names[_key(found["word"])]


def _before_colon(text: str, start: int, colon: int, names: dict[str, str]) -> Header | None:
    """The longest header that ends at `colon`. In the middle of a sentence, its capitals must set it apart."""
    if not (found := _LABEL_BEFORE_COLON.search(text, start, colon)):
        return None
    for word in _WORD.finditer(text, found.start(), found.end()):
        at, label = word.start(), text[word.start() : found.end()]
        if name := names.get(_key(label)):
            before = text[max(at - 8, 0) : at].rstrip(" *\t\xa0")
            is_shouted = label.isupper() and not before.isupper()
            has_capital = label[0].isupper() and (label[1:2].islower() or label.isupper())  # not "CT impression"
            is_titled = has_capital and (_key(label) in _MAIN or " " in label)
            if before.endswith((".", "?", "!", ";", "|", ":")) or is_shouted or is_titled:
                at -= 2 * text.endswith("**", 0, at)
                body = _AFTER_LABEL.match(text, colon).end()  # type: ignore[union-attr]
                return at, at if name == "signature" else body, name
    return None
