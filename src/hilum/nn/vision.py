"""An image encoder from timm, transformers or TorchXRayVision, which keeps itself in the model directory."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import torch
from safetensors.torch import load_file, save_file

from hilum.nn.images import ImageError, read_image, resized
from hilum.nn.network import Backbone, Saved
from hilum.nn.vision_checkpoints import Design, build, load_pretrained

_DESIGN = "design.json"
_WEIGHTS = "weights.safetensors"


class ImageEncoder(Backbone):
    """`checkpoint` is a timm or Hugging Face name, a folder, or "torchxrayvision:densenet121-res224-all".

    It is frozen until `requires_grad_(True)`. `folder` is its place in the model directory.
    """

    def __init__(self, checkpoint: str, saved: Saved | None = None, size: int = 224, folder: str = "vision") -> None:
        super().__init__()
        self.size, self.folder = size, folder
        self.network: Any
        if saved:
            self.design = msgspec.json.decode((saved.directory / folder / _DESIGN).read_bytes(), type=Design)
            self.network = build(self.design)
            self.network.load_state_dict(load_file(saved.directory / folder / _WEIGHTS))
        else:
            self.network, self.design = load_pretrained(checkpoint, size)
        self.network.requires_grad_(False).eval().to(memory_format=torch.channels_last)
        self.width: int = self(torch.zeros(1, size, size)).shape[-1]
        self._kept: dict[str, torch.Tensor] | None = None if saved else {}

    def train(self, mode: bool = True) -> "ImageEncoder":
        """A frozen encoder keeps its batch statistics, and drops nothing out."""
        return super().train(mode and any(weight.requires_grad for weight in self.parameters()))

    def read(self, path: str) -> torch.Tensor:
        """The image as the encoder takes it: [size, size], from 0 to 1. Raises `ImageError`."""
        return torch.from_numpy(resized(read_image(path, 2 * self.size), self.size))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        """From [image, size, size] to the last feature map, as [image, row, column, width]."""
        device = next(self.parameters()).device
        mean, deviation = (
            torch.tensor(v, device=device)[:, None, None] for v in (self.design.mean, self.design.deviation)
        )
        pixels = ((images.to(device)[:, None] - mean) / deviation).contiguous(memory_format=torch.channels_last)
        if self.design.library == "timm":
            states = self.network.forward_features(pixels)
        else:
            options = {"interpolate_pos_encoding": True} if self.design.config["model_type"] == "vit" else {}
            states = self.network(pixel_values=pixels, **options).last_hidden_state
        grid: torch.Tensor = states
        if states.ndim == 3:  # a transformer's patches, after its class and register tokens
            side = math.isqrt(states.shape[1])
            return grid[:, -side * side :].unflatten(1, (side, side))
        return grid if getattr(self.network, "output_fmt", None) == "NHWC" else grid.permute(0, 2, 3, 1)

    def pooled(self, paths: Sequence[str]) -> list[torch.Tensor | ImageError]:
        """Each image's frozen features, averaged over the image as [width] on the CPU, or why there are none.

        An encoder that came from its checkpoint is being trained with, so it keeps them in memory for the next call.
        """
        return [self._pooled(path) for path in paths]

    def _pooled(self, path: str) -> torch.Tensor | ImageError:
        kept = {} if self._kept is None else self._kept
        if path not in kept:
            try:
                image = self.read(path)
            except ImageError as error:
                return error
            # The same in training as in inference, and fit to be trained on whichever of them asked first.
            device = next(self.parameters()).device
            with torch.inference_mode(False), torch.no_grad(), torch.autocast(device.type, enabled=False):
                kept[path] = self(image[None]).mean((0, 1, 2)).cpu()
        return kept[path]

    def save(self, directory: Path) -> None:
        (directory / self.folder).mkdir()
        (directory / self.folder / _DESIGN).write_bytes(msgspec.json.format(msgspec.json.encode(self.design)))
        weights = {name: value.contiguous() for name, value in self.network.state_dict().items()}
        save_file(weights, directory / self.folder / _WEIGHTS)
