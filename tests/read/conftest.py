import io
import sys

import msgspec
import pytest

from hilum.io.read import read


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes under a name, and gives the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def reports(saved):
    """The reports of a file with this name and content, which must be fit to write as JSON."""

    def of_file(name, content, **options):
        found = list(read(saved(name, content), **options))
        msgspec.json.encode(found)
        return found

    return of_file


@pytest.fixture
def outcomes(reports):
    """Each report's id, with its text or else its failure's code in angle brackets."""

    def of_file(name, content, **options):
        return [(r.id, f"<{r.error.code}>" if r.error else r.text) for r in reports(name, content, **options)]

    return of_file


@pytest.fixture
def pipe(monkeypatch):
    def feed(content):
        content = content.encode() if isinstance(content, str) else content
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))

    return feed
