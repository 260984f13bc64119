"""ROC curves and calibration plots of X-ray probabilities, a panel for each class."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hilum.metrics.ranking import Cells, Column
from hilum.records import Analysis
from hilum.tasks.xray.score import cells, judges

_ACROSS = 5
_POSITIVES_IN_BIN = 5


def save_plots(gold: Sequence[Analysis], predicted: Sequence[Analysis], folder: Path) -> None:
    """Write roc.png and calibration.png."""
    kept = [index for index, record in enumerate(gold) if judges(record)]
    scored = Cells(cells([gold[index] for index in kept], [predicted[index] for index in kept]))
    columns = {name: c for name, c in {"All classes": scored.pooled, **scored.classes}.items() if not c.truth.all()}
    folder.mkdir(parents=True, exist_ok=True)
    for name, draw, x, y in (
        ("roc", _roc, "1 − specificity", "sensitivity"),
        ("calibration", _calibration, "mean probability", "share that is positive"),
    ):
        rows = max(-(-len(columns) // _ACROSS), 1)
        figure = Figure(figsize=(2.7 * _ACROSS, 2.8 * rows), layout="constrained")
        for place, (label, column) in enumerate(columns.items(), 1):
            axes = figure.add_subplot(rows, _ACROSS, place)
            axes.axline((0, 0), slope=1, color="0.8", linewidth=1)
            figures = column.figures(np.ones(len(kept)))
            axes.set_title(
                f"{label}\n{draw(axes, column, figures)}, {figures['support']:.0f} positive",
                fontsize=10,
                parse_math=False,
            )
        figure.supxlabel(x)
        figure.supylabel(y)
        figure.savefig(folder / f"{name}.png", dpi=100)


def _roc(axes: Any, column: Column, figures: dict[str, float]) -> str:
    """The dot is where the model's calls lie."""
    axes.plot(*column.roc())
    axes.plot(column.called[~column.truth].mean(), figures["recall"], "o")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return f"AUROC {figures['auroc']:.3f}"


def _calibration(axes: Any, column: Column, figures: dict[str, float]) -> str:
    """Each bin expects the same number of positives, so that a rare class's bins are not all near zero."""
    order = column.probability.argsort()
    probability, truth = column.probability[order], column.truth[order]
    count = int(np.clip(figures["support"] // _POSITIVES_IN_BIN, 2, 10))
    edges = np.searchsorted(probability.cumsum(), probability.sum() * np.arange(1, count) / count)
    x, y = ([part.mean() for part in np.split(values, edges) if len(part)] for values in (probability, truth))
    axes.plot(x, y, marker="o")
    top = 1.1 * max(*x, *y, 0.01)
    axes.set(xlim=(0, top), ylim=(0, top))
    return f"ECE {figures['ece']:.3f}"
