"""HL7 v2's pipes and hats: messages, segments, fields and escapes.

The usual libraries cut report text at a bare "&", "^" or backslash, and mistake line endings; see the tests.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from hilum.io.read.decode import check_decoded, decode, lines
from hilum.io.read.limits import MAX_RECORD_CHARACTERS, Unreadable, record_too_large

Segment = list[str]
"""Fields by their HL7 number, after the segment's name. In MSH alone, field n is at n - 1."""

FRAMING = "\x0b\x1c\x1a\ufeff"
_MESSAGE_START = re.compile(rf"[{FRAMING} ]*(MSH|FHS|BHS|BTS|FTS)(?:[^\w\s]|\s*$)")
_LINE_BREAK = re.compile(r"\.(?:br|ce|sp ?\d*)")
_FORMATTING = re.compile(r"[HN]|\.(?:fi|nf|(?:in|ti) ?[-+]?\d*)")


def messages(chunks: Iterable[str]) -> Iterator[tuple[int, str | None]]:
    """Each message with the number of its first line, without batch headers. None stands for one that is too large."""
    held: list[str] = []
    size = first = 0
    for number, line in enumerate(lines(chunks), 1):
        if line is not None and (start := _MESSAGE_START.match(line)):
            if size:
                yield first, "".join(held) if size <= MAX_RECORD_CHARACTERS else None
            held, size = [], 0
            if start[1] != "MSH":
                continue
            line = line[start.start(1) :]
        if not size:
            if line is not None and not line.strip().strip(FRAMING):
                continue
            first = number
        size += MAX_RECORD_CHARACTERS + 1 if line is None else len(line)
        if line is not None and size <= MAX_RECORD_CHARACTERS:
            held.append(line)
    if size:
        yield first, "".join(held) if size <= MAX_RECORD_CHARACTERS else None


class Syntax:
    """The separators that a message declares in its first characters."""

    def __init__(self, declared: str) -> None:
        self.field, self.component, self.repetition, self.escape = tuple(declared[:4])
        self._plain = dict(zip("FSRET", declared, strict=True))
        escape = re.escape(self.escape)
        self._escapes = re.compile(rf"{escape}([FSRETHN]|X(?:[0-9A-Fa-f]{{2}})+|\.[a-z]{{2}} ?[-+]?\d*){escape}")
        # A line that does not begin as a segment does is the rest of a field that holds a line break.
        self._segment_end = re.compile(rf"[\r\n][ \t]*+(?=[A-Z][A-Z0-9]{{2}}{re.escape(self.field)})")

    def segments(self, message: str) -> list[Segment]:
        return [segment.rstrip("\r\n" + FRAMING).split(self.field) for segment in self._segment_end.split(message)]

    def text(self, field: str) -> str:
        """A field of free text, whole. Each repetition is a line."""
        return self.unescape(field.replace(self.repetition, "\n")) if field != '""' else ""

    def part(self, segment: Segment, field: int, component: int = 1) -> str:
        """One component of a field's first repetition; empty if the segment has none."""
        if field >= len(segment) or not segment[field]:
            return ""
        components = segment[field].partition(self.repetition)[0].split(self.component)
        return self.text(components[component - 1]).strip() if component <= len(components) else ""

    def unescape(self, text: str) -> str:
        return self._escapes.sub(self._meaning, text) if self.escape in text else text

    def _meaning(self, match: re.Match[str]) -> str:
        code = match[1]
        if code in self._plain:
            return self._plain[code]
        if code.startswith("X"):
            return decode(bytes.fromhex(code[1:]))
        if _LINE_BREAK.fullmatch(code):
            return "\n"
        if code.startswith(".sk"):
            return " "
        return "" if _FORMATTING.fullmatch(code) else match[0]


def parse(message: str | None) -> tuple[Syntax, list[Segment]]:
    if message is None:
        raise record_too_large()
    check_decoded(message)
    declared = message[3:8]
    if not message.startswith("MSH") or len(set(declared)) < 5 or re.search(r"[\w\s]", declared):
        raise Unreadable("malformed", "the message does not begin with an MSH segment that declares its separators")
    syntax = _syntax(declared)
    return syntax, syntax.segments(message)


_syntax = lru_cache(16)(Syntax)
