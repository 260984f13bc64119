"""Gold data, and the predictions to score on it: made now by a pipeline, or saved earlier."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import structs

from hilum.catalog import TEXT_TASKS
from hilum.errors import HilumError
from hilum.io.gold import load_gold
from hilum.io.read import read
from hilum.io.read.values import as_text
from hilum.io.write.delimited import CODES
from hilum.pipeline import Pipeline, task_names
from hilum.records import CHEXPERT_CLASSES, Analysis, Assertion, Impression, Report
from hilum.terminology.vocabulary import load_vocabulary

_SPELLINGS = {spelling: name for name, code in CODES.items() for spelling in (f"{code:g}", name)}


class Trial:
    """`tasks` defaults to those that the gold has a field for. With none, its own impressions are the gold."""

    def __init__(self, gold: Path, tasks: str | None = None, vocabulary: Path | None = None) -> None:
        self._vocabulary = vocabulary
        added = (label.name for label in load_vocabulary(vocabulary).classes) if vocabulary else ()
        self._classes = tuple(dict.fromkeys((*CHEXPERT_CLASSES, *added)))
        self.gold = load_gold(gold, self._classes) if _holds_records(gold) else _read_reports(gold, self._classes)
        judged = [task for task in TEXT_TASKS if any(getattr(record, task) is not None for record in self.gold)]
        self.tasks = task_names((judged or "impression") if tasks is None else tasks)

    def run(self, models: Sequence[str] = ()) -> list[Analysis]:
        return predict(Pipeline(self.tasks, models, self._vocabulary), self.gold)

    def read(self, path: Path) -> list[Analysis]:
        """The saved record of each gold report, by id. Its text must be the gold's, or offsets would not compare."""
        saved = load_gold(path, self._classes)
        if [record.id for record in saved] != [record.id for record in self.gold]:
            by_id: dict[str, Analysis] = {}
            for record in saved:
                if by_id.setdefault(record.id, record) is not record:
                    raise HilumError(f"{path} has two records with the id {record.id!r}.")
            if missing := [record.id for record in self.gold if record.id not in by_id]:
                raise HilumError(f"{path} lacks {len(missing)} of the gold's records, first {missing[0]!r}.")
            saved = [by_id[record.id] for record in self.gold]
        for record, prediction in zip(self.gold, saved, strict=True):
            if record.text != prediction.text and not prediction.error:
                raise HilumError(f"{path}, record {record.id!r}: the text is not the gold's.")
        return saved

    def system(self, names: Sequence[str]) -> list[Analysis]:
        """The predictions of whatever `names` stand for: saved records, a BRAT folder, models, or "rules"."""
        first = Path(names[0])
        if len(names) == 1 and (first.is_file() or _is_brat(first)):
            return self.read(first)
        return self.run([name for name in names if name != "rules"])


def _is_brat(path: Path) -> bool:
    return path.is_dir() and any(path.rglob("*.ann"))


def _holds_records(path: Path) -> bool:
    return _is_brat(path) if path.is_dir() else path.suffix.lower() in (".jsonl", ".ndjson", ".json", "")


def _read_reports(path: Path, classes: Sequence[str]) -> list[Analysis]:
    """Reports in any format that `analyze` reads: gold for the impression, and for the classes that have a column."""
    gold = []
    for report in read(path):
        if report.error:
            raise HilumError(f"{path}, record {report.id!r}: {report.error.message}")
        own = next((value for name, value in report.metadata.items() if name.lower() == "impression"), None)
        impression = Impression(own) if isinstance(own, str) else None
        record = Analysis(report.id, report.text, impression=impression, image=report.image, modality=report.modality)
        if judged := [name for name in classes if name in report.metadata]:
            labels = dict(_labels(report, judged, path))
            record = structs.replace(record, labels=labels, metadata={"judged_classes": judged})
        gold.append(record)
    return gold


def _labels(report: Report, classes: Sequence[str], path: Path) -> Iterator[tuple[str, Assertion]]:
    for name in classes:
        if cell := as_text(report.metadata[name]).strip().lower().removesuffix(".0"):
            if cell not in _SPELLINGS:
                raise HilumError(
                    f"{path}, record {report.id!r}: {name} must be blank or one of {', '.join(_SPELLINGS)}."
                )
            yield name, _SPELLINGS[cell]


def predict(pipeline: Pipeline, gold: Sequence[Analysis]) -> list[Analysis]:
    """Analyse the gold's text. Nothing of its answers, or of its metadata, reaches the pipeline."""
    return list(pipeline.stream(Report(r.id, r.text, image=r.image, modality=r.modality) for r in gold))
