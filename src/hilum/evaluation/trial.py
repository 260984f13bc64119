"""Gold data, and the predictions to score on it: made now by a pipeline, or saved earlier."""

from collections.abc import Sequence
from pathlib import Path

from hilum.catalog import TEXT_TASKS
from hilum.errors import HilumError
from hilum.io.gold import load_gold
from hilum.io.gold_sources import as_report, is_brat, read_gold
from hilum.pipeline import Pipeline, task_names
from hilum.records import CHEXPERT_CLASSES, Analysis
from hilum.terminology.vocabulary import load_vocabulary


class Trial:
    """`tasks` defaults to those that the gold has a field for. With none, its own impressions are the gold."""

    def __init__(self, gold: Path, tasks: str | None = None, vocabulary: Path | None = None) -> None:
        self._vocabulary = vocabulary
        added = (label.name for label in load_vocabulary(vocabulary).classes) if vocabulary else ()
        self._classes = tuple(dict.fromkeys((*CHEXPERT_CLASSES, *added)))
        self.gold = read_gold(gold, self._classes)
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
        if len(names) == 1 and (first.is_file() or is_brat(first)):
            return self.read(first)
        return self.run([name for name in names if name != "rules"])


def predict(pipeline: Pipeline, gold: Sequence[Analysis]) -> list[Analysis]:
    """Analyse the gold's text and images. Nothing of its answers reaches the pipeline."""
    return list(pipeline.stream(map(as_report, gold)))
