"""A BERT-like encoder with its tokenizer, in PyTorch or in CTranslate2's int8. Both forms have one interface."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding
from torch.nn.utils.rnn import pad_sequence

from hilum.errors import HilumError
from hilum.nn.batching import windows
from hilum.nn.network import Saved
from hilum.nn.pretrained import pretrained
from hilum.nn.transformer import Transformer

FOLDER = "encoder"
_CONVERTIBLE = ("bert", "distilbert")


class Encoder(Transformer):
    """`checkpoint` is a folder or a Hugging Face name. Each of `new_tokens` is read as one piece, like "$BMK$"."""

    def __init__(self, checkpoint: str, saved: Saved | None = None, new_tokens: Sequence[str] = ()) -> None:
        super().__init__(checkpoint, saved, FOLDER, partial(_load, new_tokens=new_tokens), "Encoder")
        self.width: int = self.config.get("hidden_size") or self.config["dim"]
        self.window: int = min(self.config["max_position_embeddings"] - 2, 510)
        """The most pieces that are read at once, the two special ones included."""

    def freeze_vocabulary(self) -> None:
        """Keep the pieces' embeddings as they are. That saves up to a quarter of each step."""
        if self.network is not None:
            self.network.get_input_embeddings().requires_grad_(False)

    def tokenize(self, texts: Sequence[str]) -> list[Encoding]:
        """Each text's `ids`, from [CLS] to [SEP], and their `offsets` in code points. Nothing is cut."""
        return [self.tokenizer.encode(text) for text in texts]

    def around(self, ids: Sequence[int], position: int) -> list[int]:
        """The one window of `ids` that is centred on `position`, for a model that reads only [CLS]."""
        size = self.window - 2
        start = max(min(position - size // 2, len(ids) - 1 - size), 1)
        return [ids[0], *ids[start : min(start + size, len(ids) - 1)], ids[-1]]

    def forward(self, sequences: Sequence[Sequence[int]]) -> torch.Tensor:
        """The state of every piece, as [sequence, longest, width]. Padding has states that mean nothing.

        A sequence that is longer than the window is read in overlapping windows; its [CLS] is the first one's.
        """
        if max(map(len, sequences)) <= self.window:
            return self._encode(sequences)
        return pad_sequence([self._encode_in_windows(ids) for ids in sequences], batch_first=True)

    def _encode_in_windows(self, ids: Sequence[int]) -> torch.Tensor:
        body = ids[1:-1]
        parts = windows(len(body), self.window - 2)
        states = self._encode([[ids[0], *body[part.start : part.stop], ids[-1]] for part in parts])
        kept = [
            state[1 + part.keep_start - part.start : 1 + part.keep_stop - part.start]
            for part, state in zip(parts, states, strict=True)
        ]
        return torch.cat([states[0, :1], *kept, states[-1, -1:]])

    def _encode(self, sequences: Sequence[Sequence[int]]) -> torch.Tensor:
        if self.fast is not None:
            output = self.fast.forward_batch([list(ids) for ids in sequences])
            return torch.from_numpy(np.array(output.last_hidden_state))
        ids, mask = self.padded(sequences)
        states: torch.Tensor = self.network(input_ids=ids, attention_mask=mask)[0]
        return states

    def save_fast(self, directory: Path) -> None:
        if self.config["model_type"] in _CONVERTIBLE:
            self.convert(directory / FOLDER, directory)


def _load(checkpoint: str, new_tokens: Sequence[str]) -> tuple[Any, Any]:
    import transformers

    with pretrained(checkpoint) as source:
        # BlueBERT and BioBERT are older than the field `model_type`, which the Auto classes go by.
        config, _ = transformers.PreTrainedConfig.get_config_dict(**source)
        family = "Bert" if config and "model_type" not in config else "Auto"
        network = getattr(transformers, f"{family}Model").from_pretrained(**source, dtype=torch.float32)
        tokenizer = getattr(transformers, f"{family}Tokenizer").from_pretrained(**source)
    if network.config.is_encoder_decoder or tokenizer.num_special_tokens_to_add() != 2:
        raise HilumError(f"The checkpoint {checkpoint} is not a BERT-like encoder.")
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise HilumError(f"The checkpoint {checkpoint} has no vocabulary: it needs tokenizer.json or vocab.txt.")
    if tokenizer.add_tokens(list(new_tokens)):
        network.resize_token_embeddings(max(len(tokenizer), network.config.vocab_size), mean_resizing=False)
    return network, tokenizer
