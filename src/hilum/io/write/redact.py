"""Records without report text, for sharing. Offsets stay, so whoever holds the reports can find each span again."""

import re
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from hilum.io.read.values import squeeze_name
from hilum.records import Analysis, Impression, Problem

MAX_WORDS = 3
MAX_CHARACTERS = 64

_TEXT_NAME = re.compile(
    "text|report|finding|impression|indication|histor|comparison|technique|conclusion|comment|note|addend|narrative"
    "|summary|reason|clinical|diagnos|recommend|opinion|interpretation|result|body$|content|draft|sentence|caption",
    re.IGNORECASE,
)
_CODE_NAME = re.compile(r"(?:[\W_]id|(?-i:I[Dd])|uid|date|time|status|type|number|code)$", re.IGNORECASE)
_PERSON_NAME = re.compile(
    r"(?:^|patient|pat|(?<!de|ce)pt|first|last|middle|full|given|family|sur|fore|maiden)name$|^(?:patient|pt)$"
    r"|(?:radiologist|physician|doctor|provider|author|resident|attending|referrer|reader|signer|edby)(?:name)?$"
)
"""Of a column that names a person, as a report's heading and signature do. It is matched to `squeeze_name`'s form."""
_WORD = re.compile(r"[^\W\d_]{2}")
_SENTENCE_END = re.compile(r"[^\W\d_]{3}[.!?;](?:\s|$)|\n")


def without_text(record: Analysis) -> Analysis:
    """`record` without the report, its spans' text, the draft, and metadata that may be text or a name."""
    dropped = [name for name, value in record.metadata.items() if _is_text(str(name), value, record)]
    warnings = (
        [f"Metadata left out because it may be report text or a name: {', '.join(map(str, dropped))}."]
        if dropped
        else []
    )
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


def _is_text(name: str, value: Any, record: Analysis) -> bool:
    """Whether a metadata value may be prose or a person's name. Numbers, dates, codes and short terms are not."""
    if isinstance(value, dict):
        return any(_is_text(name, key, record) or _is_text(f"{name} {key}", value[key], record) for key in value)
    if isinstance(value, list | tuple):
        return any(_is_text(name, item, record) for item in value)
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
        or _PERSON_NAME.search(squeeze_name(name))
        or (value.strip().lower() in record.text.lower() and (words > 1 or _is_whole_part(value, record)))
    )


def _is_whole_part(word: str, record: Analysis) -> bool:
    """Whether one word, such as "Normal", is all of the report or all of its findings or impression."""
    parts = [record.text[part.start : part.end] for part in record.sections if part.name in ("findings", "impression")]
    return squeeze_name(word) in map(squeeze_name, [record.text, *parts])
