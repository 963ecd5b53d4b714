"""The decorators that compile kernels, cache them on disk, and say when that takes a while."""

import gc
import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_njit: Any = numba.njit  # Its annotations lack the options used here.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:10]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _cached(function, _OPTIONS)


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing. Without reference counts it compiles and starts faster."""
    return _cached(function, {"_nrt": False, **_OPTIONS})


def _cached(function: Function, options: dict[str, Any]) -> Function:
    # Numba watches only the function's own file. Naming the cache after the whole folder also
    # renews it when a called helper changes.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    try:
        return cast(Function, _njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable.
        return cast(Function, _njit(**options)(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, and that allocates nothing.

    Without reference counts and a Python wrapper it compiles and runs much faster.
    Calling it from Python crashes the process: tests go through a kernel.
    """
    return cast(Function, _njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A helper for an innermost loop, where passing its arrays would cost more than its work."""
    options = {"no_cpython_wrapper": True, "_nrt": False, "forceinline": True, **_OPTIONS}
    return cast(Function, _njit(**options)(function))


def pasted(function: Function) -> Function:
    """A helper with one caller, pasted into it: compiling it apart would take longer."""
    return cast(Function, _njit(inline="always", **_OPTIONS)(function))


class _WhileCompiling(event.Listener):
    """Says once that our kernels are compiling, and spares them the garbage collector's pauses."""

    said = False
    depth = 0
    was_collecting = False

    def on_start(self, started: Any) -> None:
        if not self.depth and not started.data["dispatcher"].__module__.startswith("cuboidrules."):
            return
        if not self.said:
            self.said = True
            print("cuboidrules: compiling kernels for this machine (first use)...", file=sys.stderr)
        if not self.depth:
            self.was_collecting = gc.isenabled()
            gc.disable()
        self.depth += 1

    def on_end(self, ended: Any) -> None:
        if self.depth == 1 and self.was_collecting:
            gc.enable()
        self.depth = max(self.depth - 1, 0)


event.register("numba:compile", _WhileCompiling())
