"""From a network's scores to probabilities and calls, with rare classes leaning on the others."""

import torch
from torch.nn import functional

RARE = 10
"""With fewer dev positives than this, a class has no threshold of its own."""

_SHARED_SPREAD = 1.0
_OWN_SPREAD = 0.2
"""The prior's standard deviations, of a log slope or a shift in log odds: for all classes, and for one on top."""


class Calibration(torch.nn.Module):
    """Platt scaling about each class's prevalence: log odds = base + slope × (score − base) + shift.

    Slopes are positive, so a class's ranking stays as it was. All tensors are [study, class]; unjudged cells are NaN.
    """

    base: torch.Tensor
    slope: torch.Tensor
    shift: torch.Tensor
    threshold: torch.Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        for name, value in {"base": 0.0, "slope": 1.0, "shift": 0.0, "threshold": 0.0}.items():
            self.register_buffer(name, torch.full((classes,), value))

    def forward(self, scores: torch.Tensor) -> torch.Tensor:
        """The calibrated log odds. A class is called where they reach `threshold`."""
        return self.base + self.slope * (scores - self.base) + self.shift

    def fit(self, scores: torch.Tensor, targets: torch.Tensor) -> None:
        self.slope, self.shift = pooled_platt(scores - self.base, targets, self.base)
        lifts = self(scores) - self.base
        rare = targets.nansum(0) < RARE
        # Rare classes share one rule: how many times more likely than usual is enough.
        pool = rare if targets[:, rare].nansum() >= RARE else torch.ones_like(rare)
        shared = _best_cut(lifts[:, pool], targets[:, pool]) if targets.nansum() >= 3 * RARE else None
        cuts = [shared if rare[i] else _best_cut(lifts[:, i], targets[:, i]) for i in range(len(rare))]
        self.threshold = torch.stack([-base if cut is None else cut for cut, base in zip(cuts, self.base, strict=True)])
        self.threshold += self.base


def pooled_platt(scores: torch.Tensor, targets: torch.Tensor, base: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The most probable slope and shift of each class, if log odds = base + slope × score + shift."""
    judged, wanted = ~targets.isnan(), targets.nan_to_num().double()
    shared, own = (wanted.new_zeros(2, width, requires_grad=True) for width in (1, scores.shape[1]))
    optimizer = torch.optim.LBFGS([shared, own], max_iter=200, line_search_fn="strong_wolfe")

    def closure() -> torch.Tensor:
        optimizer.zero_grad()
        log_slope, shift = _SHARED_SPREAD * shared + _OWN_SPREAD * own
        log_odds = base + log_slope.exp() * scores + shift
        loss = functional.binary_cross_entropy_with_logits(log_odds, wanted, judged.double(), reduction="sum")
        loss = loss + (shared.square().sum() + own.square().sum()) / 2
        loss.backward()  # type: ignore[no-untyped-call]
        return loss

    optimizer.step(closure)  # type: ignore[no-untyped-call]
    log_slope, shift = (_SHARED_SPREAD * shared + _OWN_SPREAD * own).detach().float()
    return log_slope.exp(), shift


def _best_cut(values: torch.Tensor, targets: torch.Tensor) -> torch.Tensor | None:
    """The cut with the best F1, halfway between two values. None if there is no positive, or nothing to cut."""
    judged = ~targets.isnan()
    values, order = values[judged].sort(descending=True)
    hits = targets[judged][order].cumsum(0)
    steps = values[:-1] > values[1:]
    if not (steps.any() and hits[-1]):
        return None
    f1 = 2 * hits / (torch.arange(1, len(hits) + 1, device=hits.device) + hits[-1])
    best = int((f1[:-1] * steps).argmax())
    return values[best : best + 2].mean()
