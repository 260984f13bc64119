"""Bodies in and out, through msgspec, and their place in the OpenAPI document."""

import re
from typing import Any, TypeVar

import msgspec
from fastapi import HTTPException, Request, Response

from hilum.io.write.base import to_json

T = TypeVar("T")

_REFERENCE = "#/components/schemas/{name}"
_MISSING = re.compile("missing required field `(.+)`")
_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")

SCHEMAS: dict[str, Any] = {}
"""Of every type that `documented` was given."""


def invalid(message: str, *place: str | int) -> HTTPException:
    """A 422 in FastAPI's form, but without the echo of the input."""
    return HTTPException(422, [{"loc": ["body", *place], "msg": message, "type": "value_error"}])


def checked(value: Any, kind: type[T], *place: str | int) -> T:
    """`value`, which is JSON as bytes or already parsed, as `kind`. `place` is where it stands in the body."""
    try:
        return msgspec.json.decode(value, type=kind) if isinstance(value, bytes) else msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        message, _, path = str(error).partition(" - at ")
        steps = [name or int(index) for name, index in _STEP.findall(path)] + _MISSING.findall(message)
        raise invalid(message, *place, *steps) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        cause = str(error) if isinstance(error, msgspec.DecodeError) else "It is not UTF-8, or is nested too deeply"
        raise invalid(f"The body is not valid JSON. {cause}", *place) from None


async def body_of(request: Request, kind: type[T]) -> T:
    return checked((await request.body()).removeprefix(b"\xef\xbb\xbf"), kind)


def reply(value: Any, status: int = 200) -> Response:
    return Response(to_json(value), status, media_type="application/json")


def documented(takes: type | None = None, gives: type | None = None) -> dict[str, Any]:
    """A route's `openapi_extra`."""
    extra: dict[str, Any] = {}
    if takes:
        extra["requestBody"] = {"required": True, "content": _content(takes)}
        extra["responses"] = {
            "413": {"description": "The body is over the limit."},
            "422": {"description": "The body is malformed. The answer names the field."},
        }
    if gives:
        extra.setdefault("responses", {})["200"] = {"content": _content(gives)}
    return extra


def _content(kind: type) -> dict[str, Any]:
    (schema,), components = msgspec.json.schema_components([kind], ref_template=_REFERENCE)
    SCHEMAS.update(components)
    return {"application/json": {"schema": schema}}
