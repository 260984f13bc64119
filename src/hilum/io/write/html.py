"""The review page, read-only, as one file that asks the network for nothing."""

import base64
import hashlib
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from hilum.errors import HilumError
from hilum.io.page import ASSETS, terminology
from hilum.io.page.facts import coverage_of, facts_of, summary_of
from hilum.io.write.base import Format, to_json
from hilum.records import Analysis

MAX_REPORTS = 20_000
"""A browser holds the whole file in memory."""

_STYLES = ("base", "corpus", "report")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+)\.js";\n', re.MULTILINE)


class Html(Format):
    streams = False

    def encode(self, records: Sequence[Analysis], first_row: int) -> bytes:
        if first_row + len(records) - 1 > MAX_REPORTS:
            raise HilumError(f"One HTML file holds up to {MAX_REPORTS:,} reports. For more, use hilum serve.")
        entries = [
            {"record": record, "facts": facts_of(record) + coverage_of(record), "summary": summary_of(record)}
            for record in records
        ]
        return _data("reports", entries)

    def finish(self, spool: Path, path: Path) -> None:
        style = "".join((ASSETS / f"{name}.css").read_text(encoding="utf-8") for name in _STYLES)
        script = _bundled("saved", set())
        policy = (
            f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
            "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
        )
        head = (
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f'<title>Hilum</title>\n<style>{style}</style>\n<script type="module">{script}</script>\n'
            "<body><noscript>This page needs JavaScript.</noscript>\n"
        )
        with path.open("wb") as page, spool.open("rb") as reports:
            page.write(head.encode() + _data("terms", terminology(self.layout.own_classes)))
            shutil.copyfileobj(reports, page)
            page.write(b"</body>\n</html>\n")


def _data(name: str, value: object) -> bytes:
    """Without a "<", nothing in the JSON can end its element."""
    data = to_json(value).replace(b"<", rb"\u003c")
    return b'<script type="application/json" class="%s">%s</script>\n' % (name.encode(), data)


def _bundled(module: str, seen: set[str]) -> str:
    """A module after all that it imports. They then share one scope, so their top-level names must differ."""
    if module in seen:
        return ""
    seen.add(module)
    source = (ASSETS / f"{module}.js").read_text(encoding="utf-8")
    imported = "".join(_bundled(name, seen) for name in _IMPORT.findall(source))
    return imported + re.sub("^export ", "", _IMPORT.sub("", source), flags=re.MULTILINE)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
