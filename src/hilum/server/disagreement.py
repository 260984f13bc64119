"""Where a model and the rules differ on a report. Such reports teach the most for the time that a review takes."""

from collections.abc import Sequence
from functools import cache

from msgspec import Struct

from hilum.evaluation.results import scorer
from hilum.pipeline import Pipeline, Settings
from hilum.records import Analysis, Report

_SCORED = ("labels", "findings", "nodes")


class Disagreement(Struct, frozen=True):
    """`rules` or `model` is None where that side found nothing. `words` are the report's, from `start` to `end`."""

    task: str
    about: str
    rules: str | None
    model: str | None
    words: str = ""
    start: int = 0
    end: int = 0


def disagreements(record: Analysis, settings: Settings) -> list[Disagreement]:
    """For a draft, the checker's alarms stand for the rules. For an X-ray, the report's labels do."""
    learned = [task for task, name in record.models.items() if name != f"{task}-rules"]
    found = []
    if tasks := tuple(task for task in learned if task in _SCORED):
        ruled = _rules(tasks, settings.vocabulary).analyze(Report(record.id, record.text, modality=record.modality))
        for task in tasks:
            for mistake in scorer(task).score([ruled], [record]).mistakes:
                start, end = mistake.start or 0, mistake.end or 0
                sides = mistake.gold, mistake.predicted
                found.append(Disagreement(task, mistake.table, *sides, record.text[start:end], start, end))
    if "impression" in learned and record.impression:
        found += [Disagreement("impression", p.kind, p.message, None) for p in record.impression.problems]
    for name, side in record.disagreements().items():
        call = "flagged" if side == "image only" else "not flagged"
        found.append(Disagreement("xray", name, (record.labels or {}).get(name), call))
    return found


@cache
def _rules(tasks: Sequence[str], vocabulary: str | None) -> Pipeline:
    return Pipeline(tasks, vocabulary=vocabulary)
