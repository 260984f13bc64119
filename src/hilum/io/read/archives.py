"""Compressed files, and the members of zip and tar archives. Nothing is unpacked into the file system by name."""

import importlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from hilum.io.read.folders import is_hidden
from hilum.io.read.limits import Unreadable
from hilum.io.read.streams import Expansion, Stream, peekable

Member = tuple[str, Callable[[], Stream]]
"""A path within an archive, and how to open the file there."""


def decompressed(stream: Stream, module: str, expansion: Expansion) -> Stream:
    """The content of a file that was packed by `module`: gzip, bz2 or lzma."""
    packed = peekable(stream, expansion.counter())
    return peekable(importlib.import_module(module).open(packed), expansion.unpacked)


def zip_members(file: IO[bytes], expansion: Expansion) -> Iterator[Member]:
    """In the order of a folder."""
    import zipfile

    count_packed = expansion.counter()

    def open_member(info: zipfile.ZipInfo) -> Stream:
        if info.flag_bits & 1:
            raise Unreadable("unsupported", "the file is encrypted. Unpack the archive with its password first")
        count_packed(info.compress_size)
        expansion.unpacked(info.file_size)  # zipfile gives no more than the size declared
        return peekable(archive.open(info))

    with zipfile.ZipFile(file) as archive:
        for info in sorted(archive.infolist(), key=lambda info: info.filename.replace("/", "\0")):
            name = info.filename.replace("\\", "/")
            if not name.endswith("/") and not _is_hidden(name):
                yield name, partial(open_member, info)


def tar_members(stream: Stream) -> Iterator[Member]:
    """In the archive's own order, since it is read as a stream."""
    import tarfile

    def open_member(info: tarfile.TarInfo) -> Stream:
        if not info.isreg() or info.issparse():
            raise Unreadable("unsupported", "it is a link or a special file, which Hilum does not follow in archives")
        return peekable(archive.extractfile(info))

    with tarfile.open(fileobj=stream, mode="r|") as archive:
        while info := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or tarfile keeps every header
            if not info.isdir() and not _is_hidden(info.name):
                yield info.name.removeprefix("./"), partial(open_member, info)
        # tarfile takes a damaged or missing header for the end; the true end is a run of zeros.
        rest = archive.fileobj.read(512)
        if not rest or rest.strip(b"\0"):
            raise Unreadable("malformed", "the archive is cut short or damaged after the last file read")
    while stream.read(1 << 16):  # a compressed file's checksum is at its end
        pass


def _is_hidden(path: str) -> bool:
    return any(is_hidden(part) for part in path.split("/") if part not in (".", ".."))
