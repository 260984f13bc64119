"""The error that stops a run. A fault in a single report is a `Failure` on its record instead."""

import importlib
from types import ModuleType


class HilumError(Exception):
    """Wrong usage or unreadable input. The message names the cause and the remedy, and never quotes a report."""


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra installs what it lacks."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise HilumError(
            f"This needs the '{extra}' extra, because {error.name} is not installed. "
            f"In Hilum's source folder, run: pip install '.[{extra}]'"
        ) from error
