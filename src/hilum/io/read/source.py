"""Where records come from: what to call the place in messages, and how to name a record that has no id."""

import os
from pathlib import Path

from msgspec import Struct

from hilum.io.read.limits import Unreadable
from hilum.io.read.options import ReadOptions
from hilum.records import Failure, Report


class Source(Struct, frozen=True):
    """A file, a member of an archive, standard input or a table in memory.

    `name` is for messages, and `id` is the id of a file that is one report. `alone` says that the run reads nothing
    else. `suffix` is the file's extension in lower case, and `folder` is what its image paths are relative to.
    """

    name: str
    id: str
    options: ReadOptions
    alone: bool = True
    suffix: str = ""
    folder: str = ""

    def numbered(self, number: int, among_ids: bool = False) -> str:
        """The id of the `number`th record, from 1, when it brings none. Among real ids it must not pass for one."""
        return str(number) if self.alone and not among_ids else f"{self.id}:{number}"

    def failed(self, problem: Unreadable, position: str | None = None, id: str | None = None) -> Report:
        """The report that stands in for a broken record at `position`, or for the whole file."""
        where = f"{self.name}, {position}" if position else self.name
        return Report(id or self.id, "", error=Failure(problem.code, f"{where}: {problem.cause}."))

    def image_path(self, path: str) -> str:
        return image_path(path, self.options.images or self.folder)


def notify(message: str) -> None:
    """Tell the user of input that rightly gives no record. Unless a program has set up logging, on standard error."""
    import logging

    logging.getLogger("hilum").warning(message)


def image_path(path: str, folder: str | os.PathLike[str]) -> str:
    return path if "://" in path else str(Path(folder, path).absolute())


def printable(path: str) -> str:
    """A file name that JSON can hold, whatever bytes the file system has for it."""
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def split_suffix(name: str) -> tuple[str, str]:
    """A name without its extension, and the extension in lower case. The end of a UID or a date is no extension."""
    stem, dot, suffix = name.rpartition(".")
    if stem and suffix.isalnum() and not suffix.isdigit():
        return stem, dot + suffix.lower()
    return name, ""
