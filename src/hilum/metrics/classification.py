"""Precision, recall and F1: per class, micro, macro and weighted, as scikit-learn defines them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from hilum.metrics.scores import Figures, Key, Tally

AVERAGES = ("micro", "macro", "weighted")
_RATIOS = ("precision", "recall", "f1")


def count(tally: Counter[Key], table: str, gold: str | None, predicted: str | None, *, agree: bool = True) -> bool:
    """Count one item by its gold and predicted class, either of which may be missing. True unless it is a mistake.

    Equal classes are still a mistake if the two do not `agree` in some other respect, such as their assertion.
    """
    if gold is not None and gold == predicted and agree:
        tally[table, gold, "tp"] += 1
        return True
    if gold is not None:
        tally[table, gold, "fn"] += 1
    if predicted is not None:
        tally[table, predicted, "fp"] += 1
    return gold is None and predicted is None


def count_bags(tally: Counter[Key], table: str, gold: Iterable[str], predicted: Iterable[str]) -> bool:
    """Count two collections of classes, each item matching once. True if they are the same."""
    wanted, given = Counter(gold), Counter(predicted)
    for outcome, items in (("tp", wanted & given), ("fn", wanted - given), ("fp", given - wanted)):
        for name, number in items.items():
            tally[table, name, outcome] += number
    return wanted == given


def precision_recall_f1(summed: Tally) -> Figures:
    """The figures of every table of counts. Averages are over the classes in the gold or the predictions."""
    tables: dict[str, dict[str, dict[str, float]]] = {}
    for (table, name, outcome), number in summed.items():
        if number and outcome in ("tp", "fp", "fn"):
            tables.setdefault(table, {}).setdefault(name, {"tp": 0, "fp": 0, "fn": 0})[outcome] = number
    figures: Figures = {}
    for table, classes in tables.items():
        rows = {name: count_figures(**classes[name]) for name in sorted(classes)}
        by_class = list(rows.values())
        micro = count_figures(*(sum(counts[outcome] for counts in classes.values()) for outcome in ("tp", "fp", "fn")))
        rows["micro"] = micro
        rows["macro"] = micro | _mean(by_class, [1] * len(by_class))
        rows["weighted"] = micro | _mean(by_class, [row["support"] for row in by_class])
        figures.update({(table, name, column): value for name, row in rows.items() for column, value in row.items()})
    return figures


def count_figures(tp: float, fp: float, fn: float) -> dict[str, float]:
    return {
        "precision": _ratio(tp, tp + fp),
        "recall": _ratio(tp, tp + fn),
        "f1": _ratio(2 * tp, 2 * tp + fp + fn),
        "support": tp + fn,
    }


def _mean(rows: Sequence[dict[str, float]], weights: Sequence[float]) -> dict[str, float]:
    return {
        column: _ratio(sum(row[column] * weight for row, weight in zip(rows, weights, strict=True)), sum(weights))
        for column in _RATIOS
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
