"""Bytes to text, and text to lines, a chunk at a time."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from typing import IO

from hilum.io.read.limits import MAX_RECORD_CHARACTERS, Unreadable

CHUNK_BYTES = 1 << 16

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE = re.compile(rb"\A(?:\xff\xfe|\xfe\xff)(?:..){0,32}|[\x80-\xff][^\r\n]{0,500}[\x80-\xff]*", re.DOTALL)

# Bytes that cannot be decoded become a character that no text holds, so that only their own record fails.
_UNDECODED = "\udcff"
_MARK = "hilum.mark"
codecs.register_error(_MARK, lambda error: (_UNDECODED, getattr(error, "end", 0)))


def decode(data: bytes, encoding: str | None = None) -> str:
    text = "".join(text_chunks(io.BytesIO(data), encoding))
    check_decoded(text)
    return text


def text_chunks(stream: IO[bytes], encoding: str | None) -> Iterator[str]:
    """The text of a stream, without its byte-order mark.

    ASCII reads the same in UTF-8 and Windows-1252, so the choice waits for the first other byte, however late it is.
    """
    chunk = stream.read(CHUNK_BYTES)
    while encoding is None and chunk and chunk.isascii():
        yield chunk.decode("ascii")
        chunk = stream.read(CHUNK_BYTES)
    if not chunk:
        return
    chunk += stream.read(1024)  # the character that decides may straddle the chunk's end
    decoder = codecs.getincrementaldecoder(encoding or _encoding_of(chunk))(_MARK)
    yield decoder.decode(chunk).removeprefix("\ufeff")
    while chunk := stream.read(CHUNK_BYTES):
        yield decoder.decode(chunk)
    yield decoder.decode(b"", final=True)


def _encoding_of(chunk: bytes) -> str:
    from charset_normalizer import from_bytes

    # Reports are dense with signs such as "½", which the library scores as noise: so only validity counts.
    sample = match[0] if (match := _SAMPLE.search(chunk)) else chunk
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=99, preemptive_behaviour=False)
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default="utf_8")


def check_decoded(text: str) -> None:
    if _UNDECODED in text:
        raise Unreadable("encoding", "some bytes are not valid in the file's encoding. Name it with --encoding")


def lines(chunks: Iterable[str]) -> Iterator[str | None]:
    """Lines with their endings, which are CR, LF or CRLF. None stands for a line past the record limit."""
    pieces: list[str] = []
    size = 0
    for chunk in _whole_endings(chunks):
        complete = io.StringIO(chunk, newline="").readlines()
        rest = "" if chunk.endswith(("\n", "\r")) else complete.pop()
        if complete:
            yield None if size + len(complete[0]) > MAX_RECORD_CHARACTERS else "".join([*pieces, complete[0]])
            yield from complete[1:]
            pieces, size = [], 0
        size += len(rest)
        if size <= MAX_RECORD_CHARACTERS:
            pieces.append(rest)
    if size:
        yield None if size > MAX_RECORD_CHARACTERS else "".join(pieces)


def _whole_endings(chunks: Iterable[str]) -> Iterator[str]:
    """The same text, in chunks that are not empty and do not part a CR from its LF."""
    held = ""
    for chunk in chunks:
        chunk = held + chunk
        held = "\r" if chunk.endswith("\r") else ""
        if chunk := chunk.removesuffix(held):
            yield chunk
    if held:
        yield held
