"""Tells when a cached kernel is out of date. Numba watches only the kernel's own file."""

import hashlib
import re
import sys
from functools import cache
from pathlib import Path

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
