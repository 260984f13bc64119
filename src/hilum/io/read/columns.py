"""Which columns hold the text, the id and the image. Files, JSON fields and data frames all follow these rules."""

import re
from collections.abc import Sequence
from typing import Any

from hilum.errors import HilumError
from hilum.io.read.limits import Unreadable
from hilum.io.read.sections import OBSERVED, REQUESTED, header_for, reading_order
from hilum.io.read.source import Source
from hilum.io.read.values import squeeze_name

Row = Sequence[Any]
PlacedRow = tuple[int, Row | Unreadable]
"""A line or row number, with the cells there or the reason why there are none."""

SAMPLE_ROWS = 50

TEXT_NAMES = frozenset(
    """text report reports reporttext reportbody reportcontent fullreport fulltext radiologyreport notetext resulttext
    body content""".split()  # noqa: SIM905
)
# In order of preference.
FIELD_NAMES = {
    "id": """id reportid noteid accession accessionnumber accessionno accessionnum accessionid accno studyid examid uid
        studyinstanceuid studyuid documentid docid recordid caseid accnum acc orderprocid orderid""".split(),  # noqa: SIM905
    "image": ["image", "imagepath", "imagefile", "images", "imagepaths", "pathtoimage", "dicompath"],
    "patient_id": """patientid subjectid mrn patientmrn patmrnid patid ptid ptmrn patmrn medicalrecordnumber medrecno
        patientnumber patientno hospitalnumber nhsnumber""".split(),  # noqa: SIM905
    "date": ["date", "studydate", "examdate", "studydatetime", "examdatetime", "dateofexam", "reportdate"],
    "modality": ["modality"],
}
LINE_NAMES = ("line", "linenumber", "linenum", "lineno", "noteline")
_TEXT_WORD = re.compile("text|report|note|dictat|narrative")
_SENTENCE = re.compile(r"[^\W\d]{2}[.!?](?:\s|$)")
_WORD = re.compile(r"(?<!\S)[^\W\d_]{2}")


def is_known(name: str) -> bool:
    """Whether a column of this name has a meaning to Hilum."""
    key = squeeze_name(name)
    return key in TEXT_NAMES or header_for(key) is not None or any(key in names for names in FIELD_NAMES.values())


def is_prose(cell: object) -> bool:
    """Whether a cell reads like a report rather than a name, a code or an exam's title."""
    if not isinstance(cell, str):
        return False
    words = len(_WORD.findall(cell, 0, 300))
    return words >= 7 or (words >= 2 and _SENTENCE.search(cell, 0, 300) is not None)


def is_sentence(cell: object) -> bool:
    """Whether a cell is prose, or as little of it as "Cardiomegaly.", and not a flag or a code."""
    return isinstance(cell, str) and (is_prose(cell) or _SENTENCE.search(cell, 0, 300) is not None)


def prose_columns(width: int, sample: Sequence[Row]) -> list[int]:
    """The columns in which at least a fifth of the filled cells are prose."""
    columns = ([row[index] for row in sample if index < len(row) and row[index]] for index in range(width))
    return [index for index, cells in enumerate(columns) if cells and sum(map(is_prose, cells)) * 5 >= len(cells)]


def text_columns(names: Sequence[str], sample: Sequence[Row], source: Source) -> list[int]:
    """The columns that make up the report: as named by the user, else by their names, else by what they hold."""
    if source.options.text_columns:
        return [named_column(name, names, source.name) for name in source.options.text_columns]
    if found := text_columns_by_name(names, sample):
        if more := _continuations(names[found[0]], names) if len(found) == 1 else []:
            raise HilumError(
                f"{source.name}: the report in {names[found[0]]!r} may go on in {listed(more)}. "
                "Name each of its columns with --text-column."
            )
        return found
    if has_only_images(names, sample):
        return requests(names)
    prose = [index for index in prose_columns(len(names), sample) if not header_for(names[index])]
    likely = [index for index in prose if _TEXT_WORD.search(names[index].lower())] or prose
    if (len(names) == 1 and not is_id(names[0])) or len(likely) == 1:
        return likely or [0]
    raise HilumError(
        f"{source.name}: cannot tell which column holds the report. The columns are {listed(names)}. "
        "Name one or more with --text-column."
    )


def text_columns_by_name(names: Sequence[str], sample: Sequence[Row]) -> list[int]:
    """One column named as the whole report, or those named as its sections; none if that is in doubt."""
    whole = [index for index, name in enumerate(names) if squeeze_name(name) in TEXT_NAMES]
    sections = [index for index, name in enumerate(names) if header_for(name)]
    sections.sort(key=lambda index: reading_order(names[index]))
    if not any(header_for(names[index]) in OBSERVED for index in sections):
        sections = []
    if len(whole) == 1 and squeeze_name(names[whole[0]]) == "text":
        return whole
    # A column called "report" may hold a number or a status, and one called "body" a part of the body.
    prose = prose_columns(len(names), sample)
    if written := [index for index in whole if index in prose]:
        return written if len(written) == 1 else []
    others = [index for index in prose if index not in sections and _TEXT_WORD.search(names[index].lower())]
    if sections:
        return [] if others and not set(sections).intersection(prose) else sections
    return whole if len(whole) == 1 and not prose else []


def _continuations(first: str, names: Sequence[str]) -> list[str]:
    """Columns such as "Report 2" beside "Report", over which databases spread a long text. "text" is always whole."""
    keys = [f"{squeeze_name(first)}{part}{number}" for part in ("", "part") for number in range(1, 10)]
    return [name for name in names if squeeze_name(name) in keys and first != "text"]


def has_only_images(names: Sequence[str], sample: Sequence[Row]) -> bool:
    """Whether a table lists images that have no report yet, with or without their indications."""
    is_named = any(_TEXT_WORD.search(name.lower()) and not is_id(name) for name in names)
    prose = set(prose_columns(len(names), sample)) - {*requests(names), image := field_column("image", names)}
    return image is not None and not prose and not is_named


def is_id(name: str) -> bool:
    return squeeze_name(name) in FIELD_NAMES["id"]


def requests(names: Sequence[str]) -> list[int]:
    return [index for index, name in enumerate(names) if header_for(name) in REQUESTED]


def field_column(field: str, names: Sequence[str]) -> int | None:
    keys = [squeeze_name(name) for name in names]
    return next((keys.index(key) for key in FIELD_NAMES[field] if key in keys), None)


def find_column(wanted: str, names: Sequence[str]) -> int | None:
    """The column of that name; failing that, of that name in another case or spacing."""
    if wanted in names:
        return names.index(wanted)
    key = squeeze_name(wanted)
    return next((index for index, name in enumerate(names) if key and squeeze_name(name) == key), None)


def named_column(wanted: str, names: Sequence[str], table: str) -> int:
    if (index := find_column(wanted, names)) is None:
        raise HilumError(f"{table} has no column {wanted!r}. The columns are {listed(names)}.")
    return index


def listed(names: Sequence[str]) -> str:
    """Names for a message. One that reads like a report is given by its number instead."""
    return ", ".join(f"column {n}" if is_prose(name) else repr(name) for n, name in enumerate(names, 1))
