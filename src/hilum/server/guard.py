"""What stands before every route: who may ask, how much they may send, and what a fault may tell."""

import ipaddress
import secrets
import sys
import traceback
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 16_000_000
MAX_UPLOAD_BYTES = 64_000_000
_UPLOADS = ("/v1/analyze/image", "/v1/corpus/upload")

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def describe_bug(error: BaseException) -> str:
    """Print where it happened. An exception's message may quote a report, so only its type is given."""
    traceback.print_tb(error.__traceback__, file=sys.stderr)
    return f"an internal {type(error).__name__}. This is a bug in Hilum."


class Guard:
    """Without a token, only this machine's own names are served. With one, every name is, and /v1 asks for it."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        limit = MAX_UPLOAD_BYTES if scope["path"].startswith(_UPLOADS) else MAX_BODY_BYTES
        received = 0

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise _too_large(limit)
            return message

        async def secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        refusal = self._refusal(scope, limit)
        if not refusal:
            try:
                await self._app(scope, limited, secured)
            except ClientDisconnect:
                pass
            except Exception as error:
                # It has been answered with 500. Uvicorn would log the exception's message.
                print(f"A request failed with {describe_bug(error)}", file=sys.stderr)
        else:
            await JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)(
                scope, receive, secured
            )

    def _refusal(self, scope: Scope, limit: int) -> HTTPException | None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        host, origin = headers.get(b"host", b"").lower(), headers.get(b"origin")
        is_api = scope["path"].startswith("/v1")
        if not self._token and not _is_own(host.decode("latin-1")):
            return HTTPException(403, "The Host header is not localhost. To serve another name, start with a token.")
        if origin is not None and origin.lower() not in (b"http://" + host, b"https://" + host):
            return HTTPException(403, "Pages of another origin may not use this service.")
        if is_api and headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site"):
            return HTTPException(403, "Pages of another site may not use this service.")
        if is_api and self._token:
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not secrets.compare_digest(given.strip(), self._token.encode()):
                return HTTPException(
                    401, "Send the token as 'Authorization: Bearer TOKEN'.", {"WWW-Authenticate": "Bearer"}
                )
        return _too_large(limit) if int(headers.get(b"content-length", 0)) > limit else None


def _is_own(host: str) -> bool:
    try:
        return "@" not in host and is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The body is over the limit of {limit // 1_000_000} MB.")
