"""The routes behind the page: the corpus, its reviews and its exports."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from msgspec import Struct

from hilum.io.write import format_name
from hilum.server.analysis import SentReport, as_report
from hilum.server.corpus import ConflictError, Entry, Filter, InvalidReviewError, report_of
from hilum.server.estimate import estimate
from hilum.server.exports import Part, download, gold_records
from hilum.server.images import Picture, picture_of
from hilum.server.reviews import Review
from hilum.server.wire import body_of, documented, invalid, reply
from hilum.server.workspace import ReportView, Search, Step, Workspace

_CONFLICT = "Someone else has changed this report's review. Nothing was saved; `current` is the review now."


class Export(Struct, frozen=True, forbid_unknown_fields=True):
    """`format` is any of `hilum analyze`. `table` chooses the file in CSV, TSV and Parquet."""

    filter: Filter = Filter()
    format: str = "csv"
    table: Literal["reports", "labels", "findings", "nodes"] = "reports"
    text: bool = True


def corpus_routes(workspace: Workspace) -> APIRouter:
    router, corpus = APIRouter(prefix="/v1/corpus", tags=["Corpus"]), workspace.corpus

    @router.get("")
    def overview() -> Response:
        """How far the analysis and the review have come, and the names of classes, anatomy and stations."""
        return reply(workspace.overview())

    @router.post("/upload")
    def upload(file: UploadFile, text_column: Annotated[str | None, Form()] = None) -> Response:
        """Make a file of up to 64 MB the corpus, if the command line named none. Reviews of the last one are kept."""
        workspace.upload(file.filename or "upload", file.file.read(), text_column)
        return reply(workspace.overview())

    @router.post("/search", openapi_extra=documented(Search))
    async def search(request: Request) -> Response:
        """A cohort's size, its counts by label, anatomy, station and status, and one page of its reports."""
        return reply(await run_in_threadpool(workspace.search, await body_of(request, Search)))

    @router.post("/step", openapi_extra=documented(Step))
    async def step(request: Request) -> Response:
        """The `key` of the next report in a cohort or a review queue, or null at the end."""
        return reply({"key": await run_in_threadpool(workspace.step, await body_of(request, Step))})

    @router.post("/export", openapi_extra=documented(Export))
    async def export(request: Request) -> Response:
        """A cohort's records as a file, with the corrections applied."""
        return await run_in_threadpool(exported, await body_of(request, Export))

    def exported(asked: Export) -> Response:
        name = f"cohort.{format_name(None, asked.format)}"
        if workspace.intake.state != "ready":
            raise HTTPException(409, "Not all of the corpus is analysed, so the cohort would not be whole.")
        with corpus.database.lock:
            numbers = corpus.index.numbers(corpus.cohort(asked.filter)).tolist()
        return download((entry.record for entry in corpus.stream(numbers)), name, asked.table, asked.text)

    return router


def review_routes(workspace: Workspace) -> APIRouter:
    router, corpus = APIRouter(prefix="/v1", tags=["Review"]), workspace.corpus

    def found(entry: Entry | None) -> Entry:
        if not entry:
            raise HTTPException(404, "The corpus has no such report. Its text may have changed.")
        return entry

    @router.post("/reports", openapi_extra=documented(SentReport))
    async def keep(request: Request) -> Response:
        """Analyse one report and add it to the corpus, outside the random sample. Gives its `key`."""
        report = as_report({"id": f"pasted-{1 - corpus.index.first}"} | await body_of(request, dict[str, Any]), 1)
        return reply({"key": await run_in_threadpool(workspace.keep, report)})

    @router.get("/reports/{key}", openapi_extra=documented(gives=ReportView))
    def report(key: str) -> Response:
        """A report's record and review."""
        return reply(workspace.view(found(corpus.entry(key))))

    @router.put("/reports/{key}/review", openapi_extra=documented(Review, ReportView))
    async def review(key: str, request: Request) -> Response:
        """Save a review. It is on the disk when this answers. If `version` is not the newest, the answer is 409."""
        return await run_in_threadpool(saved, key, await body_of(request, Review))

    def saved(key: str, review: Review) -> Response:
        try:
            return reply(workspace.view(found(corpus.save(key, review, workspace.classes))))
        except InvalidReviewError as error:
            raise invalid(str(error), "answers") from None
        except ConflictError:
            return reply({"detail": _CONFLICT, "current": workspace.view(found(corpus.entry(key)))}, 409)

    @router.get("/reports/{key}/image", openapi_extra=documented(gives=Picture))
    def image(key: str, label: str | None = None) -> Response:
        """The X-ray that the input names for this report, with the heat map for a class."""
        report = report_of(found(corpus.entry(key)).record)
        if not report.image:
            raise HTTPException(404, "This report has no image.")
        return reply(picture_of(workspace.pipeline, report, label))

    @router.get("/estimate")
    def precision_and_recall() -> Response:
        """Precision and recall with 95% intervals, from the random sample. Empty until the corpus is whole."""
        return reply({"measures": estimate(corpus, workspace.classes) if workspace.intake.state == "ready" else []})

    @router.get("/gold")
    def gold(
        part: Part = "all", detached: bool = False, held_out: Annotated[int | None, Query(ge=0)] = None
    ) -> Response:
        """The accepted tasks as JSON Lines, for `hilum train` and `hilum evaluate`.

        `part` is the random `sample` to test on, the `rest` to train on, or `all`. `held_out` ends the sample after
        that many reports, and the others join the rest. `detached` adds reviews of texts that have left the corpus.
        """
        if workspace.intake.is_busy or (workspace.intake.error and not detached and corpus.detached()):
            raise HTTPException(409, "Not all of the corpus is analysed, so some reviews would be missing.")
        name = "gold.jsonl" if part == "all" else f"gold-{part}.jsonl"
        return download(gold_records(corpus, part, detached, held_out), name)

    return router
