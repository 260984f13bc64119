"""What BERT and T5 share: a transformers network with its tokenizer, which can also run in CTranslate2's int8."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec
import torch
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence

from hilum.nn.network import FAST, Backbone, Saved


class Transformer(Backbone):
    """It has either `network`, which `load` gives with its tokenizer, or `fast`, of CTranslate2's class `runner`.

    `folder` is its place in a model directory. The fast form does not import transformers, which takes seconds.
    """

    def __init__(
        self, checkpoint: str, saved: Saved | None, folder: str, load: Callable[[str], tuple[Any, Any]], runner: str
    ) -> None:
        super().__init__()
        self.folder = folder
        self.network: Any = None
        self.fast: Any = None
        if saved and saved.fast:
            import ctranslate2

            if torch.backends.cpu.get_cpu_capability() == "AVX512":
                os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")  # Unasked, only matrix products use it.
            path = str(saved.directory / FAST / folder)
            self.fast = getattr(ctranslate2, runner)(path, compute_type="int8", intra_threads=torch.get_num_threads())
            self.tokenizer = Tokenizer.from_file(str(saved.directory / folder / "tokenizer.json"))
            self.config = msgspec.json.decode((saved.directory / folder / "config.json").read_bytes())
        else:
            self.network, self._full_tokenizer = load(str(saved.directory / folder) if saved else checkpoint)
            self.tokenizer = Tokenizer.from_str(self._full_tokenizer.backend_tokenizer.to_str())
            self.config = self.network.config.to_dict()
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()

    def padded(self, sequences: Sequence[Sequence[int]]) -> tuple[torch.Tensor, torch.Tensor]:
        """The pieces and their attention mask, both [sequence, longest], on the network's device."""
        rows = [torch.tensor(ids) for ids in sequences]
        ids = pad_sequence(rows, batch_first=True, padding_value=self.config.get("pad_token_id") or 0)
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        return ids.to(self.network.device), mask.to(self.network.device)

    def save(self, directory: Path) -> None:
        self.network.save_pretrained(directory / self.folder)
        self._full_tokenizer.save_pretrained(directory / self.folder)

    def convert(self, source: Path, directory: Path) -> None:
        """Make the fast form from the checkpoint in the folder `source`."""
        from ctranslate2.converters import TransformersConverter

        TransformersConverter(str(source)).convert(str(directory / FAST / self.folder), quantization="int8")
