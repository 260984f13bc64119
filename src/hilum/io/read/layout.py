"""A row of cells to a report."""

import re
from collections.abc import Sequence
from typing import Any

from hilum.io.read.columns import LINE_NAMES, Row, field_column, is_sentence, named_column, text_columns
from hilum.io.read.decode import decode
from hilum.io.read.images import best_image
from hilum.io.read.limits import Unreadable, check_text
from hilum.io.read.sections import REQUESTED, header_for, join_sections, reading_order
from hilum.io.read.source import Source
from hilum.io.read.values import as_text, plain, squeeze_name
from hilum.records import Report

_PLAIN_ID = re.compile(r"(?=\D*\d)[\w.:/-]{1,64}")
_SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|N/A|VALUE!|REF!|DIV/0!|NUM!|NULL!|SPILL!)")
_FULL_CELL = 32_767
_DATABASE_NULLS = ("", "NULL", "\\N")
_CLOSING = ("IMPRESSION", "ADDENDUM")
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+")


class Layout:
    """The meaning of each column of one table. A column with no other use becomes metadata."""

    def __init__(self, names: Sequence[str], text: Sequence[int], chosen: dict[str, int | None], source: Source):
        """`text` are the report's columns, and `chosen` those that the user named for other fields."""
        self.source = source
        self.text_columns = text
        self._text = [(header_for(names[index]), index) for index in text]
        self.id_column, self._image, self._patient, self._date, self._modality = (
            chosen.get(field, field_column(field, names)) for field in ("id", "image", "patient_id", "date", "modality")
        )
        # A column such as "MRN" fills a field and is also kept under the name that its user knows.
        fields = {self._patient: "patientid", self._date: "date", self._modality: "modality"}
        self._metadata = [
            (name, index)
            for index, name in enumerate(_distinct(names))
            if index not in (*text, self.id_column, self._image) and squeeze_name(name) != fields.get(index)
        ]
        self.line_name = next((name for name, _ in self._metadata if squeeze_name(name) in LINE_NAMES), None)
        # A column that the user named, or that is called "text", is the whole report.
        is_whole = source.options.text_columns or any(squeeze_name(names[index]) == "text" for index in text)
        beside = sorted(self._metadata, key=lambda column: reading_order(column[0]))
        self._closing = [(header_for(n), index) for n, index in beside if not is_whole and header_for(n) in _CLOSING]

    @classmethod
    def of_table(cls, names: Sequence[str], sample: Sequence[Row], source: Source) -> "Layout":
        """The layout of a table with these columns and first rows; a `HilumError` if it is ambiguous."""
        chosen = {field: named_column(name, names, source.name) for field, name in source.options.field_columns.items()}
        return cls(names, text_columns(names, sample, source), dict(chosen), source)

    def report(self, row: Row, number: int, unit: str, position: int) -> Report:
        """The `number`th record of the table, which stands at, say, "line" 7."""
        id, warnings = self._id(row, number)
        try:
            if self.id_column is not None and self._holds_columns(row, type(row[self.id_column])):
                id = self.source.numbered(number, True)
                raise Unreadable("malformed", "the id is many values. Save a record for each report, not whole columns")
            text = self._report_text(row)
            if self._closing:
                text = self._completed(text, row)
            check_text(text)
            metadata = {name: cell if type(cell := row[i]) is str else plain(cell) for name, i in self._metadata}
        except Unreadable as problem:
            return self.source.failed(problem, f"{unit} {position}", id)
        if len(text) == _FULL_CELL:
            warnings = (*warnings, "The text just fills a spreadsheet's cell, so its end may have been cut off.")
        image = None
        if self._image is not None and self.source.options.follow_images:
            image = self._image_path(row[self._image])
        patient_id, date, modality = _field(row, self._patient), _field(row, self._date), _field(row, self._modality)
        return Report(id, text, image, patient_id, date, modality, metadata, warnings)

    def failed(self, problem: Unreadable, number: int, unit: str, position: int) -> Report:
        """The record of a row that could not be split into its cells."""
        has_id = self.id_column == 0 and _PLAIN_ID.fullmatch(problem.first_cell)
        id = problem.first_cell if has_id else self.source.numbered(number, self.id_column is not None)
        return self.source.failed(problem, f"{unit} {position}", id)

    def _holds_columns(self, row: Row, id_type: type) -> bool:
        """Whether the id and the text are both lists or both mappings. MongoDB's id alone is a mapping."""
        return id_type in (list, dict) and any(type(row[index]) is id_type for index in self.text_columns)

    def _id(self, row: Row, number: int) -> tuple[str, tuple[str, ...]]:
        if self.id_column is None:
            return self.source.numbered(number), ()
        cell = row[self.id_column]
        if not (id := as_text(cell).strip()):
            return self.source.numbered(number, True), ("The id is blank, so the report's position stands for it.",)
        if (isinstance(cell, float) and abs(cell) >= 1e15) or ("+" in id and _ROUNDED_ID.fullmatch(id)):
            return id, ("The id has lost digits, because it was stored as a number.",)
        if id.startswith('="') and id.endswith('"'):  # how exports keep leading zeros from Excel
            id = id[2:-1]
        return id, ()

    def _report_text(self, row: Row) -> str:
        if len(self._text) == 1 and not (self._image is not None and self._text[0][0] in REQUESTED):
            return self._cell_text(row[self._text[0][1]])
        return join_sections((header, self._cell_text(row[index])) for header, index in self._text)

    def _completed(self, text: str, row: Row) -> str:
        """The report with the impression and addendum from their own columns, unless it has them already."""
        squeezed = squeeze_name(text)
        parts = [(header, row[index]) for header, index in self._closing if is_sentence(row[index])]
        missing = [(header, part) for header, part in parts if squeeze_name(part) not in squeezed]
        return join_sections([(None, text), *missing]) if missing else text

    def _cell_text(self, cell: object) -> str:
        if isinstance(cell, str):
            # Excel takes a report that begins with "-" or "=" for a formula, and saves its error in the report's place.
            if cell.startswith("#") and _SPREADSHEET_ERROR.fullmatch(cell):
                raise Unreadable("no_text", f"a spreadsheet has replaced the text with the error {cell}")
            return cell
        if isinstance(cell, bytes):
            return decode(cell, self.source.options.encoding)
        value = plain(cell)
        if value is None:
            return ""
        if isinstance(value, list) and all(isinstance(line, str) for line in value):
            return "\n".join(value)
        if len(self._text) > 1 and not isinstance(value, list | dict):  # a comparison may be a date
            return as_text(value)
        raise Unreadable("malformed", f"the report is a value of type {type(cell).__name__}, not text")

    def _image_path(self, cell: Any) -> str | None:
        value = plain(cell)
        paths = map(as_text, value) if isinstance(value, list) else re.split("[;|]", as_text(value))
        return best_image([self.source.image_path(path.strip()) for path in paths if path.strip()])


def _field(row: Row, index: int | None) -> str | None:
    return None if index is None or (value := as_text(row[index]).strip()) in _DATABASE_NULLS else value


def _distinct(names: Sequence[str]) -> list[str]:
    """Names for metadata: a repeated one gets its column's number, so that no value replaces another."""
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        distinct[f"{name} ({number})" if name in distinct else name] = None
    return list(distinct)
