"""Orders that a later HL7 message corrects or deletes, in the same file or in any other of the run."""

from collections.abc import Iterator
from sqlite3 import Connection

from msgspec import structs

from hilum.io.temporary import held_back, temporary_database
from hilum.records import Failure, Report

UNFINISHED = ("preliminary", "partial")

_SAME_ORDER = """
    SELECT status FROM latest
    WHERE id = :id AND patient IN (:patient, '') AND exam IN (:exam, '') AND row > :row ORDER BY row DESC
"""


class Version(Report, frozen=True):
    """A numbered order as one message gives it. Its metadata has the `status` and the `exam`, if known."""


def with_later_changes(reports: Iterator[Report]) -> Iterator[Report]:
    """The same reports, of which those that were replaced have failed. From the first `Version` on, all must wait."""
    with temporary_database("hold HL7 messages") as store:
        store.execute("CREATE TABLE latest (id, patient, exam, status, row, UNIQUE (id, patient, exam, status))")
        for row, report in enumerate(held_back(_noted(reports, store), Version, store)):
            if isinstance(report, Version):
                later = [status for (status,) in store.execute(_SAME_ORDER, _key(report, row))]
                report = _changed(Report(*structs.astuple(report)), later)
            yield report


def _noted(reports: Iterator[Report], store: Connection) -> Iterator[Report]:
    for row, report in enumerate(reports):
        if isinstance(report, Version):
            store.execute("REPLACE INTO latest VALUES (:id, :patient, :exam, :status, :row)", _key(report, row))
        yield report


def _key(version: Version, row: int) -> dict[str, object]:
    exam, status = version.metadata.get("exam", ""), version.metadata.get("status", "")
    return {"id": version.id, "patient": version.patient_id or "", "exam": exam, "status": status, "row": row}


def _changed(report: Report, later: list[str]) -> Report:
    """`report` in the light of the statuses that its order has later, newest first."""
    if report.error:
        return report
    for status in later:
        if status == "withdrawn":
            return structs.replace(
                report, error=Failure("withdrawn", "A later message cancels or deletes this result.")
            )
        if status == "corrected" or (status == "final" and report.metadata.get("status") in UNFINISHED):
            return structs.replace(report, error=Failure("superseded", f"A later message has the {status} report."))
    if "amendment" in later:
        warning = "A later message adds to this report or changes part of it. It is a record with the same id."
        return structs.replace(report, warnings=[*report.warnings, warning])
    return report
