"""Byte streams that can be looked into before they are read, and that count what an archive unpacks to."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from hilum.io.read.decode import CHUNK_BYTES
from hilum.io.read.limits import FREE_EXPANSION_BYTES, MAX_ARCHIVE_DEPTH, MAX_EXPANSION, Unreadable

Stream = io.BufferedReader


class _Counted(io.RawIOBase):
    def __init__(self, stream: Any, count: Callable[[int], None] | None) -> None:
        self._stream = stream
        self._count = count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        if self._count:
            self._count(len(data))
        return len(data)


def peekable(stream: Any, count: Callable[[int], None] | None = None) -> Stream:
    """A stream whose `peek` gives a full chunk, even from a pipe. `count` is told the size of each read."""
    return io.BufferedReader(_Counted(stream, count), CHUNK_BYTES)


@contextmanager
def seekable(stream: Stream) -> Iterator[IO[bytes]]:
    """The stream itself if it is a file; else a nameless temporary copy, for formats that are read from the end."""
    if stream.seekable():
        yield stream
        return
    import shutil
    import tempfile

    with tempfile.SpooledTemporaryFile(FREE_EXPANSION_BYTES) as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


class Expansion:
    """The bytes that one archive, with all the archives inside it, has taken in and given out."""

    def __init__(self) -> None:
        self._allowed = FREE_EXPANSION_BYTES
        self._depth = 0

    @contextmanager
    def deeper(self) -> Iterator[None]:
        if self._depth == MAX_ARCHIVE_DEPTH:
            raise Unreadable("too_deep", f"archives are nested more than {MAX_ARCHIVE_DEPTH} deep")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def counter(self) -> Callable[[int], None]:
        """What counts the packed bytes of the archive just entered. Only the outermost earns room to unpack."""
        ratio = MAX_EXPANSION if self._depth == 1 else 0

        def count(size: int) -> None:
            self._allowed += size * ratio

        return count

    def unpacked(self, size: int) -> None:
        if size > self._allowed:
            cause = f"the archive unpacks to more than {MAX_EXPANSION} times its size. If you trust it, unpack it first"
            raise Unreadable("too_large", cause)
        self._allowed -= size
