"""The disk cache of compiled kernels. Whatever is wrong with it, the kernel is compiled again."""

import hashlib
import pickle
import sys
from contextlib import suppress
from functools import cache
from typing import Any

from numba.core import caching, serialize


def cache_for(function: Any) -> Any:
    try:
        return _KernelCache(function)
    except RuntimeError, OSError:  # No cache folder is writable.
        return _NoCache()


class _CheckedEntries(caching.CompileResultCacheImpl):
    """Damaged machine code would crash the process, so each entry carries a checksum."""

    def reduce(self, compiled: Any) -> tuple[bytes, bytes]:
        entry = serialize.dumps(super().reduce(compiled))
        return hashlib.sha256(entry).digest(), entry

    def rebuild(self, target_context: Any, payload: tuple[bytes, bytes]) -> Any:
        checksum, entry = payload
        if hashlib.sha256(entry).digest() != checksum:
            raise ValueError("The cached kernel is damaged.")
        return super().rebuild(target_context, pickle.loads(entry))


class _KernelCache(caching.FunctionCache):
    _impl_class = _CheckedEntries

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            compiled = super().load_overload(signature, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            compiled = None
        if compiled is None:
            _say_compiling()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # A full disk, or a damaged index that could not be replaced.
            super().save_overload(signature, compiled)


class _NoCache(caching.NullCache):
    def load_overload(self, signature: Any, target_context: Any) -> None:
        _say_compiling()


@cache
def _say_compiling() -> None:
    print("cuboidrules: compiling kernels for this machine (first use)...", file=sys.stderr)
