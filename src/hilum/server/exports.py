"""What leaves the database: a cohort's records, and gold."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Literal

from fastapi.responses import StreamingResponse
from msgspec.structs import replace

from hilum.errors import HilumError
from hilum.io.write import write
from hilum.io.write.tables import table_path
from hilum.records import Analysis
from hilum.server.corpus import Corpus
from hilum.server.queues import samples
from hilum.server.reviews import gold

Part = Literal["all", "sample", "rest"]

_BLOCK_BYTES = 1 << 20


def gold_records(corpus: Corpus, part: Part, detached: bool, held_out: int | None = None) -> Iterator[Analysis]:
    """The accepted tasks of each reviewed report.

    "sample" is the first `held_out` reports of each task's random sample, with only the tasks that they stand for.
    "rest" has no report of their patients, since follow-up reports repeat each other's words, and no earlier text
    of theirs.
    """
    with corpus.database.lock:
        reviewed = corpus.index.numbers(corpus.index.having("reviewed")).tolist()
        by_task = samples(corpus)
    sampled = set(chain(*by_task.values()))
    tests = {task: set(numbers[:held_out]) for task, numbers in by_task.items() if part != "all"}
    tested = set(chain(*tests.values()))
    patients, ids = set(), set()
    for entry in corpus.stream(sorted(tested)):
        patients.add(entry.stored.record.patient_id)
        ids.add(entry.stored.record.id)
        if part == "sample":
            tasks = frozenset(task for task in entry.review.accepted if entry.number in tests[task])
            yield gold(entry.stored.record, replace(entry.review, accepted=tasks), True)
    if part != "sample":
        entries = corpus.stream([number for number in reviewed if number not in tested])
        earlier = corpus.detached() if detached else ()
        rest = chain(
            (gold(entry.stored.record, entry.review, entry.number in sampled) for entry in entries),
            (gold(report, review) for report, review in earlier if review.accepted and report.id not in ids),
        )
        yield from (record for record in rest if record.patient_id is None or record.patient_id not in patients)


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
