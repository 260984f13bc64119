"""Recognises a file from its content, and from its name where content leaves doubt, and hands it to its reader."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from msgspec import structs

from hilum.errors import HilumError
from hilum.io.read.archives import Member, decompressed, tar_members, zip_members
from hilum.io.read.decode import text_chunks
from hilum.io.read.delimited import looks_delimited, read_delimited
from hilum.io.read.dicom import read_dicom
from hilum.io.read.excel import is_workbook, read_workbook
from hilum.io.read.fhir import is_resource, read_resources
from hilum.io.read.hl7 import read_hl7
from hilum.io.read.json_records import read_records
from hilum.io.read.json_values import PlacedValue, document_values, line_values
from hilum.io.read.limits import Unreadable
from hilum.io.read.parquet import read_parquet
from hilum.io.read.source import Source, printable, split_suffix
from hilum.io.read.streams import Expansion, Stream, seekable
from hilum.io.read.text import read_text, whole_text
from hilum.records import Failure, Report

_COMPRESSION = re.compile(rb"(?P<gzip>\x1f\x8b\x08)|(?P<bz2>BZh[1-9])|(?P<lzma>\xfd7zXZ)")
_PACKED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz")
_BINARY_SUFFIXES = (".zip", ".tgz", ".tar", ".xlsx", ".xlsm", ".parquet")
_UNSUPPORTED = {
    b"%PDF-": "a PDF file. Save its text first",
    b"{\\rtf": "an RTF file. Save it as plain text first",
    b"\x89PNG": "an image, not a report. Name a folder of images with --images",
    b"\xff\xd8\xff": "an image, not a report. Name a folder of images with --images",
}
_UNSUPPORTED_STARTS = tuple(_UNSUPPORTED)

_HL7 = re.compile(r"[\s\x0b]*(?:MSH|FHS|BHS)[^\w\s]{4}")
_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:\{\s*"|"|\]\s*$))')
_JSON_LINES = re.compile(r'\s*\{[^\r\n]+[\r\n]\s*\{"')
_JSON_DOCUMENT = re.compile(r"\s*(?:\[\s*\{|\{\s*[\r\n])")
_HTML = re.compile(r"\s*<(?:!doctype html|html)", re.IGNORECASE)


def read_file(open_file: Callable[[], Stream], source: Source, expansion: Expansion | None = None) -> Iterator[Report]:
    """The reports of one file. If it breaks, those before the break are followed by one failure."""
    count = 0
    try:
        with open_file() as stream:
            for report in _read(stream, source, expansion or Expansion()):
                count += 1
                yield report
        return
    except HilumError:
        raise
    except Unreadable as unreadable:
        problem = unreadable
    except Exception as error:
        # Libraries raise all kinds of errors on a damaged file, and their messages may quote it.
        if isinstance(error, OSError) and error.errno:
            problem = Unreadable("unreadable", f"cannot be read ({os.strerror(error.errno)})")
        else:
            kind = f"{type(error).__module__}.{type(error).__name__}".removeprefix("builtins.")
            problem = Unreadable("malformed", f"the file is damaged or cut short ({kind})")
    yield source.failed(problem, f"after record {count}" if count else None)


def read_member(open_file: Callable[[], Stream], source: Source, expansion: Expansion | None) -> Iterator[Report]:
    """The reports of a file in a folder or an archive, where no one file may stop the run."""
    try:
        yield from read_file(open_file, source, expansion)
    except HilumError as error:
        yield Report(source.id, "", error=Failure("unreadable", str(error)))


def _read(stream: Stream, source: Source, expansion: Expansion) -> Iterator[Report]:
    head = stream.peek()[:512]
    if not head and source.suffix not in ("", ".txt"):
        raise Unreadable("empty", "the file is empty")
    if packed := _COMPRESSION.match(head):
        return _read_compressed(stream, str(packed.lastgroup), source, expansion)
    if head[257:262] == b"ustar":
        return _read_archive(tar_members(stream), source, expansion)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0")):
        return _read_zip_or_workbook(stream, source, expansion)
    if head.startswith(b"PAR1") and (source.suffix == ".parquet" or head[4:5] < b" "):
        return read_parquet(stream, source)
    if head[128:132] == b"DICM" or head.startswith((b"\x08\x00", b"\x02\x00")):
        return read_dicom(stream, source)
    if head.startswith(_UNSUPPORTED_STARTS):
        what = next(what for start, what in _UNSUPPORTED.items() if head.startswith(start))
        raise Unreadable("unsupported", f"this is {what}")
    if source.suffix in (*_BINARY_SUFFIXES, ".dcm"):
        raise Unreadable("malformed", f"the file is damaged, or is not a {source.suffix} file")
    return _read_characters(text_chunks(stream, source.options.encoding), source)


def _read_characters(chunks: Iterator[str], source: Source) -> Iterator[Report]:
    head = next(chunks, "")
    chunks = chain([head], chunks)
    if head.count("\0", 0, 1000) > len(head[:1000]) // 20:
        raise Unreadable("binary", "this is binary data, or text in an encoding that --encoding must name")
    if _HL7.match(head):
        return read_hl7(chunks, source)
    if source.suffix in (".csv", ".tsv") and not head.startswith('{"'):
        return read_delimited(chunks, source)
    if source.suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(head):
        return _read_json(chunks, head, source)
    if source.suffix == ".hl7":
        return read_hl7(chunks, source)
    if source.suffix == ".xls" and head.lstrip().startswith("<"):
        raise Unreadable("unsupported", "this is a web page or XML named as a workbook. Save it from Excel as .xlsx")
    if source.suffix in (".html", ".htm") or _HTML.match(head):
        from hilum.io.read.markup import html_text

        return iter([Report(source.id, html_text(whole_text(chunks)))])
    if source.suffix == ".xml" or head.startswith(("<?xml", "<eCitation")):
        if "<eCitation" not in head:
            raise Unreadable("unsupported", "of XML, Hilum reads only Open-i's. Export FHIR as JSON")
        from hilum.io.read.openi import read_openi

        return read_openi(chunks, source)
    if looks_delimited(head, source):
        return read_delimited(chunks, source)
    return read_text(chunks, source)


def _read_json(chunks: Iterator[str], head: str, source: Source) -> Iterator[Report]:
    by_line = _JSON_LINES.match(head) or (source.suffix in (".jsonl", ".ndjson") and not _JSON_DOCUMENT.match(head))
    values = line_values(chunks) if by_line else document_values(chunks)
    first: list[PlacedValue] = []
    for placed in values:
        first.append(placed)
        if not isinstance(placed[1], Unreadable) or len(first) == 50:
            break
    if not first:
        raise Unreadable("empty", "the file holds no records")
    reader = read_resources if is_resource(first[-1][1]) else read_records
    return reader(chain(first, values), source, "line" if by_line else "record")


def _read_compressed(stream: Stream, module: str, source: Source, expansion: Expansion) -> Iterator[Report]:
    id, suffix = split_suffix(source.id) if source.suffix in _PACKED_SUFFIXES else (source.id, source.suffix)
    with expansion.deeper():
        content = decompressed(stream, module, expansion)
        yield from _read(content, structs.replace(source, id=id, suffix=suffix), expansion)


def _read_zip_or_workbook(stream: Stream, source: Source, expansion: Expansion) -> Iterator[Report]:
    with seekable(stream) as file:
        if is_workbook(file):
            yield from read_workbook(file, source)
        else:
            yield from _read_archive(zip_members(file, expansion), source, expansion)


def _read_archive(members: Iterable[Member], source: Source, expansion: Expansion) -> Iterator[Report]:
    is_empty = True
    with expansion.deeper():
        for name, open_member in members:
            is_empty = False
            id, suffix = split_suffix(printable(name))
            id = id if source.alone else f"{source.id}/{id}"
            member = Source(f"{source.name}/{printable(name)}", id, source.options, False, suffix, source.folder)
            yield from read_member(open_member, member, expansion)
    if is_empty:
        raise Unreadable("empty", "the archive holds no files")
