"""Word vectors from a file in word2vec's text or binary form, as BioWordVec and GloVe are published."""

from collections.abc import Container, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import torch

from hilum.errors import HilumError


def read_word_vectors(name: str, words: Container[str], width: int) -> dict[str, torch.Tensor]:
    """The vectors of those of `words` that the file has. A name that ends in .bin is binary."""
    path = Path(name).expanduser()
    try:
        with path.open("rb") as file:
            is_binary = path.suffix == ".bin"
            found = {
                word: torch.tensor(np.frombuffer(raw, "<f4") if is_binary else np.array(raw.split(), np.float32))
                for spelling, raw in (_binary if is_binary else _text)(file)
                if (word := spelling.decode(errors="replace")) in words
            }
    except OSError as error:
        raise HilumError(f"Cannot read the word vectors {name}: {error.strerror}.") from None
    except ValueError:
        raise HilumError(f"{name} is not a file of word vectors in word2vec's text or binary form.") from None
    if not found:
        raise HilumError(f"{name} has a vector for none of the training words.")
    if other := {len(vector) for vector in found.values()} - {width}:
        raise HilumError(f"{name} has vectors of {min(other)} numbers. Set model.embedding to that.")
    return found


def _text(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    for line in file:
        word, _, numbers = line.partition(b" ")
        yield word, numbers


def _binary(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    count, width = map(int, file.readline(100).split())
    for _ in range(count):
        word = bytearray()
        while (byte := file.read(1)) != b" ":
            if not byte:
                raise ValueError
            word += byte
        yield bytes(word.strip()), file.read(4 * width)
