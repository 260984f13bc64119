"""FHIR reports whose text is in other resources, anywhere in the run: a bulk export has a file for each type."""

import re
from collections.abc import Callable, Iterator
from itertools import product
from sqlite3 import Connection
from typing import Any

import msgspec

from hilum.io.read.source import notify
from hilum.io.temporary import held_back, temporary_database
from hilum.records import Report

Resource = dict[str, Any]
Follow = Callable[[str], Resource | None]
"""Gives the resource that a reference points to, if the input has it."""

ANY_FILE = ""
"""The widest scope in which a reference is looked for. A file is narrower, and a Bundle narrower still."""

# Where two different resources have one name, neither may be taken for the one that a report means.
_REMEMBER = """
    INSERT INTO targets VALUES (?, ?, ?) ON CONFLICT (name, scope) DO UPDATE SET json = NULL WHERE json != excluded.json
"""


class Target(Report, frozen=True, kw_only=True):
    """No report, but a resource that may hold the text of one. It is known by `names` in each of `scopes`."""

    names: list[str]
    scopes: list[str]
    resource: Resource


class Unfinished(Report, frozen=True, kw_only=True):
    """A report that refers to other resources. `scopes` go from the narrowest to the widest."""

    scopes: list[str]
    finish: Callable[[Follow], Report]


class Reportless(Report, frozen=True):
    """The failure of a file that has no DiagnosticReport. It counts only if the run has no report at all."""


def with_links_followed(reports: Iterator[Report]) -> Iterator[Report]:
    """The same reports, finished. From the first `Unfinished` on, all must wait for the end of the input."""
    with temporary_database("hold FHIR resources") as store:
        store.execute("CREATE TABLE targets (name, scope, json, UNIQUE (name, scope))")
        for report in held_back(_reports_among(reports, store), Unfinished, store):
            yield _finished(report, store) if isinstance(report, Unfinished) else report


def _reports_among(items: Iterator[Report], store: Connection) -> Iterator[Report]:
    has_reports, reportless = False, []
    for item in items:
        if isinstance(item, Target):
            json = msgspec.json.encode(item.resource)
            store.executemany(_REMEMBER, [(name, scope, json) for name in item.names for scope in item.scopes])
        elif isinstance(item, Reportless):
            reportless.append(Report(item.id, "", error=item.error))
        else:
            has_reports = True
            yield item
    if not has_reports:
        yield from reportless
    elif reportless:
        names = ", ".join(repr(file.id) for file in reportless[:5])
        notify(f"{len(reportless):,} FHIR file(s) hold no DiagnosticReport and gave no record, such as {names}.")


def _finished(report: Unfinished, store: Connection) -> Report:
    def follow(link: str) -> Resource | None:
        for scope, name in product(report.scopes, (link, _local(link))):
            query = store.execute("SELECT json FROM targets WHERE name = ? AND scope = ?", (name, scope))
            for (json,) in query.fetchall():
                resource = json and msgspec.json.decode(json)
                patients = [patient for patient in (report.patient_id, resource and resource["patient"]) if patient]
                # Within one Bundle, a patient may go by both an id and a urn:uuid, which cannot be compared.
                if scope != ANY_FILE:
                    patients = [patient for patient in patients if not patient.startswith("urn:")] or patients
                return None if len(set(patients)) > 1 else resource
        return None

    return report.finish(follow)


def _local(link: str) -> str:
    """https://server/Observation/7/_history/2 as Observation/7."""
    return "/".join(re.sub("/_history/.*", "", link).split("/")[-2:])
