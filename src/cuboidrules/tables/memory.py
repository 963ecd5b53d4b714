"""Refuses a matrix over all pairs of rows that would not fit in memory, before it is allocated."""

import os
from pathlib import Path

import psutil

_LIMIT_VARIABLE = "CUBOIDRULES_MEMORY_GB"
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")  # psutil sees only the host.
_USABLE_SHARE = 0.8


class MatrixTooLargeError(MemoryError, ValueError):
    """The input has too many rows for a method whose memory grows with their square."""


def check_memory(n_bytes: float, n_rows: int, remedy: str) -> None:
    limit = _memory_limit()
    if n_bytes > limit:
        raise MatrixTooLargeError(
            f"The pairs of {n_rows:,} rows need {n_bytes / 1e9:.3g} GB of memory, and the limit is "
            f"{limit / 1e9:.3g} GB (set by free memory, or by {_LIMIT_VARIABLE}). {remedy}"
        )


def _memory_limit() -> float:
    if setting := os.environ.get(_LIMIT_VARIABLE):
        try:
            return float(setting) * 1e9
        except ValueError:
            raise ValueError(f"{_LIMIT_VARIABLE} must be a number, not {setting!r}.") from None
    free = psutil.virtual_memory().available
    if _CONTAINER_LIMIT.exists() and (text := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        free = min(free, int(text) - psutil.Process().memory_info().rss)
    return _USABLE_SHARE * free
