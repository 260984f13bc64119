"""An image encoder with a fast form for CPUs: ONNX Runtime, with int8 weights and activations."""

import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from hilum.errors import require
from hilum.nn.network import FAST, Saved
from hilum.nn.vision import FOLDER, ImageEncoder

SAMPLES = 32
"""Training images on which the activations' ranges are measured."""

_FILE = Path(FAST, f"{FOLDER}.onnx")


class FastImageEncoder(ImageEncoder):
    def _open(self, checkpoint: str, saved: Saved | None) -> None:
        """The fast form builds no PyTorch network, whose library takes seconds to import."""
        self._samples: dict[str, torch.Tensor] | None = None if saved else {}
        self._session = _session(saved.directory / _FILE) if saved and saved.fast else None
        if self._session is None:
            super()._open(checkpoint, saved)

    def read(self, path: str) -> torch.Tensor:
        image = super().read(path)
        if self._samples is not None and len(self._samples) < SAMPLES:
            self._samples[path] = image
        return image

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        if self._session is None:
            return super().forward(images)
        maps = [self._session.run(None, {"image": image[None].numpy()})[0] for image in images]
        return torch.from_numpy(maps[0] if len(maps) == 1 else np.concatenate(maps))

    def save_fast(self, directory: Path) -> None:
        """A transformer's activations get their range as it runs; a convolutional network's get it now."""
        samples = [{"image": image[None].numpy()} for image in (self._samples or {}).values()]
        if not samples:
            return
        _runtime()
        onnx, quantization = (require(name, "xray") for name in ("onnx", "onnxruntime.quantization"))
        path = directory / _FILE
        path.parent.mkdir(exist_ok=True)
        whole = path.with_suffix(".fp32.onnx")
        example = torch.zeros(1, self.size, self.size, device=next(self.parameters()).device)

        def measure(names: Sequence[str]) -> Iterator[Any]:
            probed = onnx.load(whole)
            probed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
            session = _session(probed.SerializeToString())
            return (session.run(names, sample) if names else [] for sample in samples)

        with _quietly():
            torch.onnx.export(self.eval(), (example,), whole, input_names=["image"], opset_version=20, dynamo=False)
            if any("patch_embed" in name for name, _ in self.network.named_modules()):
                network = onnx.load(whole)
                require("hilum.nn.smoothing", "xray").smooth(network.graph, measure)
                onnx.save(network, whole)
                quantization.quantize_dynamic(whole, path, op_types_to_quantize=["MatMul"], per_channel=True)
            else:
                unsigned = quantization.QuantType.QUInt8
                quantization.quantize_static(whole, path, _Samples(samples), per_channel=True, activation_type=unsigned)
        whole.unlink()


class _Samples:
    def __init__(self, inputs: Sequence[Any]) -> None:
        self._inputs = iter(inputs)

    def get_next(self) -> Any:
        return next(self._inputs, None)


def _session(network: Path | bytes) -> Any:
    runtime = _runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if not torch.cpu._is_vnni_supported():
        options.add_session_config_entry("session.x64quantprecision", "1")  # Slower, but sums would overflow.
    return runtime.InferenceSession(network, options, ["CPUExecutionProvider"])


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
