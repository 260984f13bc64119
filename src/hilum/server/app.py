"""The application, and the server that runs it."""

import atexit
import gc
import logging
import os
import signal
import socket
import sqlite3
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.types import ASGIApp

from hilum.errors import HilumError
from hilum.io.page import ASSETS
from hilum.server.analysis import analysis_routes
from hilum.server.guard import Guard
from hilum.server.images import upload_routes
from hilum.server.routes import corpus_routes, review_routes
from hilum.server.wire import SCHEMAS, reply
from hilum.server.workspace import Workspace

_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_PAGES = {"index.html": "/", "docs.html": "/docs"}
_WARM_UP = "INDICATION: Cough. FINDINGS: A 12 mm left hilar node. No pleural effusion. IMPRESSION: Possible pneumonia."


def create_app(workspace: Workspace, token: str | None = None) -> ASGIApp:
    app = FastAPI(
        title="Hilum",
        version=version("hilum"),
        generate_unique_id_function=lambda route: route.name,
        description="Radiology reports and chest X-rays in, structured records out.",
        # FastAPI's own documentation pages load their scripts from the internet, and its telemetry quotes exceptions.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={
            HilumError: _refused,
            RequestValidationError: _malformed,
            sqlite3.OperationalError: _unsaved,
        },
    )
    app.include_router(analysis_routes(workspace.pipeline))
    app.include_router(upload_routes(workspace.pipeline))

    @app.get("/health", tags=["Analysis"])
    async def health() -> Response:
        """Answers once the models are loaded, and needs no token. `corpus` is "ready" when all of it is analysed."""
        return reply({"status": "ok", "corpus": workspace.intake.state})

    app.include_router(corpus_routes(workspace))
    app.include_router(review_routes(workspace))
    for path in ASSETS.iterdir():
        if path.suffix in _MEDIA_TYPES:
            asset = _constant(path.read_bytes(), _MEDIA_TYPES[path.suffix])
            app.add_route(_PAGES.get(path.name, f"/assets/{path.name}"), asset, include_in_schema=False)

    def openapi() -> dict[str, Any]:
        document = FastAPI.openapi(app)
        document.setdefault("components", {}).setdefault("schemas", {}).update(SCHEMAS)
        return document

    app.openapi = openapi  # type: ignore[method-assign]
    return Guard(app, token)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise HilumError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from None


def run(workspace: Workspace, listener: socket.socket, token: str | None) -> None:
    """Serve until a signal ends the process. Nothing that could quote a request is logged."""

    def end(number: int, frame: object) -> None:
        """Python's own exit would wait for a model to finish its batch, which can take a minute."""
        workspace.close()
        atexit._run_exitfuncs()
        os._exit(128 + number if number == signal.SIGINT else 0)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, end)  # Uvicorn passes the signal on once it has answered its requests.
    app = create_app(workspace, token)
    workspace.pipeline.narrowed().analyze(_WARM_UP)
    gc.freeze()
    # A busy lane gives the interpreter back to the event loop after this many seconds.
    sys.setswitchinterval(0.001)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    quiet: dict[str, Any] = {"log_level": "error", "access_log": False, "server_header": False, "proxy_headers": False}
    config = uvicorn.Config(app, lifespan="off", ws="none", timeout_graceful_shutdown=5, **quiet)
    uvicorn.Server(config).run([listener])


def _constant(content: bytes, media_type: str) -> Callable[[Request], Response]:
    return lambda request: Response(content, media_type=media_type)


async def _refused(request: Request, error: HilumError) -> Response:
    return reply({"detail": str(error)}, 400)


async def _malformed(request: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer would echo the input."""
    return reply({"detail": [{name: fault[name] for name in ("loc", "msg", "type")} for fault in error.errors()]}, 422)


async def _unsaved(request: Request, error: sqlite3.OperationalError) -> Response:
    return reply({"detail": f"The database failed: {error}. Nothing was saved."}, 503)
