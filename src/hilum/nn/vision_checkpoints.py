"""Pretrained image networks by name or folder, from timm, transformers or TorchXRayVision, in one form."""

import sys
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, Literal

import msgspec
import torch
from msgspec import Struct

from hilum.errors import HilumError
from hilum.nn.directory import HUB_NAME
from hilum.nn.pretrained import pretrained

XRV_PREFIX = "torchxrayvision:"

_DERIVED = ("_", "out_features", "out_indices", "stage_names")


class Design(Struct, frozen=True):
    """All that builds a network again without its checkpoint. `mean` and `deviation` have one value a channel."""

    library: Literal["timm", "transformers"]
    config: dict[str, Any]
    mean: list[float]
    deviation: list[float]
    classes: list[str] = []
    """The outputs of the network's own classifier, if it keeps one. An untrained output has an empty name."""
    thresholds: dict[str, float] = {}
    """The published operating point of each of those."""


def build(design: Design) -> Any:
    """The network, with random weights."""
    if design.library == "timm":
        import timm

        return timm.create_model(**design.config)
    import transformers

    return transformers.AutoModel.from_config(transformers.AutoConfig.for_model(**design.config))  # type: ignore[no-untyped-call]


def load_pretrained(checkpoint: str, size: int, depth: int | None = None) -> tuple[Any, Design]:
    """The network of a Hugging Face name, a folder, or "torchxrayvision:" and a name or a released file.

    A transformers network is cut after `depth` layers.
    """
    path = Path(checkpoint).expanduser()
    try:
        if checkpoint.startswith(XRV_PREFIX) or path.is_file():
            return _torchxrayvision(checkpoint.removeprefix(XRV_PREFIX))
        if not path.is_dir():
            if not HUB_NAME.fullmatch(checkpoint):
                raise HilumError(f"There is no checkpoint folder {checkpoint}.")
            from huggingface_hub import snapshot_download

            name = checkpoint if "/" in checkpoint else f"timm/{checkpoint}"
            path = Path(snapshot_download(name, allow_patterns=["*config.json", "model*.safetensors*"]))
        config = msgspec.json.decode((path / "config.json").read_bytes())
        return _timm(path, config, size) if "pretrained_cfg" in config else _transformers(path, depth)
    except HilumError:
        raise
    except Exception as error:  # The libraries let through the errors of the hub, safetensors and pickle.
        cause = str(error).strip().partition("\n")[0]
        raise HilumError(
            f"The image checkpoint {checkpoint} cannot be had: {cause} Name another, or the folder of a local copy."
        ) from None


def _timm(folder: Path, config: dict[str, Any], size: int) -> tuple[Any, Design]:
    import timm

    given = config["pretrained_cfg"]
    arguments = {**config.get("model_args", {}), "num_classes": 0}
    if given.get("fixed_input_size"):
        arguments["img_size"] = size
    network = timm.create_model(f"local-dir:{folder}", pretrained=True, **arguments)
    return network, Design("timm", {"model_name": config["architecture"], **arguments}, given["mean"], given["std"])


def _transformers(folder: Path, depth: int | None) -> tuple[Any, Design]:
    import transformers

    given = msgspec.json.decode((folder / "preprocessor_config.json").read_bytes())
    with pretrained(str(folder)) as source:
        whole = transformers.AutoConfig.from_pretrained(**source)
        if depth and depth < getattr(whole, "num_hidden_layers", 0):
            whole.num_hidden_layers = depth
        network = transformers.AutoModel.from_pretrained(**source, config=whole, dtype=torch.float32)
    config = {name: value for name, value in network.config.to_dict().items() if not name.startswith(_DERIVED)}
    return network, Design("transformers", config, given["image_mean"], given["image_std"])


def _torchxrayvision(name: str) -> tuple[Any, Design]:
    """Its DenseNet-121 is timm's with one channel, which runs from -1024 to 1024."""
    file = Path(name).expanduser()
    # The library silences every warning as it is imported, and prints as it downloads.
    with warnings.catch_warnings(), redirect_stdout(sys.stderr):
        from torchxrayvision import models

        releases = {key: entry for key, entry in models.model_urls.items() if key.startswith("densenet121")}
        if file.is_file():
            name = next(
                (key for key, entry in releases.items() if entry["weights_url"].endswith(f"/{file.name}")), name
            )
        if name not in releases:
            raise HilumError(
                f"{name} is not one of TorchXRayVision's DenseNets. Give a released file under its own name, or "
                f"{XRV_PREFIX}NAME with one of {', '.join(releases)}."
            )
        released = models.DenseNet(weights=name, cache_dir=str(file.parent) if file.is_file() else None)
    classes = releases[name]["labels"]
    thresholds = {label: point for label, point in zip(classes, releases[name]["op_threshs"], strict=True) if label}
    config = {"model_name": "densenet121", "in_chans": 1, "num_classes": len(classes)}
    design = Design("timm", config, [0.5], [1 / 2048], classes, thresholds)
    network = build(design)
    network.load_state_dict({key: value for key, value in released.state_dict().items() if key != "op_threshs"})
    return network, design
