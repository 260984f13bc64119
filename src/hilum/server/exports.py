"""What leaves the database: a cohort's records, and gold."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, get_args

from fastapi.responses import StreamingResponse
from msgspec.structs import replace

from hilum.errors import HilumError
from hilum.io.write import write
from hilum.io.write.tables import table_path
from hilum.records import Analysis
from hilum.server.corpus import Corpus
from hilum.server.index import Criterion
from hilum.server.queues import sample
from hilum.server.reviews import Task, gold

Part = Literal["all", "sample", "rest"]

_BLOCK_BYTES = 1 << 20


def gold_records(corpus: Corpus, part: Part, detached: bool) -> Iterator[Analysis]:
    """The accepted tasks of each reviewed report. In "sample", a report has only the tasks that it was sampled for.

    "rest" has no report of a patient in the sample, since follow-up reports repeat each other's words.
    """
    tested = {record.patient_id for record in _gold(corpus, "sample", False)} - {None} if part == "rest" else set()
    return (record for record in _gold(corpus, part, detached) if record.patient_id not in tested)


def _gold(corpus: Corpus, part: Part, detached: bool) -> Iterator[Analysis]:
    with corpus.database.lock:
        numbers = corpus.index.numbers(corpus.index.passing([Criterion("status", "reviewed")])).tolist()
        samples = {task: set(sample(corpus, task)) for task in get_args(Task)}
    for entry in corpus.stream(numbers):
        sampled = frozenset(task for task in entry.review.accepted if entry.number in samples[task])
        if entry.review.accepted and part in ("all", "sample" if sampled else "rest"):
            review = replace(entry.review, accepted=sampled) if part == "sample" else entry.review
            yield gold(entry.stored.record, review, bool(sampled))
    if detached and part != "sample":
        yield from (gold(report, review) for report, review in corpus.detached() if review.accepted)


def download(records: Iterable[Analysis], name: str, table: str = "reports", text: bool = True) -> StreamingResponse:
    """The records in the format of `name`. Where each table is a file of its own, only `table` is sent."""
    folder = Path(tempfile.mkdtemp(prefix="hilum-"))
    try:
        path = table_path(write(records, folder / name, text=text)[0], table)
        if not path.exists():
            raise HilumError(f"This export has no separate {table} table.")
        file = path.open("rb")
    finally:
        # An open file outlives its name, so nothing is left behind if the download is broken off.
        shutil.rmtree(folder, ignore_errors=True)

    def blocks() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(_BLOCK_BYTES), b"")
        shutil.rmtree(folder, ignore_errors=True)  # Windows keeps a file while it is open.

    headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
    return StreamingResponse(blocks(), headers=headers, media_type="application/octet-stream")
