import pytest
from tiny import finding_gold, make_checkpoint, write_records


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """Every test of a network takes this, and so is skipped without the `models` extra."""
    pytest.importorskip("transformers")
    pytest.importorskip("torch").set_num_threads(1)
    return make_checkpoint(tmp_path_factory.mktemp("checkpoint"))


@pytest.fixture(scope="session")
def gold_file(tmp_path_factory):
    return write_records(tmp_path_factory.mktemp("gold") / "gold.jsonl", finding_gold())


@pytest.fixture(scope="session")
def recipe(checkpoint):
    """A packaged recipe, cut down to the tiny checkpoint, with any further overrides."""
    from hilum.training.recipes import load_recipe

    def make(name, *overrides):
        small = [f"model.checkpoint='{checkpoint}'", "training.epochs=2", "training.precision=fp32", "fast=false"]
        return load_recipe(name, [*small, *overrides])

    return make


@pytest.fixture(scope="session")
def learned(recipe, gold_file, tmp_path_factory):
    """The directory of a findings recipe's model that has been trained until it knows the tiny set."""
    from hilum.training.run import train

    directories = {}

    def get(name):
        if name not in directories:
            settings = "epochs=120", "check_every=40", "learning_rate=3e-3", "head_learning_rate=1e-2"
            small = ["model.width=32"] if name == "findings" else []
            chosen = recipe(name, "fast=true", *small, *(f"training.{setting}" for setting in settings))
            directories[name] = tmp_path_factory.mktemp(name)
            train(chosen, directories[name], [gold_file], [gold_file])
        return directories[name]

    return get
