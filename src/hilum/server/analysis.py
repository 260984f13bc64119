"""The routes that analyse what they are sent, and store nothing."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Request, Response
from msgspec import Meta, Struct

from hilum.io.write import Layout
from hilum.io.write.jsonl import JsonLines
from hilum.pipeline import Pipeline
from hilum.records import Analysis, Report
from hilum.server.lanes import SharedPipeline, Work
from hilum.server.wire import body_of, checked, documented, invalid

MAX_REPORTS = 10_000


class SentReport(Struct, frozen=True):
    """A report. Without an `id`, it gets its position, from 1. Any other field is carried through as metadata."""

    text: str
    id: str | int | None = None
    patient_id: str | int | None = None
    date: str | None = None
    modality: str | None = None
    metadata: dict[str, Any] = {}


class AnalyzeRequest(Struct, frozen=True, forbid_unknown_fields=True):
    """`tasks` narrows the text tasks that the service was started with."""

    reports: list[SentReport]
    tasks: Annotated[list[str], Meta(min_length=1)] | None = None


class Results(Struct, frozen=True):
    """One record for each report, in order. A report that failed has a record with its `error`."""

    results: list[Analysis]


class _Unchecked(Struct, frozen=True, forbid_unknown_fields=True):
    """An `AnalyzeRequest` whose reports still have their other fields."""

    reports: list[dict[str, Any]]
    tasks: Annotated[list[str], Meta(min_length=1)] | None = None


def analysis_routes(pipeline: SharedPipeline) -> APIRouter:
    router = APIRouter(tags=["Analysis"])

    @router.post("/v1/analyze", openapi_extra=documented(AnalyzeRequest, Results))
    async def analyze(request: Request) -> Response:
        """Analyse up to 10,000 reports in a body of up to 16 MB. Nothing is stored."""
        asked = await body_of(request, _Unchecked)
        if len(asked.reports) > MAX_REPORTS:
            raise HTTPException(413, f"The body holds more than the limit of {MAX_REPORTS:,} reports.")
        if asked.tasks and not set(asked.tasks) <= pipeline.annotators.keys():
            raise invalid(f"This service runs the tasks {', '.join(pipeline.annotators)}", "tasks")
        reports = [as_report(fields, index + 1, "reports", index) for index, fields in enumerate(asked.reports)]
        work = _encoding(pipeline.narrowed(asked.tasks))
        lines = await pipeline.results(work, reports)
        return Response(b'{"results":[%s]}' % b",".join(lines), media_type="application/json")

    return router


def as_report(fields: dict[str, Any], number: int, *place: str | int) -> Report:
    if fields.get("image") is not None:
        raise invalid("A request cannot name a file. Upload the image to /v1/analyze/image", *place, "image")
    sent = checked(fields, SentReport, *place)
    others = {name: value for name, value in fields.items() if name not in (*sent.__struct_fields__, "image")}
    patient = None if sent.patient_id is None else str(sent.patient_id)
    name = str(number if sent.id is None else sent.id)
    return Report(name, sent.text, None, patient, sent.date, sent.modality, sent.metadata | others)


@cache
def _encoding(pipeline: Pipeline) -> Work:
    """The records are encoded in the lane too, so that a large answer never holds up the event loop."""
    return partial(_encoded, pipeline)


def _encoded(pipeline: Pipeline, reports: Sequence[Report]) -> list[bytes]:
    return JsonLines(Layout(())).encode(pipeline.analyze_batch(reports), 1).splitlines()
