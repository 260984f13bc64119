"""BRAT standoff, in and out: findings as events and lymph nodes as entities, beside the untouched text."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, get_args
from urllib.parse import quote, unquote

from hilum.errors import HilumError
from hilum.io.read.decode import decode
from hilum.io.read.limits import Unreadable
from hilum.records import Analysis, Anatomy, Assertion, FindingType, Node, Size, Span, Trend
from hilum.terminology.anatomy import CATEGORIES, UNDETERMINED
from hilum.terminology.stations import station_names

Fields = dict[str, Any]

_EVENTS = get_args(FindingType)
_NODE = "Lymph_Node"
_ATTRIBUTES = {
    "Assertion": (f"<EVENT>|{_NODE}", get_args(Assertion)),
    "Trend": ("<EVENT>", get_args(Trend)),
    "Anatomy_Parent": ("Anatomy", sorted({category.parent for category in CATEGORIES.values()})),
    "Anatomy_Child": ("Anatomy", sorted({category.child for category in CATEGORIES.values()})),
    "Station": (_NODE, station_names()),
}
_ENTITY = re.compile(r"(T\d+)\t(\S+) (\d+ \d+(?:;\d+ \d+)*)\t(.*)")
_EVENT = re.compile(r"(E\d+)\t(\S+:[TE]\d+(?: +\S+:[TE]\d+)*)\s*")
_ATTRIBUTE = re.compile(r"[AM]\d+\t(\S+) ([TE]\d+)(?: (\S+))?\s*")
_LINE = re.compile(r"\S(?:[^\r\n\x0b\x0c\x1c-\x1e\x85\u2028\u2029]*\S)?")


def _spelled(value: str) -> str:
    """BRAT's attribute values hold no spaces or slashes."""
    return re.sub("[ /]", "_", value)


_VALUES = {_spelled(value): value for _, values in _ATTRIBUTES.values() for value in values}


def write_brat(records: Iterable[Analysis], folder: str | PathLike[str], overwrite: bool = False) -> int:
    """Write a .txt and an .ann file for each record, and the annotation.conf that BRAT needs. Gives their number."""
    folder = Path(folder)
    names: set[str] = set()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not overwrite and any(folder.iterdir()):
            raise HilumError(f"{folder} is not empty. Give --overwrite to replace files in it.")
        (folder / "annotation.conf").write_text(_configuration(), encoding="utf-8")
        for record in records:
            name = re.sub(r"^\.", "%2E", quote(record.id, safe=" "))
            if not name or name.lower() in names:
                raise HilumError(f"BRAT needs a file for each report, but the id {record.id!r} is empty or repeats.")
            names.add(name.lower())
            (folder / f"{name}.txt").write_bytes(record.text.encode())
            (folder / f"{name}.ann").write_bytes(_annotations(record).encode())
    except OSError as error:
        raise HilumError(f"Cannot write to {folder}: {error.strerror}.") from None
    return len(names)


def _configuration() -> str:
    events = "".join(f"{kind}\tAnatomy*:Anatomy, Size?:Size\n" for kind in _EVENTS)
    attributes = "".join(
        f"{name}\tArg:{target}, Value:{'|'.join(map(_spelled, values))}\n"
        for name, (target, values) in _ATTRIBUTES.items()
    )
    overlap = "<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>"
    entities = f"Anatomy\nSize\n{_NODE}"
    return f"[entities]\n{entities}\n\n[relations]\n{overlap}\n\n[events]\n{events}\n[attributes]\n{attributes}"


def _annotations(record: Analysis) -> str:
    lines: dict[str, list[str]] = {"T": [], "E": [], "A": []}

    def add(kind: str, body: str, **attributes: str | None) -> str:
        name = f"{kind}{len(lines[kind]) + 1}"
        lines[kind].append(f"{name}\t{body}\n")
        for attribute, value in attributes.items():
            if value:
                add("A", f"{attribute} {name} {_spelled(value)}")
        return name

    def entity(kind: str, span: Span | Anatomy | Size | Node, **attributes: str | None) -> str:
        fragments = list(_LINE.finditer(record.text, span.start, span.end))  # an annotation may not cross a line
        offsets = ";".join(f"{fragment.start()} {fragment.end()}" for fragment in fragments)
        return add("T", f"{kind} {offsets}\t{' '.join(fragment[0] for fragment in fragments)}", **attributes)

    for finding in record.findings or ():
        parts = [f"{finding.type}:{entity(finding.type, finding.trigger)}"]
        for number, place in enumerate(finding.anatomy, 1):
            name = entity("Anatomy", place, Anatomy_Parent=place.parent, Anatomy_Child=place.child)
            parts.append(f"Anatomy{number if number > 1 else ''}:{name}")
        if finding.size:
            parts.append(f"Size:{entity('Size', finding.size)}")
        add("E", " ".join(parts), Assertion=finding.assertion, Trend=finding.trend)
    for node in record.nodes or ():
        if node.end:
            entity(_NODE, node, Station=node.station, Assertion=node.assertion)
    return "".join(line for kind in lines.values() for line in kind)


def read_brat(folder: Path) -> Iterator[tuple[str, Fields]]:
    """The name of each .ann file under `folder`, with its record's fields.

    The folder judges findings, nodes or both, as its files mark any.
    """
    paths = sorted(path for path in folder.rglob("*.ann") if not path.name.startswith("."))
    if not paths:
        raise HilumError(f"{folder} holds no BRAT .ann files.")
    records = [_read_report(path, unquote(path.relative_to(folder).with_suffix("").as_posix())) for path in paths]
    unmarked = {task: None for task in ("findings", "nodes") if not any(record[task] for record in records)}
    return ((str(path), record | unmarked) for path, record in zip(paths, records, strict=True))


def _read_report(path: Path, name: str) -> Fields:
    text = read_text(path.with_suffix(".txt"))
    entities, events, attributes = [], [], dict[str, dict[str, str]]()
    for number, line in enumerate(re.split("\r?\n", read_text(path)), 1):
        if found := _ENTITY.fullmatch(line):
            entities.append(found)
        elif found := _EVENT.fullmatch(line):
            events.append((found[1], [part.rpartition(":")[::2] for part in found[2].split()]))
        elif found := _ATTRIBUTE.fullmatch(line):
            attributes.setdefault(found[2], {})[found[1]] = _VALUES.get(found[3]) or found[3]
        elif line.strip() and line[0] not in "#RN*":
            raise HilumError(f"{path}, line {number} is not a BRAT annotation.")
    spans, kinds = _locate(entities, text, path), {entity[1]: entity[2] for entity in entities}
    for entity, kind in kinds.items():
        if kind not in (*_EVENTS, "Anatomy", "Size", _NODE):
            raise HilumError(f"{path}: {entity} has the unknown type {kind!r}.")
    for event, parts in events:
        if missing := [target for _, target in parts if target not in spans]:
            raise HilumError(f"{path}: {event} refers to {missing[0]}, which is not a span in the file.")
    triggers = {parts[0][1] for _, parts in events}
    events += [
        (entity, [(kind, entity)]) for entity, kind in kinds.items() if kind in _EVENTS and entity not in triggers
    ]
    nodes = [(spans[entity], attributes.get(entity, {})) for entity, kind in kinds.items() if kind == _NODE]
    return {
        "id": name,
        "text": text,
        "findings": [_finding(event, parts, spans, attributes) for event, parts in events],
        "nodes": [s | {"station": a.get("Station", ""), "assertion": a.get("Assertion", "present")} for s, a in nodes],
    }


def _finding(
    event: str, parts: list[tuple[str, str]], spans: dict[str, Fields], attributes: dict[str, dict[str, str]]
) -> Fields:
    kind, trigger = parts[0]
    said = attributes.get(trigger, {}) | attributes.get(event, {})
    places = [(spans[target], attributes.get(target, {})) for role, target in parts if role.startswith("Anatomy")]
    return {
        "type": kind,
        "assertion": said.get("Assertion", "present"),
        "trend": said.get("Trend"),
        "trigger": spans[trigger],
        "size": next((spans[target] for role, target in parts if role == "Size"), None),
        "anatomy": [
            span | {"parent": place.get("Anatomy_Parent", ""), "child": place.get("Anatomy_Child", UNDETERMINED)}
            for span, place in places
        ],
    }


def _locate(entities: list[re.Match[str]], text: str, path: Path) -> dict[str, Fields]:
    """Each entity's true span, under the first way of counting by which every quotation fits the text."""
    wrong: list[str] = []
    for true_offset in _conventions(text):
        spans, misfits = {}, []
        for entity in entities:
            offsets = [true_offset(int(offset)) for offset in re.split("[ ;]", entity[3])]
            quoted = " ".join(text[start:end] for start, end in zip(offsets[::2], offsets[1::2], strict=True))
            if quoted.split() != entity[4].split():
                misfits.append(entity[1])
            spans[entity[1]] = {"start": min(offsets), "end": max(offsets)}
        if not misfits:
            return spans
        wrong = min(wrong or misfits, misfits, key=len)
    raise HilumError(f"{path}: the offsets of {wrong[0]} are outside the text, or do not fit the words that it quotes.")


def _conventions(text: str) -> Iterator[Callable[[int], int]]:
    """Tools count CRLF as two characters or as one, and may count a byte-order mark, which `text` has lost."""
    breaks = [found.start() - index for index, found in enumerate(re.finditer("\r\n", text))]
    yield lambda offset: offset
    yield lambda offset: offset + bisect_left(breaks, offset)
    yield lambda offset: offset - 1
    yield lambda offset: offset - 1 + bisect_left(breaks, offset - 1)


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except Unreadable:
        raise HilumError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252.") from None
