"""Model directories: safetensors and JSON, with a checksum for each file. Reading the manifest imports no torch."""

import hashlib
import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from hilum.errors import HilumError, require

FORMAT_VERSION = 1
MANIFEST = "hilum-model.json"

_BLOCK = 1 << 24

HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


class Manifest(Struct, frozen=True):
    format_version: int
    architecture: str
    task: str
    options: dict[str, Any]
    labels: dict[str, list[str]]
    files: dict[str, str]
    """The SHA-256 of each file that the model is loaded from."""

    @property
    def name(self) -> str:
        """The architecture and a fingerprint of the weights, for the record's `models`."""
        return f"{self.architecture}@{hashlib.sha256(msgspec.json.encode(self.files)).hexdigest()[:8]}"


def find_model(name: str) -> Path:
    """A local directory, else a Hugging Face repository. Only a name like "owner/model" is looked for there."""
    path = Path(name).expanduser()
    if path.exists():
        return path
    if "/" not in name or not HUB_NAME.fullmatch(name) or path.parent.exists():
        raise HilumError(f"There is no model directory {name}.")
    hub = require("huggingface_hub", "models")
    try:
        hub.hf_hub_download(name, MANIFEST)
        return Path(hub.snapshot_download(name))
    except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
        raise HilumError(
            f"There is no model directory {name}, and no Hilum model of that name could be had from Hugging Face "
            f"({type(error).__name__})."
        ) from None


def read_manifest(directory: Path) -> Manifest:
    path = directory / MANIFEST
    if not path.is_file():
        raise HilumError(f"{directory} is not a finished model: it has no {MANIFEST}. `hilum train` makes one.")
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
        if (version := fields.get("format_version")) != FORMAT_VERSION:
            raise HilumError(f"{directory} has model format {version}, and this Hilum reads format {FORMAT_VERSION}.")
        return msgspec.convert(fields, Manifest)
    except (OSError, msgspec.DecodeError) as error:
        raise damaged(directory, f"{MANIFEST} cannot be read ({error})") from None


def write_manifest(directory: Path, manifest: Manifest) -> None:
    (directory / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def verify(directory: Path, manifest: Manifest) -> None:
    for name, expected in manifest.files.items():
        try:
            if checksum(directory / name) != expected:
                raise damaged(directory, f"{name} has changed since it was saved")
        except OSError as error:
            raise damaged(directory, f"{name} cannot be read ({error.strerror})") from None


def checksum(path: Path) -> str:
    """In large blocks, so that a thread that does this seldom waits for the interpreter."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            digest.update(block)
    return digest.hexdigest()


def damaged(directory: Path, cause: str) -> HilumError:
    return HilumError(f"The model in {directory} is damaged: {cause}. Copy it again, or train it again.")
