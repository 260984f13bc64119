"""Reports that HL7, FHIR and DICOM carry as embedded documents."""

import base64
import re

from hilum.io.read.decode import decode
from hilum.io.read.limits import Unreadable, check_size

TEXT_TYPES = ("text/plain", "text/html", "application/xhtml+xml")
"""In order of preference."""

_ONE_WORD = re.compile(r"[A-Za-z][a-z]+\.?")


def attachment_text(data: str, media_type: str, charset: str | None = None) -> str:
    """The text of base64 data. Producers also put plain text there, which a lenient decoder would turn to noise."""
    # Base64 that is wrapped with spaces has a long run before the first.
    if " " in data.strip()[:40] or _ONE_WORD.fullmatch(data):
        text = data
    else:
        try:
            text = document_text(base64.b64decode(_unwrapped(data), validate=True), charset)
        except ValueError:
            raise Unreadable("malformed", "the attachment is neither valid base64 nor text") from None
    if "html" in media_type:
        from hilum.io.read.markup import html_text

        check_size(text)
        return html_text(text)
    return text


def document_text(content: bytes, charset: str | None) -> str:
    if content.startswith((b"%PDF-", b"{\\rtf")):
        raise Unreadable("no_text", "the report is attached as PDF or RTF, and not as text")
    try:
        return decode(content, charset)
    except LookupError:
        raise Unreadable("encoding", "the attachment names a character set that is not known") from None


def _unwrapped(data: str) -> str:
    data = "".join(data.split())
    return data + "=" * (-len(data) % 4)
