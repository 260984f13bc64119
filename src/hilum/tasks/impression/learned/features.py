"""Each report's image as one vector, computed once."""

import hashlib
import os
from pathlib import Path

import torch
from safetensors.torch import load_file, save

from hilum.errors import HilumError
from hilum.nn.directory import checksum
from hilum.nn.images import ImageError
from hilum.nn.vision import ImageEncoder
from hilum.text.document import Document

CACHE = "HILUM_FEATURE_CACHE"
"""The variable that names a folder in which vectors are kept from run to run."""

NO_IMAGE = "The report has no image, so the model read the findings alone."
BAD_IMAGE = "The report's image cannot be read ({}), so the model read the findings alone."


class ImageFeatures:
    """Models with the same image encoder, such as an ensemble's, share a report's vector."""

    def __init__(self, encoder: ImageEncoder) -> None:
        self._encoder = encoder
        weights = {name: value.contiguous() for name, value in encoder.network.state_dict().items()}
        self._name = hashlib.sha256(save(weights)).hexdigest()[:16]

    def of(self, document: Document) -> torch.Tensor | None:
        """The vector, or None and a warning."""
        key, path = (ImageFeatures, self._name), document.report.image
        if key not in document.memo:
            found = self._cached(path) if path else None
            if not isinstance(found, torch.Tensor):
                document.warnings.append(BAD_IMAGE.format(found.code) if found else NO_IMAGE)
                found = None
            document.memo[key] = found
        vector: torch.Tensor | None = document.memo[key]
        return vector

    def _cached(self, path: str) -> torch.Tensor | ImageError:
        if not (os.environ.get(CACHE) and Path(path).is_file() and os.access(path, os.R_OK)):
            return self._encoder.pooled([path])[0]
        file = Path(os.environ[CACHE]).expanduser() / self._name / f"{checksum(Path(path))}.safetensors"
        if file.exists():
            return load_file(file)["features"].clone()
        [found] = self._encoder.pooled([path])
        if isinstance(found, torch.Tensor):
            partial = file.with_suffix(f".{os.getpid()}")
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
                partial.write_bytes(save({"features": found}))
                partial.replace(file)
            except OSError as error:
                raise HilumError(f"Cannot write to {file.parent}, which {CACHE} names: {error.strerror}.") from None
        return found
