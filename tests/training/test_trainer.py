"""The loop itself, on a network that fits a line."""

import random
from itertools import pairwise

import pytest

pytest.importorskip("torch")

import torch

from hilum.errors import HilumError
from hilum.nn import trainer as trainer_module
from hilum.nn.checkpoint import Check, Progress
from hilum.nn.network import Network
from hilum.nn.recipe import Schedule
from hilum.nn.trainer import DivergedError, Trainer, rate_factor

POINTS = [(x / 10, 3 * x / 10 - 1) for x in range(-10, 10)]


class Line(Network):
    def __init__(self, noise=0.0):
        super().__init__(None, {})
        torch.manual_seed(0)
        self.layer = torch.nn.Linear(1, 1)
        self.noise = noise

    def length(self, example):
        return 1

    def forward(self, examples):
        x, y = torch.tensor(examples).T
        x = x + self.noise * (torch.randn_like(x) + random.random())
        return ((self.layer(x[:, None])[:, 0] - y) ** 2).mean()

    def weights(self):
        return [self.layer.weight.item(), self.layer.bias.item()]

    def score(self):
        slope, intercept = self.weights()
        return -abs(slope - 3) - abs(intercept + 1)


class Killed(Exception):
    pass


def trainer(network, path, seed=0, **settings):
    defaults = {"epochs": 4, "batch_size": 4, "learning_rate": 0.2, "weight_decay": 0.0, "precision": "fp32"}
    return Trainer(network, POINTS, Schedule(**defaults | settings), seed, path)


def kill_at(step):
    def on_step(progress):
        if progress.step == step:
            raise Killed

    return on_step


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_it_learns(tmp_path, precision):
    line = Line()
    trainer(line, tmp_path / "c", epochs=20, precision=precision).fit(line.score)
    assert line.weights() == pytest.approx([3, -1], abs=0.05)


@pytest.mark.parametrize("seconds", [300, -1], ids=["saved at checks", "saved within an epoch"])
@pytest.mark.parametrize("step", [1, 5, 7, 20])
def test_resume_gives_the_weights_and_curve_of_an_unbroken_run(tmp_path, monkeypatch, step, seconds):
    monkeypatch.setattr(trainer_module, "SECONDS_BETWEEN_CHECKPOINTS", seconds)
    whole, broken, resumed = Line(0.1), Line(0.1), Line(0.1)
    expected = trainer(whole, tmp_path / "whole").fit(whole.score)
    with pytest.raises(Killed):
        trainer(broken, tmp_path / "broken").fit(broken.score, kill_at(step))
    progress = trainer(resumed, tmp_path / "broken").fit(resumed.score)
    assert resumed.weights() == whole.weights()
    assert progress.checks == expected.checks


def test_the_seed_decides_the_weights(tmp_path):
    lines = [Line(0.1) for _ in range(3)]
    for number, (line, seed) in enumerate(zip(lines, [1, 1, 2], strict=True)):
        trainer(line, tmp_path / str(number), seed).fit(line.score)
    assert lines[0].weights() == lines[1].weights() != lines[2].weights()


def test_accumulation_equals_one_large_batch(tmp_path):
    large, small = Line(), Line()
    trainer(large, tmp_path / "large", batch_size=20).fit(large.score)
    trainer(small, tmp_path / "small", batch_size=5, accumulation=4).fit(small.score)
    assert small.weights() == pytest.approx(large.weights(), abs=1e-5)


def test_it_stops_early_and_keeps_the_best_weights(tmp_path):
    line, scores, seen = Line(), iter([0.1, 0.5, 0.4, 0.3, 0.9]), []

    def validate():
        seen.append(line.weights())
        return next(scores)

    progress = trainer(line, tmp_path / "c", epochs=9, patience=2).fit(validate)
    assert len(progress.checks) == 4
    assert line.weights() == seen[1] != seen[3]


def test_a_loss_that_is_not_finite_stops_it_and_the_last_checkpoint_stays(tmp_path):
    line = Line()

    def spoil(progress):
        if progress.step == 7:
            line.noise = float("nan")

    with pytest.raises(DivergedError, match="not finite at step 8"):
        trainer(line, tmp_path / "c").fit(line.score, spoil)
    again = trainer(Line(), tmp_path / "c")
    assert again.progress.step == 5
    assert again.network.weights() == line.weights()


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / "c").write_bytes(b"half a file")
    with pytest.raises(HilumError, match="damaged"):
        trainer(Line(), tmp_path / "c")


@pytest.mark.parametrize("decay", ["linear", "cosine"])
def test_the_rate_rises_then_falls_and_is_never_zero(decay):
    factors = [rate_factor(Schedule(decay=decay, warmup=0.2), Progress(step), 20) for step in range(20)]
    assert factors[:5] == [0.25, 0.5, 0.75, 1, 1]
    assert all(a > b > 0 for a, b in pairwise(factors[4:]))


def test_the_rate_halves_on_a_plateau():
    checks = [Check(0, 0, score) for score in (0.5, 0.4, 0.4, 0.6, 0.5)]
    assert rate_factor(Schedule(decay="plateau", warmup=0), Progress(5, checks), 20) == 0.5
