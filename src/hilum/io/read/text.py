"""A file that is one report, as plain text or as HTML."""

from collections.abc import Iterable, Iterator

from hilum.io.read.decode import check_decoded
from hilum.io.read.limits import check_size, report_too_large
from hilum.io.read.source import Source
from hilum.records import MAX_REPORT_BYTES, Report


def read_text(chunks: Iterable[str], source: Source) -> Iterator[Report]:
    yield Report(source.id, whole_text(chunks))


def whole_text(chunks: Iterable[str]) -> str:
    """Join the chunks of one report, and stop reading as soon as it is too large."""
    text = ""
    for chunk in chunks:
        text += chunk
        if len(text) > MAX_REPORT_BYTES:
            raise report_too_large()
    check_size(text)
    check_decoded(text)
    return text
