"""Ridge regression from an image's and an indication's features to many targets, in closed form and flat memory."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch

FOLDS = 5
LANDMARKS = 3000
"""Weights are sought in the span of this many studies' features. For no more studies than that, this is exact."""

_CHUNK = 1024

Rows = Callable[[Sequence[int]], tuple[torch.Tensor, torch.Tensor]]
"""The centred features of some studies: of their images, and of their indications."""


class Fit(NamedTuple):
    """`weights` are [image and indication features, target]. `held_out` are predictions for studies left out."""

    weights: torch.Tensor
    held_out: torch.Tensor


def landmarks(count: int) -> list[int]:
    return torch.linspace(0, count - 1, min(count, LANDMARKS), dtype=torch.float64).round().int().tolist()


def fit_ridge(
    rows: Rows, targets: torch.Tensor, folds: Sequence[int], penalty: float, dropout: float, swap: float
) -> Fit:
    """Minimise the squared error that is expected if each indication is dropped, or swapped, with those chances.

    With k = 1 − dropout − swap, the indication's products with the image and the targets shrink by k, and those with
    itself by k + swap. So the answer is that of endless such training, and nothing is drawn.
    """
    bases = [torch.linalg.qr(block.T).Q for block in rows(landmarks(len(targets)))]
    widths = [basis.shape[1] for basis in bases]
    split, kept = widths[0], max(1 - dropout - swap, 0.0)
    members = [[index for index, own in enumerate(folds) if own == fold] for fold in range(FOLDS)]
    grams = torch.zeros(FOLDS, sum(widths), sum(widths))
    moments = torch.zeros(FOLDS, sum(widths), targets.shape[1])
    for fold, chunk in _chunks(members):
        projected = torch.cat([block @ basis for block, basis in zip(rows(chunk), bases, strict=True)], 1)
        grams[fold].addmm_(projected.T, projected)
        moments[fold].addmm_(projected.T, targets[chunk])
    grams[:, :split, split:] *= kept
    grams[:, split:, :split] *= kept
    grams[:, split:, split:] *= kept + swap
    moments[:, split:] *= kept
    whole_gram, whole_moment = grams.sum(0), moments.sum(0)
    whole_gram.diagonal().add_(penalty)

    def solve(gram: torch.Tensor, moment: torch.Tensor) -> torch.Tensor:
        parts = torch.split(torch.cholesky_solve(moment, torch.linalg.cholesky(gram)), widths)
        return torch.cat([basis @ part for basis, part in zip(bases, parts, strict=True)])

    without = [solve(whole_gram - gram, whole_moment - moment) for gram, moment in zip(grams, moments, strict=True)]
    held_out = torch.zeros_like(targets)
    for fold, chunk in _chunks(members):
        held_out[chunk] = torch.cat(rows(chunk), 1) @ without[fold]
    return Fit(solve(whole_gram, whole_moment), held_out)


def sharing_matrix(held_out: torch.Tensor, spread: torch.Tensor, strength: float) -> torch.Tensor:
    """Shrinks predictions towards the few directions in which all targets' predictions vary together.

    A class with a dozen positives so borrows from the classes that come with it. Along an eigenvector of the
    predictions' second moments, e / (e + a) is kept, where a is `strength` studies' worth of the largest e.
    """
    scale = spread.clamp(min=1e-3) ** 0.25
    scaled = held_out / scale
    values, vectors = torch.linalg.eigh(scaled.T @ scaled)
    values = values.clamp(min=1e-12)
    kept = values / (values + values[-1] * min(strength / len(held_out), 0.1))
    matrix: torch.Tensor = (vectors * kept) @ vectors.T * scale / scale[:, None]
    return matrix


def _chunks(members: Sequence[list[int]]) -> Iterator[tuple[int, list[int]]]:
    for fold, indices in enumerate(members):
        for start in range(0, len(indices), _CHUNK):
            yield fold, indices[start : start + _CHUNK]
