"""Finding repeated ids without holding every id in memory."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from hilum.execute.job import EXAMPLES, Batch
from hilum.io.temporary import temporary_database
from hilum.pipeline import batches
from hilum.records import Report


class Ids:
    """Numbers the reports of one run, and warns on each whose id an earlier one has."""

    def __init__(self) -> None:
        self.repeats = 0
        self.examples: list[str] = []

    def numbered(self, reports: Iterable[Report]) -> Iterator[Batch]:
        with temporary_database("keep track of ids") as seen:
            seen.execute("CREATE TABLE seen (id BLOB PRIMARY KEY, row INTEGER) WITHOUT ROWID")
            first_row = 1
            for batch in batches(reports):
                keys = [(report.id.encode(errors="surrogatepass"), row) for row, report in enumerate(batch, first_row)]
                if seen.executemany("INSERT OR IGNORE INTO seen VALUES (?, ?)", keys).rowcount < len(batch):
                    for key, row in keys:
                        (earliest,) = seen.execute("SELECT row FROM seen WHERE id = ?", (key,)).fetchone()
                        if earliest != row:
                            batch[row - first_row] = self._warned(batch[row - first_row], earliest)
                yield Batch(first_row, batch)
                first_row += len(batch)

    def _warned(self, report: Report, earliest: int) -> Report:
        self.repeats += 1
        if len(self.examples) < EXAMPLES and report.id[:80] not in self.examples:
            self.examples.append(report.id[:80])
        return replace(report, warnings=[*report.warnings, f"The id is repeated: report {earliest} has it too."])
