"""An image encoder from timm, transformers or TorchXRayVision, which keeps itself in the model directory."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional

from hilum.errors import HilumError
from hilum.nn.images import ImageError, read_image, resized
from hilum.nn.network import Backbone, Saved
from hilum.nn.vision_checkpoints import Design, build, load_pretrained

FOLDER = "vision"

_DESIGN = "design.json"
_WEIGHTS = "weights.safetensors"


class ImageEncoder(Backbone):
    """`checkpoint` is a timm or Hugging Face name, a folder, or "torchxrayvision:densenet121-res224-all".

    It is frozen until `requires_grad_(True)`. With `layers`, counted from 1, it gives those layers' normalized maps
    side by side, and runs no further. A Hilum model's directory is a checkpoint too, and gives its own image encoder.
    """

    network: Any

    def __init__(
        self, checkpoint: str, saved: Saved | None = None, size: int = 224, layers: Sequence[int] = ()
    ) -> None:
        super().__init__()
        self.size, self.layers = size, sorted(layers)
        self._open(checkpoint, saved)
        try:
            self.shape: torch.Size = self(torch.zeros(1, size, size)).shape[1:]
        except (AssertionError, AttributeError, IndexError, RuntimeError, TypeError, ValueError):
            wanted = f"layers {self.layers} of " * bool(layers)
            raise HilumError(f"The checkpoint {checkpoint} cannot give {wanted}an image of {size} pixels.") from None
        self.width = self.shape[-1]
        self._kept: dict[str, torch.Tensor] | None = None if saved else {}

    def _open(self, checkpoint: str, saved: Saved | None) -> None:
        stored = (saved.directory if saved else Path(checkpoint).expanduser()) / FOLDER
        if saved or (stored / _DESIGN).is_file():
            self.design = msgspec.json.decode((stored / _DESIGN).read_bytes(), type=Design)
            self.network = build(self.design)
            self.network.load_state_dict(load_file(stored / _WEIGHTS))
        else:
            self.network, self.design = load_pretrained(checkpoint, self.size, max(self.layers, default=None))
        self.network.requires_grad_(False).eval().to(memory_format=torch.channels_last)

    @property
    def is_frozen(self) -> bool:
        return not next((weight.requires_grad for weight in self.parameters()), False)

    def train(self, mode: bool = True) -> "ImageEncoder":
        """A frozen encoder keeps its batch statistics, and drops nothing out."""
        return super().train(mode and not self.is_frozen)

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
        maps = [self._as_grid(states) for states in self._states(pixels)]
        if not self.layers:
            return maps[0]
        side = int(maps[-1].shape[1])
        return torch.cat([functional.layer_norm(_shrunk(one, side), [int(one.shape[-1])]) for one in maps], -1)

    def _states(self, pixels: torch.Tensor) -> Any:
        if self.design.library == "transformers":
            options = {"interpolate_pos_encoding": True} if self.design.config["model_type"] == "vit" else {}
            output = self.network(pixel_values=pixels, output_hidden_states=bool(self.layers), **options)
            return [output.hidden_states[layer] for layer in self.layers] or [output.last_hidden_state]
        if self.layers:
            indices = [layer - 1 for layer in self.layers]
            return self.network.forward_intermediates(pixels, indices=indices, stop_early=True, intermediates_only=True)
        return [self.network.forward_features(pixels)]

    def _as_grid(self, states: torch.Tensor) -> torch.Tensor:
        if states.ndim == 3:  # a transformer's patches, after its class and register tokens
            side = math.isqrt(int(states.shape[1]))
            return states[:, -side * side :].reshape(-1, side, side, int(states.shape[2]))
        is_grid = getattr(self.network, "output_fmt", None) == "NHWC" and not self.layers
        return states if is_grid else states.permute(0, 2, 3, 1)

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
        (directory / FOLDER).mkdir()
        (directory / FOLDER / _DESIGN).write_bytes(msgspec.json.format(msgspec.json.encode(self.design)))
        weights = {name: value.contiguous() for name, value in self.network.state_dict().items()}
        save_file(weights, directory / FOLDER / _WEIGHTS)


def _shrunk(maps: torch.Tensor, side: int) -> torch.Tensor:
    if maps.shape[1] == side:
        return maps
    return functional.adaptive_avg_pool2d(maps.permute(0, 3, 1, 2), side).permute(0, 2, 3, 1)
