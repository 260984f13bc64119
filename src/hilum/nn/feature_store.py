"""Tensors by name on disk, so that a large data set's frozen features need not fit in memory."""

import os
import tempfile
import weakref

import torch


class FeatureStore:
    """Its temporary file has no name, is private to the user, and goes when the process ends, however that is."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="hilum-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places: dict[str, tuple[int, torch.Size, torch.dtype]] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __setitem__(self, name: str, tensor: torch.Tensor) -> None:
        start = self._file.seek(0, os.SEEK_END)
        self._file.write(tensor.detach().cpu().contiguous().view(torch.uint8).numpy().data)
        self._places[name] = start, tensor.shape, tensor.dtype

    def __getitem__(self, name: str) -> torch.Tensor:
        start, shape, dtype = self._places[name]
        self._file.seek(start)
        content = bytearray(self._file.read(shape.numel() * dtype.itemsize))
        return torch.frombuffer(content, dtype=dtype).view(shape)
