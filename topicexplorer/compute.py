"""Compiled kernels and the threads that run them.

Kernels release the GIL and run on Python threads. Unlike numba's own thread pool, that is safe when two
browser tabs compute at once, compiles quickly, and never spins against BLAS.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import count, pairwise
from typing import Any, TypeVar

import numba
import numpy as np

T = TypeVar("T")


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function once, keeping the machine code on disk."""
    return numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function)


def thread_count() -> int:
    """Every usable core, unless NUMBA_NUM_THREADS says otherwise."""
    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process: threads do not survive a fork."""
    return ThreadPoolExecutor(thread_name_prefix="kernel")


def in_parallel(work: Callable[[int], T], tasks: int) -> list[T]:
    """`[work(0), work(1), ...]`, on all cores. The caller works too, so calls may nest."""
    results: list[Any] = [None] * tasks
    tickets = count()

    def drain() -> None:
        while (task := next(tickets)) < tasks:
            results[task] = work(task)

    helpers = [_pool(os.getpid()).submit(drain) for _ in range(min(thread_count(), tasks) - 1)]
    try:
        drain()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return results


def over_rows(work: Callable[[int, int], T], starts: np.ndarray, parts: int = 16) -> list[T]:
    """Run `work(first, last)` over ranges of rows of about equal weight, given a CSR matrix's `indptr`.

    The ranges depend on the data alone, so sums over the results are the same on any number of threads.
    """
    parts = int(np.clip(starts[-1] // 4096, 1, parts))
    inner = np.searchsorted(starts, np.linspace(0, starts[-1], parts + 1)[1:-1])
    ranges = list(pairwise([0, *inner.tolist(), len(starts) - 1]))
    return in_parallel(lambda task: work(*ranges[task]), len(ranges))
