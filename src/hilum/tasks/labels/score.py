"""Scoring labels, class by class."""

from collections import Counter
from collections.abc import Sequence

from hilum.metrics.classification import count, precision_recall_f1
from hilum.metrics.scores import Key, Mistake, Scores
from hilum.records import Analysis

HEADLINE: Key = ("label", "micro", "f1")

_NO_FINDING = "No Finding"
_FLAGGED = ("present", "possible")
_TABLES = {"present": ("present",), "present or possible": _FLAGGED, "absent": ("absent",)}
"""Besides "label", which needs the assertion to be right too: the assertions that each table counts as positive."""


def judges(gold: Analysis) -> bool:
    return gold.labels is not None


def score(gold: Sequence[Analysis], predicted: Sequence[Analysis]) -> Scores:
    """Denials and No Finding are judged only if the gold marks them somewhere.

    A record whose metadata has `judged_classes` is judged on those classes alone.
    """
    marked = [item for record in gold for item in (record.labels or {}).items()]
    denials = any(assertion == "absent" for _, assertion in marked)
    unjudged = set() if any(name == _NO_FINDING for name, _ in marked) else {_NO_FINDING}
    tallies, mistakes = [], []
    for record, prediction in zip(gold, predicted, strict=True):
        wanted, given = record.labels or {}, prediction.labels or {}
        tally: Counter[Key] = Counter()
        for name in record.metadata.get("judged_classes") or sorted((wanted.keys() | given.keys()) - unjudged):
            truth, answer = wanted.get(name), given.get(name)
            if answer == "absent" and not denials and truth is None:
                continue
            count(tally, "label", *(name if a in _FLAGGED else None for a in (truth, answer)), agree=truth == answer)
            for table, positive in _TABLES.items():
                if denials or table != "absent":
                    count(tally, table, name if truth in positive else None, name if answer in positive else None)
            if truth != answer:
                mistakes.append(_mistake(prediction, name, truth, answer))
        tallies.append(tally)
    notes = ["The gold marks no denials, so they are not judged."] * (not denials)
    notes += ["The gold never marks No Finding, so it is not judged."] * bool(unjudged)
    return Scores(tallies, precision_recall_f1, HEADLINE, mistakes, notes)


def _mistake(prediction: Analysis, name: str, truth: str | None, answer: str | None) -> Mistake:
    mentions = (item.mention for item in prediction.evidence or () if (item.label, item.assertion) == (name, answer))
    where = next(((mention.start, mention.end) for mention in mentions), (None, None))
    return Mistake(prediction.id, "label", truth and f"{name}: {truth}", answer and f"{name}: {answer}", *where)
