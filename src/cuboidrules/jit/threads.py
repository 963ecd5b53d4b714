"""Runs kernels side by side. They release the GIL, and no result depends on the split."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from types import TracebackType
from typing import Any, Self

lazy from threadpoolctl import ThreadpoolController

# Handing a span to a thread costs about as much as this many steps of a kernel.
_WORTH_A_THREAD = 200_000
# Ctrl-C waits for a kernel to return, so no call gets more steps than this.
LONGEST_CALL = 200_000_000


def short_spans(n_items: int, steps: float, least: int = 1) -> Iterator[tuple[int, int]]:
    """Split range(n_items), which takes about `steps` in all, into at least so many calls."""
    n_spans = min(max(int(steps / LONGEST_CALL) + 1, least), n_items)
    return pairwise(n_items * span // max(n_spans, 1) for span in range(n_spans + 1))


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> Any:
    """The products are small, and more threads would only wait for each other."""
    return _thread_pools().limit(limits=1, user_api="blas")


class Threads:
    """A pool that lives for one fit."""

    def __init__(self, n_threads: int = 1) -> None:
        self.n_threads = n_threads
        self._pool = ThreadPoolExecutor(n_threads) if n_threads > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def spread(self, work: Callable[[int, int], object], n_items: int, steps: float) -> None:
        """Call `work(first, end)` on spans of range(n_items), which take about `steps` in all."""
        parallel = self._pool is not None and steps > _WORTH_A_THREAD
        spans = short_spans(n_items, steps, least=2 * self.n_threads * parallel)
        if self._pool and parallel:
            for future in [self._pool.submit(work, *span) for span in spans]:
                future.result()
        else:
            for span in spans:
                work(*span)
