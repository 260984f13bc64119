"""Rows that an export adds about itself, such as "Total rows: 120", and that are no reports."""

import re
from collections.abc import Iterator
from itertools import islice

from hilum.io.read.columns import PlacedRow, Row
from hilum.io.read.layout import Layout
from hilum.io.read.limits import Unreadable
from hilum.io.read.source import notify
from hilum.io.read.values import as_text

_THINGS = r"(?:rows?|row\(s\)|records?|reports?|exams?|stud(?:y|ies)|results?|patients?)"
_COUNT = re.compile(
    rf"""\(?\d[\d,.]*+\ {_THINGS}(?:\ (?:affected|selected|returned|found|exported))?[).]*
    | (?:(?:grand\ )?total(?:\ {_THINGS})?|(?:total\ )?number\ of\ {_THINGS}|(?:{_THINGS}\ )?count|rows|records)
      [\ :=]++\d[\d,.\ ]*+{_THINGS}?
    | page\ \d+\ of\ \d+ | --++(?:[\ +]--++)+""",
    re.IGNORECASE | re.VERBOSE,
)
"""A whole row: a count, a page number, or the rule under a header."""
_STAMP = re.compile(
    r"\W*(?:(?:report )?(?:generated|printed|exported|run)(?: on| at| by| date|:)|completion time|end of|confidential)",
    re.IGNORECASE,
)
"""The start of a row. A report could begin like this too."""


def without_footers(rows: Iterator[PlacedRow], layout: Layout, unit: str) -> Iterator[PlacedRow]:
    count = first = 0
    for place, row in rows:
        if not isinstance(row, Unreadable) and _is_footer(row, layout):
            count, first = count + 1, first or place
        else:
            yield place, row
    if count:
        notify(f"{layout.source.name!r}: passed over {count:,} footer row(s), of which the first is {unit} {first}.")


def _is_footer(row: Row, layout: Layout) -> bool:
    filled = list(islice(filter(None, (as_text(cell).strip() for cell in row)), 8))
    if _COUNT.fullmatch(" ".join(filled)):
        return True
    if not _STAMP.match(filled[0] if filled else ""):
        return False
    lacks_id = len(filled) == 1 and layout.id_column is not None
    return lacks_id or not any(as_text(row[index]).strip() for index in layout.text_columns if index < len(row))
