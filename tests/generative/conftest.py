import pytest
from tiny import finding_gold, write_records
from tiny_t5 import make_t5

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")


@pytest.fixture(scope="session")
def t5(tmp_path_factory):
    torch.set_num_threads(1)
    return make_t5(tmp_path_factory.mktemp("t5"))


@pytest.fixture(scope="session")
def gold(tmp_path_factory):
    return write_records(tmp_path_factory.mktemp("gold") / "gold.jsonl", finding_gold())


@pytest.fixture(scope="session")
def trained(t5, gold, tmp_path_factory):
    """The directory of a model that has learned the tiny gold in every pipeline."""
    from hilum.training.recipes import load_recipe
    from hilum.training.run import train

    model = [f"checkpoint='{t5}'", "also_learn=['one-step', 'three-step']", "lean=false"]
    training = ["epochs=150", "check_every=150", "batch_size=64", "learning_rate=6e-3", "precision=fp32"]
    recipe = load_recipe("findings-t5", [*(f"model.{s}" for s in model), *(f"training.{s}" for s in training)])
    directory = tmp_path_factory.mktemp("trained")
    train(recipe, directory, [gold], [gold])
    return directory
