"""Scoring a system against gold data, for any task."""

from hilum.evaluation.perturbations import robustness
from hilum.evaluation.results import Result, evaluate, scorer
from hilum.evaluation.trial import Trial, predict

__all__ = ["Result", "Trial", "evaluate", "predict", "robustness", "scorer"]
