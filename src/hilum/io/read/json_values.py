"""The records in JSON text, one at a time: lines, the items of an array, or the entries of a wrapper."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from hilum.io.read.columns import TEXT_NAMES
from hilum.io.read.decode import check_decoded, lines
from hilum.io.read.limits import MAX_RECORD_CHARACTERS, Unreadable, record_too_large, too_deep
from hilum.io.read.sections import header_for
from hilum.io.read.values import squeeze_name

PlacedValue = tuple[int, Any]
"""A line or record number, with the value there or an `Unreadable`."""

# Objects that hold the records in a list: a FHIR Bundle, and what services and pandas write.
_WRAPPERS = ("entry", "reports", "results", "records", "data")

_GAP = re.compile(r"[\s,:\ufeff]*+")
_SCALAR = re.compile(r'[^\s,:\[\]{}"]*+')
_IN_STRING = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
_TO_BRACKET = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+', re.DOTALL)
_LEADING_ID = re.compile(r'\s*\{\s*"id"\s*:\s*(?:"([\w.:/-]{1,64})"|(\d{1,64})\s*,)')
_decode = msgspec.json.Decoder().decode


def line_values(chunks: Iterable[str]) -> Iterator[PlacedValue]:
    for number, line in enumerate(lines(chunks), 1):
        if line is not None and line.isspace():
            continue
        value = _parse(line)
        if type(value) is dict and (records := _wrapped(value)) is not None:
            yield from ((number, record) for record in records)
        else:
            yield number, value


def document_values(chunks: Iterable[str]) -> Iterator[PlacedValue]:
    """The records of a document of any size, which is never held whole."""
    return enumerate(_top_level(_Scanner(chunks)), 1)


def _parse(text: str | None) -> Any:
    if text is None:
        return record_too_large()
    try:
        return _decode(text)
    except (ValueError, RecursionError):
        value = _parse_leniently(text)
    if isinstance(value, Unreadable) and (id := _LEADING_ID.match(text)):
        value.first_cell = id[1] or id[2]
    return value


def _parse_leniently(text: str) -> Any:
    """Python writes NaN for a missing value, and people leave tabs in strings. Neither is JSON, nor in doubt."""
    try:
        check_decoded(text)
        value = json.loads(text.lstrip("\ufeff"), strict=False)
        msgspec.json.encode(value)
        return value
    except Unreadable as problem:
        return problem
    except RecursionError:
        return too_deep()
    except json.JSONDecodeError as error:
        return Unreadable("malformed", f"not valid JSON at character {error.pos + 1} ({error.msg.removesuffix(' at')})")
    except ValueError:
        return Unreadable("malformed", "not valid JSON (half of a surrogate pair, or a number of excessive length)")


def _wrapped(value: dict[str, Any]) -> list[Any] | None:
    if "text" not in value:
        for key in _WRAPPERS:
            if type(records := value.get(key)) is list and _wraps(key, value, records and type(records[0]) is dict):
                return records
    return None


def _wraps(key: str, fields: dict[str, Any], holds_objects: object) -> bool:
    """Whether the list under `key` holds the records, and is not just a field of one."""
    if _is_report(fields) or fields.get("resourceType", "Bundle") != "Bundle":
        return False
    return key in ("entry", "reports") or (bool(holds_objects) and "id" not in fields)


def _is_report(fields: dict[str, Any]) -> bool:
    names = (name for name, value in fields.items() if isinstance(value, str))
    return any(squeeze_name(name) in TEXT_NAMES or header_for(name) for name in names)


class _Scanner:
    """Finds where JSON values begin and end, without parsing them."""

    def __init__(self, chunks: Iterable[str]) -> None:
        self._chunks = iter(chunks)
        self._text = ""
        self._at = 0

    def peek(self) -> str:
        """The next character that is not white space or a separator; empty at the end."""
        while True:
            self._at = self._end_of(_GAP)
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def step(self) -> None:
        self._at += 1

    def value(self) -> Any:
        """The next value, parsed, or an `Unreadable`."""
        if self.peek() in '"[{':
            return _parse(self._nested())
        if len(self._text) - self._at < 100:
            self._more()
        start, self._at = self._at, max(self._end_of(_SCALAR), self._at + 1)
        return _parse(self._text[start : self._at])

    def _nested(self) -> str | None:
        pieces: list[str] = []
        size = depth = 0
        quoted = False
        start = self._at
        while True:
            if quoted or depth:
                self._at = self._end_of(_IN_STRING if quoted else _TO_BRACKET)
            character = self._text[self._at : self._at + 1]
            if character in ("", "\\"):  # the chunk ends here, perhaps inside an escape
                size += self._at - start
                if size <= MAX_RECORD_CHARACTERS:
                    pieces.append(self._text[start : self._at])
                if not self._more():
                    raise Unreadable("malformed", "the JSON ends early: it is cut short, or a quote is not closed")
                start = 0
                continue
            self._at += 1
            if character == '"':
                quoted = not quoted
            else:
                depth += 1 if character in "[{" else -1
            if not quoted and not depth:
                return None if size > MAX_RECORD_CHARACTERS else "".join([*pieces, self._text[start : self._at]])

    def _end_of(self, pattern: re.Pattern[str]) -> int:
        match = pattern.match(self._text, self._at)
        return match.end() if match else self._at

    def _more(self) -> bool:
        chunk = next(self._chunks, None)
        self._text, self._at = self._text[self._at :] + (chunk or ""), 0
        return chunk is not None


def _top_level(scanner: _Scanner) -> Iterator[Any]:
    try:
        while opening := scanner.peek():
            if opening not in "[{":
                raise Unreadable("malformed", "not valid JSON (expected [ or {), so the rest of the file is not read")
            scanner.step()
            yield from _items(scanner) if opening == "[" else _object(scanner)
    except Unreadable as problem:
        yield problem


def _items(scanner: _Scanner) -> Iterator[Any]:
    while scanner.peek() != "]":
        yield scanner.value()
    scanner.step()


def _object(scanner: _Scanner) -> Iterator[Any]:
    """The records that an object wraps, or else the object itself."""
    fields: dict[str, Any] = {}
    is_wrapper = False
    while scanner.peek() != "}":
        if not isinstance(key := scanner.value(), str):
            raise Unreadable("malformed", "not valid JSON (expected a name in quotes), so the rest is not read")
        if key in _WRAPPERS and scanner.peek() == "[":
            scanner.step()
            if _wraps(key, fields, scanner.peek() == "{"):
                is_wrapper = True
                yield from _items(scanner)
            else:
                fields[key] = list(_items(scanner))
        else:
            fields[key] = scanner.value()
    scanner.step()
    if not is_wrapper or _is_report(fields):
        yield next((value for value in fields.values() if isinstance(value, Unreadable)), fields)
