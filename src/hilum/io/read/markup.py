"""HTML as the text that a browser would show."""

import re
from html.parser import HTMLParser

_BLOCKS = frozenset({"p", "div", "br", "li", "tr", "pre", "hr", "dt", "dd", "section", *(f"h{n}" for n in range(1, 7))})
_UNSEEN = frozenset({"script", "style", "title"})


class _Shown(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._open: set[str] = set()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._open.add(tag)
        self._part(tag)

    def handle_endtag(self, tag: str) -> None:
        self._open.discard(tag)
        if tag != "br":
            self._part(tag)

    def handle_data(self, data: str) -> None:
        if self._open.isdisjoint(_UNSEEN):
            shown = data if "pre" in self._open else re.sub(r"[ \t\r\n]+", " ", data)
            if shown := shown.lstrip(" ") if self._at_line_start() and "pre" not in self._open else shown:
                self.pieces.append(shown)

    def _part(self, tag: str) -> None:
        if tag == "br" or (tag in _BLOCKS and not self._at_line_start()):
            self.pieces.append("\n")
        elif tag in ("td", "th"):
            self.handle_data(" ")

    def _at_line_start(self) -> bool:
        return not self.pieces or self.pieces[-1].endswith("\n")


def html_text(html: str) -> str:
    parser = _Shown()
    parser.feed(html)
    parser.close()
    return "".join(parser.pieces).strip()
