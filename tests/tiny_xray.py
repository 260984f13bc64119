"""Drawn X-rays, and tiny image networks, so that the tests of X-ray models need no download."""

import json
import tempfile
import warnings
from functools import cache
from pathlib import Path

import pytest

from hilum.records import Analysis

SIZE = 32
RELEASE = "densenet121-res224-chex"


def draw(path, heart=False, effusion=False, seed=0):
    """A large heart is a bright square at the upper left, and an effusion bright stripes at the lower right."""
    import numpy as np
    from PIL import Image

    pixels = np.random.default_rng(seed).integers(40, 70, (64, 64), dtype="uint8")
    pixels[4:28, 4:28] += 150 * heart
    pixels[36:60:4, 36:60] += 150 * effusion
    pixels[37:60:4, 36:60] += 150 * effusion
    Image.fromarray(pixels).save(path)
    return str(path)


def studies(folder, count=32, first=0):
    """A device shows only in the indication."""
    records = []
    for number in range(first, first + count):
        heart, effusion, device = bool(number & 1), bool(number & 2), bool(number & 4)
        seen = (
            ["Cardiomegaly."] * heart + ["Left pleural effusion."] * effusion + ["A chest tube is in place."] * device
        )
        request = "Check tube placement." if device else "Cough and fever."
        classes = {"Cardiomegaly": heart, "Pleural Effusion": effusion, "Support Devices": device, "Edema": False}
        records.append(
            Analysis(
                f"s{number}",
                f"INDICATION: {request}\nFINDINGS: {' '.join(seen) or 'The lungs are clear.'}",
                xray={name: int(value) for name, value in classes.items()},
                image=draw(folder / f"s{number}.png", heart, effusion, number),
            )
        )
    return records


@cache
def _shared():
    pytest.importorskip("PIL")
    folder = tempfile.TemporaryDirectory()
    return folder, studies(Path(folder.name), 16)


def xray_gold():
    return _shared()[1][:8]


def unseen_images():
    return [record.image for record in _shared()[1][8:]]


def make_resnet(folder):
    import torch

    timm = pytest.importorskip("timm")
    torch.manual_seed(0)
    network = timm.create_model("test_resnet")
    timm.models._hub.save_for_hf(network, folder, safe_serialization=True)
    return str(folder)


def make_dino(folder):
    import torch
    from transformers import Dinov2Config, Dinov2Model

    torch.manual_seed(0)
    config = Dinov2Config(hidden_size=16, num_hidden_layers=3, num_attention_heads=2, image_size=SIZE, patch_size=4)
    Dinov2Model(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_mean": [0.5] * 3, "image_std": [0.25] * 3}))
    return str(folder)


def make_release(folder):
    """A random network, pickled whole under a released file's name, as TorchXRayVision publishes its own."""
    import torch

    with warnings.catch_warnings():
        models = pytest.importorskip("torchxrayvision").models
    torch.manual_seed(0)
    network = models.DenseNet()
    for layer in network.modules():
        layer.momentum = 1.0
    with torch.no_grad():
        network(torch.rand(2, 1, 64, 64) * 2048 - 1024)
    path = folder / models.model_urls[RELEASE]["weights_url"].rpartition("/")[2]
    torch.save(network, path)
    return str(path)
