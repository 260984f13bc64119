"""An image encoder with a fast form for CPUs: ONNX Runtime, with int8 weights and activations."""

import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from hilum.errors import require
from hilum.nn.network import FAST, Saved
from hilum.nn.vision import ImageEncoder

SAMPLES = 32
"""Training images by which a convolutional network's activations are given their int8 range."""


class FastImageEncoder(ImageEncoder):
    def __init__(
        self, checkpoint: str, saved: Saved | None = None, size: int = 224, layers: Sequence[int] = ()
    ) -> None:
        self._session: Any = None
        super().__init__(checkpoint, saved, size, layers=layers)
        self._samples: dict[str, torch.Tensor] | None = None if saved else {}
        if saved and saved.fast:
            runtime = _runtime()
            options = runtime.SessionOptions()
            options.intra_op_num_threads = torch.get_num_threads()
            options.log_severity_level = 3
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
            options.add_session_config_entry("session.x64quantprecision", "1")  # or sums overflow without VNNI
            self._session = runtime.InferenceSession(self._path(saved.directory), options, ["CPUExecutionProvider"])

    def read(self, path: str) -> torch.Tensor:
        image = super().read(path)
        if self._samples is not None and len(self._samples) < SAMPLES:
            self._samples[path] = image
        return image

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        if self._session is None:
            return super().forward(images)
        maps = [self._session.run(None, {"image": image[None].numpy()})[0] for image in images]
        return torch.cat([torch.from_numpy(one) for one in maps])

    def save_fast(self, directory: Path) -> bool:
        """A transformer's activations get their range as it runs; a convolutional network's get it now."""
        _runtime()
        quantization = require("onnxruntime.quantization", "xray")
        is_transformer = self.has_patches
        if not (is_transformer or self._samples):
            return False
        path = self._path(directory)
        path.parent.mkdir(exist_ok=True)
        whole = path.with_suffix(".fp32.onnx")
        example = torch.zeros(1, self.size, self.size)
        with _quietly():
            torch.onnx.export(self.eval(), (example,), whole, input_names=["image"], opset_version=20, dynamo=False)
            if is_transformer:
                quantization.quantize_dynamic(whole, path, op_types_to_quantize=["MatMul"], per_channel=True)
            else:
                samples = _Samples([{"image": image[None].numpy()} for image in (self._samples or {}).values()])
                unsigned = quantization.QuantType.QUInt8
                quantization.quantize_static(whole, path, samples, per_channel=True, activation_type=unsigned)
        whole.unlink()
        return True

    def _path(self, directory: Path) -> Path:
        return directory / FAST / f"{self.folder}.onnx"


class _Samples:
    def __init__(self, inputs: Sequence[Any]) -> None:
        self._inputs = iter(inputs)

    def get_next(self) -> Any:
        return next(self._inputs, None)


def _runtime() -> Any:
    """ONNX Runtime reports to its maker unless this variable is set before it is imported."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime = require("onnxruntime", "xray")
    runtime.disable_telemetry_events()
    return runtime


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter and the quantizer give advice that is not for users."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
