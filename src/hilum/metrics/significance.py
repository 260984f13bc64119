"""Bootstrap intervals and the approximate randomisation test. Both draw whole reports, from a fixed seed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hilum.metrics.scores import Key, Scores, Tally

_TIE = 1e-9


class _Matrix:
    """Tallies as a sparse matrix with a row for each report."""

    def __init__(self, tallies: Sequence[Tally]) -> None:
        columns: dict[Key, int] = {}
        self._rows = np.repeat(np.arange(len(tallies)), [len(tally) for tally in tallies])
        self._columns = np.array([columns.setdefault(key, len(columns)) for t in tallies for key in t], dtype=int)
        self._values = np.array([value for tally in tallies for value in tally.values()], dtype=float)
        self._keys = list(columns)

    def total(self, weights: NDArray[Any]) -> Tally:
        sums = np.bincount(self._columns, self._values * weights[self._rows], len(self._keys))
        return dict(zip(self._keys, sums.tolist(), strict=True))


def bootstrap(scores: Scores, resamples: int = 1000, seed: int = 0) -> dict[Key, tuple[float, float]]:
    """The 95% percentile interval of each figure. A class counts in the resamples in which it occurs."""
    matrix, size = _Matrix(scores.tallies), len(scores.tallies)
    random = np.random.default_rng(seed)
    drawn: dict[Key, list[float]] = {}
    for _ in range(resamples):
        weights = np.bincount(random.integers(size, size=size), minlength=size)
        for key, value in scores.summarize(matrix.total(weights)).items():
            drawn.setdefault(key, []).append(value)
    bounds = {key: np.percentile(values, [2.5, 97.5]) for key, values in drawn.items()}
    return {key: (float(low), float(high)) for key, (low, high) in bounds.items()}


def randomization_test(first: Scores, second: Scores, trials: int = 1000, seed: int = 0) -> dict[Key, float]:
    """The two-sided p-value of the difference in each figure between two systems on the same reports.

    Each trial swaps the systems' outputs on a random half of the reports. If r trials give a difference at least
    as large as the real one, p = (r + 1) / (trials + 1).
    """
    matrix, size = _Matrix([*first.tallies, *second.tallies]), len(first.tallies)
    keys = list(first.figures() | second.figures())

    def differences(swapped: NDArray[np.bool_]) -> NDArray[np.float64]:
        one = first.summarize(matrix.total(np.concatenate([~swapped, swapped])))
        other = first.summarize(matrix.total(np.concatenate([swapped, ~swapped])))
        return np.array([abs(one.get(key, 0.0) - other.get(key, 0.0)) for key in keys])

    real = differences(np.zeros(size, dtype=bool))
    random = np.random.default_rng(seed)
    as_large = np.zeros(len(keys))
    for _ in range(trials):
        as_large += differences(random.random(size) < 0.5) >= real - _TIE
    return dict(zip(keys, ((as_large + 1) / (trials + 1)).tolist(), strict=True))
