"""HTML as the text that a browser would show. Python's own parser takes quadratic time over unclosed tags."""

import re
from html import unescape

_BLOCKS = frozenset({"p", "div", "li", "tr", "pre", "hr", "dt", "dd", "section", *(f"h{n}" for n in range(1, 7))})
_TOKEN = re.compile(
    r"""<!--.*?(?:-->|\Z) | <[!?][^<>]*+> | <(?P<unseen>script|style|title)\b.*?(?:</(?P=unseen)\s*>|\Z)
    | <(?P<closing>/?)(?P<tag>[a-z][\w:]*+)[^<>]*+> | (?P<text>.[^<]*+)""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_SPACES = re.compile(r"[ \t\r\n]+")


def html_text(html: str) -> str:
    pieces = ["\n"]
    preformatted = False
    for token in _TOKEN.finditer(html):
        tag = (token["tag"] or "").lower()
        text = " " if tag in ("td", "th") else token["text"] or ""
        at_line_start = pieces[-1].endswith("\n")
        if tag == "pre":
            preformatted = not token["closing"]
        if tag == "br" or (tag in _BLOCKS and not at_line_start):
            text = "\n"
        elif not preformatted:
            text = _SPACES.sub(" ", text).removeprefix(" " if at_line_start else "")
        if text:
            pieces.append(unescape(text))
    return "".join(pieces).strip()
