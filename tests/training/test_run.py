"""Whole runs, from a recipe to a model directory."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from tiny import finding_gold

pytest.importorskip("torch")

from hilum import HilumError, Pipeline
from hilum.nn.directory import read_manifest
from hilum.records import Analysis
from hilum.tasks.xray.gold import labelled_studies
from hilum.training import run
from hilum.training.display import Display
from hilum.training.recipes import load_recipe
from hilum.training.run import train


def events(record):
    return [(f.type, f.assertion, f.trigger, list(f.anatomy)) for f in record.findings]


@pytest.fixture
def reports(tmp_path):
    (tmp_path / "reports.csv").write_text("text\nA splenic cyst.\nA lung mass.\nNo rib fracture.\nA liver nodule.\n")
    return tmp_path / "reports.csv"


@pytest.mark.parametrize("name", ["mspert", "findings"])
def test_each_extractor_learns_a_tiny_set(learned, name):
    gold = finding_gold()
    predicted = list(Pipeline("findings", [learned(name)]).stream(record.text for record in gold))
    assert list(map(events, predicted)) == list(map(events, gold))
    assert predicted[0].models["findings"] == read_manifest(learned(name)).name


@pytest.mark.parametrize("name", ["mspert", "findings"])
def test_the_rules_fill_in_what_the_gold_does_not_mark(learned, name):
    [finding] = Pipeline("findings", [learned(name)]).analyze("A small nodule in the left lung.").findings
    assert (finding.side, finding.section) == ("left", "findings")


def test_on_little_gold_the_tagger_starts_from_the_rules(recipe, gold_file, tmp_path):
    train(recipe("findings", "training.epochs=1"), tmp_path, [gold_file])
    text = "A cyst in the right kidney. No pleural effusion. Stable nodule in the left upper lobe."
    assert read_manifest(tmp_path).options["head_start"] == 5
    assert events(Pipeline("findings", [tmp_path]).analyze(text)) == events(Pipeline("findings").analyze(text))


def test_the_directory_has_a_card_a_curve_and_a_fast_form_but_no_report_text(learned):
    directory = learned("findings")
    names = {path.name for path in directory.iterdir()}
    assert {"README.md", "recipe.json", "history.json", "learning-curve.png", "fast"} <= names
    assert "checkpoints" not in names
    card = (directory / "README.md").read_text()
    assert "8 labelled training reports" in card and "also in the training data" in card and "liver" not in card
    assert "| trigger micro f1 | 0.833 | 1.000 | 1.000 |" in card


def test_a_fast_form_that_scores_too_low_is_not_kept(recipe, gold_file, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "FAST_FORM_LIMIT", -2)
    outcome = train(recipe("mspert", "fast=true"), tmp_path, [gold_file])
    assert "fast form" in outcome.figures and not outcome.fast and not (tmp_path / "fast").exists()
    assert Pipeline("findings", [tmp_path]).analyze("A mass.").error is None


def test_unlabelled_reports_are_enough(recipe, reports, tmp_path):
    train(recipe("findings"), tmp_path / "model", [reports])
    assert "agreement with them, not accuracy" in (tmp_path / "model/README.md").read_text()


@pytest.mark.parametrize(
    ("name", "stage"), [("findings", "pretraining"), ("findings", "training"), ("mspert", "training")]
)
def test_resume_gives_the_files_of_an_unbroken_run(recipe, gold_file, reports, tmp_path, monkeypatch, name, stage):
    chosen, data = recipe(name, "training.batch_size=3"), {"train": [gold_file], "unlabelled": [reports]}
    outcome = train(chosen, tmp_path / "whole", **data)
    assert [stage.name for stage in outcome.stages] == ["pretraining", "training"]

    @contextmanager
    def interrupted(self, current, steps):
        def on_step(progress):
            if current == stage and progress.checks:
                raise KeyboardInterrupt

        yield on_step

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Display, "stage", interrupted)
        train(chosen, tmp_path / "broken", **data)
    with pytest.raises(HilumError, match="unfinished run"):
        train(chosen, tmp_path / "broken", **data)
    with pytest.raises(HilumError, match="another recipe"):
        train(recipe(name, "seed=1"), tmp_path / "broken", **data, resume=True)
    train(chosen, tmp_path / "broken", **data, resume=True)
    assert read_manifest(tmp_path / "broken").files == read_manifest(tmp_path / "whole").files


def test_a_run_that_diverges_saves_its_best_model(recipe, gold_file, tmp_path, monkeypatch):
    from hilum.tasks.findings.learned.mspert import MSpERT

    forward, factors = MSpERT.forward, iter([1, float("inf")])
    monkeypatch.setattr(MSpERT, "forward", lambda self, examples: forward(self, examples) * next(factors))
    with pytest.raises(HilumError, match=r"not finite.*saved in"):
        train(recipe("mspert"), tmp_path, [gold_file])
    assert Pipeline("findings", [tmp_path]).analyze("A mass.").error is None


def test_nothing_is_replaced_unasked(recipe, gold_file, learned, tmp_path):
    with pytest.raises(HilumError, match="--overwrite"):
        train(recipe("mspert"), learned("mspert"), [gold_file])
    (tmp_path / "README.md").write_text("Mine")
    with pytest.raises(HilumError, match="other files"):
        train(recipe("mspert"), tmp_path, [gold_file], overwrite=True)


def test_missing_data_is_named(recipe, gold_file, reports, tmp_path):
    with pytest.raises(HilumError, match="nothing to train on"):
        train(recipe("mspert"), tmp_path / "model")
    with pytest.raises(HilumError, match="dev data has no gold"):
        train(recipe("mspert"), tmp_path / "model", [gold_file], [reports])


COMMAND_THAT_PRINTS_WEIGHTS = """
from hilum.cli import main
from hilum.nn.trainer import Trainer

def fit(self, *arguments, fit=Trainer.fit):
    progress = fit(self, *arguments)
    print(progress.step, sum(weight.sum().item() for weight in self.network.parameters()), progress.checks[-1].loss)
    return progress

Trainer.fit = fit
main()
"""


def test_two_processes_share_the_steps_and_end_with_one_model(checkpoint, gold_file, reports, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    shared |= {"ACCELERATE_USE_CPU": "true", "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    command = [sys.executable, "-c", COMMAND_THAT_PRINTS_WEIGHTS, "train", "findings", "-o", tmp_path / "model"]
    command += ["--train", gold_file, "--unlabelled", reports, "--checkpoint", checkpoint, "--threads", "1"]
    command += ["--epochs", "2", "--set", "training.batch_size=1", "--set", "fast=false"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    processes = [
        subprocess.Popen(command, env=os.environ | shared | {"RANK": r, "LOCAL_RANK": r}, **pipes) for r in "01"
    ]
    try:
        (first, first_said), (second, second_said) = (process.communicate(timeout=180) for process in processes)
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0], first_said + second_said
    assert "Saved in" in first_said and "Saved in" not in second_said
    (steps, weights, loss), (_, other_weights, other_loss) = first.split()[-3:], second.split()[-3:]
    assert steps == "8"  # 7 examples, two at a time, twice
    assert weights == other_weights and loss != other_loss


def test_the_score_is_named_and_a_model_below_the_rules_is_warned_of(recipe, gold_file, reports, tmp_path, capsys):
    train(recipe("mspert", "training.epochs=1"), tmp_path / "poor", [gold_file], [gold_file])
    said = capsys.readouterr().err
    assert "Dev score (trigger micro f1" in said and "on 8 reports" in said and "scores below the rules" in said
    train(recipe("mspert", "training.epochs=1"), tmp_path / "ruled", [reports])
    said = capsys.readouterr().err
    assert "first '1'" in said and "not accuracy" in said and "below the rules" not in said


def test_an_impression_models_card_has_its_headline_figure(tmp_path):
    rows = "".join(f"Small {side} effusion.,Small {side} effusion.\n" for side in ("left", "right", "bilateral"))
    (tmp_path / "reports.csv").write_text(f"findings,impression\n{rows}")
    train(load_recipe("impression"), tmp_path / "model", [tmp_path / "reports.csv"])
    assert "| overlap ROUGE-2 score |" in (tmp_path / "model/README.md").read_text()


def test_studies_that_are_left_out_are_counted_by_cause():
    given = [("a", "Edema.", "a.png"), ("b", "Edema.", None), ("c", "", "c.png"), ("d", "Edema.", "d_lateral.png")]
    studies = [Analysis(name, text, image=image) for name, text, image in given]
    said = []
    assert [study.id for study in labelled_studies(studies, Pipeline().vocabulary, "dev", said.append)] == ["a"]
    assert said[1:] == [
        f"1 of 4 dev reports have no {lack}, and are left out. The first is {name!r}."
        for name, lack in zip("bcd", ["image", "labels", "frontal image"], strict=True)
    ]
