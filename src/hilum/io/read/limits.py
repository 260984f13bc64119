"""How large and how deep an input may be. Every limit is well above real use; past one, a record is refused."""

from hilum.records import MAX_REPORT_BYTES, is_too_large

MAX_RECORD_CHARACTERS = 16 * MAX_REPORT_BYTES
"""One row, line, message or resource: the report with its markup and attachments."""

MAX_DICOM_BYTES = 64 * MAX_REPORT_BYTES
MAX_WORKBOOK_BYTES = 2_000_000_000
"""Unpacked. Unlike every other format, a sheet is held in memory whole."""

MAX_NESTING = 64
"""Levels of JSON values, or of a structured report's content."""

MAX_ARCHIVE_DEPTH = 4
"""Archives and compressed files inside one another; a .tar.gz counts as two."""

MAX_EXPANSION = 300
FREE_EXPANSION_BYTES = 32_000_000
"""An archive may unpack to `MAX_EXPANSION` times its size, and this much more."""

SET_ASIDE = ("superseded", "withdrawn")
"""The codes of reports that their sender replaced or took back. These rightly have no result, and nothing failed."""


class Unreadable(Exception):
    """A record or file that gives no report. `cause` is a clause, and never quotes the input.

    `first_cell` is how a broken row or line begins, which tells its id if that comes first.
    """

    def __init__(self, code: str, cause: str, first_cell: str = "") -> None:
        super().__init__(code, cause)
        self.code = code
        self.cause = cause
        self.first_cell = first_cell


def report_too_large() -> Unreadable:
    return Unreadable("too_large", "the report is over 1 MB. If it holds several reports, split it")


def record_too_large() -> Unreadable:
    return Unreadable("too_large", f"the record is over {MAX_RECORD_CHARACTERS // MAX_REPORT_BYTES} MB")


def too_deep() -> Unreadable:
    return Unreadable("too_deep", f"the record is nested more than {MAX_NESTING} levels deep")


def check_size(text: str) -> None:
    """Refuse a report that is over the limit, so that it travels no further."""
    if is_too_large(text):
        raise report_too_large()


def check_text(text: str) -> None:
    """Refuse a field that is too large, or that holds RTF, whose markup would be read as the report's words."""
    check_size(text)
    if text.startswith("{\\rtf"):
        raise Unreadable("no_text", "the report is RTF, and not plain text")
