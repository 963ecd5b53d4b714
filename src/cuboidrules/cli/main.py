"""Runs a command, and turns whatever goes wrong into a line or two and an exit code."""

import atexit
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence

import typer

from cuboidrules.cli.advice import in_flags
from cuboidrules.cli.app import app


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit with 0 for success, 1 for bad input, 2 for a bad command line and 130 for Ctrl-C."""
    if arguments is None:
        _prepare_process()
        arguments = sys.argv[1:]
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("Warning", message)
            return app(list(arguments) or ["--help"], "cuboidrules", standalone_mode=False) or 0
    except typer.TyperException as error:
        _say("Error", f"{error.format_message().replace('Value error, ', '')} See --help.")
        return 2
    except Exception as error:
        if os.environ.get("CUBOIDRULES_TRACEBACK"):
            raise
        _say("Error", _cause(error))
        return 1


def _prepare_process() -> None:
    # Rules and tables are UTF-8 on any system, so that a redirected result reads back.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Imports make lasting objects by the hundred thousand, which the collector would scan in vain.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Leave by the ordinary way, which removes half-written files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else error.strerror
    if isinstance(error, ValueError | TypeError | ImportError | OSError):
        return in_flags(str(error))
    if isinstance(error, MemoryError):
        return str(error) or "Out of memory. Try fewer rows or columns."
    return f"{type(error).__name__}: {error}. Set CUBOIDRULES_TRACEBACK=1 to see where."


def _say(level: str, message: object) -> None:
    text = " ".join(line.strip() for line in str(message).splitlines())
    print(f"{level}: {text}", file=sys.stderr)
