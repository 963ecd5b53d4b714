"""The decorators that compile kernels."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, wraps
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from cuboidrules.jit.digest import source_digest
lazy from cuboidrules.jit.caching import cache_for

_numba: Any = numba  # Its annotations lack the options used here.
INTERPRETED = bool(_numba.config.DISABLE_JIT)
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _cached(function)


def lean_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that allocates nothing. Without reference counts it compiles and starts faster."""
    return _cached(function, _nrt=False)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call, and that allocates nothing.

    Without reference counts and a Python wrapper it compiles and runs much faster.
    Calling it from Python crashes the process: tests go through a kernel.
    """
    return _compiled(function, no_cpython_wrapper=True, _nrt=False)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper for an innermost loop, where passing its arrays would cost more than its work."""
    return _compiled(function, no_cpython_wrapper=True, _nrt=False, forceinline=True)


def pasted[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper with one caller, pasted into it before its types are known."""
    return _compiled(function, inline="always")


def _favour_size(_context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return numba.void(), generate


# A function that calls this is compiled for size: its loops are neither vectorized nor unrolled.
# Short or branching loops gain nothing by that, and it takes most of the compiler's time.
favour_size: Any = (lambda: None) if INTERPRETED else intrinsic(_favour_size)


def _compiled(function: Any, **options: Any) -> Any:
    if INTERPRETED:
        return _interpreted(function)
    return _numba.njit(**_OPTIONS, **options)(function)


def _cached(function: Any, **options: Any) -> Any:
    # The cache is named after the function, so it is renewed when a helper or a constant changes.
    function.__qualname__ += "_" + source_digest(function.__module__)
    dispatcher = _compiled(function, **options)
    # Numba's own cache crashes on a damaged file. Ours extends it, and is only an aid: with a
    # Numba that it does not fit, kernels are compiled in each process.
    with suppress(ImportError, AttributeError, TypeError):
        dispatcher._cache = cache_for(function)
    return dispatcher


def _interpreted(function: Any) -> Any:
    """Run a kernel as plain Python, with a machine's arithmetic: integers wrap, silently."""

    def machine_range(*bounds: int) -> Iterator[np.int64]:
        return map(np.int64, range(*bounds))

    @cache  # Made on the first call, when the module has all its globals.
    def twin() -> Any:
        names = function.__globals__ | {"range": machine_range}
        return FunctionType(
            function.__code__, names, None, function.__defaults__, function.__closure__
        )

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        with np.errstate(all="ignore"):
            return twin()(*map(_machine_number, arguments), **keywords)

    return call


def _machine_number(value: Any) -> Any:
    if type(value) is float:
        return np.float64(value)
    narrow = isinstance(value, np.integer) and value.itemsize < 8
    return np.int64(value) if narrow or type(value) is int else value
