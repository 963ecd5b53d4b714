"""The disk cache of compiled kernels. Whatever is wrong with it, the kernel is compiled again."""

import hashlib
import pickle
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import caching, serialize

_IMPORT = re.compile(rb"^from (cuboidrules\.[\w.]+) import", re.MULTILINE)


@cache
def source_digest(module_name: str) -> str:
    """A hash of what is compiled into a module's kernels: code, constants and imported helpers."""
    constants = {
        name: value
        for name, value in vars(sys.modules[module_name]).items()
        if name.isupper() and isinstance(value, int | float)
    }
    source = _source(module_name)
    imported = [name.decode() for name in _IMPORT.findall(source)]
    helpers = [source_digest(name) for name in imported if _has_kernels(name)]
    return hashlib.sha256(source + repr([constants, helpers]).encode()).hexdigest()[:10]


@cache
def _source(module_name: str) -> bytes:
    return Path(str(sys.modules[module_name].__file__)).read_bytes()


def _has_kernels(module_name: str) -> bool:
    return module_name in sys.modules and b"\nfrom cuboidrules.jit.compiling" in _source(
        module_name
    )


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


class KernelCache(caching.FunctionCache):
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


class NoCache(caching.NullCache):
    def load_overload(self, signature: Any, target_context: Any) -> None:
        _say_compiling()


@cache
def _say_compiling() -> None:
    print("cuboidrules: compiling kernels for this machine (first use)...", file=sys.stderr)
