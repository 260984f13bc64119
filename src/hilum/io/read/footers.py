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
      [\ \t:=]++\d[\d,.\ \t]*+{_THINGS}?
    | page\ \d+\ of\ \d+ | --++(?:[\ \t+]--++)+""",
    re.IGNORECASE | re.VERBOSE,
)
"""A whole row, with tabs between its cells: a count, a page number, or the rule under a header."""
_STAMP = re.compile(
    r"\W*(?:(?:report )?(?:generated|printed|exported|run)(?: (?:on|at|by|date)\b|:)|completion time)", re.IGNORECASE
)
"""The start of a row. A report could begin like this too."""
_CLOSING = re.compile(r"\W*(?:end of|confidential)", re.IGNORECASE)
"""The start of a lone cell outside the report's columns."""
_DATED_PHRASE = re.compile(r"(?=.*\d)(?!.*[.!?]\s).{0,80}")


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
    if _COUNT.fullmatch(whole := "\t".join(filled)):
        return True
    is_alone, is_stamp = len(filled) == 1, _STAMP.match(whole) is not None
    if not (is_stamp or (is_alone and _CLOSING.match(whole))):
        return False
    if any(as_text(row[index]).strip() for index in layout.text_columns if index < len(row)):
        # Where a report would stand, only a short line that lacks an id is taken for a stamp.
        return is_stamp and is_alone and layout.id_column is not None and _DATED_PHRASE.fullmatch(whole) is not None
    return True
