"""The files of a folder and of the folders in it, in order."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from hilum.io.read.images import IMAGE_SUFFIXES, is_image
from hilum.io.read.source import split_suffix

# What Windows, macOS, Office and Spark leave beside the files that people see.
_HIDDEN_PREFIXES = (".", "~$")
_HIDDEN_NAMES = frozenset({"Thumbs.db", "desktop.ini", "__MACOSX", "_SUCCESS", "_metadata", "_common_metadata"})

FoundFile = tuple[str, str, str | None]
"""A file's path, its path within the folder, and the picture beside it that has its name."""


def is_hidden(name: str) -> bool:
    return name.startswith(_HIDDEN_PREFIXES) or name in _HIDDEN_NAMES


def walk(folder: Path, skip: Callable[[str], bool]) -> Iterator[FoundFile]:
    """Every file that is not hidden and whose path `skip` does not reject, sorted by name at each level.

    A folder that cannot be listed is given as a file, so that opening it fails in its place.
    """
    return _walk(str(folder), "", skip, frozenset())


def _walk(folder: str, within: str, skip: Callable[[str], bool], above: frozenset[str]) -> Iterator[FoundFile]:
    real = os.path.realpath(folder)
    if real in above:  # a link to a folder that is being read already
        return
    try:
        with os.scandir(folder) as entries:
            found = {entry.name: entry.is_dir() for entry in entries if not is_hidden(entry.name)}
    except OSError:
        yield folder, within.rstrip("/"), None
        return
    pictures = {stem: name for name in found for stem, suffix in [split_suffix(name)] if suffix in IMAGE_SUFFIXES}
    pictures = {
        stem: name for stem, name in pictures.items() if f"{stem}.txt" in found and is_image(f"{folder}/{name}")
    }
    for name in sorted(found):
        path = folder.rstrip(os.sep) + os.sep + name
        picture = pictures.get(split_suffix(name)[0]) if pictures else None
        if skip(path) or name == picture:
            continue
        if found[name]:
            yield from _walk(path, f"{within}{name}/", skip, above | {real})
        else:
            yield path, within + name, picture
