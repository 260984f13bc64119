"""HL7 v2 result messages (ORU): one report for each order."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from msgspec import Struct, structs

from hilum.io.read.attachments import attachment_text
from hilum.io.read.hl7_corrections import DELETED, Line, current
from hilum.io.read.hl7_syntax import FRAMING, Segment, Syntax, messages, parse
from hilum.io.read.hl7_versions import UNFINISHED, Version
from hilum.io.read.limits import Unreadable, check_text
from hilum.io.read.sections import header_for, join_parts
from hilum.io.read.source import Source
from hilum.io.read.values import iso_date
from hilum.records import Report

_TEXT_TYPES = ("TX", "FT", "ST", "")
_BLANK_FIELDS = [""] * 11
_STATUS = {"F": "final", "C": "corrected", "P": "preliminary", "R": "preliminary", "A": "partial", "S": "partial"}
_ADDENDUM = re.compile(r"\W*addend", re.IGNORECASE)
_MAIN_HEADER = re.compile(r"\b(?:findings|impressions?|conclusions?)[ \t]*[:\r\n]", re.IGNORECASE)


class _Order(Struct):
    """An OBR segment, with the patient and ORC above it and the OBX and NTE segments below it."""

    patient: Segment
    common: Segment
    request: Segment
    results: list[Segment]


def read_hl7(chunks: Iterable[str], source: Source) -> Iterator[Report]:
    number = count = 0
    for count, (line, message) in enumerate(messages(chunks), 1):
        position = f"message {count} (line {line})"
        try:
            syntax, segments = parse(message)
            orders = _orders(syntax, segments)
        except Unreadable as problem:
            number += 1
            yield source.failed(problem, position, source.numbered(number, among_ids=True))
            continue
        control_id = syntax.part(segments[0], 9)
        for index, order in enumerate(orders, 1):
            number += 1
            fallback = f"{control_id}-{index}" if control_id and len(orders) > 1 else control_id
            id = _order_number(syntax, order) or fallback or source.numbered(number, among_ids=True)
            known = _described(syntax, order, id, control_id)
            try:
                if order is orders[-1] and _is_cut(str(message), segments):
                    raise Unreadable("malformed", "the message is cut short inside its last OBX segment")
                yield _report(syntax, order, known)
            except Unreadable as problem:
                status = {"status": "withdrawn"} if problem.code == "withdrawn" else {}
                error = source.failed(problem, position).error
                yield structs.replace(known, metadata=status | known.metadata, error=error)
    if not count:
        raise Unreadable("empty", "the file holds no message")


def _orders(syntax: Syntax, segments: Sequence[Segment]) -> list[_Order]:
    kind = syntax.part(segments[0], 8)
    if re.fullmatch("[A-Z]{3}", kind) and kind not in ("ORU", "MDM", "ORF", "OUL"):
        raise Unreadable("no_text", f"the message is of type {kind}, and not a result (ORU)")
    orders: list[_Order] = []
    patient: Segment = []
    common: Segment = []
    order = None
    for segment in segments:
        name = segment[0]
        if name == "OBX" or (name == "NTE" and order):
            if order is None:
                orders.append(order := _Order(patient, common, [], []))
            order.results.append(segment)
        elif name == "OBR":
            orders.append(order := _Order(patient, common, segment, []))
            common = []
        elif name == "ORC":
            common = segment
        elif name == "PID":
            patient, order = segment, None
    if not orders:
        raise Unreadable("malformed", "the message has no OBR or OBX segment")
    return orders


def _order_number(syntax: Syntax, order: _Order) -> str:
    """The filler's number, which is usually the accession number; else the placer's."""
    request, common = order.request, order.common
    return syntax.part(request, 3) or syntax.part(common, 3) or syntax.part(request, 2) or syntax.part(common, 2)


def _described(syntax: Syntax, order: _Order, id: str, control_id: str) -> Report:
    """All that is known of an order before its results are read."""
    request = order.request
    metadata = {"exam": syntax.part(request, 4, 2) or syntax.part(request, 4), "message_id": control_id}
    return (Version if _order_number(syntax, order) else Report)(
        id,
        "",
        patient_id=syntax.part(order.patient, 3) or syntax.part(order.patient, 2) or None,
        date=iso_date(syntax.part(request, 7) or syntax.part(request, 22)),
        modality=None if (service := syntax.part(request, 24)) in ("", "RAD") else service,
        metadata={name: value for name, value in metadata.items() if value},
    )


def _report(syntax: Syntax, order: _Order, known: Report) -> Report:
    if (code := syntax.part(order.request, 25)) in ("X", *DELETED):
        raise Unreadable("withdrawn", "the order was cancelled or its result deleted")
    lines, values = _lines(syntax, order.results)
    if not lines:
        raise Unreadable("no_text", "the order has no OBX segment with text; it may be attached as a PDF, or linked")
    if not (standing := current(lines)):
        raise Unreadable("withdrawn", "the result was deleted or marked as wrong")
    text = _text(standing)
    check_text(text)
    status = _STATUS.get(code) or _STATUS.get("C" if any(line.status == "C" for line in lines) else standing[0].status)
    if _is_amendment(status, lines, text):
        status = "amendment"
    warnings = _damage(order)
    if len(standing) < len(lines):
        warnings.append(f"{len(lines) - len(standing)} OBX segment(s) were left out as corrected, deleted or wrong.")
    if status in UNFINISHED:
        warnings.append(f"The report is not final: its status is {status}.")
    metadata = {"status": status, **known.metadata, "observations": values}
    metadata = {name: value for name, value in metadata.items() if value}
    return structs.replace(known, text=text, metadata=metadata, warnings=warnings or ())


def _is_amendment(status: str | None, lines: Sequence[Line], text: str) -> bool:
    """Whether an order has only an addendum, or only the lines that changed, and so cannot replace the report."""
    if _MAIN_HEADER.search(text):
        return False
    if _ADDENDUM.match(text) or all(_header(line.code) == "ADDENDUM" for line in lines):
        return True
    return status == "corrected" and all(line.number not in ("", "0", "1") for line in lines)


def _lines(syntax: Syntax, results: Sequence[Segment]) -> tuple[list[Line], dict[str, str]]:
    """An order's text, and its numeric and coded observations by name."""
    lines: list[Line] = []
    notes: list[Line] = []
    attached: list[Segment] = []
    values = {}
    for segment in results:
        name, number, kind, code, sub_id, value, units, _, _, _, _, status = (segment + _BLANK_FIELDS)[:12]
        if name == "NTE":
            # A note on a result goes with it. A note on the order is the report only if there is no other.
            about = lines[-1] if lines else Line("", "", "", "", "")
            (lines or notes).append(structs.replace(about, text=syntax.text(code)))
        elif kind in _TEXT_TYPES:
            if kind != "ST" and len(units) > 1:
                raise Unreadable(
                    "malformed", f"the text of an OBX segment holds a bare {syntax.field!r}, which cuts it"
                )
            lines.append(Line(number, code, sub_id, status[:1], syntax.text(value)))
        elif kind == "ED":
            attached.append(segment)
        elif kind != "RP" and status not in DELETED:
            reading = syntax.part(segment, 5, 2) if kind in ("CE", "CWE", "CNE") else ""
            reading = reading or f"{syntax.text(value)} {syntax.part(segment, 6)}".strip()
            values[syntax.part(segment, 3, 2) or syntax.part(segment, 3)] = reading
    if attached and not any(line.text.strip() for line in lines):
        return [line for segment in attached if (line := _attachment(syntax, segment))], values
    return lines or notes, values


def _is_cut(message: str, segments: Sequence[Segment]) -> bool:
    """Whether a message stops in the text of an OBX, short of the status and the line ending that the others have."""
    first = next((segment for segment in segments if segment[0] == "OBX"), [])
    last = segments[-1]
    return last[0] == "OBX" and len(last) <= 6 < len(first) and message[-1] not in "\r\n" + FRAMING


def _damage(order: _Order) -> list[str]:
    """Warnings for what shows that text has gone missing."""
    observations = [segment for segment in order.results if segment[0] == "OBX"]
    outside_text = "".join("".join(fields).rstrip() for fields in [order.request, *(obx[6:] for obx in observations)])
    warnings = []
    if "\r" in outside_text or "\n" in outside_text:
        warnings.append("The message has a line of text outside any segment, which was not read.")
    if observations and len(observations[-1]) <= 6 < len(observations[0]):
        warnings.append("The last OBX segment ends before its status, so the message may be cut short.")
    return warnings


def _attachment(syntax: Syntax, segment: Segment) -> Line | None:
    """An encapsulated document (source^type^subtype^encoding^data), if it is text."""
    kind, subtype, encoding, data = (syntax.part(segment, 5, component) for component in range(2, 6))
    if subtype.lower() not in ("plain", "txt", "text", "html") and (subtype or not kind.lower().startswith("text")):
        return None
    if encoding.lower() == "base64":
        data = attachment_text(data, f"{kind}/{subtype}".lower())
    elif encoding.upper() != "A":
        return None
    return Line(segment[1], segment[3], segment[4], syntax.part(segment, 11), data)


def _text(lines: Sequence[Line]) -> str:
    """The lines as written. Where OBX-3 alone tells the sections apart, each gets its header."""
    sections = groupby(lines, lambda line: _header(line.code))
    return join_parts([(header, "\n".join(line.text for line in section)) for header, section in sections])


@lru_cache(256)
def _header(observation: str) -> str | None:
    return next(filter(None, map(header_for, re.split(r"[^\w -]", observation))), None)
