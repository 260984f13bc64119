import pytest
from tiny import write_records
from tiny_impressions import impression_gold


@pytest.fixture(scope="session")
def teach(tmp_path_factory):
    """Train a packaged recipe on the tiny gold, and give the model's directory."""
    pytest.importorskip("transformers")
    pytest.importorskip("torch").set_num_threads(1)
    from hilum.training.recipes import load_recipe
    from hilum.training.run import train

    def run(name, *overrides, images=()):
        folder = tmp_path_factory.mktemp(name)
        gold = write_records(folder / "gold.jsonl", impression_gold(images))
        train(load_recipe(name, ["training.precision=fp32", *overrides]), folder / "model", [gold], [gold])
        return str(folder / "model")

    return run
