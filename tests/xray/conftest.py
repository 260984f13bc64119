from functools import cache

import pytest
from tiny import make_checkpoint, write_records
from tiny_xray import SIZE, make_dino, make_resnet, studies


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A folder with train.jsonl, dev.jsonl and their images."""
    pytest.importorskip("timm")
    pytest.importorskip("torch").set_num_threads(1)
    folder = tmp_path_factory.mktemp("studies")
    write_records(folder / "train.jsonl", studies(folder, 48))
    write_records(folder / "dev.jsonl", studies(folder, 24, 48))
    return folder


@pytest.fixture(scope="session")
def small(data, tmp_path_factory):
    """A packaged recipe, cut down to tiny networks."""
    from hilum.training.recipes import load_recipe

    bert, resnet, dino = (make(tmp_path_factory.mktemp("tiny")) for make in (make_checkpoint, make_resnet, make_dino))
    size = f"size={SIZE}"
    options = {
        "xray": [f"checkpoint='{dino}'", size, "layers=[1, 2]", "penalty=0.5", "sharing=0"],
        "mmbt": [f"checkpoint='{bert}'", f"image_checkpoint='{resnet}'", size, "freeze_images=true"],
        "xray-bert": [f"checkpoint='{bert}'"],
        "xray-resnet": [f"checkpoint='{resnet}'", size],
        "xray-attentive": [f"checkpoint='{resnet}'", size, "width=16", "embedding=4", "freeze_images=true"],
    }
    schedule = "epochs=8", "check_every=8", "batch_size=8", "accumulation=1", "learning_rate=5e-3", "precision=fp32"

    def make(name, *overrides):
        settings = [*(f"model.{option}" for option in options[name]), *(f"training.{key}" for key in schedule)]
        if name in ("mmbt", "xray-attentive"):
            settings += [*(f"pretraining.{key}" for key in schedule), "training.epochs=30", "training.check_every=30"]
            settings += ["training.decay=constant", f"training.learning_rate={2e-3 if name == 'mmbt' else 1e-2}"]
        return load_recipe(name, [*settings, "fast=false", *overrides])

    return make


@pytest.fixture(scope="session")
def trained(small, data, tmp_path_factory):
    from hilum.training.run import train

    @cache
    def directory(name):
        folder = tmp_path_factory.mktemp(name)
        train(small(name, *["fast=true"] * (name == "xray")), folder, [data / "train.jsonl"], [data / "dev.jsonl"])
        return folder

    return directory
