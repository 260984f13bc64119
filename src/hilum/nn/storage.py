"""Networks into model directories, and out of them."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import msgspec
from safetensors.torch import load_file, save_file

from hilum.nn.devices import best_device
from hilum.nn.directory import FORMAT_VERSION, MANIFEST, Manifest, checksum, damaged, write_manifest
from hilum.nn.network import FAST, Network, Saved

N = TypeVar("N", bound=Network[Any])

HEADS = "heads.safetensors"


def save_network(network: Network[Any], directory: Path, architecture: str, task: str, fast: bool) -> Manifest:
    """Write the network, with a fast form if that is asked for and it has one. The manifest comes last."""
    directory.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".saving-", dir=directory) as name:
        staged = Path(name)
        save_file({key: value.contiguous() for key, value in network.own_weights().items()}, staged / HEADS)
        for backbone in network.backbones().values():
            backbone.save(staged)
            if fast:
                backbone.save_fast(staged)
        paths = [path for path in sorted(staged.rglob("*")) if path.is_file()]
        files = {path.relative_to(staged).as_posix(): checksum(path) for path in paths}
        (directory / MANIFEST).unlink(missing_ok=True)
        for part in {FAST, *(path.name for path in staged.iterdir())}:
            shutil.rmtree(directory / part, ignore_errors=True)
        for path in list(staged.iterdir()):
            path.replace(directory / path.name)
    manifest = Manifest(FORMAT_VERSION, architecture, task, msgspec.to_builtins(network.options), network.labels, files)
    write_manifest(directory, manifest)
    for name in files:  # safetensors writes files that only their owner can read, whatever the umask.
        shutil.copymode(directory / MANIFEST, directory / name)
    return manifest


def has_fast_form(manifest: Manifest) -> bool:
    return any(name.startswith(f"{FAST}/") for name in manifest.files)


def load_network(kind: type[N], directory: Path, manifest: Manifest, fast: bool = True) -> N:
    """The network of a verified directory, ready for inference. On a CPU, it is the fast form if there is one."""
    device = best_device()
    saved = Saved(directory, fast and has_fast_form(manifest) and device.type == "cpu")
    try:
        network = kind(msgspec.convert(manifest.options, kind.Options), manifest.labels, saved)
        weights = load_file(directory / HEADS)
        if weights.keys() != network.own_weights().keys():
            raise damaged(directory, f"{HEADS} does not fit the architecture")
        network.load_state_dict(weights, strict=False)
    except (msgspec.ValidationError, KeyError, RuntimeError) as error:
        raise damaged(directory, f"its files do not fit {MANIFEST} ({type(error).__name__}: {error})") from None
    return network.to(device).eval()
