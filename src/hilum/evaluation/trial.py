"""Gold data, and the predictions to score on it: made now by a pipeline, or saved earlier."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from hilum.catalog import TEXT_TASKS, baseline_of, task_of
from hilum.errors import HilumError
from hilum.io.gold import load_gold
from hilum.io.gold_sources import as_report, is_brat, read_gold, split_of
from hilum.io.read import ReadOptions
from hilum.pipeline import Pipeline, task_names
from hilum.records import Analysis
from hilum.tasks.xray.study import with_labels
from hilum.terminology.vocabulary import load_vocabulary


class Trial:
    """`tasks` defaults to those of `models` and, unless one reads X-rays, those that the gold has a field for.

    With none, the gold's own impressions are scored. With `split`, only that part of the gold is kept.
    Ids are made distinct: the second record with the id "a" is "a#2".
    """

    def __init__(
        self,
        gold: Path,
        tasks: str | None = None,
        vocabulary: Path | None = None,
        *,
        models: Sequence[str] = (),
        reading: ReadOptions | None = None,
        split: str | None = None,
    ) -> None:
        self._vocabulary = vocabulary
        words = load_vocabulary(vocabulary)
        self._classes = words.class_names
        self._split = split
        self.gold = read_gold(gold, self._classes, reading)
        if split:
            self.gold = [record for record in self.gold if split_of(record) == split]
            if not self.gold:
                raise HilumError(f"No record of {gold} has {split!r} in a column named split.")
        self.gold = _with_distinct_ids(self.gold)
        served = [task_of(model) for model in models]
        judged = [task for task in TEXT_TASKS if any(getattr(record, task) is not None for record in self.gold)]
        named = served if "xray" in served else judged + served
        default = named or ["xray" if self.gold and self.gold[0].xray else "impression"]
        self.tasks = task_names(default if tasks is None else tasks)
        self.by_labeler = 0
        """How many images bring no labels, and are judged by what the labeler finds in their reports."""
        if self.tasks == ("xray",):
            self.gold, self.by_labeler = with_labels(self.gold, words)

    def pipeline(self, models: Sequence[str] = ()) -> Pipeline:
        return Pipeline(self.tasks, models, self._vocabulary)

    def run(self, models: Sequence[str] = ()) -> list[Analysis]:
        return predict(self.pipeline(models), self.gold)

    def read(self, path: Path) -> list[Analysis]:
        """The saved record of each gold report, by id. Its text must be the gold's, or offsets would not compare."""
        saved = [r for r in load_gold(path, self._classes) if not self._split or split_of(r) in (self._split, None)]
        by_id = {record.id: record for record in _with_distinct_ids(saved)}
        if missing := [record.id for record in self.gold if record.id not in by_id]:
            raise HilumError(f"{path} lacks {len(missing)} of the gold's records, first {missing[0]!r}.")
        spare = by_id.keys() - {record.id for record in self.gold}
        if twice := [record.id for record in self.gold if f"{record.id}#2" in spare]:
            raise HilumError(f"{path} has two records with the id {twice[0]!r}, and the gold has one.")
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
        models = [name for name in names if name != "rules"]
        served = {task_of(model) for model in models}
        return self.run(models + [baseline_of(task) for task in self.tasks if task not in served])


def _with_distinct_ids(records: Sequence[Analysis]) -> list[Analysis]:
    taken = {record.id for record in records}
    seen: Counter[str] = Counter()
    distinct = []
    for record in records:
        seen[name := record.id] += 1
        if seen[name] > 1:
            while f"{name}#{seen[name]}" in taken:
                seen[name] += 1
            record = structs.replace(record, id=f"{name}#{seen[name]}")
        distinct.append(record)
    return distinct


def predict(pipeline: Pipeline, gold: Sequence[Analysis]) -> list[Analysis]:
    """Analyse the gold's text and images. Nothing of its answers reaches the pipeline."""
    return list(pipeline.stream(map(as_report, gold)))
