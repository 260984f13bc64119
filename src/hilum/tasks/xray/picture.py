"""An explanation as a picture: the X-ray, its heat map, and the words of the indication that counted most."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from hilum.nn.images import read_image
from hilum.records import Analysis, Explanation

SHOWN_PIXELS = 768
SHOWN_WORDS = 6


def save_picture(record: Analysis, explanation: Explanation, path: Path) -> None:
    grey = read_image(record.image or "", SHOWN_PIXELS)
    figure = Figure(figsize=(10, 5.8), layout="constrained")
    plain, heated = figure.subplots(1, 2)
    extent = (0, grey.shape[1], grey.shape[0], 0)
    for axes in (plain, heated):
        axes.imshow(grey, cmap="gray", vmin=0, vmax=1, extent=extent)
        axes.set_axis_off()
    if heat := explanation.heat:
        alpha = 0.6 * np.array(heat)
        heated.imshow(heat, cmap="autumn_r", vmin=0, vmax=1, alpha=alpha, extent=extent, interpolation="bilinear")
    label = explanation.label
    called = "over" if label in record.called() else "under"
    figure.suptitle(f"{label}: {(record.xray or {})[label]:.1%}, {called} this model's threshold", parse_math=False)
    strongest = sorted(explanation.words, key=lambda word: -abs(word.weight))[:SHOWN_WORDS]
    if strongest:
        listed = "    ".join(
            f"{record.text[word.start : word.end][:20]} {100 * word.weight:+.1f}" for word in strongest
        )
        figure.supxlabel(f"Points of probability from the indication:    {listed}", fontsize=10, parse_math=False)
    figure.savefig(path, dpi=100)
