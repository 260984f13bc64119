"""The `hilum` command."""

import os
import sys
from importlib import import_module
from typing import Annotated, NoReturn, TextIO

import typer

from hilum.errors import HilumError

COMMANDS = ("analyze", "query", "evaluate", "train", "explain", "serve")
"""Each is the function of that name in the module of that name."""

USAGE = 2
BUG = 3
INTERRUPTED = 130
PIPE_CLOSED = 141


def main() -> None:
    """Run the command line, and turn whatever stops it into a short message that quotes no report."""
    # Arrow's own allocator would hold on to some 35 MB more.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    try:
        build_app(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="hilum")
    except HilumError as error:
        _stop(str(error), USAGE)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        _stop(f"{error.strerror or type(error).__name__}{where}.", USAGE)
    except Exception as error:
        import traceback

        # An exception's message may quote a report, so only its type and the code's own lines are shown.
        traceback.print_tb(error.__traceback__)
        _stop(f"Stopped by an internal {type(error).__name__}. This is a bug in Hilum.", BUG)


def build_app(wanted: str | None = None) -> typer.Typer:
    """The application. If `wanted` names a command, no other is imported."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_options)
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        app.command(name)(getattr(import_module(f"hilum.cli.{name}"), name))
    return app


def print_bytes(data: bytes, stdout: TextIO | None = None) -> None:
    """Write to standard output, and end quietly if its reader has gone."""
    stdout = stdout or sys.stdout
    try:
        stdout.buffer.write(data)
        stdout.buffer.flush()
    except OSError as error:
        # Python would try the failed write again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise typer.Exit(PIPE_CLOSED) from None
        raise


def say(message: str) -> None:
    """One line for people, on standard error. File names and ids in it cannot control the terminal."""
    print("".join(char if char.isprintable() else " " for char in message), file=sys.stderr)


def _stop(message: str, status: int) -> NoReturn:
    say(f"hilum: {message}")
    sys.exit(status)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"hilum {version('hilum')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn radiology reports into structured data, on your own machine."""
