"""Figures of probabilities for several classes at once: AUROC, calibration, and those of the calls made from them."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hilum.metrics.classification import count_figures
from hilum.metrics.scores import Figures

Array = NDArray[Any]

_BINS = 10


class Column:
    """The cells of one class, or of all classes pooled. Each cell belongs to a study, which has a weight."""

    def __init__(self, cells: Sequence[Sequence[float]]) -> None:
        study, truth, self.probability, called = np.array(cells, dtype=float).reshape(-1, 4).T
        self.study, self.truth, self.called = study.astype(int), truth > 0, called > 0
        self._level = np.unique(-self.probability, return_inverse=True)[1]
        self._bin = np.minimum(self.probability * _BINS, _BINS - 1).astype(int)

    def roc(self, weights: Array | float = 1.0) -> tuple[Array, Array]:
        """The shares of negatives and of positives at or over each probability, from (0, 0) to (1, 1)."""
        false, true = (np.bincount(self._level + 1, weights * side).cumsum() for side in (~self.truth, self.truth))
        return false / false[-1], true / true[-1]

    def figures(self, counts: Array) -> dict[str, float]:
        """Nothing, unless both positives and negatives occur. "ece" is the calibration error over ten equal bins."""
        weights = counts[self.study]
        tn, fp, fn, tp = np.bincount(2 * self.truth + self.called, weights, 4).tolist()
        if not (tp + fn and tn + fp):
            return {}
        false, true = self.roc(weights)
        error, total = self.probability - self.truth, tn + fp + fn + tp
        return {
            "auroc": float(np.diff(false) @ (true[1:] + true[:-1])) / 2,
            "brier": float(weights @ error**2) / total,
            "ece": float(np.abs(np.bincount(self._bin, weights * error)).sum()) / total,
            "accuracy": (tp + tn) / total,
            **count_figures(tp, fp, fn),
        }


class Cells:
    """`rows` give, for each study and class, the truth, the probability and the call."""

    def __init__(self, rows: Sequence[Mapping[str, Sequence[float]]]) -> None:
        by_class: dict[str, list[Sequence[float]]] = {}
        for study, row in enumerate(rows):
            for name, cell in row.items():
                by_class.setdefault(name, []).append((study, *cell))
        self.classes = {name: Column(by_class[name]) for name in sorted(by_class)}
        self.pooled = Column([cell for cells in by_class.values() for cell in cells])

    def figures(self, table: str, counts: Sequence[float]) -> Figures:
        """With each study counted so many times. Micro pools all cells, and macro is the mean over classes."""
        weights = np.array(counts, dtype=float)
        rows = {name: row for name, column in self.classes.items() if (row := column.figures(weights))}
        if rows:
            micro = self.pooled.figures(weights)
            macro = {figure: fmean(row[figure] for row in rows.values()) for figure in micro}
            rows |= {"micro": micro, "macro": macro | {"support": micro["support"]}}
        return {(table, name, figure): value for name, row in rows.items() for figure, value in row.items()}
