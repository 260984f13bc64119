"""Records without report text, for sharing. Offsets stay, so whoever holds the reports can find each span again."""

import re
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from hilum.records import Analysis, Impression, Problem

MAX_WORDS = 3
MAX_CHARACTERS = 64

_TEXT_NAME = re.compile(
    "text|report|finding|impression|indication|histor|comparison|technique|conclusion|comment|note|addend|narrative"
    "|summary|reason|clinical|diagnos|recommend|opinion|interpretation|result|body$|content|draft|sentence|caption",
    re.IGNORECASE,
)
_CODE_NAME = re.compile(r"(?:[\W_]id|(?-i:I[Dd])|uid|date|time|status|type|number|code|[\W_]by)$", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{2}")
_SENTENCE_END = re.compile(r"[^\W\d_]{3}[.!?;](?:\s|$)|\n")


def without_text(record: Analysis) -> Analysis:
    """`record` without the report, its spans' text, the draft, and any metadata that reads as text."""
    dropped = [name for name, value in record.metadata.items() if _is_text(str(name), value, record.text)]
    warnings = [f"Metadata left out because it may be report text: {', '.join(map(str, dropped))}."] if dropped else []
    return replace(
        record,
        text="",
        evidence=_blank(record.evidence),
        findings=_blank(record.findings),
        nodes=_blank(record.nodes),
        impression=_blank(record.impression),
        metadata={name: value for name, value in record.metadata.items() if name not in dropped},
        warnings=[*record.warnings, *warnings] or (),
    )


def _blank(value: Any) -> Any:
    """`value` with every field named `text` emptied, at any depth."""
    if isinstance(value, list | tuple):
        return [_blank(item) for item in value]
    if not isinstance(value, Struct):
        return value
    changes = {}
    for name in value.__struct_fields__:
        field = getattr(value, name)
        if isinstance(field, list | tuple | Struct):
            changes[name] = _blank(field)
        elif name == "text":
            changes[name] = "" if isinstance(value, Impression) else None
    if isinstance(value, Problem):
        changes["message"] = ""
    return replace(value, **changes)


def _is_text(name: str, value: Any, report: str) -> bool:
    """Whether a metadata value may be prose. Numbers, dates, codes and short names are not."""
    if isinstance(value, dict):
        return any(_is_text(name, key, report) or _is_text(f"{name} {key}", value[key], report) for key in value)
    if isinstance(value, list | tuple):
        return any(_is_text(name, item, report) for item in value)
    if not isinstance(value, str):
        return isinstance(value, bytes)
    if not _WORD.search(value):
        return False
    words = len(value.split())
    return bool(
        words > MAX_WORDS
        or len(value) > MAX_CHARACTERS
        or _SENTENCE_END.search(value)
        or (_TEXT_NAME.search(name) and not _CODE_NAME.search(name))
        or (words > 1 and value.strip().lower() in report.lower())
        or value.strip() == report.strip()
    )
