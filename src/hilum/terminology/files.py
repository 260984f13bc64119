"""Reading and validating vocabulary files, packaged or a user's."""

import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

from hilum.errors import HilumError

T = TypeVar("T")

DATA = Path(__file__).with_name("data")


def load(path: Path, schema: type[T]) -> T:
    """The TOML file at `path` as a `schema`."""
    try:
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), schema)
    except OSError as error:
        raise HilumError(f"Cannot read the vocabulary {path}: {error.strerror}.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, msgspec.ValidationError) as error:
        raise HilumError(f"{path} is not a valid vocabulary in UTF-8 TOML: {error}") from error
