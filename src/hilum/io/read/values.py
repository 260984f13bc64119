"""Cells and fields as text, or as values that JSON can hold."""

import base64
import math
import re
from collections.abc import Mapping
from datetime import date, datetime, time
from typing import Any

from hilum.io.read.limits import MAX_NESTING, too_deep

_COMPACT_DATE = re.compile(r"(\d{4})(\d\d)(\d\d)")


def plain(value: object, depth: int = 0) -> Any:
    """`value` as null, a boolean, a number, a string, or a list or object of those."""
    if value is None or isinstance(value, str | int):
        return value
    if depth > MAX_NESTING:
        raise too_deep()
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple | set):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, date | time):
        return _iso(value)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars
        return plain(value.tolist(), depth + 1)
    return str(value)


def as_text(value: object) -> str:
    """A cell as it would be typed: 123.0 is "123", and a missing value is empty."""
    if isinstance(value, str):
        return value
    value = plain(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)


def squeeze_name(name: str) -> str:
    """A name as it is compared: "Report Text", "report_text" and "ReportText" are the same."""
    return re.sub(r"[\W_]+", "", name).casefold()


def iso_date(stamp: str) -> str | None:
    """The day of an HL7 or DICOM time stamp, such as 20240131093000, as 2024-01-31."""
    return "-".join(match.groups()) if (match := _COMPACT_DATE.match(stamp)) else stamp or None


def _iso(value: date | time) -> str:
    # Spreadsheets and frames hold a day as its midnight.
    return value.isoformat().removesuffix("T00:00:00") if isinstance(value, datetime) else value.isoformat()
