"""`hilum serve`: the API and the review page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hilum.cli import options, say
from hilum.errors import HilumError, require
from hilum.io.read import ReadOptions, read_sources

SHORTEST_TOKEN = 16


@options.reads_reports
def serve(
    inputs: Annotated[
        list[str] | None, Argument(metavar="INPUT", help="Files or folders of reports to review.")
    ] = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="With 0, any free port.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any other than this machine's own needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None, Option(metavar="SECRET", envvar="HILUM_TOKEN", help="What every request must then carry.")
    ] = None,
    db: Annotated[
        Path | None, Option(metavar="FILE", help="The review database. By default, INPUT.hilum.db in this folder.")
    ] = None,
    tasks: options.Tasks = None,
    model: options.Models = None,
    vocabulary: options.Vocabulary = None,
    workers: options.Workers = None,
    *,
    reading: ReadOptions,
) -> None:
    """Serve the API, and a page on which to browse, review and correct reports."""
    from hilum.execute.job import relax_collector
    from hilum.pipeline import Pipeline

    require("python_multipart", "serve")
    app = require("hilum.server.app", "serve")
    from hilum.server.guard import is_loopback
    from hilum.server.workspace import Workspace

    if not token and not is_loopback(host):
        raise HilumError(f"Other machines can reach {host!r}, so it needs a token. Set HILUM_TOKEN, or give --token.")
    if token and not (len(token) >= SHORTEST_TOKEN and all("!" <= character <= "~" for character in token)):
        raise HilumError(f"A token needs {SHORTEST_TOKEN} or more ASCII characters, and no spaces.")
    relax_collector()
    sources = inputs or []
    reports = read_sources(sources, reading) if sources else None
    path = _database_path(db, sources)
    with app.listen(host, port) as listener:
        workspace = Workspace(Pipeline(tasks, model or (), vocabulary), path, say, lazily=not (db or sources))
        name = f"[{host}]" if ":" in host else host
        say(f"Hilum is at http://{name}:{listener.getsockname()[1]}/ and keeps reviews in {path}. Ctrl-C stops it.")
        if reports is not None:
            workspace.take_in(reports, workers)
        app.run(workspace, listener, token)


def _database_path(named: Path | None, sources: Sequence[str]) -> Path:
    """Several inputs are named for the first one's folder, so that one more file does not mean another database."""
    from hilum.io.read.folders import is_hidden

    inputs = [Path(source).resolve() for source in sources if source != "-"]
    name = (inputs[0].name if len(inputs) == 1 else inputs[0].parent.name) if inputs else "review"
    path = named or Path(f"{name}.hilum.db")
    if path.resolve() in inputs:
        raise HilumError(f"{path} would be both input and database. To open a database, give it as --db alone.")
    if not is_hidden(path.name) and any(folder in path.resolve().parents for folder in inputs):
        if named:
            raise HilumError(f"{path} would be read as a report of its own folder. Name a --db outside the input.")
        return Path(f".{path.name}")
    return path
